"""Disqus's XML export. A thread stands for an article, which is not in the file."""

from collections.abc import Iterator
from typing import Any

from ..files.file import File
from ..files.xmls import Element, XmlFile, children, tag, texts
from ..markup import from_html
from .base import Item, Reader, Row, is_true


class Disqus(Reader):
    name, loose_mentions = "disqus", True
    fields = (
        "id = dsq:id; thread_id = thread; parent_id = parent; author = author.name; author_id = username or email; "
        "wall = forum; created_at = createdAt; text = message"
    )

    def __init__(self) -> None:
        super().__init__()
        self._threads: dict[str | None, tuple[str | None, str | None]] = {}

    def recognises(self, file: File) -> bool:
        return file.root == "disqus"

    def records(self, file: File) -> Iterator[Element]:
        assert isinstance(file, XmlFile)
        for element in file.elements("thread", "post"):
            if tag(element) == "post":
                yield element
            else:
                fields = texts(element)
                self._threads[_id(element)] = fields.get("title"), fields.get("forum")

    def rows(self, post: Element) -> Iterator[Item]:
        fields, parts = texts(post), children(post)
        if is_true(fields.get("isDeleted")) or is_true(fields.get("isSpam")):
            self.ledger.skip("deleted, or spam")
            return
        author, thread = texts(parts.get("author")), _id(parts["thread"])
        name, (title, forum) = author.get("name"), self._threads.get(thread, (None, None))
        key = author.get("username") or author.get("email", "").lower()  # a guest has no account, and is still someone
        yield Row(
            _id(post),
            thread,
            _id(parts.get("parent")),
            None if name == "Guest" and not key else name,
            key,
            forum,
            created_at=fields.get("createdAt"),
            text=(from_html(fields.get("message")) or "").replace(":disqus", ""),
            title=title,
        )

    def shown(self, post: Element) -> Any:
        return texts(post)


def _id(element: Element | None) -> str | None:
    return None if element is None else next((value for key, value in element.items() if key.endswith("id")), None)
