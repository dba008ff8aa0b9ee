"""Each platform's export, on small fixtures that have its traps. No database."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import THREAD, export, lines, read, save

from factiongraph import InputError
from factiongraph.ingest import readers

AT = 1_700_000_000
ISO = "2023-11-14T22:13:20Z"


def comment(id, parent, author, body, **more):
    own = {"id": id, "link_id": "t3_p", "parent_id": parent, "author": author, "body": body}
    return own | {"subreddit": "Town", "created_utc": AT} | more


POST = {"id": "p", "title": "Q &amp; A", "selftext": "", "url": "https://a.org/?x=1&amp;y=2", "author": "ann"}
POST |= {"subreddit": "Town", "created_utc": str(AT), "num_comments": 5}


def test_a_reddit_dump():
    comments = lines(
        comment("p", "t3_p", "bob", "&gt; you said\n\n**No**, see [this](https://b.org) &lt;3", edited=AT + 9, score=3),
        comment("c", "t1_p", "[deleted]", "[removed]", created_utc=AT + 0.5, edited=False),
        comment("d", 12, "cy", "the parent is a number"),
    )
    found = export(save(comments, "RC"), save(lines(POST), "RS"))
    assert found.rows == {
        "t3_p": ("t3_p", None, "ann", "Q & A\n\nhttps://a.org/?x=1&y=2"),
        "t1_p": ("t3_p", "t3_p", "bob", "No, see this (https://b.org) <3"),
        "t1_c": ("t3_p", "t1_p", None, None),
        "t1_d": ("t3_p", "t1_c", "cy", "the parent is a number"),
    }
    reply = found.messages["t1_p"]
    assert (reply.id, reply.quoted, reply.extra) == ("reddit:t1_p", "you said", {"x_score": 3})
    assert (reply.created_at, reply.edited_at) == (AT * 1000, AT * 1000 + 9000)
    assert "Comments that were not loaded: 2" in found.notes


def test_a_reddit_thread_from_the_api():
    def listing(*children):
        return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in children]}}

    more = ("more", {"id": "x", "count": 0, "children": ["x"], "parent_id": "t1_a"})
    inner = listing(("t1", comment("b", "t1_a", "cy", "deep", replies="")), more)
    post = POST | {"crosspost_parent_list": [POST | {"id": "other"}]}
    found = export(save([listing(("t3", post)), listing(("t1", comment("a", "t3_p", "bob", "top", replies=inner)))]))
    assert list(found.rows) == ["t3_p", "t1_a", "t1_b"]
    assert "stubs, for comments that were not loaded: 1" in found.notes


def test_reddit_tables():
    header = "comment_id,comment_author_id,comment_author_name,comment_parent_id,comment_parent_name,comment_body,"
    found = export(
        save(
            header + "post_id,post_title,post_subreddit\n"
            "a,u1x,ann,0,OP,first,p,Plan,t5_1\nb,u2x,bob,u1x,ann,second,p,Plan,t5_1\nc,,deleted,u2x,bob,,p,Plan,t5_1\n"
        )
    )
    assert found.rows == {
        "t3_p": ("t3_p", None, None, "Plan"),
        "t1_a": ("t3_p", "t3_p", "ann", "first"),
        "t1_b": ("t3_p", None, "bob", "second"),
        "t1_c": ("t3_p", None, None, None),
    }
    assert found.messages["t1_b"].addressed == ["ann"] and "comment_parent_id holds authors" in found.notes

    posts = save("title,score,id,subreddit,url,body,created,author\nPlan,1,p,town,,Why not,1700000000.0,ann\n", "posts")
    comments = save("id,parent_id,link_id,author,body\na,t3_p,t3_p,None,first\nb,t1_a,t3_p,bob,second\n")
    assert export(posts, comments).rows == {
        "t3_p": ("t3_p", None, "ann", "Plan\n\nWhy not"),
        "t1_a": ("t3_p", "t3_p", None, "first"),
        "t1_b": ("t3_p", "t1_a", "bob", "second"),
    }
    assert export(pd.read_csv(comments)).rows == export(comments).rows
    mixed = export(save("id,parent_id,subreddit,title,body\na,,town,Plan,x\nb,a,town,,y\n"))
    assert mixed.account.counts == {"threads": 1, "messages": 2, "authors": 0, "orphans": 0}


@pytest.mark.parametrize(
    ("speaker", "thread", "parent"), [("speaker", "conversation_id", "reply-to"), ("user", "root", "reply_to")]
)
def test_convokit(speaker, thread, parent, capsys):
    def utterance(id, who, above, text):
        meta = {"subreddit": "town", "gilded": -1, "score": 2, "parsed": [{}]}
        return {"id": id, speaker: who, thread: "a", parent: above, "text": text, "timestamp": 30_000, "meta": meta}

    save(lines(utterance("a", "ann", None, ""), utterance("b", "[deleted]", "a", "*no*")), "corpus/utterances.jsonl")
    save({"a": {"meta": {"title": "Plan"}}}, "corpus/conversations.json")
    save({"ann": {"party": "red"}, "unseen": {"party": "blue"}}, f"corpus/{speaker}s.json")
    found = export("corpus")
    assert found.rows == {"a": ("a", None, "ann", "Plan"), "b": ("a", "a", None, "no")}
    assert (found.messages["b"].created_at, found.messages["b"].extra) == (None, {"x_score": 2})
    assert found.facts == {"ann": {"party": "red"}}
    assert export(*Path("corpus").iterdir()).rows == found.rows


def test_netvizz():
    post = "7_1\tpagehash\tWe build_ and soon\t2013-11-21T11:24:46+0000"
    comments = save(
        "post_id\tpost_by\tpost_text\tpost_published\tcomment_id\tcomment_by\tis_reply\tcomment_message\n"
        f'{post}\t9_2\tbob\t1\t"Never\n{post}\t9_1\tann\t0\tsoon, they say"\n',
        "comments.tab",
    )
    stats = save(
        "by\tpost_message\tpost_published\tlikes\tpost_id\n"
        "post_page_7\tWe build_ and soon\t2013-11-21\t4\t7_1\npost_page_7\tQuiet\t2013-11-22\t0\t7_2\n",
        "stats.tab",
    )
    found = export(stats, comments)
    assert found.rows == {
        "7_1": ("7_1", None, "pagehash", "We build, and soon"),
        "9_2": ("7_1", None, "bob", '"Never'),
        "9_1": ("7_1", "7_1", "ann", 'soon, they say"'),
        "7_2": ("7_2", None, "pagehash", "Quiet"),
    }
    assert (found.account.read, found.walls["7_1"], found.messages["7_1"].extra) == (4, "7", {"x_likes": 4})


def test_facepager():
    table = "\ufefflevel;id;parent_id;object_id;object_type;query_status;query_type;message;from.id;from.name\n" + (
        "0;1;None;town;seed;;;;;\n1;2;1;7_1;data;fetched (200);Facebook:<page>/posts;Plan;7;Town\n"
        "2;3;2;1_5;data;fetched (200);Facebook:<post>/comments;No;8;ann\n"
        "3;4;3;1_6;data;fetched (200);Facebook:<post>/comments;Yes;9;bob\n2;5;2;7_1;offcut;fetched (200);;;;\n"
        "0;6;None;7_2;seed;;;;;\n1;7;6;2_1;data;fetched (200);Facebook:<post>/comments;Why;8;ann\n"
    )
    assert export(save(table)).rows == {
        "7_1": ("7_1", None, "Town", "Plan"),
        "1_5": ("7_1", "7_1", "ann", "No"),
        "1_6": ("7_1", "1_5", "bob", "Yes"),
        "2_1": ("7_2", None, "ann", "Why"),
    }


def test_the_graph_api():
    def said(id, text, who=None, **more):
        return {"id": id, "message": text, "created_time": ISO, **more} | (
            {"from": {"id": "8", "name": who}} if who else {}
        )

    paging = {"next": "https://graph.example/7/feed?access_token=SECRET"}
    replies = {"data": [said("1_5", "No", "ann", comments={"data": [said("1_6", "Yes")]})], "paging": paging}
    found = export(save({"data": [said("7_1", "Plan", comments=replies), said("7_2", "Quiet")], "paging": paging}))
    assert found.rows == {
        "7_1": ("7_1", None, None, "Plan"),
        "1_5": ("7_1", "7_1", "ann", "No"),
        "1_6": ("7_1", "1_5", None, "Yes"),
        "7_2": ("7_2", None, None, "Quiet"),
    }
    assert "SECRET" not in repr(found)
    comments = export(save({"data": [said("1_5", "No", "ann"), said("1_6", "Yes")]}))
    table = export(save(f"id,from_id,from_name,message,created_time\n1_5,8,ann,No,{ISO}\n1_6,,,Yes,{ISO}\n"))
    assert comments.rows == table.rows == {"1_5": ("1", None, "ann", "No"), "1_6": ("1", None, None, "Yes")}


def test_youtube_pages():
    def said(id, name, text, **more):
        who = {"authorDisplayName": name, "authorChannelId": {"value": f"UC{id}"}}
        return {"id": id, "snippet": {"textDisplay": text, "publishedAt": ISO, "updatedAt": ISO, **who, **more}}

    top = {"videoId": "v", "totalReplyCount": 9, "topLevelComment": said("a", "Ann Lee", "It&#39;s<br>good")}
    replies = [said("a.1", "Ann", "x", parentId="a"), said("a.2", "bob", "@Ann Lee no it is not", parentId="a")]
    save({"items": [{"id": "a", "snippet": top, "replies": {"comments": replies}}]}, "video/1.json")
    save({"items": [said("a.3", "Ann", "late", parentId="a")]}, "video/2.json")
    found = export("video")
    assert found.rows["a"] == ("v", None, "Ann Lee", "It's\ngood") and found.rows["a.3"] == ("v", "a", "Ann", "late")
    assert found.account.counts == {"threads": 1, "messages": 4, "authors": 4, "orphans": 0}
    assert (found.messages["a.2"].addressed, found.messages["a"].edited_at) == (["Ann Lee"], None)
    assert "Replies that were not loaded: 6" in found.notes


def test_youtube_tools():
    comments = [{"id": "a", "parent": "root", "author": "@ann", "author_id": "U1", "text": "x", "timestamp": AT}]
    comments.append(comments[0] | {"id": "a.1", "parent": "a"})
    info = {"id": "v", "title": "Plan", "extractor": "youtube", "channel": "Town", "channel_id": "U0"}
    assert export(save(info | {"comments": comments})).rows == {
        "v": ("v", None, "Town", "Plan"),
        "a": ("v", None, "@ann", "x"),
        "a.1": ("v", "a", "@ann", "x"),
    }
    table = (
        "id,publishedAt,authorName,text,isReplyTo\na,2020-01-01 10:00:00,ann,x &amp; y,\nb,2020-01-02 10:00:00,bob,z,"
    )
    first, grown = export(save(table + "\n")), export(save(table + "\nb.1,2020-01-03 10:00:00,cy,w,b\n"))
    assert grown.account.counts["threads"] == 1 and first.rows.items() < grown.rows.items()
    assert first.rows["a"][3] == "x & y"
    scraped = {"text": "x", "author": "@ann", "channel": "U1", "votes": "0", "time_parsed": AT}
    found = export(save(lines(scraped | {"cid": "a"}, scraped | {"cid": "a.1"}, scraped | {"cid": "b"})))
    assert (found.account.counts["threads"], found.rows["a.1"][1]) == (1, "a")


def tweet(id, author, text, **references):
    referred = [{"type": kind, "id": other} for kind, other in references.items()]
    own = {"id": id, "author_id": author, "conversation_id": "1", "text": text, "created_at": ISO}
    return own | {"public_metrics": {"like_count": 1}} | ({"referenced_tweets": referred} if referred else {})


USERS = [{"id": str(id), "username": name} for id, name in enumerate(("ann", "bob", "cy"), 7)]
LINK = {"entities": {"urls": [{"url": "https://t.co/x", "expanded_url": "https://a.org/?a&copy=1"}]}}
TWEETS = [
    tweet("2", "8", "@ann @cy No &amp; never https://t.co/x", replied_to="1") | LINK,
    tweet("3", "9", "RT @ann: We should bui…", retweeted="1"),
    tweet("4", "9", "@bob Look", replied_to="2", quoted="1"),
]
ORIGINAL = tweet("1", "7", "We should build it")
PAGE = {"data": TWEETS, "includes": {"users": USERS, "tweets": [ORIGINAL, TWEETS[0]]}, "meta": {"result_count": 3}}


def test_tweets_as_pages_and_flattened():
    def flat(one):
        known = {other["id"]: other for other in (ORIGINAL, *TWEETS)}
        referred = [other | flat(known[other["id"]]) for other in one.get("referenced_tweets", ())]
        return one | {"author": USERS[int(one["author_id"]) - 7], "referenced_tweets": referred}

    found = export(save(lines(PAGE, {"meta": {"result_count": 0}})))
    assert found.rows == {"2": ("1", "1", "bob", "No & never https://a.org/?a&copy=1"), "4": ("1", "2", "cy", "Look")}
    assert (found.messages["2"].addressed, found.messages["4"].addressed) == (["ann"], None)
    assert (found.messages["4"].quoted, found.messages["4"].quoted_from) == ("We should build it", ["ann"])
    assert found.links == {("cy", "ann", "retweet"): 1} and not found.rejects
    flattened = export(save(lines(*map(flat, TWEETS))))
    assert (flattened.messages, flattened.links) == (found.messages, found.links)


def test_old_tweets_and_tables_of_tweets():
    first = {"id_str": "1", "text": "We…", "extended_tweet": {"full_text": "We should"}}
    first |= {"user": {"id_str": "7", "screen_name": "ann"}, "created_at": "Tue Nov 14 22:13:20 +0000 2023"}
    bob = {"user": {"id_str": "8", "screen_name": "bob"}}
    answer = {"id_str": "2", "text": "@ann no", "in_reply_to_status_id_str": "1"}
    old = export(
        save(lines(first, answer | bob, {"id_str": "3", "text": "RT @ann: We…", "retweeted_status": first} | bob))
    )
    table = export(
        save(
            "id,author.username,author_id,text,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id\n"
            "1,ann,7,We should,,\n2,bob,8,@ann no,1,\n3,bob,8,RT @ann: We…,,1\n"
        )
    )
    assert old.rows == table.rows == {"1": ("1", None, "ann", "We should"), "2": ("1", "1", "bob", "no")}
    assert old.links == table.links == {("bob", "ann", "retweet"): 1}
    assert old.messages["1"].created_at == AT * 1000


def test_bluesky():
    def post(key, text, parent=None, **more):
        reply = parent and {"root": {"uri": "at://d/p/0"}, "parent": {"uri": f"at://d/p/{parent}"}}
        record = {"text": text, "createdAt": ISO, "reply": reply, **more}
        return {"uri": f"at://d/p/{key}", "author": {"did": f"did:{key}", "handle": f"u{key}.social"}, "record": record}

    facets = [{"index": {"byteStart": 7, "byteEnd": 16}, "features": [{"uri": "https://a.org/long"}]}]
    above = {
        "post": post("1", "déjà a.org/... ok", "0", facets=facets),
        "parent": {"uri": "at://d/p/0", "blocked": True},
    }
    below = [{"post": post("3", "c", "2"), "replies": None}, {"uri": "at://d/p/9", "notFound": True}]
    found = export(save({"thread": {"post": post("2", "b", "1"), "parent": above, "replies": below}}))
    assert found.account.counts == {"threads": 1, "messages": 3, "authors": 3, "orphans": 1}
    assert found.rows["at://d/p/1"][2:] == ("u1.social", "déjà https://a.org/long ok")
    assert "blocked or not found: 2" in found.notes
    repost = {"post": post("1", "a"), "reason": {"by": {"did": "did:5", "handle": "u5.social"}}}
    feed = export(save({"feed": [repost, {"post": post("2", "b", "1"), "reply": {"parent": post("1", "a")}}]}))
    assert (list(feed.rows), feed.links) == (["at://d/p/2"], {("u5.social", "u1.social", "repost"): 1})


def test_mastodon():
    def status(id, acct, content, parent=None, **more):
        account = {"acct": acct, "url": "https://home.social/@x"}
        return {"id": id, "uri": f"tag:{id}", "account": account, "content": content, "in_reply_to_id": parent} | more

    content = (
        '<p><a href="https://far.social/@bob" class="u-url mention">@<span>bob</span></a> '
        '<a href="https://home.social/tags/x" class="mention hashtag">#<span>x</span></a> '
        '<a href="https://a.org/long"><span class="invisible">https://</span><span>a.org/lo</span></a></p>'
    )
    first = status("1", "bob@far.social", "<p>a</p>")
    reply = status("2", "ann", content, "1", mentions=[{"acct": "bob@far.social", "url": "https://far.social/@bob"}])
    found = export(save({"ancestors": [first], "descendants": [reply, status("3", "cy", "", reblog=first)]}))
    assert found.rows == {
        "1": ("1", None, "@bob@far.social", "a"),
        "2": ("1", "1", "@ann@home.social", "@bob@far.social #x https://a.org/long"),
    }
    assert found.links == {("@cy@home.social", "@bob@far.social", "boost"): 1}


def test_discourse():
    def post(number, who, cooked, parent=None, **more):
        own = {"id": 100 - number, "post_number": number, "topic_id": 7, "username": who, "cooked": cooked}
        return own | {"reply_to_post_number": parent} | more

    quote = (
        '<aside class="quote" data-username="ann"><div class="title">ann:</div><blockquote>Build</blockquote></aside>'
    )
    preview = '<aside class="onebox"><header><a href="https://a.org">a.org</a></header>Their words</aside>'
    posts = [post(1, "ann", "<p>Build</p>"), post(2, "bob", f"{quote}<p>No</p>{preview}"), post(3, "cy", "Yes", 2)]
    posts += [post(4, "system", "", post_type=3), post(5, "cy", "staff only", post_type=4)]
    topic = {"post_stream": {"posts": posts, "stream": list(range(30))}, "title": "Plan", "category_id": 3}
    found = export(save(topic | {"suggested_topics": [{"id": 9, "title": "Other"}]}))
    assert found.rows == {
        "7": ("7", None, "ann", "Build"),
        "7/2": ("7", None, "bob", "No\n\nhttps://a.org"),
        "7/3": ("7", "7/2", "cy", "Yes"),
    }
    assert (found.messages["7/2"].quoted, found.messages["7/2"].quoted_from) == ("Build", ["ann"])
    assert "Comments that were not loaded: 25" in found.notes


MBOX = """From ann at a.example  Thu Nov  1 11:19:12 2001
From: ann at a.example (=?iso-8859-1?q?Ann_L=E9e?=)
Date: Thu Nov  1 11:19:12 2001
Subject: [Town] Plan
Message-ID: <1@[192.0.2.1]>

