"""Who says what to whom, arranged so that it can be summed by group in one pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .. import covariates, linalg


@dataclass
class Talk:
    """A row for each tie, sorted by source. `words` has all that was said along it."""

    size: int
    source: np.ndarray
    target: np.ndarray
    words: sparse.csr_array

    @cached_property
    def ties(self) -> sparse.csr_array:
        return self._square(np.ones(len(self.source)))

    @cached_property
    def _reversed(self) -> Talk:
        order = np.argsort(self.target, kind="stable")
        return Talk(self.size, self.target[order], self.source[order], self.words[order])

    def said(self, labels: np.ndarray, groups: int) -> sparse.csr_array:
        """Citizens × (group, word): what each said to each group. A cell may be given several times, and adds up."""
        words, vocabulary = self.words, self.words.shape[1]
        columns = np.repeat((labels[self.target] * vocabulary).astype(words.indices.dtype), np.diff(words.indptr))
        columns += words.indices
        starts = words.indptr[np.searchsorted(self.source, np.arange(self.size + 1))]
        return sparse.csr_array((words.data, columns, starts), (self.size, groups * vocabulary))

    def heard(self, labels: np.ndarray, groups: int) -> sparse.csr_array:
        return self._reversed.said(labels, groups)

    def pooled(self, labels: np.ndarray, groups: int) -> np.ndarray:
        """A document for each pair of groups: row q·Q + r is what q said to r."""
        pair = linalg.membership(labels[self.source] * groups + labels[self.target], groups * groups)
        return (pair @ self.words).toarray().astype(np.float64)

    def views(self, dimensions: int, seed: int) -> list[np.ndarray]:
        """The citizens as points, the strongest directions first: by their ties, and by the talk along them."""
        root = linalg.regularised(self.ties.sum(axis=0) + self.ties.sum(axis=1))
        spread = np.sqrt(linalg.inverse(self.words.sum(axis=0)))
        vectors = covariates.centred(linalg.unit_rows(linalg.scale(self.words, columns=spread)))
        themes, strengths, _ = linalg.singular_vectors(vectors, min(dimensions, 6), seed, 1e-2)
        themes = (themes * strengths * (np.diff(self.words.indptr) > 0)[:, None]).T

        def points(layers: list[sparse.csr_array]) -> np.ndarray:
            both = [linalg.scale(way, root, root) for layer in layers for way in (layer, sparse.csr_array(layer.T))]
            left, values, _ = linalg.singular_vectors(sparse.hstack(both, "csr"), dimensions, seed, 1e-2)
            return left * values / values.max(initial=1e-30)

        return [points([self.ties]), *([points(list(map(self._square, themes)))] if len(themes) else [])]

    def _square(self, values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, (self.source, self.target)), (self.size, self.size))
