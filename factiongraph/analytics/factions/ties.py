"""Ties between citizens beside the ties that chance alone would give, and what the difference says of factions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from .. import linalg

SLICE = 40  # replies; people who visit a long thread at different times had no chance to answer each other


@dataclass
class Ties:
    """Observed ties O, and their expectation E = left·rightᵀ less its diagonal, which is never formed."""

    observed: sparse.csr_array
    left: sparse.csr_array
    right: sparse.csr_array
    directed: bool = False
    taught_by: Ties | None = None  # for held-out ties, the rest
    unit: float = 1.0  # the count that given ties were divided by

    @classmethod
    def given(cls, counts: sparse.csr_array) -> Self:
        """Directed ties, log-damped. Chance keeps how many each citizen gives and gets."""
        unit = float(np.median(counts.data))
        observed = linalg.with_data(counts, np.log1p(counts.data / unit))
        root = np.sqrt(observed.sum())
        left, right = (sparse.csr_array(observed.sum(axis=axis)[:, None] / root) for axis in (1, 0))
        return cls(observed, left, right, directed=True, unit=unit)

    @classmethod
    def replies(cls, source: np.ndarray, target: np.ndarray, thread: np.ndarray, size: int) -> Self:
        """Replies in order of time, either way and log-damped. Chance keeps each citizen's total in each slice."""
        order = np.argsort(thread, kind="stable")
        part = slices(thread[order])

        # A seat is one citizen in one slice.
        seats, ends = np.unique(np.r_[part * size + source[order], part * size + target[order]], return_inverse=True)
        room, person = np.divmod(seats, size)
        one, other = np.sort(ends.reshape(2, -1), axis=0)
        pairs = sparse.csr_array((np.ones(len(part)), (one, other)), (len(seats), len(seats))).tocoo()
        weight = np.log1p(pairs.data) * (np.bincount(room)[room[pairs.row]] > 2)  # two people alone have no choice
        totals = np.bincount(np.r_[pairs.row, pairs.col], np.r_[weight, weight], len(seats))
        x = totals * np.sqrt(linalg.inverse(np.bincount(room, totals)))[room]
        for _ in range(30):  # until x_i·x_j, without self-pairs, sums to each total
            x = np.sqrt(x * totals * linalg.inverse(np.bincount(room, x)[room] - x))
        observed = sparse.csr_array((weight, (person[pairs.row], person[pairs.col])), (size, size))
        factor = sparse.csr_array((x, (person, room)), (size, int(part[-1]) + 1))
        return cls(sparse.csr_array(observed + observed.T), factor, factor)

    @classmethod
    def joined(cls, kinds: list[Ties]) -> Self:
        """The sum of several kinds, without direction."""
        both = [side for kind in kinds for side in ((kind, kind.reverse) if kind.directed else (kind,))]
        left, right = (sparse.hstack([getattr(ties, end) for ties in both], format="csr") for end in ("left", "right"))
        return cls(sum((ties.observed for ties in both[1:]), both[0].observed), left, right)

    @cached_property
    def reverse(self) -> Ties:
        return Ties(sparse.csr_array(self.observed.T), self.right, self.left, directed=True)

    @cached_property
    def degree(self) -> np.ndarray:
        return self.observed.sum(axis=1) + (self.observed.sum(axis=0) if self.directed else 0)

    @cached_property
    def _own(self) -> np.ndarray:
        return self.left.multiply(self.right).sum(axis=1)[:, None]

    @cached_property
    def _right_t(self) -> sparse.csc_array:
        return self.right.T

    def expected(self, vectors: np.ndarray) -> np.ndarray:
        return self.left @ (self._right_t @ vectors) - self._own * vectors

    def surplus(self, vectors: np.ndarray) -> np.ndarray:
        return self.observed @ vectors - self.expected(vectors)

    def mixing(self, R: np.ndarray) -> np.ndarray:
        """ω: ties between each pair of factions, as a multiple of chance."""
        return _mixing(R, self.observed @ R, self.expected(R))

    def crossing(self, R: np.ndarray) -> tuple[float, float]:
        """The share of ties that join different factions, and the share that chance would give."""
        observed, chance = R.T @ (self.observed @ R), R.T @ self.expected(R)
        return 1 - float(np.trace(observed) / observed.sum()), 1 - float(np.trace(chance) / chance.sum())

    def scores(self, R: np.ndarray) -> np.ndarray:
        """Citizens × factions: the log-likelihood of each one's ties, over chance, given the others' memberships."""
        observed, expected = self.observed @ R, self.expected(R)
        mixing = self.taught_by.mixing(R) if self.taught_by else _mixing(R, observed, expected)
        scores = observed @ np.log(mixing).T - expected @ (mixing - 1).T
        if self.directed:
            scores += self.reverse.observed @ R @ np.log(mixing) - self.reverse.expected(R) @ (mixing - 1)
        return scores

    def gain(self, R: np.ndarray) -> tuple[float, float]:
        """For held-out ties: how much better than chance the factions predict them, in nats, and their weight."""
        mixing, pairs = (self.taught_by or self).mixing(R), self.observed.tocoo()
        rates = ((R @ mixing)[pairs.row] * R[pairs.col]).sum(axis=1)
        gain = pairs.data @ np.log(rates) - ((R.T @ self.expected(R)) * (mixing - 1)).sum()
        share = 1 if self.directed else 0.5
        return share * float(gain), share * float(pairs.data.sum())

    def among(self, members: np.ndarray) -> Ties:
        observed = self.observed[members][:, members]
        return Ties(observed, *_used(self.left[members], self.right[members]), self.directed)

    def split(self, colours: np.ndarray, folds: int, fold: int) -> tuple[Ties, Ties]:
        """The pairs outside a fold, and those in it, whether they have a tie or not.

        A pair is in the fold if its two citizens' random colours add up to it. That keeps both parts of E as factors.
        """
        kept, held = split_entries(self.observed, colours, folds, fold)
        left, right = _used(
            _by_colour(self.left, colours, folds), _by_colour(self.right, (fold - colours) % folds, folds)
        )
        rest = replace(
            self,
            observed=kept,
            left=sparse.hstack([self.left, -left], format="csr"),
            right=sparse.hstack([self.right, right], format="csr"),
        )
        return rest, Ties(held, left, right, self.directed, taught_by=rest)

    def contrasts(self, sign: int, count: int, seed: int, tolerance: float = 1e-3) -> np.ndarray:
        """The splits that undirected ties most keep within (`sign` 1) or most cross (-1), as eigenvectors."""
        scale = linalg.regularised(self.degree)[:, None]
        surplus = linalg.operator(self.observed.shape, lambda vectors: sign * scale * self.surplus(scale * vectors))
        return linalg.eigenvectors(surplus, count, seed, tolerance)[1] * (self.degree > 0)[:, None]


