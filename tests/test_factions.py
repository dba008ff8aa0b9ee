import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from simulations import HELP_SITES, NOTHING_PLANTED, PLANTED, Forum, paper_simulation
from sklearn.metrics import adjusted_mutual_info_score as ami

from factiongraph import FactionModel, InputError, Replies, TooLittleData
from factiongraph.analytics.factions import evidence
from factiongraph.analytics.factions.odds import softmax
from factiongraph.analytics.factions.ties import Ties
from factiongraph.analytics.factions.words import Words


def blocks(labels, inside, outside, seed=0):
    return np.random.default_rng(seed).poisson(np.where(labels[:, None] == labels, inside, outside))


def accuracy(labels, sides):
    return max(np.mean(labels == sides), np.mean(labels == 1 - sides))


@pytest.mark.parametrize("name", PLANTED)
def test_sides_planted_only_in_who_answers_whom(name):
    forum = PLANTED[name]
    data, sides = forum.generate(0)
    model = FactionModel().fit(**data)
    assert model.grounds_.basis == ("hostile" if forum.lean < 0 else "friendly")
    assert model.n_clusters_ == forum.sides
    assert ami(sides, model.labels_) >= (0.7 if forum.smaller else 0.8)
    assert model.stability_.min() > 0.6


@pytest.mark.parametrize("name", NOTHING_PLANTED)
def test_nothing_planted_gives_no_factions(name):
    for seed in range(2):
        model = FactionModel().fit(**NOTHING_PLANTED[name].generate(seed)[0])
        assert (model.grounds_.basis, model.n_clusters_, model.labels_.max()) == ("none", 0, -1)


@pytest.mark.parametrize("name", HELP_SITES)
def test_a_help_site_has_roles_not_sides(name):
    model = FactionModel().fit(**HELP_SITES[name].generate(0)[0])
    assert (model.grounds_.basis, model.n_clusters_) == ("roles", 0)
    assert model.grounds_.roles.threads_opened > 0.8


