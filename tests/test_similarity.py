import tracemalloc

import dense
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

from factiongraph import InputError, SimilarityGraph, TooLittleData
from factiongraph.analytics import hierarchy, linalg
from factiongraph.analytics.neighbours import nearest

SYSTEMS = {
    "link": ["cocit", "coref"],
    "ling": ["lingcoref"],
    "linglink": ["cocit", "coref", "lingcoref"],
    "cocit+lingcocit": ["cocit", "lingcocit"],
}


def blocks(seed, groups=4, size=120):
    rng = np.random.default_rng(seed)
    labels = np.arange(size) % groups
    chance = np.where(labels[:, None] == labels, 0.5, np.where(labels[:, None] // 2 == labels // 2, 0.08, 0.005))
    return rng.random((size, size)) < chance, labels


@given(
    st.integers(0, 10_000), st.sampled_from(list(SYSTEMS)), st.sampled_from([None, 6, 25]), st.sampled_from([30, 70])
)
def test_agrees_with_the_dense_formulas(seed, system, K, size):
    rng = np.random.default_rng(seed)
    ties, targets = rng.poisson(0.15, (size, size)), rng.poisson(0.3, (size, 9))
    names, received = rng.poisson(1.2, (2, size, 60))
    model = SimilarityGraph(system=system, n_names=50, n_components=8, n_neighbors=K)
    model.fit(sparse.csr_matrix(ties), targets=targets, names=names, names_received=received)

    S = dense.similarity(ties, targets, names, received, SYSTEMS[system], F=50, R=8)
    S = dense.prune(S, K, linalg.lots(range(size), 0)) if K else S
    np.testing.assert_allclose(model.graph_ @ np.eye(size), S, atol=1e-4)
    labels = dense.newman(S, hierarchy.LEAST_GAIN)
    assert ami(labels, model.labels_) == pytest.approx(1)
    inner = (S * (labels[:, None] == labels)).sum(axis=1).clip(0)
    for i in np.flatnonzero((labels >= 0) & (inner > 0)):
        assert model.centrality_[i] == pytest.approx(inner[i] / inner[labels == labels[i]].max(), abs=1e-3)


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(2, 400))
def test_neighbours_are_exact_even_among_many_ties(seed, K, size):
    rng = np.random.default_rng(seed)
    links, priority = (rng.random((size, 4)) < 0.4).astype(float), rng.permutation(size)
    found = nearest(sparse.csr_array(links), np.zeros((size, 0)), K, priority)
    expected = dense.prune(links @ links.T * (1 - np.eye(size)), K, priority)
    np.testing.assert_allclose(found.maximum(found.T).toarray(), expected, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["newman", "louvain"])
def test_karate_club(algorithm):
    club = nx.karate_club_graph()
    factions = [club.nodes[member]["club"] == "Mr. Hi" for member in club]
    factions[8] = False  # Zachary's member 9 sided with the officers, though he joined the instructor's club
    labels = SimilarityGraph(algorithm=algorithm, n_neighbors=None).fit_predict(nx.to_scipy_sparse_array(club))
    assert ami(factions, labels) == pytest.approx(1)


@pytest.mark.parametrize("algorithm", ["newman", "louvain", "leiden"])
def test_the_hierarchy_starts_with_the_main_fracture(algorithm):
    ties, planted = blocks(0)
    model = SimilarityGraph(algorithm=algorithm, n_neighbors=45).fit(ties)
    assert ami(planted, model.labels_) > 0.9
    assert ami(planted // 2, model.hierarchy_.cut(2)) > 0.9
    assert ami([path[0] for path in model.hierarchy_.paths()], model.hierarchy_.cut(2)) == pytest.approx(1)
    assert model.modularity_ == pytest.approx(
        nx.community.modularity(
            nx.from_scipy_sparse_array(model.graph_.matrix),
            [np.flatnonzero(model.labels_ == label) for label in set(model.labels_)],
        ),
        abs=1e-4,
    )
    for k in (2, 3, 7):
        assert len(set(SimilarityGraph(k, algorithm=algorithm).fit_predict(ties))) == k


def test_the_order_of_rows_does_not_break_ties():
    rng = np.random.default_rng(0)
    targets, ids, order = rng.random((200, 5)) < 0.3, np.array([f"u{i}" for i in range(200)]), rng.permutation(200)
    one = SimilarityGraph(n_neighbors=5).fit(targets=targets, ids=ids)
    other = SimilarityGraph(n_neighbors=5).fit(targets=targets[order], ids=ids[order])
    assert (one.graph_.matrix[order][:, order] != other.graph_.matrix).nnz == 0
    assert (one.most_similar(2)[order][:, order] != other.most_similar(2)).nnz == 0


def test_someone_like_nobody_has_no_community():
    ties = np.pad(blocks(1)[0], (0, 1))
    model = SimilarityGraph().fit(ties)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [120]
    assert np.isnan(model.centrality_[120])


@pytest.mark.parametrize("K", [None, 10])
def test_makes_no_dense_square_matrix(K):
    size = 20_000
    rng = np.random.default_rng(0)
    targets = sparse.csr_array(
        rng.random((size, 8)) < np.where(np.arange(size)[:, None] % 2 == np.arange(8) % 2, 0.7, 0.1)
    )
    tracemalloc.start()
    SimilarityGraph(2, n_neighbors=K).fit(targets=targets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2 * 4 / 2


def test_refusals():
    with pytest.raises(TooLittleData, match="no links or names"):
        SimilarityGraph(system="ling").fit(blocks(0)[0])
    with pytest.raises(InputError, match="zero or more"):
        SimilarityGraph().fit(-np.ones((5, 5)))
    with pytest.raises(InputError, match="square"):
        SimilarityGraph().fit(np.ones((5, 4)))
