import dense
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score as ami

from factiongraph import InputError, PairGraphText, TooLittleData
from factiongraph.analytics import attention, keywords
from factiongraph.analytics.linalg import membership


def planted(seed, graph=4.0, text=4.0, groups=3, citizens=240, threads=60):
    rng = np.random.default_rng(seed)
    rows, columns, words = (np.arange(size) % groups for size in (citizens, threads, 90))

    def counts(one, other, rate, boost):
        return rng.poisson(rate * np.where(one[:, None] == other, boost, 1))

    return (
        counts(rows, columns, 0.1, graph),
        counts(rows, words, 0.2, text),
        counts(columns, words, 1, text),
        rows,
        columns,
    )


@given(
    seed=st.integers(0, 10_000),
    text_weight=st.sampled_from([0, 0.3, 1, 4, np.inf]),
    weighting=st.sampled_from(["scaled", "plain", "tfidf"]),
    call_response=st.sampled_from(["learned", "learned", "ones", "identity"]),
    shape=st.sampled_from([(30, 12), (90, 55), (45, 70), (50, 50)]),
)
def test_agrees_with_the_dense_formulas(seed, text_weight, weighting, call_response, shape):
    if call_response == "ones" and text_weight == np.inf:
        text_weight = 2  # alone, that text part has rank one
    rng = np.random.default_rng(seed)
    A = rng.poisson(0.4, shape) + np.eye(*shape)
    X, Y = (rng.poisson(0.8, (size, 25)) * rng.uniform(0.5, 1.5, (size, 25)) for size in shape)
    settings = {"text_weight": text_weight, "weighting": weighting, "alpha": 0.1, "call_response": call_response}
    model = PairGraphText(4, 3, **settings).fit(sparse.csr_matrix(A), X, Y)

    S, T = dense.pairgraphtext(A, X, Y, **settings)
    U, values, Vt = np.linalg.svd(S)
    np.testing.assert_allclose(model.singular_values_[:5], values[:5], rtol=5e-3)
    if model.call_response_ is not None:
        np.testing.assert_allclose(model.call_response_.toarray(), T, rtol=1e-4)
    for vectors, embedding, labels, centrality in (
        (U, model.row_embedding_, model.row_labels_, model.row_centrality_),
        (Vt.T, model.column_embedding_, model.column_labels_, model.column_centrality_),
    ):
        points = dense.unit(vectors[:, :3])
        placed = labels >= 0
        assert (placed == points.any(axis=1)).all()
        np.testing.assert_allclose(embedding @ embedding.T, points @ points.T, atol=0.02)
        centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        np.testing.assert_allclose(centrality[placed], (points * centres[labels]).sum(axis=1)[placed], atol=0.02)
        distances = np.linalg.norm(points[placed, None] - centres, axis=2)
        assert (distances[np.arange(placed.sum()), labels[placed]] <= distances.min(axis=1) + 0.02).all()
    assert (model.row_labels_.max(), model.column_labels_.max()) == (3, 2)


@pytest.mark.parametrize("weighting", ["scaled", "plain", "tfidf"])
def test_recovers_planted_clusters_and_their_number(weighting):
    A, X, Y, rows, columns = planted(0)
    model = PairGraphText(weighting=weighting).fit(A, X, Y)
    assert ami(rows, model.row_labels_) > 0.95
    assert ami(columns, model.column_labels_) > 0.95


def test_text_helps_where_the_graph_is_weak():
    A, X, Y, rows, _ = planted(1, graph=2)
    without, default = (PairGraphText(3, text_weight=weight).fit(A, X, Y) for weight in (0, 1))
    assert ami(rows, default.row_labels_) > ami(rows, without.row_labels_) + 0.3


def test_a_raw_h_gives_the_same_as_the_weight_that_chose_it():
    A, X, Y, *_ = planted(2)
    relative = PairGraphText(3).fit(A, X, Y)
    raw = clone(relative).set_params(h=relative.h_, text_weight=0).fit(A, X, Y)
    np.testing.assert_allclose(raw.singular_values_, relative.singular_values_)


def test_on_a_square_graph_x_stands_for_y():
    A, X, _, rows, _ = planted(3, threads=240, graph=2)
    model = PairGraphText(3).fit(A, X)
    assert ami(rows, model.row_labels_) > 0.95
    assert ami(rows, model.column_labels_) > 0.95


@pytest.mark.parametrize("text_weight", [0, 1, np.inf])
def test_predict_repeats_the_fit(text_weight):
    A, X, Y, *_ = planted(4, graph=2, text=2)
    A[7], X[7] = 0, 0
    model = PairGraphText(3, text_weight=text_weight).fit(A, X, Y)
    assert model.row_labels_[7] == -1
    assert np.isnan(model.row_centrality_[7])
    assert (model.predict(A, X) == model.row_labels_).all()


@pytest.mark.parametrize(
    ("settings", "data", "error", "says"),
    [
        ({"n_clusters": 1}, (np.eye(4),), InputError, "2 or more"),
        ({"n_clusters": 9}, (np.eye(4),), TooLittleData, "there are 4"),
        ({"weighting": "bm25"}, (np.eye(4),), InputError, "scaled, plain, tfidf"),
        ({"text_weight": np.inf}, (np.eye(4),), TooLittleData, "needs words"),
        ({}, (-np.eye(4),), InputError, "zero or more"),
        ({}, (np.ones((4, 3)), np.eye(4)), InputError, "both X and Y"),
        ({}, (np.ones((4, 3)),), TooLittleData, "alike"),
    ],
)
def test_refusals(settings, data, error, says):
    with pytest.raises(error, match=says):
        PairGraphText(**settings).fit(*data)


def test_psi_and_attention_worked_out_by_hand():
    comments = sparse.csr_array([[3.0, 1, 0], [1, 0, 0], [0, 2, 2], [0, 0, 0]])
    walls = membership(np.array([0, 0, 1]))
    np.testing.assert_allclose(attention.psi(comments, np.array([0, 0, 1, -1]), walls), [[5 / 4, 0], [2 / 2, 2 / 1]])
    favourite, share = attention.attention(comments @ walls.T, list("abcd"), seed=0)
    assert favourite[[0, 1, 3]].tolist() == [0, 0, -1]
    np.testing.assert_allclose(share, [1, 1, 0.5, np.nan])


def test_tied_favourites_are_shared_out():
    favourite, _ = attention.attention(sparse.csr_array(np.ones((400, 2))), [f"u{i}" for i in range(400)], seed=0)
    assert 160 < favourite.sum() < 240


def test_keyword_scores():
    counts, labels = sparse.csr_array([[3.0, 1, 0], [3, 1, 0], [0, 1, 3], [0, 1, 3]]), np.array([0, 0, 1, 1])
    np.testing.assert_allclose(keywords.ratio(counts, labels), [[2, 1, 0], [0, 1, 2]])
    for score in keywords.SCORES:
        assert [words.tolist() for words in keywords.top(counts, labels, 5, score)] == [[0], [2]]


def test_one_loud_member_does_not_make_a_keyword():
    counts = np.zeros((40, 3))
    counts[:, 2], counts[:20, 0], counts[0, 1] = 1, 1, 500
    assert keywords.top(sparse.csr_array(counts), np.arange(40) // 20, 1)[0].tolist() == [0]
