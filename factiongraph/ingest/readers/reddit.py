"""Reddit: dumps, the API's listings, researchers' tables, and SNAP's hyperlinks between subreddits."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import polars as pl

from .. import parents
from ..columns import plain
from ..files.file import File, Record
from ..markup import from_markdown, joined, unescaped
from .base import Item, Reader, Row, TableReader, Tie

_KEPT = ("score", "controversiality", "author_flair_text", "link_flair_text", "distinguished", "permalink")
_KEYS = (
    *("id", "link_id", "parent_id", "author", "subreddit", "created_utc", "edited", "body", "title", "selftext"),
    *("url", "num_comments", "text", *_KEPT),
)
_PREFIXED = re.compile(r"t[135]_[0-9a-z]+$")
_PERMALINK = re.compile(r"(?:^|reddit\.com)/r/[\w.]+/comments/(\w+)")


class Reddit(Reader):
    name, line_by_line = "reddit", True
    fields = (
        "id = id; thread_id = link_id; parent_id = parent_id; author = author; wall = subreddit; "
        "created_at = created_utc; edited_at = edited; text = body, or title + selftext + url"
    )

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and super().recognises(file)

    def fits(self, record: Record) -> bool:
        if "id" not in record or "thread_id" in record:
            return False
        if "body" in record and ("link_id" in record or "parent_id" in record):
            dumped = "subreddit" in record and "created_utc" in record
            return dumped or bool(_PREFIXED.match(str(record.get("link_id") or record.get("parent_id"))))
        return "title" in record and ("selftext" in record or ("subreddit" in record and "created_utc" in record))

    def records(self, file: File) -> Iterator[Record]:
        """A dump's lines are messages, of which few fields are needed. Listings hold theirs at any depth."""
        nests = any(record.get(key) for record in file.sample for key in ("replies", "comments"))
        if not nests and any(map(self.fits, file.sample)):
            yield from file.records(_KEYS)
            return
        for value in file.records():
            for found, around in self.within(value, lambda r: self.fits(r) or r.get("kind") == "more", nested=True):
                if found.get("kind") == "more":
                    self.ledger.gaps['"More" stubs, for comments that were not loaded'] += 1
                elif not (around and "title" in found):  # a crosspost only shows another post
                    yield found

    def rows(self, record: Record) -> Iterator[Item]:
        get = record.get
        if "link_id" in record or "title" not in record:
            parent, thread = get("parent_id"), get("link_id")
            thread = _prefixed("t3_", thread) if thread else parent if str(parent).startswith("t3_") else None
            row = _comment(record["id"], thread, _parent(parent, thread), record["body"])
        else:
            row = _post(record["id"], record["title"], get("selftext") or get("body") or get("text"), get("url"))
            row.comments = get("num_comments")
        row.author, row.created_at, row.edited_at = get("author"), get("created_utc"), get("edited") or None
        row.extra = {key: value for key in _KEPT if (value := get(key)) is not None}
        yield _on(row, get("subreddit"))


