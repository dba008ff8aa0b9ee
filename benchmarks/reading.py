"""Messages a second before the database, and peak memory as a dump grows tenfold.

    python benchmarks/reading.py [--messages 200000] [--keep FOLDER]

Each file is read in a process of its own, from its path to the batches that the database is given; the best of three
counts. The texts are those of the forum corpora in FACTIONGRAPH_TEST_DATA, cut to uneven lengths, or else generated.
Memory is that process's, read from /proc, so this needs Linux. A dump's workers hold one piece each, whatever its size.
"""

import argparse
import csv
import html
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.sax.saxutils import quoteattr

import polars as pl
from xopen import xopen

_START = 1_700_000_000
# A dump of 2024 has some sixty fields that nobody needs, which are most of its bytes. One of 2015 has about ten.
_UNNEEDED = {f"some_other_field_{n}": (None, False, [], "text", 0)[n % 5] for n in range(60)}


def texts(folder: Path) -> list[str]:
    from factiongraph.demo import debate

    corpora = sorted(Path(os.environ.get("FACTIONGRAPH_TEST_DATA", folder)).glob("forum-*/messages.csv.gz"))
    return [
        text for file in corpora or [debate.write(folder, 5000, seed=0)] for text in pl.read_csv(file)["text"] if text
    ]


def messages(count: int, words: list[str]) -> Iterator[tuple[int, int, int, str, list[str]]]:
    """Id, thread, parent, author and paragraphs. Threads open as time goes on, and a few authors write most."""
    rng = random.Random(0)
    latest: dict[int, int] = {}
    for id in range(1, count + 1):
        opened = id - (id - 1) % 40
        thread = id if id == opened else max(1, opened - 40 * int(rng.expovariate(0.2)))
        parent = 0 if thread == id else rng.choice((thread, latest[thread]))
        latest[thread] = id
        text = rng.choice(words)[: int(rng.lognormvariate(5.5, 1))]
        yield id, thread, parent, f"user{int(count / 8 * rng.random() ** 4)}", text.split("\n")


def markdown(id: int, paragraphs: list[str]) -> str:
    extra = ("&gt; what you said\n\n", "**Really?** ", "See [this](https://example.org/a_b). ", *[""] * 12)[id % 15]
    return extra + html.escape("\n\n".join(paragraphs), quote=False)


def markup(id: int, paragraphs: list[str]) -> str:
    extra = ("<blockquote><p>what you said</p></blockquote>", '<p>See <a href="https://example.org">this</a></p>', "")
    return extra[id % 3] + "".join(f"<p><em>So</em> {html.escape(paragraph)}</p>" for paragraph in paragraphs)


def iso(id: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_START + id))


def table(file, rows):
    out = csv.writer(file)
    out.writerow(["id", "thread_id", "parent_id", "author", "wall", "created_at", "text", "votes"])
    for id, thread, parent, author, paragraphs in rows:
        out.writerow([id, thread, parent or "", author, thread % 7, iso(id), "\n".join(paragraphs), id % 11])


def reddit(file, rows, unneeded=_UNNEEDED):
    for id, thread, parent, author, paragraphs in rows:
        own = {"id": f"{id:x}", "author": author, "subreddit": f"r{thread % 7}", "created_utc": _START + id}
        own |= {"score": id % 11, "edited": False, "permalink": f"/r/town/comments/{thread:x}/title/{id:x}/"}
        if parent:
            above = f"t{3 if parent == thread else 1}_{parent:x}"
            own |= {"link_id": f"t3_{thread:x}", "parent_id": above, "body": markdown(id, paragraphs)}
        else:
            own |= {"title": f"Thread {id}", "selftext": markdown(id, paragraphs), "num_comments": 39}
        file.write(json.dumps(unneeded | own) + "\n")


def stackexchange(file, rows):
    file.write('<?xml version="1.0" encoding="utf-8"?>\n<posts>\n')
    for id, thread, parent, author, paragraphs in rows:
        kind = f'PostTypeId="2" ParentId="{thread}"' if parent else 'PostTypeId="1" Title="Why?" Tags="|a|b|"'
        body = quoteattr(markup(id, paragraphs))
        file.write(f'<row Id="{id}" {kind} OwnerUserId="{author[4:]}" CreationDate="{iso(id)}" Body={body} />\n')
    file.write("</posts>")


