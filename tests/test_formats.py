"""Stored data keeps opening.

fixtures/format-1.json.gz has every node and relationship that version 0.1.0 wrote for a generated debate of 600
comments and a small mailing list, after two runs, the second with known members. fixtures/format-2.json.gz has
those of version 0.2.0 for that debate after one run, with links, an edited message and facts from later imports.
fixtures/format-3.backup is a backup by version 0.3.0 of such a graph, with runs of all six methods, a saved slice and
a given name. fixtures/format-3.json.gz has what that version answered of it.
"""

import base64
import gzip
import json
from datetime import datetime
from itertools import groupby
from pathlib import Path

import pytest
from helpers import holders, rows, save, snapshot, value

import factiongraph
from factiongraph.graphdb import migrate

FIXTURES = Path(__file__).parent / "fixtures"
ADDED = (
    *("number", "groupIds", "groupNames", "namedIds", "unusedId", "revision", "model"),
    *("importNames", "importClaims", "factionAnswer", "clusterBasis", "communityBasis"),
)


@pytest.fixture
def old_graph(graph):
    return restored(graph, 1)


def restored(graph, format):
    def decoded(cell):
        if "bytes" in cell:
            return base64.b64decode(cell["bytes"])
        return datetime.fromisoformat(cell["time"]) if "time" in cell else cell

    stored = json.loads(gzip.decompress((FIXTURES / f"format-{format}.json.gz").read_bytes()), object_hook=decoded)
    nodes = stored["nodes"]

    def restore(tx):
        made = {}
        for labels, group in groupby(sorted(range(len(nodes)), key=lambda n: nodes[n][0]), key=lambda n: nodes[n][0]):
            cypher = f"UNWIND $rows AS row CREATE (n:{':'.join(labels)}) SET n = row[1] RETURN row[0], elementId(n)"
            made |= dict(tx.run(cypher, rows=[[n, nodes[n][1]] for n in group]).values())
        for kind, group in groupby(sorted(stored["edges"], key=lambda edge: edge[1]), key=lambda edge: edge[1]):
            cypher = f"""UNWIND $rows AS row MATCH (a WHERE elementId(a) = row[0]) MATCH (b WHERE elementId(b) = row[1])
                CREATE (a)-[r:{kind}]->(b) SET r = row[2]"""
            tx.run(cypher, rows=[[made[a], made[b], properties] for a, _, b, properties in group])
        tx.run("MATCH (m:FactionGraph {id: 'marker'}) SET m = $marker", marker=stored["marker"])

    graph._db().transact(restore)
    return graph


def test_format_1_opens_whole_even_if_its_upgrade_is_interrupted(old_graph, monkeypatch):
    graph, before, fit = old_graph, snapshot(old_graph, without=ADDED), old_graph.fit("factions")
    assert (graph.status()["format"], graph.status()["counts"]["messages"]) == (1, 643)
    step, calls = migrate._fit, iter(range(9))
    with monkeypatch.context() as patch, pytest.raises(KeyError):
        patch.setattr(migrate, "_fit", lambda *arguments: {0: step, 1: step}[next(calls)](*arguments))
        graph.runs()

    labelled = rows(graph, "MATCH (c:Citizen) RETURN c.id, c.faction, c.factionName, c.factionConfidence")
    answers = graph.lookup([id for id, *_ in labelled])
    assert [[a.id, a.faction, a.factionName, a.confidence] for a in answers] == labelled
    assert graph.status()["format"] == 3 and snapshot(graph, without=ADDED) == before
    assert (graph.fit("factions")["model"]["Citizen.memberships"] == fit["model"]["memberships"]).all()
    assert graph.compare(1)[0].stayed > 20


def test_an_upgraded_graph_lives_on(old_graph):
    graph, named = old_graph, "MATCH (f:Faction) RETURN f.id, f.name ORDER BY f.id"
    names = rows(graph, named)
    (late,) = graph.ingest(save("id,parent_id,author_id,author,title,text\nc,b,7,Annie,P,third\n"), source="mail")
    threads = "MATCH (m)-[:IN_THREAD]->(t)-->(:Wall {name: 'List'}) RETURN t.title, count(m) ORDER BY t.title"
    assert rows(graph, threads) == [["P", 4]]
    graph.undo(late.id)
    assert rows(graph, threads) == [["Plan", 2], ["Re: Plan", 1]]
    assert value(graph, "MATCH (c:Citizen {id: 'mail:7'}) RETURN c.name") == "Ann"

    assert graph.refit(at=0)
    assert rows(graph, named) == names == [[id, name] for id, name in names if name in ("build", "preserve")]
    assert graph.lookup(text="our heritage must be saved, or it is gone forever")[0].factionName == "preserve"
    graph.erase("user00040", yes=True)
    assert holders(graph, "user00040") == []


def test_format_2_opens_whole_and_lives_on(graph):
    before = snapshot(restored(graph, 2))
    assert graph.lookup("user00040")[0].reasons and graph.status()["format"] == 3
    assert snapshot(graph) == before
    weight = "MATCH (:Citizen {name: 'user00040'})-[link:LINKS_TO]->() RETURN link.weight"
    (heavier,) = graph.ingest(save("source,target,weight\nuser00040,user00041,9\n"))
    assert value(graph, weight) == 9
    *_, edit, links, _ = (item["id"] for item in graph.status()["imports"])
    for id in (heavier.id, links, edit):
        graph.undo(id)
    assert value(graph, weight) == 2
    assert rows(graph, "MATCH (c:Citizen {name: 'ann'})-[:WROTE]->(m) RETURN m.text, c.party") == [["one", "red"]]


def test_format_3_opens_whole_and_lives_on():
    expected = json.loads(gzip.decompress((FIXTURES / "format-3.json.gz").read_bytes()))
    with factiongraph.open() as graph:
        try:
            graph.restore(FIXTURES / "format-3.backup")
            assert graph.status()["counts"] == expected["counts"] and len(graph.runs()) == expected["runs"]
            assert rows(graph, expected["query"]) == expected["labels"]
            answers = graph.lookup([id for id, *_ in expected["labels"]], text=expected["text"], source="default")
            assert [[a.name, a.faction, a.factionName, a.reasons] for a in answers] == expected["answers"]
            assert [a.confidence for a in answers] == pytest.approx(expected["confidences"], abs=1e-3)
            assert "Preservers" in graph.report().html and rows(graph, "search", text="heritage")

            assert graph.ingest(save("id,parent_id,author,text\nn,17,new,save our heritage\n"))[0].placed["citizens"]
            graph.undo("edit.csv")
            assert graph.refit(at=0) and len(graph.runs()) == expected["runs"] + 2
            assert value(graph, "MATCH (c:Citizen) RETURN count(c.previousFaction)") > 30
        finally:
            graph.stop()
