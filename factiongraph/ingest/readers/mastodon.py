"""Mastodon: statuses, in timelines and contexts."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from ..files.file import Record
from ..markup import from_html, joined, quotation
from .base import Item, Reader, Row, Tie, dig, pick


class Mastodon(Reader):
    name = "mastodon"
    fields = (
        "id = id; parent_id = in_reply_to_id; author = account.acct; created_at = created_at; edited_at = edited_at; "
        "text = spoiler_text + content"
    )

    def __init__(self) -> None:
        super().__init__()
        self._ids: dict[str, str] = {}  # by `uri`: each server has an id of its own for one status

    def fits(self, record: Record) -> bool:
        return "content" in record and dig(record, "account", "acct") is not None

    def rows(self, status: Record) -> Iterator[Item]:
        author, uri = _handle(status["account"]), status.get("uri")
        if boosted := status.get("reblog"):
            yield Tie(author, _handle(boosted["account"]), "boost", id=uri or status["id"])
            return
        if uri and self._ids.setdefault(uri, status["id"]) != status["id"]:
            self.ledger.skip("the same status again, as another server has it")
            return
        mentions = {mention["url"]: _handle(mention) for mention in status.get("mentions") or ()}
        quoted = dig(status, "quote", "quoted_status")
        yield Row(
            status["id"],
            parent_id=status.get("in_reply_to_id"),
            author=author,
            created_at=status.get("created_at"),
            edited_at=status.get("edited_at"),
            text=joined(
                status.get("spoiler_text"),
                from_html(status["content"], mentions),
                quoted and quotation(from_html(quoted["content"]), _handle(quoted["account"])),
            ),
            replies=status.get("replies_count"),
            extra=pick(status, "uri", "visibility", "language", "favourites_count", "reblogs_count"),
        )


def _handle(account: Record) -> str:
    """With its server, which `acct` lacks for a local account."""
    name, server = account["acct"], urlsplit(account.get("url") or "").hostname
    return f"@{name}@{server}" if server and "@" not in name else f"@{name}"
