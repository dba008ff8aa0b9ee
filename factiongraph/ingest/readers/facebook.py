"""Facebook: Netvizz, Facepager, and the Graph API's JSON and tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from ..files.delimited import TextFile
from ..files.file import File, Record
from ..markup import joined
from .base import Item, Reader, Row, TableReader, dig, is_true, pick, thread_of

_ID = re.compile(r"\d+(_\d+)*")
_OF_A_POST = (
    "status_type",
    "type",
    "story",
    "shares",
    "shares_count",
    "link",
    "full_picture",
    "updated_time",
    "actions",
)
_OF_A_COMMENT = ("like_count", "comment_count", "can_remove", "user_likes", "can_comment", "parent", "is_hidden")
_GRAPH_COLUMNS = {
    "author": "fromname",
    "author_id": "fromid",
    "created_at": "createdtime",
    "text": "message text",
}


class Netvizz(TableReader):
    """A page is `post_page_ID` in stats.tab and a hash in comments.tab. The hash stands, as it signs comments too."""

    name, source = "netvizz", "facebook"
    id_fields = ("id", "post")
    usual: ClassVar = {
        "id": "commentid",
        "post": "postid",
        "author": "commentby",
        "created_at": "commentpublished",
        "text": "commentmessage",
        "is_reply": "isreply",
        "post_author": "postby",
        "by": "by",
        "post_text": "posttext postmessage",
        "post_created_at": "postpublished",
        "comments": "commentsall commentscountfb",
    }

    def recognises(self, file: File) -> bool:
        found = file.has("postid", "postpublished") and (file.has("commentby") or file.has("by", "postmessage"))
        if found and isinstance(file, TextFile):
            file.never_quoted = not file.start.startswith('"')
        return found

    def prepare(self, files: Sequence[File]) -> None:
        """Each post is given once, with all that any file says of it."""
        self._posts: dict[str, Record] = {}
        for file in files:
            with file.rehearsal():
                for record in self.records(file):
                    own = pick(record, "post_author", "by", "post_text", "post_created_at", "comments")
                    own["extra"] = None if "id" in self.columns else record["extra"]
                    post = self._posts.setdefault(record["post"], own)
                    post |= {key: value for key, value in own.items() if value and not post[key]}
        self._hashes = {post["by"]: post["post_author"] for post in self._posts.values() if post["post_author"]}
        self._hashes.pop(None, None)

    def rows(self, record: Record) -> Iterator[Item]:
        if not re.fullmatch(r"\w*\d\w*", thread := record["post"] or ""):
            raise KeyError("post_id")
        if post := self._posts.pop(thread, None):
            author = post["post_author"] or self._hashes.get(post["by"])
            self.ledger.gaps["Posts whose author only comments.tab can tell"] += not author
            text = (post["post_text"] or "").replace("_ ", ", ")
            row = Row(thread, thread, None, author, None, _page(thread), None, post["post_created_at"], None, text)
            row.comments, row.extra = post["comments"], post["extra"]
            yield row
        if record["id"]:
            reply = is_true(record["is_reply"])
            self.ledger.gaps["Replies to a comment that the file does not name"] += reply
            row = Row(record["id"], thread, None if reply else thread, record["author"], text=record["text"])
            row.created_at, row.extra = record["created_at"], record["extra"] | pick(record, "is_reply")
            yield row


class Facepager(TableReader):
    """`id` and `parent_id` are Facepager's row numbers. A thread is the nearest row above that is no comment."""

    name, source = "facepager", "facebook"
    usual: ClassVar = {
        "id": "objectid",
        "row": "id",
        "above": "parentid",
        "object_type": "objecttype",
        "query": "querytype",
        "path": "path",
        **_GRAPH_COLUMNS,
    }

    def recognises(self, file: File) -> bool:
        return file.has("objectid", "objecttype", "level", "parentid")

    def records(self, file: File) -> Iterator[Record]:
        with file.rehearsal():
            self._nodes = {
                record["row"]: (record["above"], record["id"], record["object_type"], record["query"])
                for record in super().records(file)
            }
        return super().records(file)

    def rows(self, record: Record) -> Iterator[Item]:
        if record["object_type"] not in ("data", "unpacked") or not (record["text"] or record["created_at"]):
            self.ledger.skip("a seed, offcut or other row that is no message")
            return
        chain, row = [record["id"]], record["row"]
        while len(chain) < 10 and self._is_comment(row):
            row = self._nodes[row][0]
            path = (record["path"] or "").split("/")  # it names rows that were not exported
            above = self._nodes[row][1] if row in self._nodes else "".join(path[-len(chain) - 1 : -len(chain)])
            chain.append(above or f"row {row}")
        chain = list(dict.fromkeys(chain))
        is_post = row in self._nodes and self._nodes[row][2] != "seed"
        parent = chain[1] if len(chain) > 2 or (len(chain) == 2 and is_post) else None
        yield _from_table(record, chain[-1], parent)

    def _is_comment(self, row: str | None) -> bool:
        if row not in self._nodes:
            return False
        above, _, _, query = self._nodes[row]
        return "comment" in (query or "").lower() or (above in self._nodes and self._nodes[above][2] == "data")