class RedditTable(TableReader):
    name, source = "reddit-table", "reddit"
    id_fields = ("id", "post", "parent_id")
    usual: ClassVar = {
        "id": "commentid idcomment id name fullname",
        "post": "linkid postid submissionid threadid idpost parentpostid submission",
        "parent_id": "parentid commentparentid parentcommentid commentparent parent",
        "author": "commentauthorname commentauthor commenter author authorname username user redditor",
        "answers": "commentparentname parentauthor parentauthorname",
        "wall": "subreddit postsubreddit subredditname commentsubreddit subredditdisplayname subredditid",
        "created_at": "commentpostedtime commentcreatedutc commentcreated commenttimestamp commentdate commenttime "
        "createdutc unixtimestamp created createdat timestamp datetime date time",
        "edited_at": "edited editedat",
        "text": "commentbody commenttext body comment text content",
        "title": "posttitle submissiontitle linktitle threadtitle title subject",
        "post_text": "selftext postselftext submissionselftext postbody posttext submissionbody submissiontext",
        "post_url": "posturl submissionurl linkurl",
        "post_author": "postauthor postauthorname submissionauthor linkauthor",
        "post_created_at": "postcreatedutc postcreated submissioncreatedutc posttimestamp postdate posttime",
    }

    def __init__(self) -> None:
        super().__init__()
        self._opened: set[str | None] = set()

    def recognises(self, file: File) -> bool:
        found = {field: plain(column) for field, column in self.found_in(file).items()}
        cells = [cell for record in file.sample[:50] for cell in record.values() if isinstance(cell, str)]
        if not {"text", "title"} & set(found) or not {"id", "post"} & set(found):
            return False
        prefixed = any(map(_PREFIXED.match, cells))
        if found.get("post") == "threadid":  # our own name for it: a plain table, unless its ids do not match
            own = self.found_in(file).get("id")
            return prefixed and not any(_PREFIXED.match(str(record.get(own or ""))) for record in file.sample)
        if "parent_id" in found and "post" not in found and not prefixed:  # nothing tells a post's id from a comment's
            return False
        has_wall = "subreddit" in found.get("wall", "")
        return (
            prefixed
            or "selftext" in found.get("post_text", "")
            or (has_wall and ("title" in found or "createdutc" in found.get("created_at", "")))
            or any(map(_own_link, file.sample[:5]))
        )

    def begin(self, cells: pl.DataFrame) -> None:
        own = self.columns
        # Without an id of its own, a row is a post if no other row has its post's id.
        self._are_posts = "id" not in own and "comment" not in plain(own.get("text", ""))
        self._are_posts = self._are_posts and cells[own["post"]].is_unique().all()
        self._trusted = True
        if "parent_id" in own:
            ids = [column for column in cells.columns if plain(column).endswith(("authorid", "authorfullname"))]
            seen = {"thread_id": own.get("post"), "author_id": next(iter(ids), None), **own}
            bare = cells.with_columns(pl.col(pl.String).str.replace(r"^t\d_", ""))
            if doubt := parents.doubt(bare, {field: column for field, column in seen.items() if column}):
                self._trusted = False
                self.ledger.account.notes.append(doubt.note)

    def rows(self, record: Record) -> Iterator[Item]:
        id, post, extra = record["id"], record["post"] or _own_link(record["extra"]), record["extra"]
        if not re.fullmatch(r"\w*", id or "") or not any(record[key] for key in ("text", "title", "author", "post")):
            raise KeyError("an id, or anything else of a message")
        thread, parent = post and _prefixed("t3_", post), record["parent_id"]
        top_level = parent in parents.NO_PARENT or (parent is None and "parent_id" in self.columns)
        opens = _prefixed("t3_", id) == thread if id and thread else bool(record["title"]) and not (parent or post)
        if opens or self._are_posts or (id or "").startswith("t3_"):
            url = record["post_url"] or extra.get("url")
            row = _post(id or post, record["title"], record["post_text"] or record["text"], url)
            self._opened.add(row.id)
        else:
            repeats_post = thread and (record["title"] or record["post_text"])
            if repeats_post and thread not in self._opened:
                self._opened.add(thread)
                row = _post(thread, record["title"], record["post_text"], record["post_url"])
                row.author, row.created_at = record["post_author"], record["post_created_at"]
                yield _on(row, record["wall"])
            parent = (repeats_post and thread) if top_level else self._trusted and _parent(parent, thread)
            row = _comment(id, thread, parent or None, record["text"])
            row.answers = None if top_level else record["answers"]
        row.author = record["author"] or (record["post_author"] if row.id == row.thread_id else None)
        row.author = None if row.author == "None" else row.author  # how PRAW's deleted author is written out
        row.created_at, row.edited_at, row.extra = record["created_at"], record["edited_at"], extra
        yield _on(row, record["wall"])


class Hyperlinks(TableReader):
    name, source, links_join = "reddit-hyperlinks", "reddit", "Wall"
    id_fields = ()
    usual: ClassVar = {
        "source": "sourcesubreddit",
        "target": "targetsubreddit",
        "id": "postid",
        "sentiment": "linksentiment postlabel",
    }

    def recognises(self, file: File) -> bool:
        return file.has("sourcesubreddit", "targetsubreddit")

    def rows(self, record: Record) -> Iterator[Item]:
        kind = "hostile hyperlink" if (record["sentiment"] or "").startswith("-") else "hyperlink"
        yield Tie(record["source"], record["target"], kind, id=record["id"])


def _post(id: Any, title: str | None, body: str | None, url: str | None) -> Row:
    id, title = _prefixed("t3_", id), title and unescaped(str(title))
    link = url and url.startswith("http") and f"/comments/{id[3:]}" not in url and unescaped(url)
    return Row(id, id, text=joined(title, from_markdown(body), link or None), title=title)


def _comment(id: Any, thread: str | None, parent: str | None, body: str | None) -> Row:
    return Row(id and _prefixed("t1_", id), thread, parent, text=from_markdown(body))


def _on(row: Row, subreddit: str | None) -> Row:
    """A subreddit's name is the same in any case."""
    if subreddit:
        row.wall_name = subreddit.removeprefix("/").removeprefix("r/")
        row.wall = row.wall_name.lower()
    return row


def _parent(parent: Any, thread: str | None) -> str | None:
    if type(parent) is int:  # some dumps of 2022 and 2023 have the id as a number
        parent = np.base_repr(parent, 36).lower()
    return parent and (thread if thread and parent == thread[3:] else _prefixed("t1_", parent))


def _prefixed(kind: str, id: str) -> str:
    """Posts and comments are numbered separately."""
    return id if id[2:3] == "_" else kind + id


def _own_link(cells: Record) -> str | None:
    """The post that a row's permalink is in."""
    found = (_PERMALINK.search(str(cell)) for name, cell in cells.items() if "permalink" in name.lower())
    return next((link[1] for link in found if link), None)
