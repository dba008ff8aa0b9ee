"""A map on which citizens with like evidence lie near each other."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE

from . import linalg
from .factions.words import tfidf

MOST_DRAWN = 1500
_DIRECTIONS = 8


def describe(blocks: Sequence[sparse.csr_array], leanings: np.ndarray, drawn: np.ndarray, seed: int) -> np.ndarray:
    """A few numbers for each of the `drawn` rows, and NaN for the rest.

    Half of their variance is the method's own `leanings`, and half the main directions of the `blocks` of counts.
    """
    parts = [linalg.shared_columns(block[drawn]).astype(np.float64) for block in blocks]
    rarities = (np.log1p(len(drawn) / np.maximum(1, linalg.binary(part).sum(axis=0))) for part in parts)
    rows = sparse.hstack([tfidf(part, rarity) for part, rarity in zip(parts, rarities, strict=True)], format="csr")
    left, values, _ = (
        linalg.singular_vectors(rows, _DIRECTIONS, seed, 1e-2) if rows.nnz else (rows[:, :0].toarray(), 1, 0)
    )
    halves = [points - points.mean(axis=0) for points in (linalg.unit_rows(left * values), leanings[drawn])]
    points = np.hstack([half / max(np.linalg.norm(half), 1e-9) for half in halves]) * np.sqrt(len(drawn))
    described = np.full((len(leanings), points.shape[1]), np.nan, np.float16)
    described[drawn] = points
    return described


def layout(points: np.ndarray, seed: int) -> np.ndarray:
    """Two coordinates for each, by t-SNE, with the longer axis level."""
    rng = np.random.default_rng(seed)
    points = np.hstack([points, np.zeros((len(points), 2))])
    points += rng.normal(0, 0.04, points.shape)  # citizens with the same evidence would hide each other
    if len(points) > 20:
        points = TSNE(perplexity=min(50, len(points) / 4), max_iter=400, angle=0.7, random_state=seed).fit_transform(
            points
        )
    return PCA(2, svd_solver="full").fit_transform(points) if len(points) > 1 else points[:, :2]
