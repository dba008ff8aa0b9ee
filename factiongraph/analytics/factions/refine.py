"""Refining soft memberships on ties and words together, and keeping the best start."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from . import starts
from .evidence import Evidence
from .odds import PRIOR_WEIGHT, SATURATION, WORD_WEIGHT, log_total, softmax
from .ties import Ties

KNOWN_WEIGHT = 3.0  # in log-odds; a known member who acts like the other side should not mislead about the rest
ROUNDS = 20
_GROWTH = 4
_NEAR, _WORDIER = 0.85, 3.0


@dataclass
class Solution:
    start: str
    memberships: np.ndarray
    log_odds: np.ndarray
    merit: float
    likeness: np.ndarray | None = None  # the part of the log-odds that came from the similarity graph
    shrink: float = 1.0  # what the sum of the parts was multiplied by

    @property
    def labels(self) -> np.ndarray:
        return self.log_odds.argmax(axis=1)


def prior(evidence: Evidence, R: np.ndarray) -> np.ndarray:
    return PRIOR_WEIGHT * np.log(evidence.present @ R / max(1, evidence.present.sum()) + 1e-9)


def terms(evidence: Evidence, R: np.ndarray) -> dict[str, np.ndarray]:
    """The parts of each citizen's log-odds, given everyone else's memberships."""
    found = {"prior": np.broadcast_to(prior(evidence, R), R.shape)}
    for name, kind in {**evidence.ties, "openings": evidence.openings}.items():
        if kind is not None:
            found[name] = kind.scores(R)
            if evidence.words and isinstance(kind, Ties) and kind.directed:
                found[name] /= 1 + kind.degree[:, None] / SATURATION
    if evidence.words:
        found["words"] = WORD_WEIGHT * evidence.words.scores(R)
    return found


def refine(
    evidence: Evidence,
    R: np.ndarray,
    name: str,
    by_ties: bool,
    more: Callable[[np.ndarray], np.ndarray] | None = None,
    rounds: int = ROUNDS,
) -> Solution:
    """Damped EM. Its merit is the likelihood of the ties given the words or, unless `by_ties`, that of the words.

    Answers to opening posts count as given too: they follow topics, and would let a topic win over the sides.

    `more` gives a further term of the log-odds from the memberships.
    """
    R, known = R.copy(), evidence.known[:, None]
    given = -KNOWN_WEIGHT * ((known >= 0) & (known != np.arange(R.shape[1])))
    for _ in range(rounds):
        parts = terms(evidence, R)
        log_odds = sum(parts.values(), given + more(R) if more else given)
        step = (softmax(log_odds) - R) / 2
        R += step
        if np.abs(step).mean() < 2e-4 / R.shape[1]:
            break
    if evidence.words and not by_ties:
        return Solution(name, R, log_odds, evidence.words.explained(R))
    before_ties = parts["prior"] + parts.get("words", 0) + parts.get("openings", 0)
    return Solution(name, R, log_odds, float((log_total(log_odds) - log_total(before_ties)).sum()))


def extend(evidence: Evidence, members: np.ndarray, theirs: np.ndarray, by_ties: bool) -> np.ndarray:
    """A start for everyone from the memberships of a few `members`: the surest of the rest join them, step by step.

    Refining at once would wash the few out, among so many who are still undecided.
    """
    evidence, k = replace(evidence, words=None) if by_ties else evidence, theirs.shape[1]
    R, placed = np.zeros((evidence.size, k)), len(members)
    R[members] = theirs
    while placed < evidence.size:
        placed *= _GROWTH
        log_odds = sum((part for name, part in terms(evidence, R).items() if name != "prior"), np.zeros(R.shape))
        second, first = np.sort(log_odds, axis=1)[:, -2:].T
        surest = np.argsort(second - first, kind="stable")[: min(placed, np.count_nonzero(first > second))]
        R = np.zeros(R.shape)
        R[surest, log_odds[surest].argmax(axis=1)], R[members] = 1, theirs
    return np.where(R.any(axis=1, keepdims=True), R, 1 / k)


def search(
    evidence: Evidence,
    k: int,
    sign: int,
    seed: int,
    *,
    given: Iterable[np.ndarray] = (),
    only: str | None = None,
    rounds: int = ROUNDS,
) -> list[Solution]:
    """Refine every start, or `only` the one of that name. The best comes first."""
    recipes = dict(starts.recipes(evidence, k, sign, seed))
    guesses = [(name, labels()) for name, labels in recipes.items() if only not in recipes or name == only]
    guesses += [("another method", labels) for labels in given if labels.max() == k - 1]
    solutions = [
        refine(evidence, starts.memberships(labels, k, evidence.known), name, sign != 0, rounds=rounds)
        for name, labels in guesses
    ]
    solutions.sort(key=lambda solution: -solution.merit)
    if evidence.words and sign > 0 and solutions:
        # Friendly ties often allow a second split, by chamber or region. Of two near ones, the side shows in words too.
        needed = _WORDIER * evidence.words.explained(solutions[0].memberships)
        for place, rival in enumerate(solutions):
            if rival.merit >= _NEAR * solutions[0].merit and evidence.words.explained(rival.memberships) > needed:
                return [solutions.pop(place), *solutions]
    return solutions
