"""Stack Exchange's dumps. Posts and comments are numbered separately, so a comment's id begins with c."""

import re
from collections.abc import Hashable, Iterator, Sequence

from ..files.file import File
from ..files.xmls import XmlFile
from ..markup import from_html, from_markdown, joined
from .base import Item, Reader, Row, pick

Attributes = dict[str, str]

_QUESTION, _ANSWER = "1", "2"


class StackExchange(Reader):
    name, loose_mentions = "stackexchange", True
    fields = (
        "id = Id; parent_id = ParentId or PostId; author = DisplayName; author_id = OwnerUserId or UserId; "
        "wall = the first of Tags; created_at = CreationDate; edited_at = LastEditDate; text = Title + Body, or Text"
    )
    companions = ("Badges.xml", "PostHistory.xml", "PostLinks.xml", "Tags.xml", "Votes.xml")

    def recognises(self, file: File) -> bool:
        return file.root.lower() in ("posts", "comments", "users") and bool(re.search(r"<row\s[^>]*Id=", file.start))

    def scope_of(self, file: File) -> Hashable:
        return file.path and file.path.resolve().parent

    def prepare(self, files: Sequence[File]) -> None:
        users = [file for file in files if isinstance(file, XmlFile) and file.root.lower() == "users"]
        if not users and (path := files[0].beside("Users.xml")):
            users = [XmlFile(path.name, path, None, "users")]
        self._names = {row.get("Id"): row.get("DisplayName") for file in users for row in file.elements("row")}
        if not users:
            self.ledger.account.notes.append("Authors are known only by number. Their names are in Users.xml.")

    def records(self, file: File) -> Iterator[Attributes]:
        if isinstance(file, XmlFile) and file.root.lower() != "users":
            yield from (dict(row.items()) for row in file.elements("row"))

    def rows(self, record: Attributes) -> Iterator[Item]:
        get = record.get
        if "PostId" in record:
            row = Row(f"c{record['Id']}", parent_id=record["PostId"], text=from_markdown(get("Text")))
        elif get("PostTypeId") in (_QUESTION, _ANSWER):
            row = Row(record["Id"], get("ParentId") or record["Id"], get("ParentId"), title=get("Title"))
            row.text, row.wall = joined(row.title, from_html(get("Body"))), re.split("[<>|]", get("Tags", "") + "|")[1]
            row.replies = int(get("AnswerCount") or 0) + int(get("CommentCount") or 0)
        else:
            self.ledger.skip("a tag wiki, or other post that is no discussion")
            return
        if (user := get("OwnerUserId") or get("UserId")) not in (None, "-1"):  # -1 is the system
            row.author, row.author_id = self._names.get(user), user
        row.created_at, row.edited_at, row.extra = (
            get("CreationDate"),
            get("LastEditDate"),
            pick(record, "Score", "Tags"),
        )
        yield row
