"""The same evidence, split under other settings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ... import spread
from .evidence import Evidence
from .odds import WORD_WEIGHT
from .refine import refine, search

Variant = tuple[str, float, np.ndarray]  # the setting that differs, its value, and the labels


def refits(evidence: Evidence, k: int, sign: int, seed: int) -> Iterator[Variant]:
    """With two more seeds, a group fewer and one more, and words weighed not at all and twice. Nobody is known."""
    trials = [("seed", (seed + step) % 2**32) for step in (1, 2)]
    trials += [("k", other) for other in (k - 1, k + 1) if 2 <= other <= evidence.present.sum() / 2]
    if evidence.words and evidence.ties:
        trials += [("text weight", 0), ("text weight", 2)]
    return filter(None, spread.each(_refit, trials, evidence.label_free(), k, sign, seed, threads=4))


def _refit(evidence: Evidence, k: int, sign: int, seed: int, trial: tuple[str, int]) -> Variant | None:
    setting, value = trial
    seen = replace(evidence, words=None) if trial == ("text weight", 0) else evidence
    if not (found := search(seen, value if setting == "k" else k, sign, value if setting == "seed" else seed)):
        return None
    solution = found[0]
    if setting == "text weight" and (words := seen.words):
        solution = refine(seen, solution.memberships, "", True, lambda R: WORD_WEIGHT * words.scores(R))
    return setting, value, np.where(seen.present, solution.labels, -1)
