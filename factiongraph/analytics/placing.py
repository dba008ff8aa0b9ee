"""Placing new rows among fitted clusters and communities, from a few stored arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
lazy from sklearn.linear_model import LogisticRegression

from . import covariates, linalg

_SAMPLE = 10_000


def nearest_cluster(
    side: Mapping[str, Any], loadings: np.ndarray, A: sparse.csr_array, X: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """The pairGraphText label and centrality of new citizens, or of new threads. -1 where nothing bears on it.

    `side` is the fit's `rows_` or `columns_`, and `loadings` has a row for each column of A.
    """
    points = linalg.scale(A, np.sqrt(linalg.inverse(A.sum(axis=1) + side["mean_degree"]))) @ loadings
    words = covariates.weighted(X, side["weighting"], side["word_weights"])
    points += words @ side["word_loadings"] - side["word_means"] @ side["word_loadings"]
    evidence = A @ loadings.any(axis=1) + X.sum(axis=1) > 0
    points = linalg.unit_rows(points * evidence[:, None], floor=0)
    cosines = points @ side["centres"].T
    labels = np.argmax(2 * cosines - (side["centres"] ** 2).sum(axis=1), axis=1)
    return np.where(points.any(axis=1), labels, -1), cosines[np.arange(len(labels)), labels]


def profile_communities(
    parts: Mapping[str, sparse.csr_array], labels: np.ndarray, seed: int
) -> tuple[dict[str, sparse.csr_array], dict[str, np.ndarray]]:
    """For each kind of evidence, its columns × communities; and the rule that weighs a row's likeness to each.

    A newcomer's nearest neighbours would take the whole graph to find. The rule instead learns to tell the fitted
    citizens' communities from their likeness to each community's other members.
    """
    members = linalg.membership(labels)
    sizes = members.sum(axis=1)
    rows = {name: linalg.unit_rows(linalg.binary(part)) for name, part in parts.items()}
    profiles = {name: sparse.csr_array((members @ part).T, dtype=np.float32) for name, part in rows.items()}
    sample = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))[:_SAMPLE]
    own = np.eye(len(sizes))[labels[sample]]
    likeness = _shares([(rows[name][sample] @ profiles[name]).toarray() - own for name in parts], sizes)
    weights, offsets = np.zeros((likeness.shape[1], len(sizes))), np.full(len(sizes), -1e3)
    seen = np.unique(labels[sample])
    offsets[seen] = 0
    if len(seen) > 1:
        # This weight is the same as C=10, a parameter that scikit-learn is replacing.
        rule = LogisticRegression(solver="newton-cg", tol=1e-3).fit(likeness, labels[sample], sample_weight=10)
        scored = seen[-len(rule.coef_) :]  # with two classes, only the second has a score
        weights[:, scored], offsets[scored] = rule.coef_.T, rule.intercept_
    return profiles, {"sizes": sizes, "weights": weights.astype(np.float32), "offsets": offsets}


def likest_community(
    parts: Mapping[str, sparse.csr_array], profiles: Mapping[str, sparse.csr_array], rule: Mapping[str, Any]
) -> np.ndarray:
    """Each row's community, or -1 if it has nothing in common with any."""
    likeness = _shares([(linalg.binary(parts[name]) @ profiles[name]).toarray() for name in profiles], rule["sizes"])
    return np.where(likeness.any(axis=1), np.argmax(likeness @ rule["weights"] + rule["offsets"], axis=1), -1)


def _shares(sums: list[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    means = [np.where(part > 1e-4, part, 0) / sizes for part in sums]
    return np.hstack([part * linalg.inverse(part.sum(axis=1, keepdims=True)) for part in means])
