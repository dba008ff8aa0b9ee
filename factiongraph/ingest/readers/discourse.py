"""Discourse topics. A parent is named by its number in the topic, so a post's id is TOPIC/NUMBER, as in its address."""

from collections.abc import Iterator

from ..files.file import File, Record, walk
from ..markup import from_html, from_markdown
from .base import Item, Reader, Row, dig, pick

_SMALL_ACTION, _WHISPER = 3, 4


class Discourse(Reader):
    name = "discourse"
    fields = (
        "id = topic_id/post_number; thread_id = topic_id; parent_id = reply_to_post_number; author = username; "
        "wall = category_id; created_at = created_at; edited_at = updated_at; text = cooked"
    )

    def fits(self, record: Record) -> bool:
        return "post_stream" in record or ({"post_number", "topic_id"} <= set(record) and "cooked" in record)

    def records(self, file: File) -> Iterator[Record]:
        for record in super().records(file):
            self._topic = record if "post_stream" in record else {}
            posts = [post for post, _ in walk([record.get("post_stream", record)], self.fits)]
            left_out = sum(post.get("post_type") in (_SMALL_ACTION, _WHISPER) for post in posts)
            self._comments = len(dig(record, "post_stream", "stream") or ()) - left_out - 1
            yield from posts

    def rows(self, post: Record) -> Iterator[Item]:
        if post.get("post_type") in (_SMALL_ACTION, _WHISPER):
            self.ledger.skip("a notice, or a whisper among staff")
            return
        topic, created, updated = post["topic_id"], post.get("created_at"), post.get("updated_at")
        yield Row(
            _id(topic, post["post_number"]),
            topic,
            _id(topic, post.get("reply_to_post_number")),
            None if str(post.get("user_id")) == "-1" else post.get("username"),  # the system
            wall=self._topic.get("category_id") or post.get("category_id"),
            created_at=created,
            edited_at=None if updated == created else updated,
            text=from_html(post["cooked"]) or from_markdown(post.get("raw")),
            title=self._topic.get("title") or post.get("topic_title"),
            comments=self._comments,
            extra={"post_id": post.get("id"), **pick(post, "reads", "score", "trust_level")},
        )


def _id(topic: int, number: int | str | None) -> str | None:
    return f"{topic}/{number}".removesuffix("/1") if number else None
