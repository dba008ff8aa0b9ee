"""Measures, against values worked out by hand. No database."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from factiongraph import FactionModel
from factiongraph.analytics import measures, polarisation
from factiongraph.analytics.scores import kept_together


def undirected(*edges):
    return nx.to_scipy_sparse_array(nx.Graph(edges), range(1 + max(map(max, edges))), dtype=float)


BARBELL = undirected((0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5))
SIDES = np.array([0, 0, 0, 1, 1, 1])


def test_pagerank():
    # b points nowhere, so a = 0.15 / 2 + 0.85 b / 2, and a + b = 1.
    assert measures.pagerank(sparse.csr_array([[0, 1], [0, 0]])) == pytest.approx([20 / 57, 37 / 57])


@given(st.integers(0, 1000))
def test_pagerank_is_networkxs(seed):
    ties = sparse.random_array((12, 12), density=0.2, rng=seed, format="csr")
    theirs = nx.pagerank(nx.from_scipy_sparse_array(ties, create_using=nx.DiGraph), tol=1e-12, max_iter=500)
    assert measures.pagerank(ties) == pytest.approx(list(theirs.values()), abs=1e-8)


def test_participation():
    ties = sparse.triu(undirected((0, 1), (0, 2), (0, 3), (3, 4), (4, 5))).tocsr()
    spread, within = measures.participation(ties, np.array([0, 0, 0, 1, 1, -1]))
    assert spread == pytest.approx([1 - 4 / 9 - 1 / 9, 0, 0, 0.5, 0, np.nan], nan_ok=True)
    # The first group's inner degrees are 2, 1 and 1: their mean is 4/3, and their deviation √2/3.
    assert within == pytest.approx([2**0.5, -(0.5**0.5), -(0.5**0.5), 0, 0, np.nan], nan_ok=True)


def test_a_large_group_cannot_make_a_split_look_steady():
    ours = np.arange(100) // 90
    assert kept_together(ours, np.arange(100) % 2) == 0.5 and kept_together(ours, np.arange(100) // 30) == 1


def test_ei_indices():
    assert polarisation.ei_index(BARBELL, SIDES) == pytest.approx((1 - 6) / 7)
    assert polarisation.adaptive_ei_index(BARBELL, SIDES) == pytest.approx((1 / 9 - 1) / (1 / 9 + 1))


def test_random_walk_controversy():
    assert polarisation.controversy(BARBELL, SIDES) == pytest.approx(1)  # no walk gets past its own side's hub
    # The hubs are 1 and 3. Walks from 0, 2, 4 and 5 end at 1 with the chances 1, 2/3, 1/3 and 0: Paa = Pbb = 5/6.
    path = undirected((0, 1), (1, 2), (2, 4), (4, 3), (3, 5))
    assert polarisation.controversy(path, SIDES) == pytest.approx((5 / 6) ** 2 - (1 / 6) ** 2)


@given(st.integers(0, 1000))
def test_rewiring_keeps_every_degree_and_little_else(seed):
    graph = nx.to_scipy_sparse_array(nx.barabasi_albert_graph(200, 3, seed), dtype=float)
    other = polarisation.rewired(graph, np.random.default_rng(seed))
    assert (other.sum(axis=0) == graph.sum(axis=0)).all() and other.max() == 1 and not other.diagonal().any()
    assert other.multiply(graph).sum() < 0.2 * graph.sum()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_graph_looks_polarised_until_it_is_corrected(seed):
    ties = nx.to_scipy_sparse_array(nx.gnm_random_graph(600, 2400, seed, directed=True), dtype=float)
    scores = polarisation.against_chance(ties, FactionModel(2).fit(ties).labels_, seed)["scores"]
    assert abs(scores["ei"]["observed"]) > 0.3
    assert [score["corrected"] for score in scores.values()] == pytest.approx([0, 0, 0], abs=0.07)


def test_planted_sides_stay_polarised():
    ties = nx.to_scipy_sparse_array(nx.planted_partition_graph(2, 200, 0.05, 0.003, seed=0), dtype=float)
    scores = polarisation.against_chance(ties, np.arange(400) // 200, 0)["scores"]
    assert scores["ei"]["corrected"] < -0.4 and scores["controversy"]["corrected"] > 0.2