def slices(thread: np.ndarray) -> np.ndarray:
    """For replies sorted by thread and then time, the number of the slice that each is in."""
    _, first, thread, counts = np.unique(thread, return_index=True, return_inverse=True, return_counts=True)
    parts = np.maximum(1, np.round(counts / SLICE)).astype(np.int64)
    within = (np.arange(len(thread)) - first[thread]) * parts[thread] // counts[thread]
    return (np.cumsum(parts) - parts)[thread] + within


def split_entries(
    matrix: sparse.csr_array, colours: np.ndarray, folds: int, fold: int
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The entries outside a fold, and those in it. Columns take the rows' colours, over again if they are more."""
    cells = matrix.tocoo()
    inside = (colours[cells.row] + colours[cells.col % len(colours)]) % folds == fold
    kept, held = (
        sparse.csr_array((cells.data[part], (cells.row[part], cells.col[part])), cells.shape)
        for part in (~inside, inside)
    )
    return kept, held


def _mixing(R: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return (R.T @ observed + 1) / (R.T @ expected.clip(0) + 1)


def _by_colour(factor: sparse.csr_array, colours: np.ndarray, folds: int) -> sparse.csr_array:
    columns = factor.indices.astype(np.int64) * folds + np.repeat(colours, np.diff(factor.indptr))
    return sparse.csr_array((factor.data, columns, factor.indptr), (factor.shape[0], factor.shape[1] * folds))


def _used(left: sparse.csr_array, right: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Both factors without the columns that add nothing to their product."""
    used = np.flatnonzero(
        np.bincount(left.indices, minlength=left.shape[1]) * np.bincount(right.indices, minlength=left.shape[1])
    )
    return left[:, used], right[:, used]
