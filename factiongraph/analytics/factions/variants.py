"""The same evidence, split under other settings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .evidence import Evidence
from .odds import WORD_WEIGHT
from .refine import refine, search

Variant = tuple[str, float, np.ndarray]  # the setting that differs, its value, and the labels


def refits(evidence: Evidence, k: int, sign: int, seed: int) -> Iterator[Variant]:
    """With two more seeds, a group fewer and one more, and words weighed not at all and twice. Nobody is known."""
    evidence = evidence.label_free()
    trials = [("seed", (seed + step) % 2**32, evidence, k) for step in (1, 2)]
    trials += [("k", other, evidence, other) for other in (k - 1, k + 1) if 2 <= other <= evidence.present.sum() / 2]
    if evidence.words and evidence.ties:
        trials += [("text weight", 0, replace(evidence, words=None), k), ("text weight", 2, evidence, k)]
    for setting, value, seen, groups in trials:
        if found := search(seen, groups, sign, value if setting == "seed" else seed):
            solution = found[0]
            if setting == "text weight" and (words := seen.words):
                solution = refine(seen, solution.memberships, "", True, lambda R: WORD_WEIGHT * words.scores(R))
            yield setting, value, np.where(seen.present, solution.labels, -1)
