"""Members whose side the analyst knows: they name the factions, and choose between splits that the data allows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .evidence import Evidence
from .odds import softmax
from .refine import Solution, search, terms
from .starts import numbering

_OVERRULE = 0.5  # nats for each known member
_SUPPORT = 0.5  # the share of the best split's merit that a rival needs


def steer(evidence: Evidence, k: int, sign: int, seed: int, given: Sequence[np.ndarray]) -> list[Solution]:
    """Like `search`, with the solution first that the known members call for.

    A few labels say little beside thousands of ties, and some known members act like the other side. So where the
    ties show sides, the best label-free split stands, unless another that the ties support fits the known members
    clearly better.
    """
    solutions = search(evidence, k, sign, seed, given=given)
    if not (evidence.known >= 0).any():
        return solutions
    solutions.sort(key=lambda solution: -round(_fit(evidence, solution), 1))
    if not sign:
        return solutions
    free = search(evidence.label_free(), k, sign, seed, given=given)[0]
    order = numbering(free.memberships, evidence.known)
    free = replace(free, memberships=free.memberships[:, order], log_odds=free.log_odds[:, order])
    needed = _fit(evidence, free) + _OVERRULE
    return [*(s for s in solutions if s.merit >= _SUPPORT * free.merit and _fit(evidence, s) >= needed), free]


def _fit(evidence: Evidence, solution: Solution) -> float:
    """The mean log-probability of the known members' sides, from their own evidence."""
    rows = np.flatnonzero(evidence.known >= 0)
    probabilities = softmax(np.asarray(sum(terms(evidence, solution.memberships).values()))[rows])
    return float(np.log(probabilities[np.arange(len(rows)), evidence.known[rows]].clip(0.1, 0.9)).mean())
