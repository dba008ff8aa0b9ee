"""YouTube: the Data API, yt-dlp, youtube-comment-downloader, and the tables of YouTube Data Tools."""

from collections.abc import Iterator
from typing import ClassVar

from ..files.file import File, Record
from ..markup import from_html, from_html_if_any, joined
from .base import Item, Reader, Row, TableReader, dig, pick, thread_of


class YouTube(Reader):
    name, loose_mentions = "youtube", True
    fields = (
        "id = id; thread_id = videoId; parent_id = parentId; author = authorDisplayName; author_id = authorChannelId; "
        "wall = channelId; created_at = publishedAt; edited_at = updatedAt; text = textOriginal"
    )

    def fits(self, record: Record) -> bool:
        if isinstance(snippet := record.get("snippet"), dict):
            return bool({"topLevelComment", "textOriginal", "textDisplay"} & set(snippet)) or _is_video(record)
        return ("extractor" in record and "comments" in record) or {"cid", "text", "channel", "votes"} <= set(record)

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and super().recognises(file)

    def records(self, file: File) -> Iterator[Record]:
        if any("cid" in record for record in file.objects):
            with file.rehearsal():
                self._thread = thread_of((r.get("time_parsed") or 0, r.get("cid")) for r in super().records(file))
        return super().records(file)

    def rows(self, record: Record) -> Iterator[Item]:
        if "extractor" in record:
            yield from _downloaded(record)
        elif "cid" in record:
            parent = record["cid"].rpartition(".")[0]
            row = Row(record["cid"], self._thread, parent, record.get("author"), record["channel"], text=record["text"])
            row.created_at, row.extra = record.get("time_parsed"), pick(record, "votes")
            yield row
        elif _is_video(record):
            about = record["snippet"]
            row = _video(record["id"], about["title"], about.get("description"), about.get("channelId"))
            row.author = row.wall_name = about.get("channelTitle")
            row.created_at, row.comments = about.get("publishedAt"), dig(record, "statistics", "commentCount")
            yield row
        elif top := (about := record["snippet"]).get("topLevelComment"):
            row = _comment({"id": record.get("id"), **top}, about)
            row.replies = about.get("totalReplyCount")
            yield row
            replies = record.get("replies") or ()
            for reply in (replies.get("comments") or ()) if isinstance(replies, dict) else replies:
                yield _comment(reply, about | {"parentId": row.id})
        else:
            yield _comment(record, {})


class DataTools(TableReader):
    name, source, loose_mentions = "youtube-table", "youtube", True
    usual: ClassVar = {
        "id": "id",
        "video": "videoid",
        "parent_id": "isreplyto isreplytoid",
        "author": "authorname",
        "author_id": "authorchannelid",
        "created_at": "publishedat",
        "text": "text",
        "replies": "replycount",
    }

    def recognises(self, file: File) -> bool:
        return file.has("id", "authorname", "text") and (file.has("isreplyto") or file.has("isreplytoid"))

    def records(self, file: File) -> Iterator[Record]:
        self._thread = None if file.has("videoid") else self.only_thread(file)
        return super().records(file)

    def rows(self, record: Record) -> Iterator[Item]:
        own = pick(record, "id", "parent_id", "author", "author_id", "created_at", "replies", "extra")
        yield Row(thread_id=record["video"] or self._thread, text=from_html_if_any(record["text"]), **own)


def _is_video(record: Record) -> bool:
    return record.get("kind") == "youtube#video"


def _video(id: str, title: str | None, description: str | None, channel: str | None) -> Row:
    return Row(id, id, author_id=channel, wall=channel, text=joined(title, description), title=title)


def _comment(comment: Record, around: Record) -> Row:
    own = around | comment["snippet"]
    created, updated, channel = own.get("publishedAt"), own.get("updatedAt"), own.get("authorChannelId")
    return Row(
        comment["id"],
        own.get("videoId") or own.get("postId"),
        own.get("parentId"),
        own.get("authorDisplayName"),
        channel.get("value") if isinstance(channel, dict) else channel,
        own.get("channelId"),
        created_at=created,
        edited_at=None if updated == created else updated,
        text=own.get("textOriginal") or from_html(own.get("textDisplay")),
        extra=pick(own, "likeCount"),
    )


def _downloaded(info: Record) -> Iterator[Row]:
    """yt-dlp's record of a video. It estimates a comment's time from words like "1 year ago"."""
    video = _video(info["id"], info.get("title"), info.get("description"), info.get("channel_id"))
    video.author = video.wall_name = info.get("channel") or info.get("uploader")
    video.created_at, video.comments = info.get("timestamp") or info.get("upload_date"), info.get("comment_count")
    yield video
    for comment in info["comments"] or ():
        parent = None if comment.get("parent") == "root" else comment.get("parent")
        row = Row(comment.get("id"), video.id, parent, comment.get("author"), comment.get("author_id"))
        row.created_at, row.extra = comment.get("timestamp"), pick(comment, "like_count")
        row.text = comment.get("text") or from_html(comment.get("html"))
        yield row
