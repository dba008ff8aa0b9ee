"""Backups, and restoring them."""

import json
import os
import random
import zipfile
from pathlib import Path

import pytest
from helpers import THREAD, holders, rows, save, snapshot, value

import factiongraph
from factiongraph import DatabaseError, InputError
from factiongraph.graphdb import backups, dump, server
from factiongraph.graphdb.workspace import Workspace
from factiongraph.progress import Progress

EVERY_TYPE = """MATCH (c:Citizen {name: 'user00007'}) CREATE (bare), (c)-[:`NOTED ``BY` {on: datetime(), n: [1.5]}]->(:`My note`:B {
    zoned: datetime('2024-10-27T02:30:00.123456789+01:00[Europe/Berlin]'), local: localdatetime('1999-01-02T03:04:05.000000006'),
    days: [date('2024-02-29')], hour: time('10:00:01.5-03:30'), clock: localtime('23:59'), span: duration('P1Y-2DT3.5S'),
    times: [datetime('2024-10-27T02:30+01:00[Europe/Berlin]'), datetime('2024-01-01T00:00+05:45')], none: [],
    place: point({latitude: 1.5, longitude: 2}), spots: [point({x: 1, y: 2, z: 3})], `a b`: $bytes, big: 9007199254740993,
    endless: 1.0 / 0, whole: 2.0, text: $text})"""  # noqa: E501
INDEXES = (
    "SHOW INDEXES YIELD name, type, state, labelsOrTypes, properties WHERE type <> 'LOOKUP' RETURN * ORDER BY name"
)


@pytest.fixture
def other():
    with factiongraph.open("autre étude") as graph:
        yield graph
        graph.stop()


def test_a_restored_backup_is_the_same_graph_and_lives_on(fitted, other, cli, halves):
    fitted.query(EVERY_TYPE, {"bytes": b"\0\1", "text": "\0 \U0001f600 \\u0060"}, write=True)
    names = [name for (name,) in rows(fitted, "MATCH (c:Citizen) RETURN c.name")]
    assert "Wrote and checked" in cli("db", "backup", "copies/study.backup").out
    assert os.listdir("copies") == ["study.backup"] and Path("copies/study.backup").stat().st_mode & 0o077 == 0  # noqa: PTH208

    assert "Restored the backup of" in cli("db", "restore", "copies/study.backup", "--workspace", other.location).out
    assert snapshot(other) == snapshot(fitted) and rows(other, INDEXES) == rows(fitted, INDEXES)
    assert other.lookup(names, text="save our heritage") == fitted.lookup(names, text="save our heritage")
    assert other.status()["counts"] == fitted.status()["counts"] and not other.status()["refit"]

    # It goes on from there; then a restore takes all of that back, but for an erasure.
    assert other.ingest(halves[1])[0].placed
    other.erase("user00007", yes=True)
    other.backup("later.backup")
    with zipfile.ZipFile("later.backup") as later:
        assert not any(b"user00007" in later.read(name) for name in later.namelist())
    workspace, grown = other.location.workspace, other.status()["counts"]
    password, said = workspace.password(), str(other.restore("copies/study.backup"))
    assert "stay erased; it held 1" in said and holders(other, "user00007") == []
    assert other.status()["counts"]["citizens"] == len(names) - 1 and workspace.password() == password
    assert other.ingest(save("author,text\nuser00007,back again\n"), source="default")[0].added == 0

    (aside,) = workspace.replaced()
    assert str(aside) in said and not (workspace.folder / "neo4j.restoring").exists()
    with factiongraph.open(aside) as old:
        try:
            assert value(old, "MATCH (m:Message) RETURN count(m)") == grown["messages"]
        finally:
            old.stop()


