"""The methods that are run only when asked for, in a real graph."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from helpers import holders, rows, save, snapshot, value
from simulations import planted_talk
from sklearn.metrics import adjusted_rand_score as ari

from factiongraph import InputError, TooLittleData

ALL = ["stbm", "fiedler", "text"]
LINKS = "source,target\n" + "".join(f"{s}{a},{s}{b}\n" for s in "xy" for a in range(5) for b in range(a)) + "x0,y0\n"


def spelt(number):
    return "w" + "".join("bdfgkmnprt"[int(digit)] + "o" for digit in str(number))


@pytest.fixture(scope="module")
def talk():
    """Two groups that differ only in what they say. Each pair that talks has a thread, on its speaker's wall."""
    pairs, words, group = planted_talk("talk alone", 1, citizens=50, vocabulary=600, stray=0)
    texts = [
        " ".join(map(spelt, np.repeat(range(600), row))) + " quillon" * 4 * int(group[a] == group[b] == 0)
        for (a, b), row in zip(pairs, words.toarray(), strict=True)
    ]
    names = ["quillon", *(f"user{n}" for n in range(1, 50))]
    said = [
        row
        for n, ((a, b), text) in enumerate(zip(pairs, texts, strict=True))
        for row in (
            (f"t{n}", f"t{n}", names[b], f"wall{group[a]}{a % 3}", None),
            (f"{names[a]}-{n}", f"t{n}", names[a], None, text),
        )
    ]
    table = pl.DataFrame(said, ["id", "thread_id", "author", "wall", "text"], orient="row")
    return table, dict(zip(names, group.tolist(), strict=True))


def test_what_one_group_says_to_another(graph, talk, cli):
    findings = graph.analyze(talk[0], methods="stbm")
    assert graph.evaluate(talk[1])[0].ami == 1 and "StbmTopic 2" in str(findings)
    said = graph.query("what-groups-say", {"least": 0.6}).set_index(["group", "saysTo"])["topic"]
    assert said[0, 1] == said[1, 0] and len({said[0, 0], said[0, 1], said[1, 1]}) == 3
    report = graph.report()
    assert {"talk", "icl", "map"} <= set(report.figures) and "10,671,936" in report.html
    assert "quillon" in str(rows(graph, "MATCH (t:StbmTopic) RETURN t.keywords")) and "quillon" not in report.html
    assert "stbm-topics.csv" in {file.name for file in graph.export("out", format="csv")}
    assert cli("rename", "stbmGroup", 0, "Talkers").code == 0
    graph.ingest(save("thread_id,author,text\nt1,eve,wbo wdo\n"))
    (again,) = graph.refit(at=0)
    assert list(again.results) == ["stbm"] and value(graph, "MATCH (g:StbmGroup {id: 0}) RETURN g.name") == "Talkers"


def test_text_at_each_grain(graph, talk, cli):
    table, groups = talk
    graph.ingest(table)
    for grain, node in (
        ("citizen", "Citizen"),
        ("thread", "Thread"),
        ("wall", "Wall"),
        ("citizen-in-thread", "Message"),
    ):
        done = cli(
            "analyze",
            "--method",
            "text",
            "--grain",
            grain,
            "--route",
            "agglomerative",
            "--k",
            2 + (node in ("Thread", "Message")),
        )
        suggested = next(line for line in done.out.splitlines() if line.startswith("  factiongraph query"))
        assert len(cli(*shlex.split(suggested)[1:]).out.splitlines()) > 2
        assert rows(graph, f"MATCH (n) WHERE n.textCluster IS NOT NULL RETURN DISTINCT n:{node}") == [[True]]
        assert "dendrogram" in graph.report().figures
        assert graph.compare_labels(groups).rows[0]["truth"] > (0.99 if node == "Citizen" else 0.1)
    pairs = rows(
        graph,
        """MATCH (a)-[:WROTE]->(m:Comment)-[:IN_THREAD]->()<-[:IN_THREAD]-(:Post)<-[:WROTE]-(b)
        RETURN a.name, b.name, m.textCluster""",
    )
    assert ari([groups[a] + groups[b] for a, b, _ in pairs], [label for *_, label in pairs]) > 0.9


