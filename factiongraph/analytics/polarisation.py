"""Polarisation scores, each beside what rewired graphs give when they are split afresh (Salloum, Chen and Kivelä 2022).

A graph here is undirected and unweighted, and every node has a label.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .. import spread
from .factions.evidence import Evidence
from .factions.refine import search
from .factions.ties import Ties
from .linalg import binary, inverse, membership, off_diagonal

HUBS = 10  # at most, of each side: where a walk ends
_SWAP_ROUNDS, _LEAST_NODES = 10, 6
_LEAST_DRAWS, _MOST_DRAWS, _EDGES_DRAWN = 3, 10, 300_000


def ei_index(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """(external − internal ties) / all: −1 if none crosses, and 1 if all do."""
    blocks = _blocks(graph, labels)
    return float(1 - 2 * np.trace(blocks) / blocks.sum())


def adaptive_ei_index(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """The same of mean densities, so that the groups' sizes do not matter."""
    sizes = np.bincount(labels).astype(np.float64)
    pairs, own = np.outer(sizes, sizes) - np.diag(sizes), np.eye(len(sizes), dtype=bool)
    density = _blocks(graph, labels) * inverse(pairs)
    inner, outer = (density[cells & (pairs > 0)].sum() / max(1, (cells & (pairs > 0)).sum()) for cells in (own, ~own))
    return float((outer - inner) / (outer + inner))


def controversy(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """Paa·Pbb − Pab·Pba for the two largest groups (Garimella and others 2018), or NaN if it has no meaning.

    A walk starts on either side with even odds, and ends at the first hub. Pab is the chance that it began in a, given
    that it ended in b. The hubs are each side's best-connected tenth, from 1 to `HUBS`.
    """
    sides = np.argsort(-np.bincount(labels, minlength=2), kind="stable")[:2]
    kept = np.flatnonzero(np.isin(labels, sides))
    graph, in_a = graph[kept][:, kept], labels[kept] == sides[0]
    degree, hub = graph.sum(axis=1), np.zeros(len(kept), bool)
    for members in (np.flatnonzero(in_a), np.flatnonzero(~in_a)):
        hub[members[np.argsort(-degree[members], kind="stable")[: np.clip(len(members) // 10, 1, HUBS)]]] = True
    component = csgraph.connected_components(graph, directed=False)[1]
    walkers = np.flatnonzero(~hub & np.isin(component, component[hub]))
    if len(np.unique(in_a[walkers])) < 2:
        return float("nan")
    laplacian = sparse.diags_array(degree[walkers]) - graph[walkers][:, walkers]
    scaling = sparse.diags_array(1 / degree[walkers])
    ends_in_a = sparse.linalg.cg(laplacian, (graph @ (hub & in_a))[walkers], rtol=1e-8, M=scaling, maxiter=5000)[0]
    a, b = ends_in_a[in_a[walkers]].mean(), ends_in_a[~in_a[walkers]].mean()
    return float((a - b) / ((a + b) * (2 - a - b))) if 1e-6 < a + b < 2 - 1e-6 else float("nan")


SCORES = {"ei": ei_index, "adaptiveEi": adaptive_ei_index, "controversy": controversy}


def rewired(graph: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """The same degrees, by swaps between pairs of edges that make no loop or double edge."""
    size, upper = graph.shape[0], sparse.triu(graph).tocoo()
    one, other, half = upper.row, upper.col, upper.nnz // 2

    def keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.minimum(one, other).astype(np.int64) * size + np.maximum(one, other)

    for _ in range(_SWAP_ROUNDS):
        order, kept = rng.permutation(len(one)), rng.random(len(one)) < 0.5
        one, other = one[order], other[order]
        one, other = np.where(kept, one, other), np.where(kept, other, one)
        swapped = np.roll(other[: 2 * half], half)
        new = keys(one[: 2 * half], swapped)
        every = np.sort(np.r_[new, keys(one, other)])
        double = np.r_[every[1:][every[1:] == every[:-1]], size**2]
        fine = (double[np.searchsorted(double, new)] != new) & (one[: 2 * half] != swapped)
        np.copyto(other[: 2 * half], swapped, where=np.tile(fine[:half] & fine[half:], 2))
    one_way = sparse.csr_array((np.ones(len(one)), (one, other)), graph.shape)
    return one_way + one_way.T


def against_chance(ties: sparse.csr_array, labels: np.ndarray, seed: int) -> dict[str, Any] | None:
    """Each score as `observed`, the `null` mean with its `spread`, and their difference, `corrected`.

    Rewired graphs are split as the faction model would split them, towards allies or towards opponents as the real
    groups are. If nobody has a label, the real graph is split in two that way as well. None if too few have ties.
    """
    graph, unsplit = binary(off_diagonal(ties + ties.T)).astype(np.float64), labels.max(initial=-1) < 0
    placed = (labels >= 0) | unsplit
    if len(kept := np.flatnonzero(placed & (graph @ placed > 0))) < _LEAST_NODES:
        return None
    graph = graph[kept][:, kept]
    labels = np.unique(_split(graph, 2, False, seed) if unsplit else labels[kept], return_inverse=True)[1]
    if (k := int(labels.max()) + 1) < 2:
        return None
    blocks = _blocks(graph, labels)
    hostile = bool(np.trace(blocks) < (blocks.sum(axis=0) ** 2).sum() / blocks.sum())
    count = np.clip(2 * _EDGES_DRAWN // graph.nnz, _LEAST_DRAWS, _MOST_DRAWS)
    draws = list(spread.each(_by_chance, range(count), graph, k, hostile, seed, threads=3))
    scores = {}
    for (name, score), null in zip(SCORES.items(), np.array(draws).T, strict=True):
        observed, null = score(graph, labels), null[np.isfinite(null)]
        if np.isfinite(observed) and len(null) > 1:
            figures = observed, null.mean(), null.std(ddof=1), observed - null.mean()
            scores[name] = dict(
                zip(("observed", "null", "spread", "corrected"), np.round(figures, 4).tolist(), strict=True)
            )
    return {"hostile": hostile, "draws": len(draws), "scores": scores}


def _by_chance(graph: sparse.csr_array, k: int, hostile: bool, seed: int, draw: int) -> list[float]:
    chance = rewired(graph, np.random.default_rng([seed, 2, draw]))
    split = _split(chance, k, hostile, seed)
    return [score(chance, split) for score in SCORES.values()]


def _split(graph: sparse.csr_array, k: int, hostile: bool, seed: int) -> np.ndarray:
    evidence = Evidence(graph.shape[0], {"ties": Ties.given(graph)}, None, np.full(graph.shape[0], -1))
    start, sign = ("hostile ties", -1) if hostile else ("friendly ties", 1)
    labels = search(evidence, k, sign, seed, only=start)[0].labels
    return labels if np.ptp(labels) else search(evidence, k, sign, seed, only=start, rounds=1)[0].labels


def _blocks(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    members = membership(labels)
    return (members @ graph @ members.T).toarray()