def disqus(file, rows):
    file.write('<disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">\n')
    for id, thread, _, author, paragraphs in rows:
        who = f"<author><email>{author}@example.org</email><name>{author}</name></author>"
        said = f"<message><![CDATA[{markup(id, paragraphs)}]]></message><createdAt>{iso(id)}</createdAt>"
        file.write(f'<post dsq:id="{id}">{said}<isSpam>false</isSpam>{who}<thread dsq:id="{thread}"/></post>\n')
    file.write("</disqus>")


def mastodon(file, rows):
    for id, _, parent, author, paragraphs in rows:
        account = {"acct": author, "url": f"https://example.social/@{author}"}
        own = {"id": str(id), "uri": f"tag:{id}", "in_reply_to_id": str(parent) if parent else None, "account": account}
        file.write(json.dumps(_UNNEEDED | own | {"created_at": iso(id), "content": markup(id, paragraphs)}) + "\n")


def hackernews(file, rows):
    for id, _, parent, author, paragraphs in rows:
        own = {"id": id, "by": author, "time": _START + id, "text": markup(id, paragraphs)}
        file.write(json.dumps(own | ({"type": "comment", "parent": parent} if parent else {"type": "story"})) + "\n")


def mbox(file, rows):
    for id, thread, parent, author, paragraphs in rows:
        date = time.strftime("%a, %d %b %Y %H:%M:%S +0000", time.gmtime(_START + id))
        file.write(
            f"From {author}@example.org {time.ctime(_START + id)}\nFrom: {author} <{author}@example.org>\n"
            f"Date: {date}\nSubject: [town] Thread {thread}\nMessage-ID: <{id}@example.org>\n"
            + f"In-Reply-To: <{parent}@example.org>\n" * bool(parent)
            + "\nOn Monday 3 May, Ann wrote:\n> what you said\n\n"
            + "\n".join(paragraphs)
            + "\n\n"
        )


FORMATS = {  # file → its writer and the target
    "table.csv": (table, 50_000),
    "reddit.zst": (reddit, 50_000),
    "reddit-2015.zst": (partial(reddit, unneeded=dict(list(_UNNEEDED.items())[:10])), 50_000),
    "Posts.xml": (stackexchange, 10_000),
    "disqus.xml": (disqus, 10_000),
    "mastodon.jsonl": (mastodon, 10_000),
    "hackernews.jsonl": (hackernews, 10_000),
    "list.mbox": (mbox, None),
}


def read(path: str) -> None:
    from factiongraph.ingest.options import Options
    from factiongraph.ingest.tables import read_all
    from factiongraph.progress import Progress

    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        (item,) = read_all([path], Options(), Path(scratch), Progress())
        count = sum(len(batch.messages) for batch in item.tables[0].batches())
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print(count, time.perf_counter() - began, int(peak.split()[1]) / 1e6)


def measured(path: Path) -> tuple[float, ...]:
    done = subprocess.run([sys.executable, __file__, "--read", path], capture_output=True, text=True, check=True)
    return tuple(map(float, done.stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--keep", type=Path, help="a folder for the files, to use again")
    parser.add_argument("--read", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.read:
        return read(given.read)
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        words = texts(folder)
        for name, count in [*((name, given.messages) for name in FORMATS), ("reddit.zst", 10 * given.messages)]:
            (write, target), path = FORMATS[name], folder / f"{count}-{name}"
            if not path.exists():
                with xopen(path, "wt", newline="") as file:
                    write(file, messages(count, words))
            runs = [measured(path) for _ in range(3 if count == given.messages else 1)]
            found, seconds, gigabytes = min(runs)
            assert found == count
            met = f"target {target:,}: {'met' if count / seconds >= target else 'MISSED'}" if target else ""
            print(
                f"{name:<18}{count:>10,} messages {count / seconds:>9,.0f} a second {gigabytes:6.2f} GB  {met}",
                flush=True,
            )


if __name__ == "__main__":
    main()
