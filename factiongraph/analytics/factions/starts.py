"""First guesses at the factions, for the refinement to improve on."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from .. import linalg
from .evidence import Evidence
from .ties import Ties

_WORD_DIRECTIONS = 50


def recipes(evidence: Evidence, k: int, sign: int, seed: int) -> Iterator[tuple[str, Callable[[], np.ndarray]]]:
    """Named ways to get labels. `sign` is -1 where ties cross sides, 1 where they stay within, and 0 if unknown."""
    graph, words = evidence.graph, evidence.words

    def cut(points: np.ndarray) -> np.ndarray:
        points = points[: evidence.size]
        if points.shape[1] == 1:
            return np.where(points[:, 0].round(9) == 0, -1, points[:, 0] > 0)
        return linalg.k_means(linalg.unit_rows(points), k, seed, starts=4)[0]

    def contrasts(graph: Ties, sign: int) -> np.ndarray:
        return cut(graph.contrasts(sign, k - 1, seed))

    def strongest(graph: Ties) -> np.ndarray:
        scale = linalg.regularised(graph.degree)
        return cut(linalg.eigenvectors(linalg.scale(graph.observed, scale, scale), k, seed, 1e-3)[1])

    def words_along(graph: Ties, points: np.ndarray, sign: int) -> np.ndarray:
        """The directions in words that the ties agree with most."""
        basis = np.linalg.qr(points[:, : max(_WORD_DIRECTIONS, k)].astype(np.float64))[0]
        scaled = np.zeros((len(graph.degree), basis.shape[1]))
        scaled[: len(basis)] = basis * linalg.regularised(graph.degree)[: len(basis), None]
        return cut(basis @ np.linalg.eigh(-sign * scaled.T @ graph.surplus(scaled))[1][:, : k - 1])

    def nearest_known(graph: Ties, sign: int) -> np.ndarray:
        points = linalg.unit_rows(graph.contrasts(sign, k + 2, seed)[: evidence.size])
        return np.argmax(points @ linalg.unit_rows(linalg.membership(evidence.known, k) @ points).T, axis=1)

    if graph is not None and graph.observed.nnz:
        for way in (sign,) if sign else (1, -1):
            name = "friendly" if way > 0 else "hostile"
            yield f"{name} ties", partial(contrasts, graph, way)
            if (evidence.known >= 0).any():
                yield f"known members along {name} ties", partial(nearest_known, graph, way)
            if words and len(graph.degree) == evidence.size:
                yield f"words along {name} ties", partial(words_along, graph, words.points, way)
        if sign >= 0:
            yield "strongest ties", partial(strongest, graph)
    if words and sign >= 0:
        yield "words", partial(cut, words.points[:, : max(2 * k, 20)])
    if (evidence.known >= 0).any():
        yield "known members", evidence.known.copy


def memberships(labels: np.ndarray, k: int, known: np.ndarray) -> np.ndarray:
    """Citizens × factions, with the known members in their own."""
    R = np.where(labels[:, None] >= 0, np.eye(k)[labels], 1 / k)
    return np.where(known[:, None] >= 0, np.eye(k)[known], R[:, numbering(R, known)])


def numbering(R: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The order of the factions that agrees best with the known members."""
    return linear_sum_assignment(linalg.membership(known, R.shape[1]) @ R, maximize=True)[1]