Shall we? Have a look at b.example, or write to mayor at c.example.
From here on, it is cheap.
-- 
Ann, 555 0100

From bob@b.example Fri Nov  2 10:00:00 2001
From: "Bob" <BOB@b.example>
Date: Fri, 2 Nov 2001 11:00:00 +0100 (CET)
Subject: Re: [Town]
 Plan
In-Reply-To: <1@[192.0.2.1]>;
 from ann@a.example on Thursday
Message-ID: <2@b.example>
Content-Type: multipart/alternative; boundary=x

--x
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

On Thu, 1 Nov 2001, Ann L=E9e <ann@a.example> wrote:
> Shall we?
No.
--x
Content-Type: text/html

<p>No.</p>
--x--

From bob at b.example  Sat Nov  3 10:00:00 2001
From: bob at b.example (Bob)
Subject: RE: Plan
References: <1@[192.0.2.1]> <2@b.example>
Message-ID: <3@b.example>

D\xe9j\xe0 vu.
-----Original Message-----
From: Cy [mailto:cy at c.example]
Earlier words
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_mbox(end):
    found = export(save((MBOX * 2).replace("\n", end), "2001.txt", "latin-1"))
    first, second, third = found.messages.values()
    assert found.account.counts == {"threads": 1, "messages": 3, "authors": 2, "orphans": 0}
    assert first.text == "Shall we? Have a look at b.example, or write to [address].\nFrom here on, it is cheap."
    assert (second.text, second.parent, second.quoted_from) == ("No.", first.id, ["Ann Lée"] * 2)
    assert (third.text, third.parent) == ("Déjà vu.", second.id) and "Earlier words" in third.quoted
    assert (set(found.names.values()), set(found.titles.values())) == ({"Ann Lée", "Bob"}, {"Plan"})
    assert second.created_at == 1_004_695_200_000 and set(found.walls.values()) == {"Town"}
    assert not any(leak in repr(found) for leak in ("192.0", "@a.ex", "@b.ex", "at c.ex", "555"))


