"""Two copies of one message become one, whichever came first."""

from ..records import Message


def merge(one: Message, other: Message) -> Message:
    """The later edit's text stands; failing that, the longer. What only one copy knows is kept."""
    if one == other:
        return one
    older, newer = sorted((one, other), key=_rank)
    extra = {**older.extra, **newer.extra}
    if older.edited_at == newer.edited_at:  # counts such as votes grow between two downloads
        for key in older.extra.keys() & newer.extra.keys():
            extra[key] = max(older.extra[key], newer.extra[key], key=lambda value: (isinstance(value, str), value))
    placed = min(one, other, key=lambda copy: (copy.thread_inferred, copy.parent is None, copy.parent))
    return newer._replace(
        thread=placed.thread,
        thread_inferred=placed.thread_inferred,
        parent=min((copy.parent for copy in (one, other) if copy.parent), default=None),
        author=one.author or other.author,
        created_at=min((copy.created_at for copy in (one, other) if copy.created_at is not None), default=None),
        extra=extra,
    )


def _rank(copy: Message) -> tuple[float, int, str, str]:
    text = copy.text or ""
    return float("-inf") if copy.edited_at is None else copy.edited_at, len(text), text, copy.quoted or ""
