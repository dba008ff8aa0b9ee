"""Ids and names through refits, comparing runs, and slices."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import rows, snapshot, value
from hypothesis import given
from hypothesis import strategies as st

from factiongraph import InputError
from factiongraph.analytics import lasting
from factiongraph.jobs.slices import Slice


@given(st.permutations(range(5)), st.integers(0, 1000))
def test_groups_keep_their_ids_however_they_are_numbered(order, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(5, size=300)
    old, new = np.array([3, 8, 4, 0, 6])[group], np.array(order)[group]
    old[:60], new[60:80] = -1, rng.integers(5, size=20)
    assert lasting.number(old, new, 9)[list(order)].tolist() == [3, 8, 4, 0, 6]


def test_a_group_that_carries_none_on_gets_an_unused_id():
    old = np.repeat([0, 1], 60)
    assert lasting.number(old, np.repeat([0, 2, 1], [40, 20, 60]), 7).tolist() == [0, 1, 7]
    assert lasting.number(old, np.tile([0, 1], 60), 7).tolist() == [7, 8]  # a split across the old one


def test_ids_and_names_last_when_the_smaller_side_becomes_the_larger(graph, cli, clear_debate):
    table = pl.read_csv(clear_debate)
    graph.analyze(table, k=2)
    before = dict(rows(graph, "MATCH (c:Citizen) RETURN c.name, c.faction"))
    builders = [name for name in before if before[name] == 1]
    assert cli("rename", 1, "Builders '}) //").code == cli("rename", "cluster", 0, "Fishing").code == 0
    assert graph.lookup(next(name for name in before if before[name] == 1))[0].factionName == "Builders '}) //"
    assert "already called" in cli("rename", 0, "Builders '}) //").err

    twins = table.filter(pl.col("author").is_in(builders)).with_columns(pl.col("id", "author") + "-twin")
    graph.ingest(twins)
    assert cli("ingest", "--refit").code == 0
    assert not graph.status()["refit"] and graph.refit() == []
    groups = rows(graph, "MATCH (f:Faction) RETURN f.id, f.name ORDER BY f.size DESC")
    assert groups[0] == [1, "Builders '}) //"] and groups[1][0] == 0
    assert value(graph, "MATCH (g:Cluster {id: 0}) RETURN g.name") == "Fishing"
    after = {name: pair for name, *pair in rows(graph, "MATCH (c:Citizen) RETURN c.name, c.previousFaction, c.faction")}
    assert all(after[name][0] == before[name] for name in before)
    movers = {name for name in before if after[name][1] != before[name]}
    assert len(movers) <= 0.1 * len(before)

    (change,) = json.loads(cli("runs", 1, 2, "--method", "factions", "--format", "json").out)
    assert {mover["name"] for mover in change["movers"]} == movers
    assert change["arrived"] == len(after) - len(before) == sum(group["arrived"] for group in change["groups"])
    assert "are new" in cli("runs", 1).out and graph.runs()[1]["id"] in cli("runs").out

    graph.analyze(k=2, methods="factions", fresh=True)
    assert rows(graph, "MATCH (f:Faction) RETURN f.id, f.named ORDER BY f.size DESC") == [[0, False], [1, False]]


def test_splits_and_merges_and_numbers_that_are_never_used_again(graph, clear_debate):
    ids = [
        sorted(
            graph.analyze(clear_debate, methods="pairgraphtext", k=k).groups("pairgraphtext").query("size > 0").index
        )
        for k in (4, 2, 4)
    ]
    assert ids[0] == [0, 1, 2, 3] and set(ids[1]) < set(ids[0]) and ids[2] == [*ids[1], 4, 5]
    (merged,), (split,) = graph.compare(1, 2), graph.compare(2)
    assert merged.merges and not merged.splits
    assert split.splits and not split.merges


def test_a_refit_keeps_the_settings_and_the_known_members(graph, halves, clear_debate):
    sides = pl.read_csv(clear_debate.with_name("sides.csv")).join(halves[0], on="author", how="semi")
    graph.analyze(halves[0], known=sides.group_by("label").head(2), seed=5, text_weight=float("inf"), k=2)
    graph.ingest(halves[1])
    graph.refit()
    assert value(graph, "MATCH (r:Run) RETURN [count(r), count(DISTINCT r.settings)]") == [2, 1]
    assert rows(
        graph, "MATCH (c:Citizen {factionBasis: 'known'}) RETURN c.factionName, count(*) ORDER BY c.factionName"
    ) == [["build", 2], ["preserve", 2]]


def test_a_slice_is_saved_beside_the_main_labels(graph, wipe, cli, clear_debate):
    table = pl.read_csv(clear_debate)
    wall, day = table["wall"][0], table["created_at"].sort()[450][:10]
    graph.analyze(table, k=2)
    before, answer = snapshot(graph), graph.lookup(table["author"][0])
    assert "Nothing of this was written" in cli("analyze", "--wall", wall.upper(), "--k", 2).out
    assert snapshot(graph) == before

    done = cli("analyze", "--until", day, "--save-as", "early", "--k", 2)
    assert "early_faction" in done.out
    early = table.filter(pl.col("created_at").str.head(10) <= day)
    assert graph.runs()[-1]["messages"] == len(early)
    keys = value(
        graph, "MATCH (n) UNWIND keys(n) AS key WITH key WHERE key STARTS WITH 'early_' RETURN collect(DISTINCT key)"
    )
    assert snapshot(graph, without=["Run", "Fit", *keys]) == snapshot_without_runs(before)
    assert graph.lookup(table["author"][0]) == answer and not graph.status()["runs"][0]["stale"]
    same = rows(graph, "MATCH (c:Citizen) WHERE c.early_faction IS NOT NULL RETURN c.early_faction = c.faction")
    assert len(same) == early["author"].n_unique() and np.mean(same) > 0.8
    assert graph.compare("early", methods="factions")[0].stayed == np.sum(same)

    graph.analyze(wall=wall, save_as="early", k=2)
    assert (
        value(graph, "MATCH (c:Citizen) RETURN count(c.early_cluster)") == table.filter(wall=wall)["author"].n_unique()
    )
    assert "The walls are" in cli("analyze", "--wall", "nowhere").err
    assert "stored messages run from" in cli("analyze", "--since", "2999").err


def snapshot_without_runs(whole):
    nodes, edges = whole
    return [n for n in nodes if n[0] not in (["Run"], ["Fit"])], [
        e for e in edges if e[1] not in ("FOUND_BY", "PART_OF")
    ]


@pytest.mark.parametrize(
    ("until", "before"),
    [
        ("2024", "2025-01-01 00:00"),
        ("2024-02", "2024-03-01 00:00"),
        ("May 2024", "2024-06-01 00:00"),
        ("2024-05-31 18:00", "2024-05-31 18:00"),
        ("31 May 2024", "2024-06-01 00:00"),
        ("2024-05-31T18:00+02:00", "2024-05-31 16:00"),
    ],
)
def test_until_runs_to_the_end_of_what_it_names(until, before):
    assert str(Slice.of((), None, until, None, None)) == f"before {before} UTC"


@pytest.mark.parametrize(
    "given", [("soon", None, None), ("2024-06", "2024-05", None), (None, None, "a b"), ("01/02/2024", None, None)]
)
def test_unclear_slices_are_refused(given):
    with pytest.raises(InputError):
        Slice.of((), *given, None)
