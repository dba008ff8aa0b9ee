"""Exports as other years and other tools write them. No database."""

from datetime import UTC, datetime

import pytest
from helpers import export, lines, save
from test_exports import USERS, tweet

from factiongraph import InputError


def letter(sender, body="words", date="Sun, 28 May 2023 08:53:21 +0000"):
    head = (
        f"From x@example.org  Sun May 28 10:53:21 2023\nFrom: {sender}\nDate: {date}\nMessage-ID: <1@x>\nSubject: q\n"
    )
    return export(save(f"{head}\n{body}\n", "list.txt"))


def only(found):
    (message,) = found.messages.values()
    return message


def test_tweets_that_are_called_posts():
    said = [("2", "@ann no", "replied_to"), ("3", "RT @ann: hi", "retweeted")]
    data = [
        {"id": id, "text": text, "author_id": "11", "referenced_posts": [{"type": kind, "id": "1"}]}
        for id, text, kind in said
    ]
    users = [{"id": "10", "username": "ann"}, {"id": "11", "username": "bob"}]
    found = export(
        save({"data": data, "includes": {"users": users, "posts": [{"id": "1", "author_id": "10"}]}}, "x.json")
    )
    assert found.rows["2"][1:] == ("1", "bob", "no") and found.links == {("bob", "ann", "retweet"): 1}


def test_tweets_whose_includes_are_in_another_file():
    tweet = {"id": "2", "text": "no", "author_id": "11", "public_metrics": {}}
    save([tweet], "saved/data_2.json")
    save({"users": [{"id": "11", "username": "bob"}], "tweets": [tweet | {"id": "1"}]}, "saved/users_2.json")
    assert export("saved").rows == {"2": ("2", None, "bob", "no")}


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("entities.urls", '"[""https://a.org/x"", ""pic.twitter.com/p""]"'),
        ("urls", '"https://a.org/x,https://x.com/b/status/1"'),
    ],
)
def test_a_table_of_tweets_gives_links_and_who_is_quoted(column, cell):
    header = f"id,author,text,is_retweet,quoted_user,{column}\n"
    message = only(export(save(f"{header}1,ann,See https://t.co/a https://t.co/p,no,bob,{cell}\n")))
    assert (message.text, message.addressed) == ("See https://a.org/x", ["bob"])


def test_tweets_from_r():
    header = "text,replyToSN,created,replyToSID,id,screenName,isRetweet\n"
    message = only(export(save(header + "@ann no,ann,2016-01-01 10:01:00,1,2,bob,FALSE\n")))
    assert (message.parent, message.addressed, message.created_at) == ("twitter:1", ["ann"], 1451642460000)


def test_a_bluesky_reply_addresses_the_author_of_a_missing_parent():
    def post(name, **more):
        uri, author = (
            f"at://did:plc:{name}/app.bsky.feed.post/1",
            {"did": f"did:plc:{name}", "handle": f"{name}.example"},
        )
        return {"uri": uri, "author": author, "record": {"text": "words", **more}}

    gone = {"uri": "at://did:plc:ann/app.bsky.feed.post/0"}
    found = export(save({"posts": [post("ann"), post("bob", reply={"root": gone, "parent": gone})]}, "search.json"))
    assert [message.addressed for _, message in sorted(found.messages.items())] == [None, ["ann.example"]]


@pytest.mark.parametrize(
    "address", ["ana em example.org", "ana op example.org", "@n@ @end|ng |rom ex@mp|e@org", "ana(a)example.org"]
)
def test_disguised_addresses_stay_out(address):
    sender = f"Ana Silva <{address}>" if "(a)" in address else f"{address} (Ana Silva)"
    found = letter(sender, f"Write to <{address}> soon, see f(a) and <b>")
    assert list(found.names.values()) == ["Ana Silva"]
    assert only(found).text == "Write to <[address]> soon, see f(a) and <b>"


@pytest.mark.parametrize("line", ["at 1:00 PM Jane Roe <j@example.org>", "at 1:00 PM, Jane Roe", "at 13:00, Jane Roe"])
def test_who_wrote_a_quotation(line):
    assert set(only(letter("Bob <b@example.org>", f"No.\n\nOn May 28, 2023 {line} wrote:\n> one")).quoted_from) == {
        "Jane Roe"
    }


@pytest.mark.parametrize(
    ("zone", "hour"), [("CST", 16), ("UT", 10), ("+0100 CET", 9), ("-0000", 10), ("+0200 (CEST)", 8)]
)
def test_mail_has_its_own_names_for_zones(zone, hour):
    message = only(letter("Bob <b@example.org>", date=f"Mon, 5 Nov 2001 10:00:00 {zone}"))
    assert message.created_at == datetime(2001, 11, 5, hour, tzinfo=UTC).timestamp() * 1000


def test_telegram_through_4cat():
    header = "id,thread_id,author,author_username,body,reply_to,timestamp,unix_timestamp\n"
    found = export(save(header + "chat-41,chat,1001,ann,one,,,1672531200\nchat-42,chat,1002,bob,two,41,,1672531260\n"))
    assert found.rows["chat-42"] == ("chat", "chat-41", "bob", "two")


def test_text_that_only_looks_like_html_stays():
    table = "id,authorName,isReplyTo,text\na,ann,,3<x and so on&copy=2\nb,bob,,it&#39;s<br>so\n"
    assert [row[3] for row in export(save(table)).rows.values()] == ["3<x and so on&copy=2", "it's\nso"]
    story = {"id": 1, "type": "story", "by": "ann", "time": 1600000000, "title": "Why Vec<T> is slow"}
    assert only(export(save(lines(story), "story.json"))).text == "Why Vec<T> is slow"


def test_an_empty_page_among_others():
    status = {"id": "1", "content": "<p>hi</p>", "account": {"acct": "ann"}}
    pages = [save(page, f"{n}.json") for n, page in enumerate([[status], [], {"ancestors": [], "descendants": []}])]
    assert only(export(*pages)).text == "hi"


def test_a_network_of_two_kinds_keeps_their_numbers_apart():
    assert set(export(save("% bip unweighted\n1 1\n1 2\n2 1\n", "out.bip")).links) == {
        ("1", "right 1", "link"),
        ("1", "right 2", "link"),
        ("2", "right 1", "link"),
    }


def test_a_page_whose_surroundings_are_misshapen_is_refused_by_line():
    pages = lines(*({"data": [tweet("1", "10", "hi")], "includes": {"users": users}} for users in (USERS, ["ann"])))
    with pytest.raises(InputError, match="jsonl, line 2, is not laid out as a twitter export"):
        export(save(pages, "pages.jsonl"))
