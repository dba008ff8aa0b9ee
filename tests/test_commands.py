import csv
import io
import json
import shlex
import subprocess
import sys

import pytest
from helpers import THREAD, save, value


def test_demo_and_the_query_that_it_suggests(graph, cli):
    done = cli("demo", "--size", 1000, "--workspace", graph.location)
    assert done.code == 0
    issues = next(line for line in done.out.splitlines() if "issues  by cluster" in line)
    assert float(issues.split("AMI ")[1][:4]) > 0.7
    suggested = next(line for line in done.out.splitlines() if line.startswith("  factiongraph query"))
    assert cli(*shlex.split(suggested)[1:]).out.count("user") == 10
    assert "holds other data" in cli("demo", "--size", 700, "--workspace", graph.location).err


def test_demo_joins_no_study(graph, cli):
    graph.ingest(save(THREAD))
    assert "workspace of its own" in cli("demo", "--workspace", graph.location).err
    assert value(graph, "MATCH (m:Message) RETURN count(m)") == 4


def test_queries_are_read_only_unless_asked(graph, cli):
    for cypher in (
        "CREATE (:Note)",
        "CALL { CREATE (:Note) } IN TRANSACTIONS",
        "CREATE USER x SET PASSWORD 'abcdefgh1'",
    ):
        refused = cli("query", cypher)
        assert refused.code and "--write" in refused.err
    assert cli("query", "CREATE (:Note)", "--write").code == 0
    assert value(graph, "MATCH (n:Note) RETURN count(n)") == 1


def test_a_query_that_changes_every_node_does_not_wait_for_its_own_lease(graph, cli):
    assert cli("query", "MATCH (n) SET n.seen = true REMOVE n.seen", "--write").code == 0


def test_formats_and_parameters(graph, cli):
    query = ("query", "RETURN $t AS t, $n AS n, null AS none, datetime('2024-01-02T03:04Z') AS at", "--param", "n=-5")
    query += ("--param", "t==1+1 [red]\x1b[2J")
    row = {"t": "=1+1 [red]\x1b[2J", "n": -5, "none": None, "at": "2024-01-02T03:04:00+00:00"}
    assert json.loads(cli(*query, "--format", "json").out) == [row]
    assert list(csv.reader(io.StringIO(cli(*query, "--format", "csv").out))) == [
        list(row),
        ["'" + row["t"], "-5", "", row["at"]],
    ]
    assert "=1+1 [red] [2J" in cli(*query).out


def test_a_query_is_a_dataframe_with_integer_labels(graph):
    table = graph.query("UNWIND [1, null] AS label RETURN label, {a: label} AS node")
    assert str(table["label"].dtype) == "Int64"
    assert table["node"][0] == {"a": 1}


def test_evaluate_counts_the_unassigned_as_a_group(graph, cli):
    graph.ingest(save(THREAD))
    graph.query("MATCH (c:Citizen) WHERE c.name IN ['ann', '007'] SET c.mine = 7", write=True)
    truth = save("Author;Side\nann;pro\n007;pro\nNA;anti\ndefault:bob;anti\nabsent;pro\n")
    (score,) = json.loads(cli("evaluate", truth, "--property", "mine", "--format", "json").out)
    assert (score["ami"], score["scored"], score["unassigned"], score["not_in_graph"]) == (1, 4, 2, 1)
    assert score["confusion"] == {"7": {"anti": 0, "pro": 2}, "null": {"anti": 2, "pro": 0}}
    assert "mine: AMI 1.000, purity 1.000" in cli("evaluate", truth, "--property", "mine").out


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["analyze"], "The graph is empty"),
        (["analyze", "absent.csv"], "Cannot read absent.csv"),
        (["analyze", "table.csv", "--method", "magic"], "pairgraphtext, similarity"),
        (["analyze", "table.csv", "--known", "table.csv"], "needs the columns author and label"),
        (["analyze", "table.csv", "--k", "1"], "2 or more"),
        (["ingest", "table.csv", "--map", "text"], "NAME=VALUE"),
        (["ingest", "table.csv", "--encoding", "klingon"], "is unknown"),
        (["query", "MATCH (n RETURN n"], "Invalid input"),
        (["query", "RETURN $x"], "--param"),
        (["query", "RETURN 1", "--uri", "http://localhost"], "no Neo4j address"),
        (["status", "--workspace", "a", "--uri", "bolt://127.0.0.1:1"], "not both"),
        (["db", "start", "--workspace", "table.csv"], "Cannot make the workspace"),
    ],
)
def test_mistakes_get_a_short_message_and_do_no_damage(graph, cli, arguments, says):
    save(THREAD)
    done = cli(*arguments)
    assert done.code == 1 and says in done.err and len(done.err) < 600
    assert value(graph, "MATCH (m:Message) RETURN count(m)") == 0


def test_status_starts_nothing(cli, tmp_path):
    assert "no workspace" in cli("status").out
    assert "not running" in cli("db", "stop").out
    assert not list(tmp_path.iterdir())


def test_help_loads_no_heavy_library():
    code = "import sys, factiongraph.cli; print({'numpy', 'polars', 'neo4j', 'spacy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
