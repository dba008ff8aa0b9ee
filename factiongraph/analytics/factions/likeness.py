"""A last refinement from who is alike, for friendly sides that the similarity graph already bears out."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .. import linalg
from .evidence import Evidence
from .refine import Solution, refine

WEIGHT = 3.0
_AGREEMENT = 0.4  # with less, the graph is about something else, such as topics, and pulls the factions its way


def polish(evidence: Evidence, solution: Solution, similarity: sparse.csr_array) -> Solution:
    """Add the factions of each citizen's nearest neighbours to their log-odds, and refine again."""
    neighbours = linalg.scale(similarity, rows=linalg.inverse(similarity.sum(axis=1)))
    sides = np.eye(solution.memberships.shape[1])[solution.labels] * evidence.present[:, None]
    between = sides.T @ (neighbours @ sides)
    between /= max(between.sum(), 1e-9)
    chance = between.sum(axis=0) @ between.sum(axis=1)
    if np.trace(between) - chance <= _AGREEMENT * (1 - chance):
        return solution

    def likeness(R: np.ndarray) -> np.ndarray:
        return WEIGHT * np.log(neighbours @ R + 0.02)

    polished = refine(evidence.label_free(), solution.memberships, solution.start, True, likeness)
    # The graph is built from the same ties and names, so it may move a citizen but must not make the fit surer.
    shrink = min(1.0, float(np.ptp(solution.log_odds, axis=1).sum() / np.ptp(polished.log_odds, axis=1).sum()))
    return replace(
        polished, log_odds=polished.log_odds * shrink, likeness=likeness(polished.memberships), shrink=shrink
    )
