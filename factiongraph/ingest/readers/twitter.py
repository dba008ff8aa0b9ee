"""X/Twitter: pages and flattened tweets of API v2, tweets of v1.1, and tables that mark their retweets."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

from ..files.file import File, Record
from ..files.jsons import JsonFile
from ..markup import joined, quotation, unescaped
from .base import Item, Reader, Row, TableReader, Tie, dig, is_true, pick

_OF_A_TWEET = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics", "__twarc", "reply_settings"}
_RENAMED = {  # X has begun to call tweets posts
    "referenced_posts": "referenced_tweets",
    "note_post": "note_tweet",
    "edit_history_post_ids": "edit_history_tweet_ids",
    "posts": "tweets",
}
_RETWEET = re.compile(r"RT @(\w+)")
_ADDED_MENTIONS = re.compile(r"\A(?:@\w+\s+)+")
_MARKERS = ("NA", "None", "nan")


class Twitter(Reader):
    name, line_by_line = "twitter", True
    fields = (
        "id = id; thread_id = conversation_id; parent_id = referenced_tweets; author = username; "
        "author_id = author_id; created_at = created_at; text = text"
    )

    def fits(self, record: Record) -> bool:
        data = record.get("data")
        first = data[0] if isinstance(data, list) and data else data
        if isinstance(first, dict) and "text" in first and "id" in first:
            return "includes" in record or "result_count" in (record.get("meta") or ()) or _is_tweet(first)
        return _is_tweet(record)

    def recognises(self, file: File) -> bool:
        return file.kind == "json" and super().recognises(file)

    def records(self, file: File) -> Iterator[Record]:
        """Tweets in `includes` were not selected by the search. They only tell who is answered or retweeted."""
        name = file.path.name if file.path else ""
        apart = name.startswith("data_") and file.beside(name.replace("data", "users", 1))  # as academictwitteR saves
        usual = next(JsonFile(apart.name, apart).records(), {}) if apart else {}
        for page in file.records():
            if name.startswith("users_") and "users" in page:
                continue
            includes = _renamed(page.get("includes") or usual)
            self.ledger.gaps["Tweets or users reported as deleted or suspended"] += len(page.get("errors") or ())
            self._users = {user.get("id"): user for user in includes.get("users") or ()}
            self._context = {tweet.get("id"): _renamed(tweet) for tweet in includes.get("tweets") or ()}
            if "data" in page or not {"meta", "errors", "delete", "limit"} & set(page):  # else it holds only a notice
                found = self.within({"data": page["data"]} if "data" in page else page, _has_words)
                yield from (tweet for tweet, _ in found)

    def rows(self, tweet: Record) -> Iterator[Item]:
        tweet = _modern(tweet) if "id_str" in tweet else _renamed(tweet)
        referred = {
            other["type"]: self._context.get(other["id"], {}) | other for other in tweet.get("referenced_tweets") or ()
        }
        name, id = self._author(tweet)
        if original := referred.get("retweeted"):
            target, target_id = self._author(original)
            if not target and (named := _RETWEET.match(tweet["text"])):
                mentions = [*(dig(tweet, "entities", "mentions") or ()), *self._users.values()]
                target = named[1]
                target_id = target_id or next((m.get("id") for m in mentions if m.get("username") == target), None)
            yield Tie(name, target, "retweet", None, tweet["id"], id, target_id)
            return
        parent, quoted = referred.get("replied_to"), referred.get("quoted") or {}
        self.ledger.gaps["Tweets whose author is known only by id"] += bool(id and not name)
        row = Row(tweet["id"], tweet.get("conversation_id"), parent and parent["id"], name, id)
        row.created_at, row.replies = tweet.get("created_at"), dig(tweet, "public_metrics", "reply_count")
        row.extra = pick(tweet, "lang") | (tweet.get("public_metrics") or {})
        text = _text(tweet, quoted.get("id"))
        if parent:
            user = tweet.get("in_reply_to_user") or self._users.get(tweet.get("in_reply_to_user_id"))
            text, row.answers = _reply(text, dig(user, "username") or self._author(parent)[0])
        row.text = joined(text, quotation(_text(quoted), self._author(quoted)[0]) if "text" in quoted else None)
        yield row

    def _author(self, tweet: Record) -> tuple[str | None, str | None]:
        user = tweet.get("author") or self._users.get(tweet.get("author_id"))
        return dig(user, "username") or tweet.get("username"), tweet.get("author_id") or dig(user, "id")


class TwitterTable(TableReader):
    name, source = "twitter-table", "twitter"
    usual: ClassVar = {
        "id": "idstr tweetid statusid id",
        "thread": "conversationid threadid",
        "parent_id": "referencedtweetsrepliedtoid inreplytostatusidstr inreplytostatusid replytostatusid "
        "inreplytotweetid totweetid replytosid",
        "author": "authorusername userscreenname screenname username fromuser fromusername author user",
        "author_id": "authorid useridstr userid fromuseridstr fromuserid",
        "created_at": "createdat unixtimestamp timestamputc timestamp date tweettime created",
        "text": "fulltext text body tweettext tweet content",
        "answers": "inreplytousername inreplytoscreenname replytoscreenname replieduser tousername replytosn",
        "retweet": "referencedtweetsretweetedid retweetedstatusid retweetstatusid retweetedid retweetid",
        "is_retweet": "isretweet",
        "retweeted": "retweetedusername retweeteduser retweetscreenname",
        "retweeted_id": "retweeteduserid retweetuserid",
        "references": "referencedtweets",
        "urls": "entitiesurls urls",
        "quoted": "quotedusername quoteduser quotedscreenname",
    }
    id_fields = ("id", "thread", "parent_id", "author_id", "retweeted_id")

    def recognises(self, file: File) -> bool:
        found = self.found_in(file)
        if "text" not in found or "id" not in found:
            return False
        counts = any("retweet" in column.lower() for column in file.header)
        retweets = any(_RETWEET.match(str(record.get(found["text"]))) for record in file.sample)
        return bool({"retweet", "is_retweet", "retweeted", "references"} & set(found)) or (counts and retweets)

    def rows(self, record: Record) -> Iterator[Item]:
        record |= {key: None for key, cell in record.items() if cell in _MARKERS and key not in ("author", "text")}
        references = {
            kind: id
            for part in re.findall(r"\{[^{}]*", record["references"] or "")
            for kind, id in zip(re.findall(r"replied_to|retweeted", part), re.findall(r"\d+", part), strict=False)
        }
        text = record["text"] or ""
        named = _RETWEET.match(text)
        if named or record["retweet"] or is_true(record["is_retweet"]) or "retweeted" in references:
            target = record["retweeted"] or (named and named[1])
            ids = record["id"], record["author_id"], record["retweeted_id"]
            yield Tie(record["author"], target, "retweet", None, *ids)
            return
        if self.columns.get("urls") == "entities.urls":  # twarc-csv spells a line break as \n
            text = text.replace("\\n", "\n")
        text = _with_urls(text, record["urls"] or "")
        row = Row(thread_id=record["thread"], **pick(record, "id", "author", "author_id", "created_at", "extra"))
        row.parent_id, row.text = record["parent_id"] or references.get("replied_to"), unescaped(text)
        if row.parent_id or record["answers"]:
            row.text, row.answers = _reply(row.text, record["answers"])
        row.answers = row.answers or record["quoted"]
        yield row


def _renamed(record: Record) -> Record:
    return record | {old: record[new] for new, old in _RENAMED.items() if new in record}


def _with_urls(text: str, cell: str) -> str:
    """The cell has the API's objects for the links, or only the addresses that they lead to."""
    if cell.startswith("[{"):
        with suppress(ValueError):
            return _text({"text": text, "entities": {"urls": json.loads(cell)}})
    found = re.findall(r"""https?://(?:(?![,;|]https?://)[^\s"'\]])+""", cell)
    whole = [url for url in dict.fromkeys(found) if not re.search(r"//t\.co/|(?:twitter|//x)\.com/\w+/status/", url)]
    short = re.sub(r" ?https?://t\.co/\w+", "", text) if found else text
    return " ".join([short, *(url for url in whole if url not in text)])


