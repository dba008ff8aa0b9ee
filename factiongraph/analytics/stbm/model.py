"""The estimator, and its search over starts and over the numbers of groups and topics."""

import math
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from ...errors import InputError, TooLittleData
from .. import linalg
from ..topics import Topics
from .climb import Climb, Grouping
from .talk import Talk

MOST_CHOSEN = 8  # groups, and topics
MOST_GIVEN = 30
_TRIAL, _ROUNDS = 4, 60  # rounds for each start, and for the best
_PATIENCE = 2  # numbers in a row that are no better, after which no higher one is tried


class TopicBlockModel(BaseEstimator):
    """The stochastic topic block model of Bouveyron, Latouche and Zreik (2018), Statistics and Computing.

    US patent 10,671,936 covers this inference.

    Parameters
    ----------
    n_clusters, n_topics : int, optional
        Q and K, each at most 30. One that is not given is chosen, from 1 to 8, by the integrated classification
        likelihood (ICL).
    random_state : int, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Numbered by size. -1 for a citizen without a tie.
    probabilities_ : ndarray of shape (citizens, Q)
        Of each group, with everyone else's held fixed.
    topics_ : ndarray of shape (K, words)
        The most used first.
    mixtures_ : ndarray of shape (Q, Q, K)
        The topics' shares in what one group says to another.
    density_, ties_, lengths_ : ndarray of shape (Q, Q)
        The probability of a tie, and the numbers of ties and of words.
    bounds_ : list of float
        The bound after each round. It never falls.
    converged_ : bool
    icl_ : dict
        For each Q that was tried, with its best K: (Q, K) → ICL.

    Examples
    --------
    >>> pairs = [(a, b) for a in range(8) for b in range(8) if a != b]
    >>> words = [(9, 0) if a < 4 else (0, 9) for a, _ in pairs]
    >>> TopicBlockModel().fit_predict(pairs, words)
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """

    def __init__(self, n_clusters: int | None = None, n_topics: int | None = None, *, random_state: int = 0) -> None:
        self.n_clusters = n_clusters
        self.n_topics = n_topics
        self.random_state = random_state

    def check_settings(self) -> None:
        for name, value, least in (("groups", self.n_clusters, 2), ("topics", self.n_topics, 1)):
            if value is not None and not least <= value <= MOST_GIVEN:
                raise InputError(f"The block model's number of {name} must be {least} to {MOST_GIVEN}, not {value}.")

    def fit(self, pairs: Any, words: Any, n_citizens: int | None = None) -> Self:
        """`pairs` has a row for each message, with the numbers of its sender and receiver, and `words` its counts."""
        self.check_settings()
        talk, citizens, used = self._talk(pairs, words)
        if talk.size < 2 * (self.n_clusters or 2):
            groups = self.n_clusters or 2
            raise TooLittleData(f"{groups} groups need {2 * groups} citizens with replies; there are {talk.size}.")
        with threadpool_limits(1):
            climb = self._search(talk, np.random.default_rng(self.random_state))
        grouping, topics, groups = climb.grouping, climb.topics, climb.grouping.groups
        labels = linalg.by_size(grouping.labels)
        order = grouping.labels[np.unique(labels, return_index=True)[1]]
        ranked, between = np.argsort(-topics.gamma.sum(axis=0), kind="stable"), np.ix_(order, order)

        size = max(n_citizens or 0, citizens[-1] + 1)
        self.labels_, self.probabilities_ = np.full(size, -1), np.zeros((size, groups))
        self.labels_[citizens], self.probabilities_[citizens] = labels, softmax(grouping.scores(topics), 1)[:, order]
        self.topics_ = np.zeros((len(ranked), len(used)))
        self.topics_[:, used] = topics.words[ranked]
        self.mixtures_ = topics.mixtures[:, ranked].reshape(groups, groups, -1)[between]
        self.density_, self.ties_ = grouping.density[between], grouping.ties[between]
        self.lengths_ = grouping.documents.sum(axis=1).reshape(groups, groups)[between]
        self.bounds_, self.converged_ = climb.bounds, climb.settled
        return self

    def fit_predict(self, pairs: Any, words: Any, n_citizens: int | None = None) -> np.ndarray:
        return self.fit(pairs, words, n_citizens).labels_

    def _talk(self, pairs: Any, words: Any) -> tuple[Talk, np.ndarray, np.ndarray]:
        """With the citizens and the words that it has."""
        pairs = np.asarray(pairs)
        if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu" or pairs.min() < 0):
            raise InputError("pairs must have two columns of citizens' numbers, from 0: the sender and the receiver.")
        if not pairs.size or not (kept := pairs[:, 0] != pairs[:, 1]).any():
            raise TooLittleData("The topic block model needs messages that answer another citizen, and there are none.")
        words = linalg.as_counts(words, "words", len(pairs), np.float32)
        citizens, ends = np.unique(pairs[kept], return_inverse=True)
        ends, tie = ends.reshape(-1, 2), np.full(len(pairs), -1)
        ties, tie[kept] = np.unique(ends[:, 0] * len(citizens) + ends[:, 1], return_inverse=True)
        words = linalg.membership(tie) @ words
        if not words.nnz:
            raise TooLittleData("The topic block model needs replies with words, and these have none.")
        used = words.sum(axis=0) > 0
        source, target = np.divmod(ties, len(citizens))
        return Talk(len(citizens), source, target, words[:, used]), citizens, used

    def _search(self, talk: Talk, rng: np.random.Generator) -> Climb:
        """Each Q starts from what was found with one group fewer, among other starts."""
        fewest = math.ceil(math.sqrt(self.n_topics or 1))  # Q² documents tell no more topics apart
        most = self.n_clusters or min(MOST_CHOSEN, talk.size // 2)
        views, found = talk.views(most + 1, self.random_state), []
        labels = np.zeros(talk.size, int)
        for groups in [self.n_clusters] if self.n_clusters else range(min(fewest, most), most + 1):
            starts, topics = _starts(views, labels, groups, rng), self.n_topics or min(groups**2, MOST_CHOSEN)
            climb = _best_climb(talk, starts, topics, rng)
            if not self.n_topics and (chosen := self._choose_topics(climb.grouping, topics, rng)) < topics:
                # Spare topics learn noise, and may have made a poor start look best.
                climb = _best_climb(talk, [climb.grouping.labels, *starts], chosen, rng)
            found.append((_icl(climb.grouping, climb.topics), climb))
            if _stalled([icl for icl, _ in found]):
                break
            labels = climb.grouping.labels
        self.icl_ = {(climb.grouping.groups, len(climb.topics.own)): icl for icl, climb in found}
        return max(found, key=lambda each: each[0])[1]

    def _choose_topics(self, grouping: Grouping, most: int, rng: np.random.Generator) -> int:
        """With the groups held, only their pooled documents matter."""
        scores: list[float] = []
        while len(scores) < most and not _stalled(scores):
            topics = Topics.start(grouping.documents, len(scores) + 1, rng).improved(grouping.documents, 60)
            scores.append(_icl(grouping, topics))
        return 1 + int(np.argmax(scores))


def _icl(grouping: Grouping, topics: Topics) -> float:
    """The first topic is free: else a large vocabulary would hide groups in the ties."""
    (K, V), Q, M = topics.own.shape, grouping.groups, grouping.talk.size
    cost = (K - 1) * (V - 1) * math.log(Q**2) + Q**2 * math.log(M * (M - 1)) + (Q - 1) * math.log(M)
    return grouping.bound(topics) - cost / 2


def _best_climb(talk: Talk, starts: list[np.ndarray], topics: int, rng: np.random.Generator) -> Climb:
    groupings = (Grouping(talk, labels, int(labels.max()) + 1) for labels in starts)
    trials = (Climb(start, Topics.start(start.documents, topics, rng)).go(_TRIAL, rng) for start in groupings)
    return max(trials, key=lambda trial: trial.bounds[-1]).go(_ROUNDS, rng)


def _stalled(scores: list[float]) -> bool:
    return bool(scores) and len(scores) - 1 - int(np.argmax(scores)) >= _PATIENCE


def _starts(views: list[np.ndarray], fewer: np.ndarray, groups: int, rng: np.random.Generator) -> list[np.ndarray]:
    """k-means on the ties, on the talk and on both; `fewer` with its widest group divided; and one at random."""
    seed, cut = int(rng.integers(2**31)), [view[:, :groups] for view in views]
    both = np.hstack([linalg.unit_rows(view) for view in cut])
    tried = [linalg.k_means(points, groups, seed, 5)[0] for points in (*map(linalg.unit_rows, cut), both)]
    if fewer.max() == groups - 2:
        for view in map(linalg.unit_rows, cut):
            members = [np.flatnonzero(fewer == group) for group in range(groups - 1)]
            widest = max(members, key=lambda own: len(own) * view[own].var(axis=0).sum())
            tried.append(divided := fewer.copy())
            divided[widest[linalg.k_means(view[widest], 2, seed, 5)[0] == 1]] = groups - 1
    tried.append(rng.permutation(len(fewer)) % groups)
    distinct = {labels.tobytes(): labels for labels in (linalg.by_size(labels.clip(0)) for labels in tried)}
    return [labels for labels in distinct.values() if labels.max() == groups - 1]
