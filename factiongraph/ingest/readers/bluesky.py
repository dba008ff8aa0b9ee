"""Bluesky: threads, feeds and searches of the API, and Jetstream's events."""

import re
from collections.abc import Iterator
from typing import Any

from ..files.file import File, Record
from ..markup import joined, quotation
from .base import Item, Reader, Row, Tie, dig


class Bluesky(Reader):
    name, line_by_line = "bluesky", True
    fields = (
        "id = uri; thread_id = record.reply.root; parent_id = record.reply.parent; author = author.handle; "
        "author_id = author.did; created_at = record.createdAt; text = record.text"
    )

    def fits(self, record: Record) -> bool:
        if str(record.get("uri")).startswith("at://"):
            return dig(record, "record", "text") is not None or _is_hidden(record)
        in_feed = isinstance(record.get("post"), dict) and bool(record.get("reason") or record.get("reply"))
        return (in_feed and self.fits(record["post"])) or ("did" in record and "time_us" in record)

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and super().recognises(file)

    def rows(self, record: Record) -> Iterator[Item]:
        if "time_us" in record:
            yield from self._event(record)
        elif _is_hidden(record):
            self.ledger.gaps["Posts that are blocked or not found"] += 1
        elif by := dig(record, "reason", "by"):
            post, author = record["post"], record["post"]["author"]
            yield Tie(_name(by), _name(author), "repost", None, by["did"] + post["uri"], by["did"], author["did"])
        else:  # what a feed shows above a reply is only context
            row = _post(record.get("post") or record)
            row.answers = _name(dig(record, "reply", "parent", "author") or {}) or row.answers
            yield row

    def _event(self, event: Record) -> Iterator[Item]:
        did, commit = event["did"], event.get("commit") or {}
        kind, record = commit.get("collection"), commit.get("record")
        if record and kind == "app.bsky.feed.post":
            yield _post({"uri": f"at://{did}/{kind}/{commit['rkey']}", "author": {"did": did}, "record": record})
        elif record and kind == "app.bsky.feed.repost":
            original = record["subject"]["uri"]
            yield Tie(did, original.split("/")[2], "repost", None, did + original)
        else:
            self.ledger.skip("an event that is no post or repost")


def _post(post: Record) -> Row:
    record, embed = post["record"], post.get("embed") or {}
    quoted = dig(embed, "record", "record") or embed.get("record")  # one level deeper beside a picture
    text, parent = _with_links(record), dig(record, "reply", "parent", "uri")
    card = dig(record, "embed", "external", "uri") or dig(record, "embed", "media", "external", "uri")
    return Row(
        post["uri"],
        dig(record, "reply", "root", "uri") or post["uri"],
        parent,
        _name(post["author"]),
        post["author"]["did"],
        created_at=_get(record, "createdAt") or _get(post, "indexedAt"),
        text=joined(
            text,
            None if card and card in text else card,
            quotation(dig(quoted, "value", "text"), _name(dig(quoted, "author") or {})),
        ),
        answers=parent and parent.split("/")[2],  # its author's DID
        replies=_get(post, "replyCount"),
        extra={key: _get(post, key) for key in ("likeCount", "repostCount")},
    )


def _with_links(record: Record) -> str:
    """The text shows a link cut short. Its facet has the address, and offsets that count bytes."""
    text = record["text"].encode(errors="replace")
    links = [
        (_get(facet["index"], "byteStart"), _get(facet["index"], "byteEnd"), feature["uri"])
        for facet in record.get("facets") or ()
        for feature in facet["features"]
        if feature.get("uri")
    ]
    for start, end, address in sorted(links, reverse=True):
        label = text[start:end].decode(errors="ignore")
        shown = address if label.rstrip(".…").split("://")[-1] in address else f"{label} ({address})"
        text = text[:start] + shown.encode() + text[end:]
    return text.decode(errors="ignore")


def _is_hidden(record: Record) -> bool:
    return bool(record.get("blocked") or _get(record, "notFound")) or bool(
        re.search("#(blocked|notFound)Post", record.get("$type") or "")
    )


def _name(author: Record) -> str | None:
    return None if author.get("handle") == "handle.invalid" else author.get("handle")


def _get(record: Record, key: str) -> Any:
    """The Python client saves createdAt as created_at."""
    return record[key] if key in record else record.get(re.sub("[A-Z]", r"_\g<0>", key).lower())
