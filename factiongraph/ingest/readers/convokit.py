"""ConvoKit corpora: utterances, with the titles and speakers in the files beside them."""

from collections.abc import Hashable, Iterator
from typing import Any

from ..files.file import File, Record
from ..files.jsons import JsonFile
from ..markup import from_markdown, joined, unescaped
from .base import Item, Member, Reader, Row

_EARLIEST = 1e8  # a smaller timestamp is a position in the conversation


class ConvoKit(Reader):
    name = "convokit"
    fields = (
        "id = id; thread_id = conversation_id; parent_id = reply-to; author = speaker; wall = meta.subreddit; "
        "created_at = timestamp; text = text; title = conversations.json"
    )
    companions = ("conversations.json", "speakers.json", "users.json", "corpus.json", "index.json")

    def fits(self, record: Record) -> bool:
        if not ("text" in record and "id" in record and ("speaker" in record or "user" in record)):
            return False
        return "reply-to" in record or ("reply_to" in record and ("root" in record or type(record.get("meta")) is dict))

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and super().recognises(file)

    def scope_of(self, file: File) -> Hashable:
        return file.path

    def records(self, file: File) -> Iterator[Record]:
        self._conversations = _described(file, "conversations.json")
        self._speakers = _described(file, "speakers.json") or _described(file, "users.json")
        return file.records()

    def rows(self, record: Record) -> Iterator[Item]:
        id, thread = record["id"], record.get("conversation_id", record.get("root"))
        speaker, at, text = record.get("speaker", record.get("user")), record.get("timestamp"), record.get("text")
        meta, about = _known(record.get("meta") or {}), self._conversations.get(str(thread), {})
        wall = meta.pop("subreddit", None) or about.get("subreddit")
        title = about.get("title") or about.get("op-title") or about.get("page_title")
        if wall or "ups" in meta:
            title, text = title and unescaped(title), from_markdown(text)
        yield Row(
            id,
            thread,
            record.get("reply-to", record.get("reply_to")),
            speaker,
            wall=wall,
            created_at=None if isinstance(at, int | float) and at < _EARLIEST else at,
            text=joined(title, text) if id == thread and wall else text,
            title=title,
            comments=about.get("num_comments") if id == thread else None,
            extra=meta,
        )
        if facts := self._speakers.pop(str(speaker), None):
            yield Member(speaker, facts=facts)


def _described(file: File, name: str) -> dict[str, Record]:
    """Id → metadata, which older corpora do not put under `meta`."""
    if not (path := file.beside(name)):
        return {}
    entries = (item for whole in JsonFile(name, path).records() for item in whole.items())
    return {id: _known(entry.get("meta", entry)) for id, entry in entries if isinstance(entry, dict)}


def _known(meta: Record) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if isinstance(value, str | int | float) and value not in (-1, "")}