class GraphTable(TableReader):
    name, source = "facebook-table", "facebook"
    usual: ClassVar = {"id": "id commentid", "post": "postid", "parent_id": "parentid parent", **_GRAPH_COLUMNS}
    id_fields = ("id", "post", "parent_id", "author_id")

    def recognises(self, file: File) -> bool:
        has_author = file.has("fromid") or file.has("fromname")
        return file.has("message", "createdtime") and has_author and not file.has("threadid")

    def records(self, file: File) -> Iterator[Record]:
        self._thread = None
        if not file.has("postid") and not set(_OF_A_POST) & set(file.header):
            with file.rehearsal():
                self._thread = _shared_thread((r["created_at"], r["id"]) for r in TableReader.records(self, file))
        return super().records(file)

    def rows(self, record: Record) -> Iterator[Item]:
        record["id"] = record["id"] or (record["post"] if "id" not in self.columns else None)
        yield _from_table(record, record["post"] or self._thread or record["id"], record["parent_id"])


class GraphApi(Reader):
    name = "facebook"
    fields = "id = id; parent_id = what it is nested in; author = from; created_at = created_time; text = message"

    def fits(self, record: Record) -> bool:
        if not _ID.fullmatch(str(record.get("id"))) or "thread_id" in record or isinstance(record.get("from"), str):
            return False
        return ("created_time" in record and ("message" in record or "from" in record or "story" in record)) or any(
            "created_time" in comment for comment in dig(record, "comments", "data") or ()
        )

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and not file.has("fromname") and super().recognises(file)

    def records(self, file: File) -> Iterator[tuple[Record, str, str | None]]:
        """Each post and comment, with its thread and parent."""
        for page in file.records():
            tops = [record for record, _ in self.within(page, self.fits)]
            thread = None
            if _are_comments(page, tops):
                thread = _shared_thread((record.get("created_time"), record["id"]) for record in tops)
            stack = [(record, thread or record["id"], dig(record, "parent", "id")) for record in reversed(tops)]
            while stack:
                record, home, _ = item = stack.pop()
                yield item
                held = "created_time" in record or "message" in record
                for inner in reversed(dig(record, "comments", "data") or ()):
                    stack.append((inner, home, dig(inner, "parent", "id") or (record["id"] if held else None)))

    def rows(self, placed: tuple[Record, str, str | None]) -> Iterator[Item]:
        record, thread, parent = placed
        if "created_time" not in record and "message" not in record:
            return  # only the post's id was asked for
        self.ledger.gaps["Messages whose author Facebook withheld"] += "from" not in record
        row = Row(record["id"], thread, parent, dig(record, "from", "name"), dig(record, "from", "id"), _page(thread))
        row.created_at, row.text = record.get("created_time"), joined(record.get("message"), record.get("link"))
        row.replies = record.get("comment_count") or dig(record, "comments", "summary", "total_count")
        row.extra = pick(record, "like_count", "type", "status_type", "permalink_url")
        yield row


def _are_comments(page: Record, records: list[Record]) -> bool:
    """A list of one post's comments looks much like a list of one page's posts."""
    asked = f"{dig(page, 'paging', 'next')} {dig(page, 'paging', 'previous')}"
    if edge := re.search(r"/(comments|feed|posts|published_posts)\?", asked):
        return edge[1] == "comments"
    keys = {key for record in records for key in record}
    if keys & set(_OF_A_COMMENT) or "summary" in page:
        return True
    own = any(dig(record, "from", "id") == _page(record["id"]) for record in records if "from" in record)
    return not (keys & {"comments", *_OF_A_POST} or own or {"posts", "feed"} & set(page) or records == [page])


def _shared_thread(comments: Iterable[tuple[Any, Any]]) -> str:
    """The first half of a comment's id is often not its post. It is the same for all of one post's comments, though."""
    marks = [(at or "~", str(id)) for at, id in comments]
    halves = Counter(filter(None, (_page(id) for _, id in marks)))
    return min(halves, key=lambda half: (-halves[half], half)) if halves else thread_of(marks)


def _from_table(record: Record, thread: str, parent: str | None) -> Row:
    row = Row(record["id"], thread, parent, record["author"], record["author_id"], _page(thread), text=record["text"])
    row.created_at, row.extra = record["created_at"], record["extra"]
    return row


def _page(post: str | None) -> str | None:
    return post.partition("_")[0] if post and "_" in post else None
