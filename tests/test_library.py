"""Each query of the library, on a graph that is small enough to check by eye."""

import json
import re
from datetime import UTC, date, datetime

import polars as pl
import pytest
from helpers import rows, snapshot

from factiongraph import DatabaseError, InputError, queries
from factiongraph.methods import BY_LABEL

SLOGAN = "Save the marsh for the herons, sign the petition today"
SAID = [  # id, thread, parent, author, wall, day, text
    ("1", "1", None, "ann", "Harbour", "01-30", "Barack Obama would build the pier https://port.example/a"),
    ("2", "1", "1", "bob", "Harbour", "01-30", "Build the pier, as Barack Obama says https://port.example/b"),
    ("3", "1", "2", "cy", "Harbour", "01-31", SLOGAN),
    ("4", "1", "3", "ann", "Harbour", "01-31", "Jobs at the pier matter more"),
    ("5", "5", None, "cy", "Marsh", "02-01", "Barack Obama would save the marsh https://port.example/c"),
    ("6", "5", "5", "dee", "Marsh", "02-01", SLOGAN),
    ("7", "5", "6", "007", "Marsh", "02-01", SLOGAN),
    ("8", "5", "99", "cy", "Marsh", None, "The herons nest in the marsh"),
    ("9", "9", "9a", None, "Marsh", "02-02", None),
]
SIDES = {"ann": "build", "bob": "build", "cy": "save", "dee": "save", "007": "save"}
SAVE, BUILD = 0, 1


def at(month, day):
    return datetime(2024, month, day, tzinfo=UTC)


# name → parameters, the columns that are checked, and their rows
KNOWN = {
    "overview": ({}, "citizens messages threads walls factions first last", [(6, 10, 3, 2, 2, at(1, 30), at(3, 1))]),
    "gaps": ({}, "count total", [(2, 10), (1, 3), (1, 10), (1, 10), (1, 10), (1, 6)]),
    "orphans": ({}, "missing replies thread", [("default:99", 1, "default:5"), ("default:9a", 1, "default:9")]),
    "activity-by-day": (
        {},
        "day messages",
        [(date(2024, *day), n) for day, n in {(1, 30): 2, (1, 31): 2, (2, 1): 3, (2, 2): 1, (3, 1): 1}.items()],
    ),
    # They wrote 3, 2, 1, 1, 1 and 1. The differences of all pairs sum to 26, over 2 × 6 × 9.
    "concentration": ({}, "citizens shareOfMessages gini", [(1, 0.3333, 0.2407)] * 3 + [(3, 0.6667, 0.2407)]),
    "attention-ratio": ({"least": 1}, "wall citizens meanRatio", [("Marsh", 3, 0.8333), ("Harbour", 2, 1)]),
    "walls": ({}, "wall threads messages", [("Marsh", 2, 6), ("Harbour", 1, 4)]),
    "cross-tab": ({"columns": "favouriteWall"}, "row column citizens", [(SAVE, "Marsh", 3), (BUILD, "Harbour", 2)]),
    "central-threads": ({"limit": 9}, "thread", None),
    "factions": ({}, "faction name members", [(SAVE, "save", 3), (BUILD, "build", 2)]),
    "members": ({"faction": BUILD}, "name messages basis", [("ann", 2, "known"), ("bob", 1, "known")]),
    # Cy's replies all go to Bob, and Bob's to Ann, so each passes on all that they get.
    "leaders": ({"limit": 1}, "faction name", [(SAVE, "cy"), (BUILD, "bob")]),
    "citizen": ({"name": "cy"}, "citizen factionName messages participation", [("default:cy", "save", 3, 0.444444)]),
    "citizen-messages": ({"name": "default:ann", "limit": 1}, "text", [("Jobs at the pier matter more",)]),
    "similar-citizens": ({"name": "007"}, "name score", [("dee", 0.9), ("cy", 0.2)]),
    "bridges": ({"least": 2}, "name participation ties", [("cy", 0.444444, 3), ("ann", 0.5, 2), ("bob", 0.5, 2)]),
    "newcomers": ({}, "name first messages", [("eve", at(3, 1), 1)]),
    "movers": ({}, "name was now", [("dee", BUILD, SAVE)]),
    "keywords": ({"limit": 1}, "kind id keywords", None),
    "central-conversations": ({"faction": BUILD}, "faction", [(BUILD,), (BUILD,)]),
    "sample": ({"faction": BUILD}, "message", [("default:1",), ("default:4",), ("default:2",)]),
    "entities-by-faction": (
        {"limit": 1},
        "name faction authors shareOfMembers",
        [("Barack Obama", SAVE, 1, 0.3333), ("Barack Obama", BUILD, 2, 1)],
    ),
    "entity": (
        {"name": "barack obama"},
        "faction messages name",
        [(SAVE, 1, "cy"), (BUILD, 2, "ann"), (BUILD, 2, "bob")],
    ),
    "sites-by-faction": ({}, "site faction messages", [("port.example", SAVE, 1), ("port.example", BUILD, 2)]),
    "search": ({"text": 'THE "pier', "limit": 1}, "faction hits authors", [(BUILD, 3, 2)]),
    "clusters-by-thread-cluster": ({}, "comments", None),
    "factions-by-wall": ({}, "wall faction citizens", [("Marsh", SAVE, 3), ("Harbour", BUILD, 2)]),
    "thread": ({"id": "default:1", "skip": 2}, "name faction answers", [("cy", SAVE, "bob"), ("ann", BUILD, "cy")]),
    "who-answers-whom": ({}, "faction answers replies", [(0, 0, 2), (0, 1, 1), (1, 0, 1), (1, 1, 1)]),
    "contested-threads": ({}, "thread wall dissent crossReplies", [("default:1", "Harbour", 1, 2)]),
    "faction-share-over-time": (
        {},
        "period faction share",
        [(date(2024, 1, 1), SAVE, 0.25), (date(2024, 1, 1), BUILD, 0.75), (date(2024, 2, 1), SAVE, 1)],
    ),
    "what-groups-say": ({}, "topic share", None),
    # The replies form the chain ann, bob, cy, dee, 007, with a shortcut from ann to cy. One of equal ties is cut.
    "fiedler-cuts": ({}, "part larger smaller conductance", [("0", 3, 2, pytest.approx(1 / 3))]),
    "text-clusters": ({}, "size of example", None),
    "identical-texts": ({}, "accounts factions text", [(3, [SAVE], SLOGAN)]),
}