def _has_words(record: Record) -> bool:
    return "text" in record or "full_text" in record


def _is_tweet(record: Record) -> bool:
    if "id_str" in record:
        return isinstance(record.get("user"), dict) and ("text" in record or "full_text" in record)
    flattened = "author_id" in record and "username" in (record.get("author") or ()) and "conversation_id" in record
    typed = any(isinstance(record.get(key), list | dict) for key in (*_OF_A_TWEET, *_RENAMED) if key != "posts")
    return "text" in record and "id" in record and (flattened or typed)


def _text(tweet: Record, quoted: Any = None) -> str:
    """With links as they were before t.co, and none to the tweet's own pictures or to the tweet that it quotes."""
    whole = tweet.get("note_tweet") or tweet
    text = unescaped(whole.get("text") or "")
    for link in dig(whole, "entities", "urls") or ():
        address = link.get("unwound_url") or link.get("expanded_url") or link["url"]
        own = re.search(rf"/status/(\d+/(photo|video)/|{quoted}\b)", address)
        text = text.replace(link["url"], "" if own else address)
    return text


def _reply(text: str, answered: str | None) -> tuple[str, str | None]:
    """The mentions that open a reply were put there by the platform. The first is of the parent's author."""
    added = _ADDED_MENTIONS.match(f"{text} ")
    return (text[added.end() :], answered or added[0].split()[0][1:]) if added else (text, answered)


def _modern(tweet: Record) -> Record:
    """A tweet of v1.1 as a flattened one of v2."""
    whole = tweet.get("extended_tweet") or tweet
    referred = [
        _modern(tweet[key]) | {"type": kind}
        for key, kind in (("retweeted_status", "retweeted"), ("quoted_status", "quoted"))
        if tweet.get(key)
    ]
    if parent := tweet.get("in_reply_to_status_id_str"):
        referred.append({"type": "replied_to", "id": parent})
    return {
        "id": tweet["id_str"],
        "text": whole.get("full_text") or whole.get("text") or "",
        "author": {"id": dig(tweet, "user", "id_str"), "username": dig(tweet, "user", "screen_name")},
        "in_reply_to_user": {"username": tweet.get("in_reply_to_screen_name")},
        "entities": {"urls": [*(dig(whole, "entities", "urls") or ()), *(dig(whole, "entities", "media") or ())]},
        "referenced_tweets": referred,
        "public_metrics": pick(tweet, "retweet_count", "favorite_count"),
        **pick(tweet, "created_at", "lang"),
    }
