"""WordPress's export (WXR). Posts and comments are numbered separately, so a comment's id begins with c."""

import re
from collections.abc import Iterator
from typing import Any

from ..files.file import File
from ..files.xmls import Element, XmlFile, tag, texts
from ..markup import from_html, joined
from .base import Item, Reader, Row

_BLOG = re.compile(r"<(?:wp:base_blog_url|link)>\s*(?:<!\[CDATA\[)?https?://(?:www\.)?([^<\]\s]+)")
_SHORTCODE = re.compile(
    r"\[/?(?:caption|gallery|embed|audio|video|playlist|sourcecode|code|vc_\w+|et_pb_\w+)\b[^\]]*\]"
)
_NO_COMMENTS = ("pingback", "trackback", "note", "like", "repost")  # a note is between editors
_DISCUSSED = ("post", "page", "topic", "reply")  # the last two are bbPress's


class WordPress(Reader):
    name, loose_mentions = "wordpress", True
    fields = (
        "id = post_id or comment_id; parent_id = comment_parent; author = creator or comment_author; wall = the blog; "
        "created_at = post_date_gmt or comment_date_gmt; text = title + content:encoded, or comment_content"
    )

    def recognises(self, file: File) -> bool:
        return file.root == "rss" and "wordpress.org/export/" in file.start

    def source_of(self, file: File) -> str:
        """Each blog numbers its posts from 1."""
        return blog[1].rstrip("/").replace(":", "-")[:100] if (blog := _BLOG.search(file.start)) else self.name

    def records(self, file: File) -> Iterator[Element]:
        assert isinstance(file, XmlFile)
        self._logins: dict[str | None, str | None] = {}
        self._blog = self.source_of(file)
        for element in file.elements("item", "author", "wp_author"):
            if tag(element) == "item":
                yield element
            else:
                self._logins[texts(element).get("author_id")] = texts(element).get("author_login")

    def rows(self, item: Element) -> Iterator[Item]:
        post, comments = texts(item), [texts(child) for child in item if tag(child) == "comment"]
        id, kind = post["post_id"], post.get("post_type", "post")
        discussed = kind in _DISCUSSED or (kind != "attachment" and comments)
        if post.get("status", "publish") not in ("publish", "closed") or not discussed:
            for _ in (post, *comments):
                self.ledger.skip("a draft, an attachment or the like, or a comment on one")
            return
        thread = post["post_parent"] if kind == "reply" else id
        content = next((child.text for child in item if tag(child) == "encoded" and "excerpt" not in child.tag), None)
        title = None if kind == "reply" else from_html(post.get("title"))
        text = joined(title, from_html(_SHORTCODE.sub("", content or "")))
        row = Row(id, thread, None if thread == id else thread, post.get("creator"), wall=self._blog, text=text)
        row.title, row.created_at, row.extra = title, _time(post, "post"), {"link": post.get("link")}
        yield row
        for comment in comments:
            if comment.get("comment_type") in _NO_COMMENTS or comment.get("comment_approved", "1") != "1":
                self.ledger.skip("a pingback, or a comment that was not approved")
            else:
                yield self._comment(comment, id, thread)

    def shown(self, item: Element) -> Any:
        return texts(item)

    def _comment(self, comment: dict[str, str], post: str, thread: str) -> Row:
        parent, account = comment.get("comment_parent") or "0", comment.get("comment_user_id") or "0"
        row = Row(f"c{comment['comment_id']}", thread, post if parent == "0" else f"c{parent}")
        row.author = from_html(comment.get("comment_author"))
        if account == "0":
            row.author_id = comment.get("comment_author_email", "").lower() or (row.author and f"guest {row.author}")
            row.author_id = None if row.author_id == "guest Anonymous" else row.author_id
        elif login := self._logins.get(account):
            row.author = login
        else:
            row.author_id = f"user {account}"
        row.created_at, row.text = _time(comment, "comment"), from_html(comment.get("comment_content"))
        return row


def _time(fields: dict[str, str], kind: str) -> str | None:
    times = (fields.get(f"{kind}_date_gmt"), fields.get(f"{kind}_date"))
    return next((time for time in times if time and not time.startswith("0000")), None)
