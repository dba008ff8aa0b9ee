"""Judging a fit on evidence that it did not see: the number of factions, calibration and stability."""

from dataclasses import dataclass

import numpy as np

from ... import spread
from .. import linalg
from .evidence import Evidence
from .odds import Calibration, log_total, softmax
from .refine import Solution, search, terms

_NUMBERS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20)
_PARSIMONY = 0.7
_TEMPERATURES = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 6, 10, 20)
_DOUBTS = (0.002, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.75, 0.95)
_SLACK = 2.0  # nats; calibrations this close to the best are not told apart
_REFITS = 8


@dataclass
class Candidate:
    """One number of factions, fitted without a fifth of the ties."""

    k: int
    gain: float  # nats per held-out tie, over chance
    score: float  # the gain for what the split costs to state
    smallest: int
    usable: bool  # no faction is a mere handful


def choose_number(kept: Evidence, held: Evidence, sign: int, seed: int) -> tuple[list[Candidate], dict[int, Solution]]:
    """Try more and more factions, until three in a row are no better."""
    candidates: list[Candidate] = []
    solutions = {}
    people = int(kept.present.sum())
    for k in (k for k in _NUMBERS if k == 2 or 5 * k <= people):
        solutions[k] = solution = search(kept, k, sign, seed)[0]
        sizes = np.bincount(solution.labels[kept.present], minlength=k)
        gains = []
        for temperature in _TEMPERATURES[:7:2]:
            R = softmax(solution.log_odds / temperature)
            gain, weight = np.sum([kind.gain(R) for kind in held.ties.values()], axis=0)
            gains.append(float(gain / max(weight, 1e-9)))
        usable = bool(sizes.min() >= max(5, 0.02 * people))
        candidates.append(
            Candidate(k, max(gains), max(gains) / float(np.log(k)) ** _PARSIMONY, int(sizes.min()), usable)
        )
        if len(candidates) - candidates.index(best(candidates)) > 3:
            break
    return candidates, solutions


def best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: (candidate.usable, candidate.score))


def calibrate(solution: Solution, held: Evidence) -> Calibration:
    """The most modest of the calibrations under which a fit best predicts each citizen's held-out evidence."""
    parts = terms(held, solution.memberships)
    free = held.known < 0
    unseen = np.asarray(sum(part for name, part in parts.items() if name != "prior"))[free]
    log_odds, judged = solution.log_odds[free], []
    for option in (Calibration(temperature, doubt) for temperature in _TEMPERATURES for doubt in _DOUBTS):
        probabilities = option.probabilities(log_odds)
        judged.append((log_total(np.log(probabilities) + unseen).sum(), probabilities.max(axis=1).sum(), option))
    enough = max(fit for fit, _, _ in judged) - _SLACK
    return min((entry for entry in judged if entry[0] >= enough), key=lambda entry: entry[1])[2]


def stability(evidence: Evidence, labels: np.ndarray, k: int, sign: int, start: str, seed: int) -> np.ndarray:
    """Each faction's mean best Jaccard index over fresh fits, each without a third of the ties and of the words."""
    rng = np.random.default_rng([seed, 1])
    samples = (evidence.split(3, rng, words=True)[0] for _ in range(_REFITS))
    return np.mean(list(spread.each(_overlaps, samples, labels, k, sign, start, seed, threads=4)), axis=0)


def _overlaps(labels: np.ndarray, k: int, sign: int, start: str, seed: int, sample: Evidence) -> np.ndarray:
    both = sample.present & (labels >= 0)
    refit = search(sample, k, sign, seed, only=start)
    ours, theirs = (
        linalg.membership(found[both], k) for found in (labels, refit[0].labels if refit else -np.ones_like(labels))
    )
    shared = (ours @ theirs.T).toarray()
    return (shared / (ours.sum(axis=1)[:, None] + theirs.sum(axis=1) - shared).clip(1)).max(axis=1)
