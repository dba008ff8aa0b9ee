"""Hacker News: the official API's items in any wrapper, and Algolia's and other services' nested ones."""

from collections.abc import Iterator

from ..files.file import File, Record
from ..markup import from_html, from_html_if_any, joined
from .base import Item, Reader, Row, pick

_TYPES = ("story", "comment", "job", "poll", "pollopt", "link", "ask")


class HackerNews(Reader):
    name, line_by_line = "hackernews", True
    fields = "id = id; parent_id = parent; author = by; created_at = time; text = title + text + url"

    def fits(self, record: Record) -> bool:
        if "created_at_i" in record:  # Algolia
            return "author" in record and ("id" in record or "objectID" in record)
        if "time_ago" in record:  # node-hnapi and its copies
            return "id" in record and "time" in record and ("comments" in record or "comments_count" in record)
        signed = "by" in record or "deleted" in record or "dead" in record
        return signed and "id" in record and record.get("type") in _TYPES and "thread_id" not in record

    def records(self, file: File) -> Iterator[tuple[Record, Record | None]]:
        """Each item, with the one that it is nested in."""
        for value in file.records():
            yield from self.within(value, self.fits, nested=True)

    def rows(self, nested: tuple[Record, Record | None]) -> Iterator[Item]:
        item, around = nested
        get = item.get
        if get("type") == "pollopt":
            self.ledger.skip("an option of a poll")
            return
        body = from_html(get("text") or get("comment_text") or get("story_text") or get("content"))
        title, url = from_html_if_any(get("title")), get("url") or ""
        yield Row(
            get("id") or item["objectID"],
            get("story_id"),
            get("parent") or get("parent_id") or (around and around["id"]),
            get("by") or get("author") or get("user"),
            created_at=get("time") or get("created_at_i") or get("timestamp"),
            text=joined(title, None if body in ("[dead]", "[flagged]") else body, url * url.startswith("http")),
            title=title or get("story_title"),
            comments=title and (get("descendants") or get("num_comments") or get("comments_count")),
            extra=pick(item, "score", "points", "dead"),
        )
