"""Where each citizen stands in the network of ties."""

import numpy as np
from scipy import sparse

from .linalg import inverse, membership

DAMPING = 0.85


def pagerank(ties: sparse.csr_array) -> np.ndarray:
    """It sums to 1. A walk follows ties by their weight, and jumps anywhere from a citizen who has none."""
    size, ties = ties.shape[0], ties.astype(np.float64)
    leaving, received = inverse(ties.sum(axis=1)), sparse.csr_array(ties.T)
    rank = np.ones(size) / size
    for _ in range(200):
        followed = DAMPING * (received @ (rank * leaving))
        rank, before = followed + (1 - followed.sum()) / max(size, 1), rank
        if np.abs(rank - before).sum() < 1e-10:
            break
    return rank


def participation(ties: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How evenly a citizen's ties, either way, spread over the groups; and the z-score of those within their own.

    From Guimerà and Amaral (2005). The first is NaN without a tie to any group, and both are without a label.
    """
    members, placed = membership(labels), labels >= 0
    if not placed.any():
        return np.full(len(labels), np.nan), np.full(len(labels), np.nan)
    to_groups = ((ties + ties.T) @ members.T).toarray().astype(np.float64)
    total = to_groups.sum(axis=1)
    spread = 1 - ((to_groups * inverse(total)[:, None]) ** 2).sum(axis=1)
    within, per_member = to_groups[np.arange(len(labels)), labels], inverse(members.sum(axis=1))
    surplus = within - ((members @ within) * per_member)[labels]
    deviation = np.sqrt((members @ surplus**2) * per_member).round(12)
    return np.where(placed & (total > 0), spread, np.nan), np.where(
        placed, surplus * inverse(deviation)[labels], np.nan
    )