def test_stack_exchange():
    def table(name, *rows):
        cells = "".join(f"<row {row} />\n" for row in rows)
        save(
            f'\ufeff<?xml version="1.0" encoding="utf-8"?>\n<{name.lower()}>{cells}</{name.lower()}>',
            f"site/{name}.xml",
        )

    table(
        "Posts",
        'Id="1" PostTypeId="1" OwnerUserId="7" Title="Why?" Tags="&lt;plan&gt;" Body="&lt;p&gt;a &amp;amp; b&#x1B;"',
        'Id="2" PostTypeId="2" ParentId="1" OwnerUserId="-1" Body="c"',
        'Id="3" PostTypeId="4" OwnerUserId="7" Body="wiki"',
    )
    table("Comments", 'Id="1" PostId="2" UserId="8" Text="@AnnL **no**"', 'Id="2" PostId="1" Text="gone"')
    table("Users", 'Id="7" DisplayName="Ann Lee"', 'Id="8" DisplayName="bob"')
    found = export("site")
    assert found.rows == {
        "1": ("1", None, "Ann Lee", "Why?\n\na & b"),
        "2": ("1", "1", None, "c"),
        "c1": ("1", "2", "bob", "@AnnL no"),
        "c2": ("1", "1", None, "gone"),
    }
    assert (found.messages["c1"].addressed, found.walls) == (["Ann Lee"], {"1": "plan"})