def table(said):
    frame = pl.DataFrame(said, ["id", "thread_id", "parent_id", "author", "wall", "day", "text"], orient="row")
    return frame.with_columns(created_at="2024-" + pl.col("day")).drop("day")


@pytest.fixture(scope="module")
def town(shared_graph, wipe):
    """Analysed with every side known. A newcomer, a mover and some likenesses come after."""
    graph = shared_graph
    wipe()
    graph.analyze(table(SAID), known=SIDES, k=2)
    graph.analyze(methods=["stbm", "fiedler", "text"], k=2, topics=1)
    graph.ingest(table([("10", "9", None, "eve", "Marsh", "03-01", "Hm")]).drop("parent_id"))
    for change in (
        "MATCH (c:Citizen {name: 'dee'}) SET c.previousFaction = 1",
        "MATCH ()-[alike:SIMILAR_TO]->() DELETE alike",
        """MATCH (a {name: '007'}), (b {name: 'dee'}), (c {name: 'cy'})
        CREATE (a)-[:SIMILAR_TO {score: 0.9}]->(b), (c)-[:SIMILAR_TO {score: 0.2}]->(a)""",
        "MATCH (c:Citizen {name: 'cy'}) SET c.favouriteWall = 'Marsh'",  # her comments are half on each
    ):
        graph.rows(change, write=True)
    return graph


@pytest.mark.parametrize("name", queries.catalogue())
def test_each_query_gives_its_known_answer(town, name):
    parameters, columns, expected = KNOWN[name]
    header, found = town.rows(name, parameters)
    picked = [tuple(row[header.index(column)] for column in columns.split()) for row in found]
    if name == "keywords":
        assert ("faction", BUILD, ["pier"]) in picked and {row[0] for row in picked} == set(BY_LABEL)
    elif name == "what-groups-say":
        assert set(picked) == {(0, 1)} and sum(row[header.index("ties")] for row in found) == 5
    elif name == "text-clusters":
        assert [row[:2] for row in picked] == [(3, "citizens"), (2, "citizens")] and "marsh" in picked[0][2]
    elif name == "central-threads":
        assert {("default:1",), ("default:5",)} <= set(picked) and len(picked) == len(set(picked))
    elif name == "clusters-by-thread-cluster":
        cypher = """MATCH (c)-[:WROTE]->(:Comment)-[:IN_THREAD]->(t) WHERE c.name <> 'eve'
            RETURN c.cluster, t.cluster, count(*) ORDER BY c.cluster, t.cluster"""
        assert [row[:3] for row in found if row[2]] == rows(town, cypher) and sum(row[0] for row in picked) == 6
    else:
        assert picked == expected


@pytest.mark.parametrize("question", queries.catalogue().values(), ids=lambda question: question.name)
def test_each_file_runs_as_it_is_pasted(town, question):
    assert set(re.findall(r"\$(\w+)", question.cypher)) == set(question.parameters)
    assert town.rows(question.text) == town.rows(question.name)
    given = KNOWN[question.name][0]
    assert town.rows(question.filled(given)) == town.rows(question.name, given)


def test_a_sample_depends_only_on_its_seed(town):
    drawn = [tuple(town.query("sample", {"limit": 2, "seed": seed})["message"]) for seed in (*range(8), 0)]
    assert drawn[0] == drawn[-1] and len(set(drawn)) > 2 and all(len(set(each)) == 2 for each in drawn)


def test_the_command_lists_and_runs_them(town, cli):
    where = "--workspace", town.location
    assert all(name in cli("query").out for name in queries.catalogue())
    (row,) = json.loads(cli("query", "citizen", "--param", "name=007", "--format", "json", *where).out)
    assert row["name"] == "007"
    assert "--param name=" in cli("query", "citizen", *where).err
    assert "/* $limit */ 3" in cli("query", "members", "--param", "limit=3", "--show").out
    assert "Did you mean members" in cli("query", "membres").err


def test_parameters_are_typed_and_stay_text(town):
    for given, says in (
        ({"limit": "many"}, "a whole number"),
        ({"limit": -1}, "0 or more"),
        ({"side": 1}, "faction, "),
    ):
        with pytest.raises(InputError, match=says):
            town.query("members", given)
    before, nasty = snapshot(town), '"}) DETACH DELETE c // */ \\ \n\\u0022 $name AND ('
    for name, parameter in (("citizen", "name"), ("search", "text"), ("members", "label")):
        assert town.rows(name, {parameter: nasty})[1] == []
        assert town.rows(queries.catalogue()[name].filled({parameter: nasty}), write=True)[1] == []
    assert snapshot(town) == before


def test_a_time_limit_stops_a_query(town):
    with pytest.raises(DatabaseError, match="time limit"):
        town.query("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a * b % 7)", timeout=0.2)