def test_erasure_reaches_every_method(graph, talk):
    graph.analyze(talk[0], methods="text", grain="citizen-in-thread", k=3)
    graph.analyze(methods=ALL, k=2, topics=3)
    assert {"StbmTopic.keywords", "Fit.results", "Fit.model"} <= set(holders(graph, "quillon"))
    graph.erase("quillon", yes=True)
    assert set(holders(graph, "quillon")) == {"Message.text"}
    assert len(graph.refit(at=0)) == 1 and "talk" in graph.report().figures


def test_threads_without_authors_have_text_clusters(graph, talk):
    findings = graph.analyze(talk[0].drop("author"), methods="text", grain="thread", k=3)
    assert findings.labels()["textCluster"].nunique() == 3 and "3 text clusters among" in graph.report().html


@pytest.mark.parametrize("beside_citizens", [False, True])
def test_walls_that_link_to_each_other(graph, beside_citizens):
    head = "SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST_ID\tTIMESTAMP\tLINK_SENTIMENT\tPROPERTIES\n"
    lines = (
        line.replace(",", "\t") + f"\tp{n}\t2015-01-01 00:00:00\t1\t0\n" for n, line in enumerate(LINKS.split()[1:])
    )
    graph.ingest(save(head + "".join(lines), "hyperlinks.tsv"), *[save(LINKS)] * beside_citizens)
    findings = graph.analyze(methods="fiedler", grain="wall")
    assert "5 walls from 5, with a conductance of 0.048" in str(findings) and "among 10 walls" in graph.report().html
    sides = rows(
        graph, "MATCH (n) WHERE n.fiedlerSide IS NOT NULL RETURN DISTINCT n:Wall, left(n.name, 1), n.fiedlerSide"
    )
    assert sorted(sides) == [[True, "x", 0], [True, "y", 1]]


def test_a_method_that_lacks_its_input_changes_nothing(graph, cli):
    graph.analyze(save(LINKS), methods="fiedler")
    before = snapshot(graph)
    for options, says in (
        (["stbm"], "answer another citizen"),
        (["text"], "needs words"),
        (["fiedler", "--grain", "wall"], "links between walls"),
        (["fiedler", "--grain", "thread"], "citizen, wall"),
        (["fiedler", "--route", "agglomerative"], "Add --method text"),
        (["fiedler", "--method", "text"], "needs words"),
    ):
        refused = cli("analyze", "--method", *options)
        assert refused.code == 1 and says in refused.err
    assert snapshot(graph) == before
    with pytest.raises(InputError, match="2 to 30"):
        graph.analyze(methods="stbm", k=31)


def test_replies_without_words_or_words_without_replies(graph, talk, wipe):
    with pytest.raises(TooLittleData, match="replies with words"):
        graph.analyze(talk[0].drop("text"), methods="stbm")
    wipe()
    for method in ("stbm", "fiedler"):
        with pytest.raises(TooLittleData, match="there are none"):
            graph.analyze(talk[0].drop_nulls("text").select("author", "text"), methods=method)
    assert graph.runs() == []


def test_comparing_labels(graph, talk, cli):
    assert "Run analyze first" in cli("compare").err
    graph.analyze(talk[0], methods=ALL, k=2, topics=3)
    graph.analyze(methods="text", k=3, save_as="three")
    truth = save("author,label\n" + "".join(f"{name},{group}\n" for name, group in talk[1].items()), "truth.csv")
    found = {row["label"]: row for row in json.loads(cli("compare", truth, "--format", "json").out)}
    assert list(found) == ["stbmGroup", "fiedlerSide", "textCluster", "three_textCluster"]
    assert found["stbmGroup"]["truth"] == found["stbmGroup"]["textCluster"] == found["textCluster"]["stbmGroup"] == 1
    assert found["fiedlerSide"]["truth"] == pytest.approx(graph.evaluate(truth, "fiedlerSide")[0].ami, abs=1e-4)
    walls = graph.evaluate(against="favouriteWall", properties="stbmGroup")[0].ami
    assert found["stbmGroup"]["walls"] == pytest.approx(walls, abs=1e-4) and found["three_textCluster"]["groups"] == 3
    assert "0 is chance" in cli("compare").out and "No citizen has" in cli("compare", "--property", "nope").err
