"""Carrying groups' ids from one fit to the next."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from .linalg import inverse, membership

_LEAST_OVERLAP = 0.2  # of the way from chance to the most that two groups of their sizes could share


def match(old: np.ndarray, new: np.ndarray, groups: int) -> np.ndarray:
    """For each of the new labels below `groups`, the old one that it carries on, or -1. Both are given row by row."""
    carried = np.full(groups, -1)
    both = (old >= 0) & (new >= 0)
    ids, old = np.unique(old[both], return_inverse=True)
    shared = (membership(new[both], groups) @ membership(old, len(ids)).T).toarray().astype(np.float64)
    sizes, old_sizes = shared.sum(axis=1), shared.sum(axis=0)
    chance = np.outer(sizes, old_sizes) / max(1, both.sum())
    room = np.minimum.outer(sizes, old_sizes) - chance
    alike = (shared > 0) & ((room < 1e-6) | ((shared - chance) * inverse(room) >= _LEAST_OVERLAP))
    rows, columns = linear_sum_assignment(shared * alike, maximize=True)
    kept = alike[rows, columns]
    carried[rows[kept]] = ids[columns[kept]]
    return carried


def number(old: np.ndarray, new: np.ndarray, unused: int) -> np.ndarray:
    """An id for each new label: the one that it carries on, or else the next from `unused`."""
    ids = match(old, new, int(new.max(initial=-1)) + 1)
    ids[ids < 0] = unused + np.arange((ids < 0).sum())
    return ids
