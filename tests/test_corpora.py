"""Published and real results, on the corpora in FACTIONGRAPH_TEST_DATA. benchmarks/quality.py has them all."""

import numpy as np
import polars as pl
import pytest
from helpers import rows, value
from sklearn.metrics import adjusted_mutual_info_score as ami

from factiongraph import PairGraphText, SimilarityGraph


def test_french_election(graph, corpora, monkeypatch):
    monkeypatch.setattr("factiongraph.ingest.sampling.RANDOM", 400_000)  # spaCy reads less
    counts = graph.analyze(corpora / "french-2012" / "messages.csv.gz", quick=True).counts
    assert (counts["citizens"], counts["threads"], counts["messages"]) == (8610, 1233, 36_251)
    assert value(graph, "MATCH (c:Citizen) WHERE c.cluster IS NULL OR c.clusterCentrality IS NULL RETURN count(c)") == 0
    commonest = rows(graph, "MATCH (e:Entity)<-[:MENTIONS]-() RETURN e.name, count(*) AS n ORDER BY n DESC LIMIT 10")
    assert {"Bayrou", "Sarkozy", "Hollande", "Joly"} <= {name.split()[-1] for name, _ in commonest}

    m = graph.matrices()
    walls = [wall for (wall,) in rows(graph, "MATCH (c:Citizen) RETURN c.favouriteWall ORDER BY c.id")]
    follows = [ami(walls, PairGraphText(4, text_weight=w).fit(m.A, m.X, m.Y).row_labels_) for w in (0, 1, np.inf)]
    assert follows[0] > follows[1] + 0.1 > follows[2] + 0.2


def test_political_blogs(graph, cli, corpora):
    truth = corpora / "polblogs" / "truth.csv"
    assert cli("analyze", corpora / "polblogs", "--method", "similarity", "--k", 2).code == 0
    assert graph.evaluate(truth)[0].ami >= 0.68
    m, sides = graph.matrices(), dict(pl.read_csv(truth).rows())
    unpruned = SimilarityGraph(2, n_neighbors=None).fit_predict(m.ties["link"])
    assert ami([sides[id.partition(":")[2]] for id in m.citizens], unpruned) >= 0.70


@pytest.mark.parametrize(("corpus", "least"), [("polblogs", 0.71), ("forum-god", 0.15)])
def test_factions_are_the_labelled_sides_with_no_option(graph, corpora, corpus, least):
    assert len(graph.analyze(corpora / corpus).groups("factions")) == 2
    assert graph.evaluate(corpora / corpus / "truth.csv", "faction")[0].ami >= least


def test_the_fiedler_split_of_political_blogs(graph, cli, corpora):
    assert cli("analyze", corpora / "polblogs", "--method", "fiedler").code == 0
    assert graph.evaluate(corpora / "polblogs" / "truth.csv")[0].ami >= 0.65
    plain = cli("analyze", "--method", "fiedler", "--laplacian", "plain").out
    assert "parts 6 citizens from 1,216" in plain and "only shaves off" in plain


def test_text_clusters_are_the_labelled_groups(graph, corpora):
    graph.analyze(corpora / "cora-text", methods="text", k=7)
    assert graph.evaluate(corpora / "cora-text" / "truth.csv")[0].ami >= 0.43