def test_wordpress():
    def tags(**values):
        return "".join(f"<wp:{key}><![CDATA[{value}]]></wp:{key}>" for key, value in values.items())

    def said(id, name, mail="", **more):
        own = {
            "id": id,
            "author": name,
            "author_email": mail,
            "author_IP": "192.0.2.1",
            "content": "x\x0b",
            "approved": 1,
        }
        return f"<wp:comment>{tags(**{f'comment_{key}': value for key, value in (own | more).items()})}</wp:comment>"

    comments = said(1, "Bob", "B@b.example") + said(2, "Bobby", "b@b.example", parent=1) + said(3, "A.", user_id=4)
    comments += said(4, "A page", type="pingback") + said(5, "Spam", approved="spam")
    found = export(
        save(
            '\n<?xml version="1.0"?><rss xmlns:wp="http://wordpress.org/export/1.2/" xmlns:dc="d" xmlns:content="c" '
            'xmlns:excerpt="e/excerpt/"><channel><link>https://www.town.example/</link><atom:link href="x"/>'
            f"<wp:author>{tags(author_id=4, author_login='ann')}</wp:author><item><title>Plan</title>"
            "<dc:creator>ann</dc:creator><excerpt:encoded>short</excerpt:encoded>"
            "<content:encoded>[caption id=1]Build[/caption]</content:encoded>"
            f"{tags(post_id=1, status='publish', post_type='post')}{comments}</item>"
            f"<item>{tags(post_id=2, status='draft', post_date_gmt='0000-00-00 00:00:00')}</item></channel></rss>"
        )
    )
    assert [row[:2] for row in found.rows.values()] == [("1", None), ("1", "1"), ("1", "c1"), ("1", "1")]
    assert (found.rows["1"][3], found.account.source) == ("Plan\n\nBuild", "town.example")
    assert found.account.counts["authors"] == 2 and found.account.skipped.total() == 3
    assert "b.example" not in repr(found) and "192.0" not in repr(found)


