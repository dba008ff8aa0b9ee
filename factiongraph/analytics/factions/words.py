"""What citizens write, as evidence of their faction.

A ridge regression on reduced TF-IDF predicts each citizen's memberships from everyone else's. Unlike counting words
faction by faction, it discounts words that merely travel together, so a loud topic does not pass for a side.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from .. import linalg

DIMENSIONS = 300
_BASIS_ROWS = 2500  # the directions are taken from this many of the fullest writers
_BASIS_COLUMNS = 12_000  # and this many of their commonest words, names and sites
_RIDGE = 0.4  # as a share of the twentieth direction's variance


def tfidf(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    return linalg.unit_rows(linalg.scale(linalg.with_data(counts, np.sqrt(counts.data)), columns=rarity))


@dataclass
class Words:
    tfidf: sparse.csr_array
    basis: np.ndarray  # words × directions, strongest first
    rarity: np.ndarray

    @classmethod
    def of(cls, counts: sparse.csr_array, seed: int) -> Self:
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))
        rows = tfidf(counts, rarity)
        fullest = rows[np.sort(np.argsort(-np.diff(rows.indptr), kind="stable")[:_BASIS_ROWS])]
        users = np.bincount(fullest.indices, minlength=counts.shape[1])
        common = np.sort(np.argsort(-users, kind="stable")[:_BASIS_COLUMNS])
        sample = fullest[:, common].toarray()
        sample -= sample.mean(axis=0)
        _, values, directions = randomized_svd(sample, min(DIMENSIONS, *sample.shape), n_iter=4, random_state=seed)
        basis = np.zeros((counts.shape[1], np.count_nonzero(values > 1e-4)), np.float32)
        basis[common] = directions[: basis.shape[1]].T
        return cls(rows, basis, rarity)

    @cached_property
    def writes(self) -> np.ndarray:
        return np.diff(self.tfidf.indptr) > 0

    @cached_property
    def points(self) -> np.ndarray:
        """Citizens × directions, centred; zero for those without words."""
        points = self.tfidf @ self.basis
        points -= points.sum(axis=0, dtype=np.float64).astype(np.float32) / max(1, self.writes.sum())
        points[~self.writes] = 0
        return points

    @cached_property
    def _ridge(self) -> tuple[np.ndarray, np.ndarray]:
        """(ZᵀZ + λ)⁻¹, and each citizen's leverage on their own prediction."""
        gram = (self.points.T @ self.points).astype(np.float64)
        variances = np.linalg.eigvalsh(gram)[::-1]
        penalty = _RIDGE * variances[:21][-1] + 1e-4 * variances[0] + 1e-9
        solve = np.linalg.inv(gram + penalty * np.eye(len(gram))).astype(np.float32)
        blocks = np.array_split(self.points, 1 + len(self.points) // 10_000)
        leverage = np.concatenate([((block @ solve) * block).sum(axis=1) for block in blocks])
        return solve, leverage.clip(0, 0.999)[:, None].astype(np.float64)

    def predictions(self, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each citizen's centred memberships as predicted without them, and the coefficients."""
        solve, leverage = self._ridge
        target = (R - self.writes @ R / max(1, self.writes.sum())) * self.writes[:, None]
        coefficients = solve @ (self.points.T @ target.astype(np.float32))
        return (self.points @ coefficients - leverage * target) / (1 - leverage), coefficients

    def scores(self, R: np.ndarray) -> np.ndarray:
        predicted = self.predictions(R)[0]
        slopes, offsets = self._discriminant(predicted, R)
        return (predicted @ slopes + offsets) * self.writes[:, None]

    def model(self, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For someone outside the fit, the scores are their TF-IDF row times these weights, plus these offsets."""
        predicted, coefficients = self.predictions(R)
        slopes, offsets = self._discriminant(predicted, R)
        return self._on_words(coefficients @ slopes, offsets)

    def imitation(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights and offsets, like those of `model`, that come as near to other scores as words can."""
        return self._on_words(self.predictions(scores)[1], scores[self.writes].mean(axis=0))

    def _on_words(self, coefficients: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centring would subtract the mean row, of which a short text holds little: it would always lean one way.

        So each text is centred by as much of the mean as it holds, which weights at right angles to the mean do.
        """
        weights, mean = self.basis @ coefficients, self.tfidf.sum(axis=0)
        return weights - np.outer(mean, mean @ weights / (mean @ mean)), offsets

    def explained(self, R: np.ndarray) -> float:
        """The variance in words that lies between the factions."""
        return float(((R.T.astype(np.float32) @ self.points) ** 2).sum(axis=1) @ (1 / (R.sum(axis=0) + 1)))

    def among(self, members: np.ndarray) -> Words:
        return replace(self, tfidf=self.tfidf[members])

    def split(self, folds: int, fold: int, rng: np.random.Generator) -> tuple[Words, Words]:
        """Without a random share of the vocabulary, and with only that."""
        inside = (rng.integers(folds, size=len(self.basis)) == fold)[:, None]
        return replace(self, basis=self.basis * ~inside), replace(self, basis=self.basis * inside)

    def _discriminant(self, predicted: np.ndarray, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turns predictions into log-likelihoods, by how far apart the factions' predictions really lie."""
        sizes = (self.writes @ R)[:, None]
        means = R.T @ predicted / (sizes + 1)
        spread = (predicted.T @ predicted - means.T @ (means * sizes)) / max(1, self.writes.sum())
        slopes = np.linalg.solve(spread + (1e-3 * np.trace(spread) / len(spread) + 1e-9) * np.eye(len(spread)), means.T)
        return slopes, -0.5 * (means * slopes.T).sum(axis=1)