def test_replies_that_run_one_way_are_roles():
    rng = np.random.default_rng(0)
    source, target = rng.integers(50, size=4000), rng.integers(50, 200, size=4000)
    replies = Replies(source, target, np.arange(4000) // 40, np.zeros(4000, bool), rng.integers(200, size=100))
    model = FactionModel().fit(replies=replies)
    assert model.grounds_.tests["hostile"].passes
    assert (model.grounds_.basis, model.grounds_.roles.one_way) == ("roles", 1)


def test_k_insists_but_the_confidence_is_modest():
    model = FactionModel(2).fit(**Forum().generate(0)[0])
    assert (model.n_clusters_, model.grounds_.sign) == (2, 0)
    assert model.confidence_.mean() < 0.8


def test_where_nobody_answers_anybody_attendance_decides():
    data, _ = Forum(topics=3, to_opening=1).generate(0)
    model = FactionModel().fit(**data)
    assert (model.grounds_.basis, model.n_clusters_) == ("attendance", 3)


def test_camps_that_never_meet_are_factions_if_their_words_differ_too():
    (one, _), (other, _) = (Forum(citizens=150, threads=60, messages=2000).generate(seed) for seed in (0, 1))
    size, (a, b) = one["words"].shape[0], (one["replies"], other["replies"])
    replies = Replies(
        *(np.r_[getattr(a, end), getattr(b, end) + size] for end in ("source", "target")),
        np.r_[a.thread, b.thread + 60],
        np.r_[a.to_opening, b.to_opening],
        np.r_[a.opener, b.opener + size],
    )
    data = {"replies": replies, "attendance": sparse.block_diag([one["attendance"], other["attendance"]])}
    alike = sparse.vstack([one["words"], other["words"]], format="csr")
    camp = np.arange(alike.shape[0]) >= size
    assert FactionModel().fit(**data, words=alike).n_clusters_ == 0
    slogans = sparse.csr_array(5.0 * np.eye(2)[camp.astype(int)].repeat(10, axis=1))
    assert ami(camp, FactionModel().fit(**data, words=sparse.hstack([alike, slogans])).labels_) > 0.95


def test_a_handful_of_outliers_is_no_faction():
    labels = np.r_[np.arange(400) % 2, [2] * 4]
    ties = blocks(labels, 0.1, 0.01)
    ties[-4:, -4:] = 20
    assert FactionModel().fit(ties).n_clusters_ == 2


@pytest.mark.parametrize("signal", [0.1, 10])
def test_the_papers_simulation_with_only_the_text_informative(signal):
    links, words, truth = paper_simulation(0, signal, seed=0)
    assert accuracy(FactionModel(2).fit(links, words=words).labels_, truth) > 0.99


def test_confidence_is_near_accuracy_and_rises_with_it():
    stated, right = [], []
    for seed in range(3):
        data, sides = Forum(citizens=900, lean=-1.2).generate(seed)
        model = FactionModel(2).fit(**data)
        labels = model.labels_ if np.mean(model.labels_ == sides) > 0.5 else 1 - model.labels_
        stated, right = np.r_[stated, model.confidence_], np.r_[right, labels == sides]
    thirds = np.array_split(np.argsort(stated), 3)
    assert right[thirds[0]].mean() < right[thirds[1]].mean() < right[thirds[2]].mean()
    assert [stated[third].mean() for third in thirds] == pytest.approx(
        [right[third].mean() for third in thirds], abs=0.1
    )


def test_known_members_stay_fixed_and_do_not_disturb_a_split_that_suits_them():
    data, sides = PLANTED["hostile"].generate(1)
    known = {row: "ab"[sides[row]] for row in range(10)} | {10: "ba"[sides[10]]}
    free, model = FactionModel().fit(**data), FactionModel().fit(**data, known=known)
    assert [model.labels_[row] for row in known] == [model.known_labels_[side] for side in known.values()]
    assert (model.confidence_[:11] == 1).all()
    assert ami(free.labels_[11:], model.labels_[11:]) == pytest.approx(1)


def test_known_members_choose_between_two_splits_that_the_ties_allow():
    stronger, weaker = np.arange(300) % 2, np.arange(300) // 2 % 2
    ties = blocks(stronger, 0.08, 0.005) + blocks(weaker, 0.07, 0.007, seed=1)
    assert ami(stronger, FactionModel(2).fit(ties).labels_) > 0.9
    assert ami(weaker, FactionModel().fit(ties, known={row: weaker[row] for row in range(12)}).labels_) > 0.9


def test_a_similarity_graph_helps_only_where_it_is_about_the_same_sides():
    sides, topics = np.arange(400) % 2, np.arange(400) // 2 % 2
    ties = blocks(sides, 0.012, 0.002)
    alone, alike, astray = (
        FactionModel(2).fit(ties, similarity=graph).labels_
        for graph in (None, blocks(sides, 0.2, 0.01, seed=1), blocks(topics, 0.2, 0.01, seed=1))
    )
    assert ami(sides, alike) > ami(sides, alone) + 0.05
    assert (astray == alone).all()


def test_searching_a_core_first_gives_the_same_sides(monkeypatch):
    data, sides = PLANTED["hostile"].generate(2)
    monkeypatch.setattr(evidence, "_CORE_TIES", 1200)
    assert ami(sides, FactionModel().fit(**data).labels_) >= 0.8


@pytest.mark.parametrize("forum", [{"lean": -2}, {"lean": 2.5, "sides": 3}, {"lean": -2.5, "smaller": 0.25}], ids=str)
def test_a_core_of_one_in_a_hundred_is_not_washed_out(forum, monkeypatch):
    data, sides = Forum(citizens=9000, threads=600, messages=70_000, **forum).generate(2)
    monkeypatch.setattr(evidence, "_CORE_TIES", 600)
    model = FactionModel(sides.max() + 1).fit(replies=data["replies"])
    assert len(model._core[0]) < len(sides) / 90 and ami(sides, model.labels_) >= 0.5


def test_someone_without_evidence_has_no_faction():
    model = FactionModel().fit(np.pad(blocks(np.arange(100) % 2, 0.3, 0.02), (0, 1)))
    assert np.flatnonzero(model.labels_ < 0).tolist() == [100]
    assert np.isnan(model.confidence_[100])


def test_refusals():
    with pytest.raises(InputError, match="3 sides"):
        FactionModel(2).fit(np.ones((9, 9)), known={0: "a", 1: "b", 2: "c"})
    with pytest.raises(TooLittleData, match="5 or more"):
        FactionModel(5).fit(np.ones((3, 3)))


@given(st.integers(0, 10_000))
def test_chance_keeps_each_total_and_folds_share_out_every_pair(seed):
    rng = np.random.default_rng(seed)
    source = rng.integers(25, size=300)
    ties = Ties.replies(source, (source + rng.integers(1, 25, size=300)) % 25, rng.integers(4, size=300), 25)
    expected, colours = ties.expected(np.eye(25)), rng.integers(5, size=25)
    np.testing.assert_allclose(expected.sum(axis=1), ties.degree, rtol=1e-3)
    np.testing.assert_allclose(np.diag(expected), 0, atol=1e-12)
    kept, held = ties.split(colours, 5, 3)
    inside = (colours[:, None] + colours) % 5 == 3
    for part, pairs in ((held, inside), (kept, ~inside)):
        np.testing.assert_allclose(part.expected(np.eye(25)), expected * pairs, atol=1e-12)
        np.testing.assert_allclose(part.observed.toarray(), ties.observed.toarray() * pairs)


@given(st.integers(0, 10_000))
def test_a_citizens_own_membership_hardly_moves_their_word_score(seed):
    rng = np.random.default_rng(seed)
    words = Words.of(sparse.csr_array(rng.poisson(0.5, (200, 300)), dtype=np.float32), 0)
    R = softmax(5 * rng.standard_normal((200, 2)))
    before = words.predictions(R)[0][0]
    R[0] = R[0, ::-1]
    np.testing.assert_allclose(words.predictions(R)[0][0], before, atol=0.02)


@settings(max_examples=60)
@given(
    st.integers(0, 10_000), st.integers(4, 14), st.sampled_from([None, 2, 3]), st.sets(st.integers(0, 3), min_size=1)
)
def test_any_tiny_input_gets_labels_or_a_reason(seed, size, k, kinds):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 30)
    source = rng.integers(size, size=count)
    target = (source + rng.integers(1, size, size=count)) % size
    offered = [
        ("ties", rng.poisson(0.2, (size, size))),
        ("words", rng.poisson(0.4, (size, rng.integers(1, 6)))),
        ("attendance", rng.poisson(0.5, (size, 3))),
        ("replies", Replies(source, target, rng.integers(3, size=count), rng.random(count) < 0.3, np.arange(3))),
    ]
    try:
        model = FactionModel(k).fit(**dict(offered[kind] for kind in kinds))
    except TooLittleData:
        return
    placed = model.labels_ >= 0
    assert model.n_clusters_ <= (k or size) and set(model.labels_[placed]) == set(range(model.n_clusters_))
    assert ((model.confidence_[placed] > 0) & (model.confidence_[placed] <= 1)).all()