def test_disqus():
    def post(id, name, more=""):
        who = f"<author><email>{name}@a.example</email><name>{name}</name><isAnonymous>true</isAnonymous></author>"
        rest = f'<ipAddress>192.0.2.1</ipAddress><thread dsq:id="7"/>{more}'
        return f'<post dsq:id="{id}"><id>other</id><message><![CDATA[<p>x</p>]]></message>{who}{rest}</post>'

    found = export(
        save(
            '<disqus xmlns="http://disqus.com" xmlns:dsq="i"><thread dsq:id="7"><forum>town</forum><title>Plan</title>'
            '</thread><thread dsq:id="8"/>'
            + post(1, "ann")
            + post(2, "bob", '<parent dsq:id="1"/>')
            + post(3, "cy", "<isSpam>true</isSpam>")
            + "</disqus>"
        )
    )
    assert found.rows == {"1": ("7", None, "ann", "x"), "2": ("7", "1", "bob", "x")}
    assert (found.titles, found.walls) == ({"7": "Plan"}, {"7": "town"}) and "example" not in repr(found)


def test_4cat():
    header = "id,thread_id,author,body,timestamp,unix_timestamp"
    found = export(save(f"{header},likes\n1,1,REDACTED,a,2023-11-14 23:13:20,{AT},3\n2,1,Anonymous,b<br>c,,{AT},\n"))
    assert found.rows == {"1": ("1", None, None, "a"), "2": ("1", None, None, "b\nc")}
    assert (found.account.format, found.messages["1"].created_at) == ("4cat", AT * 1000)
    tweets = export(save(f"{header},is_retweet,retweeted_user\n1,1,ann,a,,,no,\n2,2,bob,RT @ann: a,,,yes,ann\n"))
    assert (list(tweets.rows), tweets.links) == (["1"], {("bob", "ann", "retweet"): 1})


