"""How well one labelling agrees with another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix


@dataclass
class Agreement:
    ami: float
    purity: float
    confusion: dict[Any, dict[Any, int]]  # group found → true class → count


def agreement(truth: Sequence[Any] | np.ndarray, found: Sequence[Any] | np.ndarray) -> Agreement:
    """Adjusted mutual information and purity. None is one more group."""
    (classes, true), (groups, given) = _codes(truth), _codes(found)
    table = contingency_matrix(given, true)
    confusion = {group: dict(zip(classes, row, strict=True)) for group, row in zip(groups, table.tolist(), strict=True)}
    return Agreement(
        float(adjusted_mutual_info_score(true, given)), float(table.max(axis=1).sum() / len(true)), confusion
    )


def kept_together(coarse: np.ndarray, fine: np.ndarray) -> float:
    """Each fine group goes to the coarse one that has most of it. The mean share that a coarse group gets back.

    Groups count alike, so that one very large group cannot make any split look steady.
    """
    table = contingency_matrix(fine, coarse)
    return float(np.mean(np.bincount(table.argmax(axis=1), table.max(axis=1), table.shape[1]) / table.sum(axis=0)))


def _codes(labels: Sequence[Any] | np.ndarray) -> tuple[list[Any], list[int]]:
    values = labels.tolist() if isinstance(labels, np.ndarray) else labels
    distinct = sorted(set(values), key=lambda value: (value is None, type(value) is str, value))
    code = {value: number for number, value in enumerate(distinct)}
    return distinct, [code[value] for value in values]
