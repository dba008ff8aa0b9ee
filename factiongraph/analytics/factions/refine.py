"""Refining soft memberships on ties and words together, and keeping the best start."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from . import starts
from .evidence import Evidence
from .ties import Ties

WORD_WEIGHT = 0.8
PRIOR_WEIGHT = 0.5  # at full weight, the larger faction swallows those with little evidence, and then the rest
SATURATION = 8.0  # beside words, a citizen's links or mentions count for at most about this many
KNOWN_WEIGHT = 3.0  # in log-odds; a known member who acts like the other side should not mislead about the rest
_ROUNDS = 20


@dataclass
class Solution:
    start: str
    memberships: np.ndarray
    log_odds: np.ndarray
    merit: float

    @property
    def labels(self) -> np.ndarray:
        return self.log_odds.argmax(axis=1)


def softmax(scores: np.ndarray) -> np.ndarray:
    return np.exp(scores - log_total(scores)[:, None])


def log_total(scores: np.ndarray) -> np.ndarray:
    """log Σ exp over each row. With few columns, going column by column is several times faster than SciPy's."""
    columns = np.ascontiguousarray(scores.T)
    top = columns.max(axis=0)
    return top + np.log(np.exp(columns - top).sum(axis=0))


def terms(evidence: Evidence, R: np.ndarray) -> dict[str, np.ndarray]:
    """The parts of each citizen's log-odds, given everyone else's memberships."""
    share = evidence.present @ R / max(1, evidence.present.sum())
    found = {"prior": np.broadcast_to(PRIOR_WEIGHT * np.log(share + 1e-9), R.shape)}
    for name, kind in {**evidence.ties, "openings": evidence.openings}.items():
        if kind is not None:
            found[name] = kind.scores(R)
            if evidence.words and isinstance(kind, Ties) and kind.directed:
                found[name] /= 1 + kind.degree[:, None] / SATURATION
    if evidence.words:
        found["words"] = WORD_WEIGHT * evidence.words.scores(R)
    return found


def refine(
    evidence: Evidence, R: np.ndarray, name: str, by_ties: bool, more: Callable[[np.ndarray], np.ndarray] | None = None
) -> Solution:
    """Damped EM. Its merit is the likelihood of the ties given the words or, unless `by_ties`, that of the words.

    `more` gives a further term of the log-odds from the memberships.
    """
    R, known = R.copy(), evidence.known[:, None]
    given = -KNOWN_WEIGHT * ((known >= 0) & (known != np.arange(R.shape[1])))
    for _ in range(_ROUNDS):
        parts = terms(evidence, R)
        log_odds = sum(parts.values(), given + more(R) if more else given)
        step = (softmax(log_odds) - R) / 2
        R += step
        if np.abs(step).mean() < 2e-4 / R.shape[1]:
            break
    if evidence.words and not by_ties:
        return Solution(name, R, log_odds, evidence.words.explained(R))
    before_ties = parts["prior"] + parts.get("words", 0)
    return Solution(name, R, log_odds, float((log_total(log_odds) - log_total(before_ties)).sum()))


def search(
    evidence: Evidence, k: int, sign: int, seed: int, *, given: Iterable[np.ndarray] = (), only: str | None = None
) -> list[Solution]:
    """Refine every start, or `only` the one of that name. The best comes first."""
    recipes = dict(starts.recipes(evidence, k, sign, seed))
    guesses = [(name, labels()) for name, labels in recipes.items() if only not in recipes or name == only]
    guesses += [("another method", labels) for labels in given if labels.max() == k - 1]
    solutions = [
        refine(evidence, starts.memberships(labels, k, evidence.known), name, sign != 0) for name, labels in guesses
    ]
    return sorted(solutions, key=lambda solution: -solution.merit)
