"""Latent Dirichlet allocation of a few long documents, by variational EM (Blei, Ng and Jordan 2003)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

SMOOTHING = 0.01  # of each topic is the corpus's own frequencies, so that no word is impossible in it


@dataclass(frozen=True)
class Topics:
    """Each document's mixture has the prior Dirichlet(1/K)."""

    gamma: np.ndarray  # documents × topics: the mixtures' Dirichlet posteriors
    own: np.ndarray  # topics × words, before smoothing
    background: np.ndarray

    @classmethod
    def start(cls, counts: np.ndarray, topics: int, rng: np.random.Generator) -> Self:
        """Each topic begins near the document that those before it explain least."""
        lengths, background = counts.sum(axis=1), (counts.sum(axis=0) + 1e-3) / (counts.sum(axis=0) + 1e-3).sum()
        shares = (counts + background * max(1.0, 0.1 * np.median(lengths))) + 1e-12
        shares /= shares.sum(axis=1, keepdims=True)
        trust = np.sqrt(lengths / (lengths + np.median(lengths[lengths > 0])))
        left, anchors = trust[:, None] * np.sqrt(shares), []
        for _ in range(topics):
            anchors.append(anchor := int(np.argmax((left**2).sum(axis=1))))
            left = left - np.outer(left @ left[anchor], left[anchor]) / max(left[anchor] @ left[anchor], 1e-30)
        own = (0.9 * shares[anchors] + 0.1 * background) * rng.uniform(0.95, 1.05, (topics, len(background)))
        gamma = (1 + np.tile(lengths[:, None], topics)) / topics
        return cls(gamma, own / own.sum(axis=1, keepdims=True), background)

    @property
    def words(self) -> np.ndarray:
        """Topics × words."""
        return (1 - SMOOTHING) * self.own + SMOOTHING * self.background

    @property
    def mixtures(self) -> np.ndarray:
        return self.gamma / self.gamma.sum(axis=1, keepdims=True)

    def log_odds(self) -> np.ndarray:
        """Documents × words: what one more use of the word adds to the bound."""
        return np.log(np.exp(self._log_mixtures()) @ self.words)

    def bound(self, counts: np.ndarray) -> float:
        documents, topics = self.gamma.shape
        prior = -documents * topics * gammaln(1 / topics) + ((1 / topics - self.gamma) * self._log_mixtures()).sum()
        posterior = gammaln(self.gamma.sum(axis=1)).sum() - gammaln(self.gamma).sum()
        return float(np.vdot(counts, self.log_odds()) + prior - posterior)

    def improved(self, counts: np.ndarray, steps: int) -> Self:
        """No step lowers the bound."""
        now = self
        for _ in range(steps):
            weights, words = np.exp(now._log_mixtures()), now.words
            ratio = counts / (weights @ words)
            own = now.own * (weights.T @ ratio) + 1e-30
            gamma = 1 / len(words) + weights * (ratio @ words.T)
            now = type(self)(gamma, own / own.sum(axis=1, keepdims=True), now.background)
        return now

    def on(self, kept: np.ndarray) -> Self:
        """With only these words."""
        own, background = self.own[:, kept], self.background[kept]
        return type(self)(self.gamma, own / own.sum(axis=1, keepdims=True), background / background.sum())

    def _log_mixtures(self) -> np.ndarray:
        return digamma(self.gamma) - digamma(self.gamma.sum(axis=1, keepdims=True))
