"""The topic block model, the Fiedler split and text clustering, on matrices."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.linalg import block_diag
from simulations import TALK, heavy_tailed, planted_talk
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score as ari

from factiongraph import FiedlerSplit, InputError, NotConverged, TextClustering, TooLittleData, TopicBlockModel
from factiongraph.analytics import vocabularies

seeds = st.integers(0, 2**31)


def cliques(*sizes, chained=True):
    graph = block_diag(*(np.ones((size, size)) - np.eye(size) for size in sizes))
    for end in np.cumsum(sizes)[:-1] if chained else ():
        graph[end - 1, end] = graph[end, end - 1] = 1
    return graph, np.repeat(range(len(sizes)), sizes)


def documents(seed, sizes=(50, 40, 30)):
    """Each kind has 40 words of its own, beside 30 that all use."""
    rng, kind = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    rates = np.c_[
        np.ones((len(sizes), 30)), np.kron(np.eye(len(sizes)), np.full(40, 0.6)), np.full((len(sizes), 1900), 0.02)
    ]
    return rng.poisson(rates[kind]), kind


@pytest.mark.parametrize("case", TALK)
def test_the_block_model_finds_planted_groups_topics_and_their_numbers(case):
    pairs, words, group = planted_talk(case, 50)
    model, (density, topic) = TopicBlockModel().fit(pairs, words), TALK[case]
    assert ari(group, model.labels_) >= 0.95 and model.mixtures_.shape == (*density.shape, topic.max() + 1)
    planted = [np.bincount(group[model.labels_ == label]).argmax() for label in range(len(density))]
    assert model.density_ == pytest.approx(density[np.ix_(planted, planted)], abs=0.06)
    assert ari(topic[np.ix_(planted, planted)].ravel(), model.mixtures_.argmax(axis=2).ravel()) == 1


@settings(max_examples=15)
@given(seeds, st.integers(2, 5), st.integers(1, 6))
def test_the_bound_never_falls(seed, groups, topics):
    rng = np.random.default_rng(seed)
    pairs, words = rng.integers(0, 30, (rng.integers(30, 300), 2)), rng.poisson(0.3, (300, 40))
    model = TopicBlockModel(groups, topics).fit(pairs, words[: len(pairs)], 32)
    assert (np.diff(model.bounds_) >= -1e-6).all() and set(model.labels_) == {-1, *range(groups)}
    assert model.mixtures_.sum(axis=2) == pytest.approx(1) and model.topics_.sum(axis=1) == pytest.approx(1)


def test_the_block_model_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    assert TopicBlockModel().fit(rng.integers(0, 80, (900, 2)), rng.poisson(0.2, (900, 200))).mixtures_.shape == (
        1,
        1,
        1,
    )


@given(seeds, st.sampled_from([12, 35, 120, 400]), st.sampled_from(["plain", "regularised"]))
def test_the_fiedler_vector_matches_a_dense_solver(seed, size, laplacian):
    graph = heavy_tailed(size, 3 * size, seed).toarray() * np.random.default_rng(seed).uniform(0.5, 9, (size, size))
    graph += graph.T
    degree = graph.sum(axis=1)
    root = np.ones(size) if laplacian == "plain" else (degree + degree.mean()) ** -0.5
    matrix = np.diag(degree) - graph if laplacian == "plain" else np.eye(size) - graph * np.outer(root, root)
    values, vectors = np.linalg.eigh(matrix)
    model, expected = FiedlerSplit(laplacian=laplacian).fit(graph), root * vectors[:, 1]
    assert abs(model.vector_ @ expected) == pytest.approx(np.linalg.norm(expected), rel=1e-6)
    (cut,), (swept,) = model.cuts_, clone(model).set_params(cut="sweep").fit(graph).cuts_
    assert cut.eigenvalue == pytest.approx(values[1]) and ((model.vector_ > 1e-9) == model.labels_).all()
    whole = nx.from_numpy_array(graph)
    assert cut.conductance == pytest.approx(nx.conductance(whole, np.flatnonzero(model.labels_), weight="weight"))
    order = np.argsort(expected)
    if size < 100:
        assert swept.conductance == pytest.approx(
            min(nx.conductance(whole, order[:n], weight="weight") for n in range(1, size))
        )


@pytest.mark.parametrize("laplacian", ["plain", "regularised"])
def test_recursive_cuts_and_components(laplacian):
    graph, planted = cliques(12, 11, 10, 9)
    model = FiedlerSplit(4, laplacian=laplacian, cut="sweep").fit(graph)
    assert (model.labels_ == planted).all() and len(model.cuts_) == 3 and len(set(model.paths_)) == 4

    apart = sparse.coo_array(block_diag(cliques(10, 9)[0], cliques(8, 7)[0], cliques(2)[0], [[0]]))
    model = FiedlerSplit(laplacian=laplacian).fit(apart)
    assert model.labels_.tolist() == np.repeat([0, 1, 2, 3, -1], [10, 9, 8, 7, 3]).tolist()
    assert model.paths_ == ["0.0", "0.1", "1.0", "1.1"] and model.components_[-3:].tolist() == [2, 2, -1]
    assert FiedlerSplit(2, laplacian=laplacian).fit(apart).paths_ == ["0", "1"]


@given(seeds, st.integers(2, 20), st.sampled_from(["plain", "regularised"]), st.sampled_from(["sign", "sweep"]))
def test_any_connected_graph_gives_as_many_sides_as_asked(seed, k, laplacian, cut):
    labels = FiedlerSplit(k, laplacian=laplacian, cut=cut).fit_predict(heavy_tailed(20, 19 + seed % 9, seed))
    assert set(labels) == set(range(k))


def test_a_long_chain_converges_and_a_solver_that_does_not_says_so():
    chain = nx.to_scipy_sparse_array(nx.path_graph(3000))
    assert FiedlerSplit(laplacian="plain").fit(chain).cuts_[0].sizes == (1500, 1500)
    for laplacian in ("plain", "regularised"):
        with pytest.raises(NotConverged, match="did not converge"):
            FiedlerSplit(laplacian=laplacian, max_iter=1).fit(nx.to_scipy_sparse_array(nx.grid_2d_graph(40, 50)))


@pytest.mark.parametrize("route", ["kmeans", "agglomerative"])
@pytest.mark.parametrize("vocabulary", ["all", "tenth", "lda"])
@pytest.mark.parametrize("weighting", ["tfidf", "counts"])
def test_text_clustering_finds_planted_kinds(route, vocabulary, weighting):
    counts, kind = documents(1)
    model = TextClustering(route=route, vocabulary=vocabulary, weighting=weighting, n_topics=3, n_topic_words=20)
    labels = model.fit_predict(np.vstack([counts, 0 * counts[0]]))
    assert ari(kind, labels[:-1]) > 0.95 and labels[-1] == -1
    assert len(model.vocabulary_) == pytest.approx({"all": 2050, "tenth": 190, "lda": 60}[vocabulary], rel=0.05)
    if route == "agglomerative":
        assert is_valid_linkage(np.array(model.tree_["linkage"])) and sum(model.tree_["sizes"]) == len(kind)


def test_iterative_lda_leaves_each_topic_its_own_words():
    topics = vocabularies.of_topics(sparse.csr_array(documents(2)[0]), 3, 20, 0)
    assert sorted(sorted(set((words - 30) // 40)) for words in topics) == [[0], [1], [2]]


@pytest.mark.parametrize("route", ["kmeans", "agglomerative"])
def test_a_few_outliers_make_no_cluster(route):
    counts, kind = documents(3, (60, 60, 8))
    counts[kind == 2] = 9 * (np.arange(counts.shape[1]) > 2040)
    assert np.bincount(TextClustering(3, route=route, min_size=1).fit_predict(counts)).tolist() == [60, 60, 8]
    for k in (None, 3):
        assert np.bincount(TextClustering(k, route=route, min_size=10).fit_predict(counts)).min() >= 10


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (TopicBlockModel(3, 3), planted_talk("neither enough", 0, 40, 60)[:2]),
        (FiedlerSplit(3), [heavy_tailed(300, 900, 0)]),
        (TextClustering(4), documents(0)[:1]),
    ],
    ids=["stbm", "fiedler", "text"],
)
def test_the_estimator_contract(estimator, data):
    dense = [part.toarray() if sparse.issparse(part) else part.copy() for part in data]
    labels = clone(estimator).fit_predict(*data)
    assert (estimator.fit(*dense).labels_ == labels).all() and (np.diff(np.bincount(labels[labels >= 0])) <= 0).all()
    assert abs(dense[-1] - data[-1]).max() == 0
    with pytest.raises(InputError, match="finite numbers of zero or more"):
        estimator.fit(*dense[:-1], -dense[-1])
    with pytest.raises(TooLittleData):
        estimator.fit(*dense[:-1], 0 * dense[-1])
    with pytest.raises(InputError, match="2"):
        clone(estimator).set_params(n_clusters=1).fit(*data)
