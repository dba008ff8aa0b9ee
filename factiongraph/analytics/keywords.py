"""What sets a group's words apart."""

import numpy as np
from scipy import sparse

from .linalg import inverse, membership, with_data

SCORES = ("log-odds", "ratio")
_PRIOR = 500.0  # words' worth of the whole corpus that each group's counts are smoothed with


def log_odds(counts: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Groups × words: the z-score of a word's log-odds in the group against the rest (Monroe, Colaresi and Quinn 2008).

    It counts members rather than uses: one who uses the word n times counts log₂(1 + n).
    """
    return _z_scores((membership(labels) @ with_data(counts, np.log2(1 + counts.data))).toarray().astype(np.float64))


def beyond_the_rest(uses: np.ndarray, count: int) -> list[np.ndarray]:
    """For each row of counts, the columns with the highest log-odds against the other rows."""
    return _highest(_z_scores(uses), count)


def _z_scores(inside: np.ndarray) -> np.ndarray:
    overall = inside.sum(axis=0)
    prior = _PRIOR * (overall + 0.01) / (overall + 0.01).sum()

    def odds(uses: np.ndarray) -> np.ndarray:
        return np.log((uses + prior) / np.maximum(uses.sum(axis=1, keepdims=True) + _PRIOR - uses - prior, 1e-9))

    outside = overall - inside
    return (odds(inside) - odds(outside)) / np.sqrt(1 / (inside + prior) + 1 / (outside + prior))


def ratio(counts: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Groups × words: the paper's Φ, the count in the group over that expected from the row and column sums."""
    members = membership(labels)
    expected = np.outer(members @ counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return (members @ counts).toarray() * inverse(expected)


def top(
    counts: sparse.csr_array, labels: np.ndarray, count: int, score: str = "log-odds", least: float = 0
) -> list[np.ndarray]:
    """For each group, the columns that it uses most beyond the rest; fewer where few have a z-score over `least`."""
    scores = log_odds(counts, labels) - least if score == "log-odds" else ratio(counts, labels) - 1
    return _highest(scores, count)


def _highest(scores: np.ndarray, count: int) -> list[np.ndarray]:
    return [best[row[best] > 1e-9] for row in scores for best in [np.argsort(-row, kind="stable")[:count]]]


def central_messages(
    holds: sparse.csr_array,
    owner: np.ndarray,
    labels: np.ndarray,
    centrality: np.ndarray,
    words: list[np.ndarray],
    count: int,
) -> list[np.ndarray]:
    """For each group, a message from each of its most central members that holds some of the group's `words`.

    `holds` is messages × words, and `owner` each message's citizen or thread. Members with more of the words in one
    message come first among the most central fifth.
    """
    group = np.where(owner >= 0, labels[owner], -1)
    chosen = []
    for label, keywords in enumerate(words):
        rows = np.flatnonzero(group == label)
        hits = np.diff(holds[rows][:, keywords].indptr)
        rows, hits = rows[hits > 0], hits[hits > 0]
        central = centrality[owner[rows]]
        core = central >= np.quantile(central, 0.8) if len(rows) else central > 0
        density = hits / np.sqrt(np.diff(holds.indptr)[rows] + 10)
        rows = rows[np.lexsort((-central, -density, ~core))]
        chosen.append(rows[np.sort(np.unique(owner[rows], return_index=True)[1])[:count]])
    return chosen
