"""The copies of a message become one, in a way that the order of their arrival cannot sway."""

from collections.abc import Iterable

from ..records import Message, Scalar, Version

_NEVER = float("-inf")


def without(versions: list[Version], import_id: str) -> list[Version]:
    left = (Version([id for id in imports if id != import_id], copy) for imports, copy in versions)
    return [version for version in left if version.imports]


def distinct(versions: Iterable[Version]) -> list[Version]:
    found: list[Version] = []
    for imports, copy in versions:
        same = next((version for version in found if version.copy == copy), None)
        if same:
            same.imports.extend(id for id in imports if id not in same.imports)
        else:
            found.append(Version(list(imports), copy))
    return found


def merge(versions: list[Version], *placed: Message) -> Message:
    """The latest edit's text stands; failing that, the longest. What only one copy knows is kept.

    If no copy states its thread, it is that of the first of `placed` with the same parent.
    """
    copies = [version.copy for version in versions]
    newest = max(copies, key=_rank)
    extra: dict[str, tuple[float, bool, Scalar]] = {}
    for copy in copies:
        for key, value in copy.extra.items():  # counts such as votes grow between two downloads
            rank = (_rank(copy)[0], isinstance(value, str), value)
            extra[key] = max(extra.get(key, rank), rank)
    parent = min((copy.parent for copy in copies if copy.parent), default=None)
    stated = max(copy.thread for copy in copies)
    inferred = next((copy.thread for copy in placed if copy.thread_inferred and copy.parent == parent), None)
    return newest._replace(
        thread=stated or inferred or parent or newest.id,
        thread_inferred=not stated,
        parent=parent,
        author=max(copy.author or "" for copy in copies) or None,
        created_at=min((copy.created_at for copy in copies if copy.created_at is not None), default=None),
        extra={key: rank[2] for key, rank in extra.items()},
    )


def _rank(copy: Message) -> tuple[float, int, str, str, list[str], list[str]]:
    text = copy.text or ""
    edited = _NEVER if copy.edited_at is None else copy.edited_at
    return edited, len(text), text, copy.quoted or "", copy.quoted_from or [], copy.addressed or []
