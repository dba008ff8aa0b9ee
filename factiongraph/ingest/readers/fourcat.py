"""4CAT's tables. Those from Reddit and Twitter go to those platforms' readers."""

from collections.abc import Iterator
from typing import ClassVar

from ..files.file import File, Record
from ..markup import from_html, joined
from .base import Item, Row, TableReader, pick


class FourCat(TableReader):
    name, source = "4cat", None
    usual: ClassVar = {
        "id": "id",
        "thread_id": "threadid",
        "parent_id": "parentid replyto parent",
        "author": "author",
        "author_id": "authorid",
        "handle": "authorusername",
        "wall": "subreddit board chat channel",
        "created_at": "unixtimestamp",
        "timestamp": "timestamp",
        "text": "body",
        "title": "subject",
    }

    def recognises(self, file: File) -> bool:
        return file.has("id", "threadid", "author", "body", "timestamp", "unixtimestamp")

    def rows(self, record: Record) -> Iterator[Item]:
        text = record["text"]
        if text and ("<br>" in text or 'class="quotelink"' in text):  # image boards
            text = from_html(text)
        own = pick(record, "id", "thread_id", "parent_id", "author", "author_id", "wall", "title", "extra")
        chat = f"{own['thread_id']}-"  # on Telegram, ids begin with the chat, and parents and authors are bare numbers
        if (own["id"] or "").startswith(chat) and (own["parent_id"] or "").isdigit():
            own["parent_id"] = chat + own["parent_id"]
        if (own["author"] or "").isdigit() and (name := record["handle"] or own["extra"].get("author_name")):
            own["author"], own["author_id"] = name, own["author_id"] or own["author"]
        yield Row(created_at=record["created_at"] or record["timestamp"], text=joined(text), **own)
