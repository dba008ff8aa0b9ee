"""Which column of a table holds which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ..errors import InputError

# Usual names, best first, compared without case, spaces or punctuation.
_MESSAGE_NAMES = {
    "id": "id messageid commentid msgid tweetid statusid utteranceid replyid idstr cid mid",
    "thread_id": "threadid conversationid discussionid topicid submissionid linkid rootid thread conversation "
    "discussion videoid articleid storyid postid topic",
    "parent_id": "parentid parent replyto replytoid inreplyto inreplytoid inreplytostatusid inreplytotweetid "
    "parentcommentid parentmessageid parentpostid commentparentid isreplyto",
    "author_id": "authorid userid fromid senderid speakerid accountid memberid",
    "author": "author authorname username user screenname handle speaker commenter commentauthor commentauthorname "
    "commentby fromname from sender poster postedby citizen member nickname displayname name",
    "wall": "wall subreddit forum page pagename channel board wallid forumname channelname",
    "created_at": "createdat created createdutc createdtime createddate creationdate unixtimestamp timestamp datetime "
    "publishedat published postedat posted commentpublished commentdate postdate dateposted date time",
    "edited_at": "editedat updatedat modifiedat lastedited lastmodified edited updated modified",
    "text": "text body message comment content fulltext commenttext commentbody commentmessage messagetext "
    "messagebody posttext tweettext textoriginal selftext tweet post",
    "title": "title threadtitle topictitle posttitle subject",
}
_LINK_NAMES = {
    "source": "source src from sourceid fromid sender fromnode fromnodeid node1 ego follower",
    "target": "target dst to targetid toid recipient receiver dest destination tonode tonodeid node2 alter followee",
    "weight": "weight count strength value n",
    "kind": "kind relation relationship",
}
FIELDS = (*_MESSAGE_NAMES, *_LINK_NAMES)


class NotATable(InputError):
    """The file is no table of messages or links, nor any export that has a reader."""


@lru_cache(10_000)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def first_of(header: Sequence[str], usual: Sequence[str]) -> str | None:
    """The column that has the earliest of these plain names."""
    return next((column for name in usual for column in header if plain(column) == name), None)


def recognise(header: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Field → column, for a messages table or else a links table; empty if the header is neither."""
    if not {"source", "target"} & set(given):
        found = match(header, given, _MESSAGE_NAMES)
        if {"text", "thread_id", "parent_id"} & set(found):
            return found
    found = match(header, given, _LINK_NAMES)
    return found if {"source", "target"} <= set(found) else {}


def require(file: str, header: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Like `recognise`, but a header that won't do is an error."""
    seen = ", ".join(name[:40] for name in header[:20])
    for field, column in given.items():
        if column and plain(column) not in map(plain, header):
            raise NotATable(f"{file} has no column {column!r} for --map {field}. Its columns are: {seen}.")
    if found := recognise(header, given):
        return found
    raise NotATable(
        f"{file} has no text, thread or parent column, nor the source and target columns of a links table. "
        f"Its columns are: {seen}.\nSay which is which, for example --map text=COLUMN --map author=COLUMN. "
        "A table about citizens loads with --facts, and a list of ties without a header with --reader edge-list."
    )


def match(header: Sequence[str], given: Mapping[str, str], usual: Mapping[str, str]) -> dict[str, str]:
    """Field → column, by each field's `usual` names. No column holds two fields."""
    free = {plain(column): column for column in reversed(header)}
    found = {}
    for field, column in given.items():
        if field in usual and column and plain(column) in free:
            found[field] = column if column in header else free[plain(column)]
    free = {key: column for key, column in free.items() if column not in found.values()}
    for field, names in usual.items():
        candidates = names.split()
        if field == "thread_id" and "id" not in found and "id" not in given and "postid" in free:
            found["id"] = free.pop("postid")  # beside another id, post_id is the thread; alone, it is the row's own
        name = next((name for name in candidates if name in free), None)
        if name and field not in given:
            found[field] = free.pop(name)
    return found
