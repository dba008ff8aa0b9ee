"""Raising the bound: classification variational EM, for given numbers of groups and topics."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import xlog1py, xlogy

from ..linalg import inverse, membership
from ..topics import Topics
from .talk import Talk

_TOPIC_STEPS = 10  # between two rounds of moves
_SETTLED = 1e-5  # the gain of a round, for each word, under which it is the last


@dataclass
class Grouping:
    """Labels, with all that the bound needs to know of them."""

    talk: Talk
    labels: np.ndarray
    groups: int

    @cached_property
    def documents(self) -> np.ndarray:
        return self.talk.pooled(self.labels, self.groups)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.groups).astype(np.float64)

    @cached_property
    def ties(self) -> np.ndarray:
        pair = self.labels[self.talk.source] * self.groups + self.labels[self.talk.target]
        return np.bincount(pair, minlength=self.groups**2).reshape(self.groups, -1)

    @cached_property
    def pairs(self) -> np.ndarray:
        return np.outer(self.sizes, self.sizes) - np.diag(self.sizes)

    @cached_property
    def density(self) -> np.ndarray:
        return (self.ties * inverse(self.pairs)).clip(0, 1)

    def bound(self, topics: Topics) -> float:
        """With the densities and the groups' shares at their best."""
        ties = xlogy(self.ties, self.density) + xlog1py(self.pairs - self.ties, -self.density)
        return topics.bound(self.documents) + float(ties.sum() + xlogy(self.sizes, self.sizes / self.talk.size).sum())

    def scores(self, topics: Topics) -> np.ndarray:
        """Citizens × groups: the bound, but for a constant, if that one citizen were in that group."""
        talk, groups = self.talk, self.groups
        odds = topics.log_odds().reshape(groups, groups, -1)
        odds = (odds - odds.mean(axis=(0, 1))).astype(np.float32)
        words = talk.said(self.labels, groups) @ odds.reshape(groups, -1).T
        words += talk.heard(self.labels, groups) @ odds.transpose(0, 2, 1).reshape(-1, groups)
        density = (self.ties + 0.1) / (self.pairs + 0.2)
        absent, members = np.log1p(-density), membership(self.labels, groups).T.toarray()
        present = np.log(density) - absent
        ties = talk.ties @ members @ present.T + talk.ties.T @ members @ present
        return words + ties + (self.sizes - members) @ (absent + absent.T) + np.log(self.sizes)


@dataclass
class Climb:
    """`bounds` has the bound after each round."""

    grouping: Grouping
    topics: Topics
    bounds: list[float] = field(default_factory=list)
    settled: bool = False

    def go(self, rounds: int, rng: np.random.Generator) -> Climb:
        least = _SETTLED * self.grouping.documents.sum()
        for _ in range(rounds):
            if self.settled:
                break
            self.topics = self.topics.improved(self.grouping.documents, _TOPIC_STEPS)
            moved = self._move(rng)
            self.bounds.append(self.grouping.bound(self.topics))
            gain = self.bounds[-1] - self.bounds[-2] if len(self.bounds) > 1 else np.inf
            self.settled = gain < least and moved <= self.grouping.talk.size // 1000
        return self

    def _move(self, rng: np.random.Generator) -> int:
        """All who would gain alone move together, if that raises the bound; else some of them. No group empties."""
        now, everyone = self.grouping, np.arange(self.grouping.talk.size)
        scores, bound = now.scores(self.topics), now.bound(self.topics)
        best = scores.argmax(axis=1)
        gain = scores[everyone, best] - scores[everyone, now.labels]
        for group in range(now.groups):
            members = np.flatnonzero(now.labels == group)
            gain[members[np.argmin(gain[members])]] = 0
        movers = rng.permutation(np.flatnonzero(gain > 1e-3))
        while len(movers):
            labels = now.labels.copy()
            labels[movers] = best[movers]
            if (new := Grouping(now.talk, labels, now.groups)).bound(self.topics) > bound:
                self.grouping = new
                break
            movers = movers[: len(movers) // 2]
        return len(movers)