def test_hacker_news_in_any_wrapper():
    story = {"id": 1, "type": "story", "by": "ann", "title": "Plan", "url": "https://a.org", "time": AT}
    text = '&gt; Plan<p>See <a href="https:&#x2F;&#x2F;b.org&#x2F;long">https:&#x2F;&#x2F;b.org&#x2F;l...</a>'
    reply = {"id": 2, "type": "comment", "by": "bob", "parent": 1, "text": text, "time": AT}
    gone = {"id": 3, "type": "comment", "deleted": True, "parent": 2, "time": AT}
    expected = {
        "1": ("1", None, "ann", "Plan\n\nhttps://a.org"),
        "2": ("1", "1", "bob", "See https://b.org/long"),
        "3": ("1", "2", None, None),
    }
    algolia = {"id": 3, "created_at_i": AT, "author": None, "children": []}
    algolia = {"id": 2, "created_at_i": AT, "author": "bob", "text": text, "children": [algolia]}
    algolia = {
        "id": 1,
        "created_at_i": AT,
        "author": "ann",
        "title": "Plan",
        "url": story["url"],
        "children": [algolia],
    }
    for content in (
        lines(story, reply, gone),
        [gone, None, reply, story],
        {"post": story, "comments": [reply, gone]},
        story | {"kids": [reply | {"kids": [gone]}]},
        algolia,
    ):
        assert export(save(content)).rows == expected