def test_a_damaged_or_newer_backup_is_refused_and_nothing_changes(graph, cli):
    graph.ingest(save(THREAD))
    whole, before, process = (
        graph.backup("good").file.read_bytes(),
        snapshot(graph),
        server.find(graph.location.workspace),
    )
    for damaged in (b"", whole[:100], whole[: len(whole) // 2], whole[:-30], THREAD.encode()):
        done = cli("db", "restore", save(damaged, "bad"))
        assert done.code == 1 and "cut short, damaged" in done.err
    for change, says in (({"format": 99}, "Upgrade"), ({"layout": 99}, "Upgrade"), ({"nodes": 1}, "damaged")):
        with zipfile.ZipFile("good") as good, zipfile.ZipFile("bad", "w") as bad:
            for name in good.namelist():
                bad.writestr(
                    name, json.dumps(json.loads(good.read(name)) | change) if "json" in name else good.read(name)
                )
        assert says in cli("db", "restore", "bad").err
    assert "Cannot read" in cli("db", "restore", "absent", "--workspace", "new").err and not Path("new").exists()
    assert snapshot(graph) == before and server.find(graph.location.workspace) == process


def test_no_changed_byte_goes_unnoticed(graph):
    graph.ingest(save(THREAD))
    whole, chance = graph.backup("good").file.read_bytes(), random.Random(0)

    def members(name):
        with zipfile.ZipFile(name) as archive:
            return [archive.read(member) for member in archive.namelist()]

    refused = 0
    for place in range(len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= chance.randrange(1, 256)
        try:
            backups.check(save(bytes(damaged), "bad"), Progress())
            assert members("bad") == members("good")  # it was in a date, or the like
        except InputError:
            refused += 1
    assert refused > len(whole) * 0.8


def test_a_restore_that_fails_late_leaves_the_graph_and_no_server(graph, monkeypatch):
    graph.ingest(save(THREAD))
    graph.backup("good")
    before, workspace = snapshot(graph), graph.location.workspace
    monkeypatch.setattr(dump.Loader, "relationships", lambda *_: None)
    with pytest.raises(DatabaseError, match="did not come out whole"):
        graph.restore("good")
    assert (
        snapshot(graph) == before and not workspace.replaced() and not (workspace.folder / "neo4j.restoring").exists()
    )


@pytest.mark.parametrize("killed_after", ["nothing", "setting aside"])
def test_the_last_step_of_a_restore_is_finished_by_the_next_start(killed_after):
    workspace = Workspace.at("study")
    for name, text in {
        "password": "old",
        "neo4j/data/x": "old",
        "neo4j.restored/data/x": "new",
        "neo4j.restored/password": "new",
    }.items():
        save(text, f"study/{name}")
    if killed_after == "setting aside":
        os.renames(workspace.home, "study/replaced-1/neo4j")
    workspace.create()
    assert (workspace.password(), (workspace.home / "data/x").read_text()) == ("new", "new")
    assert [(aside / "neo4j/data/x").read_text() for aside in workspace.replaced()] == ["old"]


def test_a_backup_overwrites_only_a_backup_and_never_with_nothing(graph, cli):
    assert "nothing to back up" in cli("db", "backup", "copy").err
    assert (
        "no workspace" in cli("db", "backup", "copy", "--workspace", "mistyped").err and not Path("mistyped").exists()
    )
    graph.ingest(save(THREAD))
    assert "is no backup" in cli("db", "backup", "table.csv").err and Path("table.csv").read_text("utf-8") == THREAD
    assert [cli("db", "backup", "copy").code for _ in range(2)] == [0, 0]


def test_a_backup_of_ones_own_server_has_only_our_nodes_and_not_the_key(graph, other, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("FACTIONGRAPH_KEY_FILE", str(key := tmp_path / "key"))
    graph.init(pseudonyms=True)
    graph.ingest(save(THREAD))
    ours = snapshot(graph)
    graph.query("MATCH (c:Citizen) CREATE (c)-[:OWES]->(:Invoice {sum: 5})-[:FROM]->(c)", write=True)
    monkeypatch.setenv("FACTIONGRAPH_NEO4J_PASSWORD", graph.location.workspace.password())
    assert f"Keep a copy of {key}" in cli("db", "backup", "copy", "--uri", graph.start()).out
    assert "Give a --workspace" in cli("db", "restore", "copy", "--uri", graph.start()).err

    monkeypatch.delenv("FACTIONGRAPH_KEY_FILE")
    assert "Put your copy at" in str(other.restore("copy")) and snapshot(other) == ours
    with pytest.raises(factiongraph.MissingKey):
        other.ingest(save(THREAD))
    save(key.read_text(), other.location.key_file(""))
    assert other.ingest(save(THREAD))[0].present == 4
