"""Files arrive in any order, overlap, are interrupted and are taken back. The graph depends only on which are in."""

import json
import random
import subprocess
import sys
import time

import polars as pl
import pytest
from helpers import PROVENANCE, THREAD, rows, save, snapshot, value
from hypothesis import given, settings
from hypothesis import strategies as st

from factiongraph import InputError
from factiongraph.graphdb import citizens

COLUMNS = ("id", "thread_id", "parent_id", "author_id", "author", "wall", "title", "edited_at", "text", "votes")
THREADS = st.sampled_from(["stated", "apart", "absent", "mixed", "patchy"])


def discussion(rng, threads, size=14):
    """Rows with several copies of some messages, which differ in everything that copies may."""
    table, root = [], {}
    for number in range(size):
        parent, author = rng.choice([None, *range(max(0, number - 3), number)]), rng.randrange(5)
        root[number] = number if parent is None else root[parent]
        for _ in range(rng.choice([1, 1, 2, 3])):
            stated = {"mixed": parent is None, "patchy": rng.random() < 0.4, "absent": False}.get(threads, True)
            thread = f"{'m' if threads == 'stated' else 't'}{root[number]}" if stated else None
            said = rng.choice(
                [f"@u{rng.randrange(6)} https://s{rng.randrange(3)}.org", "[deleted]", "[quote=u1]a[/quote] b"]
            )
            table.append(
                (
                    *(f"m{number}", thread, None if parent is None else f"m{parent}", f"{author + 1}"),
                    *(rng.choice([f"u{author}", f"U{author}", None]), rng.choice(["v", "w", None])),
                    *(rng.choice(["Plan", "Re: Plan", None]), rng.choice([None, "2024-01-01", "2024-01-02"])),
                    *(said, rng.choice([None, "1", "2"])),
                )
            )
    rng.shuffle(table)
    return table


def frame(table):
    return pl.DataFrame(table, dict.fromkeys(COLUMNS, pl.String), orient="row")


def overlapping(table, parts):
    step = -(-len(table) // parts)
    return [frame(table[start : start + step + step // 2]) for start in range(0, len(table), step)]


@settings(max_examples=8)
@given(seed=st.integers(0, 10_000), threads=THREADS)
def test_overlapping_parts_in_any_order_give_the_same_graph(graph, wipe, seed, threads):
    table = discussion(random.Random(seed), threads)
    wipe()
    graph.ingest(frame(table))
    whole = snapshot(graph, without=PROVENANCE)
    wipe()
    graph.ingest(*overlapping(table, 4))
    assert snapshot(graph, without=PROVENANCE) == whole


@settings(max_examples=8)
@given(seed=st.integers(0, 10_000), threads=THREADS, mistake=st.integers(0, 2))
def test_an_undo_leaves_the_graph_of_the_other_imports(graph, wipe, seed, threads, mistake):
    parts = overlapping(discussion(random.Random(seed), threads), 3)
    wipe()
    graph.ingest(*parts[:mistake], *parts[mistake + 1 :])
    without = snapshot(graph, without=PROVENANCE)
    wipe()
    graph.undo(graph.ingest(*parts)[mistake].id)
    assert snapshot(graph, without=PROVENANCE) == without
    assert value(graph, "RETURN COUNT { (:Import) }") == 2


@pytest.mark.parametrize(("threads", "commits"), [("mixed", 11), ("stated", 5)])
def test_a_killed_import_is_completed_by_repeating_it(graph, wipe, threads, commits):
    table = discussion(random.Random(commits), threads, 400)
    graph.ingest(frame(table))
    whole = snapshot(graph, without=PROVENANCE)
    wipe()
    paths = [str(save(part.write_csv(), f"{number}.csv")) for number, part in enumerate(overlapping(table, 3))]
    revision = "MATCH (m:FactionGraph {id: 'marker'}) RETURN m.revision"
    stop_at = value(graph, revision) + commits
    in_small_batches = "import factiongraph.records as f, factiongraph.cli as c; f.BATCH_ROWS = 25; c.main()"
    command = subprocess.Popen([sys.executable, "-c", in_small_batches, "ingest", *paths], stderr=subprocess.DEVNULL)
    while value(graph, revision) < stop_at:
        time.sleep(0.005)
    command.kill()
    assert command.wait(60) != 0
    graph.ingest(*paths)
    assert snapshot(graph, without=PROVENANCE) == whole
    assert all(item["finished"] for item in graph.status()["imports"])


def test_replies_to_the_message_0_find_it_in_another_file(graph):
    header = "id,thread_id,parent_id,text\n"
    graph.ingest(save(header + "1,0,0,reply\n"), save(header + "0,0,,opening\n", "later.csv"))
    assert rows(graph, "MATCH (a)-[:REPLY_TO]->(b) RETURN a.text, b.text") == [["reply", "opening"]]


def test_undo_by_file_name_restores_links_and_says_what_it_did(graph, cli):
    graph.ingest(save(THREAD), save("source,target,weight\nann,bob,2\nbob,ann,1\n", "links.csv"))
    before = snapshot(graph)
    graph.ingest(save("source,target,weight\nann,bob,9\nbob,ann,1\nann,zed,1\n", "wrong.csv"))
    done = json.loads(cli("ingest", "--undo", "wrong.csv", "--json").out)
    assert (done["rows"], done["citizens"]) == ({"removed": 1, "restored": 1, "kept": 1}, 1)
    assert snapshot(graph) == before
    with pytest.raises(InputError, match=r"(?s)no import 'wrong\.csv'.*links\.csv"):
        graph.undo("wrong.csv")


def test_an_interrupted_undo_is_completed_by_repeating_it(graph, cli, monkeypatch):
    (account,) = graph.ingest(save(THREAD))
    with monkeypatch.context() as patch, pytest.raises(AttributeError):
        patch.delattr(citizens, "delete_silent")
        graph.undo(account.id)
    assert f"run ingest --undo {account.id} again" in cli("status").out
    graph.undo(account.id)
    assert snapshot(graph) == ([], [])


def test_a_failure_is_json_for_a_scheduler(graph, cli):
    done = cli("ingest", "absent.csv", "--json")
    assert done.code == 1 and json.loads(done.out)["retry"] is False
    away = cli("ingest", save(THREAD), "--json", "--uri", "bolt://127.0.0.1:1")
    assert away.code == 1 and json.loads(away.out)["retry"] is True