def test_a_record_that_is_not_whole_is_rejected_and_the_rest_load():
    content = lines(comment("a", "t3_p", "ann", "x"), {"id": "b", "author": "at a@b.org 192.0.2.1"})
    found = export(save(content + "=cut {\n" + lines(comment("c", "t3_p", "bob", "y"))))
    assert list(found.rows) == ["t1_a", "t1_c"] and found.account.read == 4
    assert [(row["line"], row["reason"][:10]) for row in found.rejects] == [("2", "not a whol"), ("3", "not a JSON")]
    assert [row["row"] for row in found.rejects] == ["{'id': 'b', 'author': 'at [address] [address]'}", "'=cut {"]


def test_a_user_can_overrule_recognition():
    dump = save(lines(comment("a", "t3_p", "ann", "x")))
    assert list(read(dump, source="mine")[0]) == ["mine:t1_a"]
    assert list(read(dump, reader="table")[0]) == list(read(dump, columns={"text": "body"})[0]) == ["default:a"]
    with pytest.raises(InputError, match="There are: table, "):
        read(save(THREAD), reader="myspace")


def test_a_package_adds_the_reader_that_the_manual_shows(monkeypatch, tmp_path):
    manual = (Path(__file__).parents[1] / "docs" / "exports.md").read_text(encoding="utf-8")
    save(manual.split("```py\n")[1].split("```")[0], "site/chatlog.py")
    save("Name: chatlog\nVersion: 1\n", "site/chatlog-1.dist-info/METADATA")
    save("[factiongraph.readers]\nchat = chatlog:Chat\n", "site/chatlog-1.dist-info/entry_points.txt")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), *sys.path])
    monkeypatch.setattr(readers, "known", readers.known.__wrapped__)
    found = export(save({"log": [{"n": 1, "room": "a", "who": "ann", "said": "<b>hi</b>"}]}))
    assert (found.rows, found.account.source) == ({"1": ("a", None, "ann", "hi")}, "chat")
