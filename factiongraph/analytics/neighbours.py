"""Each row's nearest neighbours by a dot product that has a sparse part, of no negative number, and a dense part.

A neighbour either shares a sparse column with the row, or is among its nearest by the dense part alone. The first kind
are all scored. The second are sought among `reach` rows nearby, which in a small corpus are all.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits
lazy from sklearn.cluster import KMeans

from .. import spread

STEP = 1e-5  # similarities are rounded to this, so that rounding error does not decide a tie
_LEAST_REACH, _REACH = 8192, 24  # the second is a multiple of the root of the rows
_POPULAR, _MOST_POPULAR = 2500, 30  # a sparse column with more rows is cheaper as a dense one
_CELL, _CHUNK, _BLOCK, _TASK = 256, 8, 256, 4096  # rows
_LAST = 2**31 - 1

# A neighbour is held as one integer, its score in steps above its rank reversed, so that the highest is the best.


def nearest(links: sparse.csr_array, names: np.ndarray, count: int, priority: np.ndarray) -> sparse.csr_array:
    """For each row of [links, names], its `count` highest positive dot products with the other rows.

    Of equal neighbours, the one with the lower `priority` is kept.
    """
    size, ranked = len(names), np.argsort(priority, kind="stable").astype(np.int32)
    count = min(count, size - 1)
    links, dense = _divided(links[ranked].astype(np.float32), names[ranked].astype(np.float32))
    others, scores = np.zeros((size, count), np.int32), np.zeros((size, count), np.float32)
    with threadpool_limits(1):
        kind, alike = _by_dense_part(dense, count + 1)
        firsts = range(0, size, _TASK)
        tasks = ((start, alike[kind[start : start + _TASK]]) for start in firsts)
        for start, keys in zip(firsts, spread.each(_by_both, tasks, links, links.T.tocsr(), dense, count), strict=True):
            rows = ranked[start : start + _TASK]
            others[rows], scores[rows] = ranked[_ranks(keys).clip(0, size - 1)], (keys >> 32).clip(0) * STEP
    starts = (np.arange(size + 1) * count).astype(np.int32 if size * count < 2**30 else np.int64)
    graph = sparse.csr_array((scores.ravel(), others.ravel(), starts), (size, size))
    graph.eliminate_zeros()
    graph.sort_indices()
    return graph


def strongest(graph: sparse.csr_array, count: int, priority: np.ndarray) -> sparse.csr_array:
    """Each row's `count` highest entries, chosen as `nearest` would."""
    rank, parts = np.argsort(np.argsort(priority, kind="stable")), []
    for start in range(0, graph.shape[0], _TASK):
        part = graph[start : start + _TASK]
        keys, lengths = _keys(part.data, rank[part.indices]), np.diff(part.indptr)
        for _ in range(count if part.nnz else 0):
            highest = np.maximum.reduceat(keys, part.indptr[:-1][lengths > 0])
            keys[keys == np.repeat(highest, lengths[lengths > 0])] = -1
        part.data = part.data * (keys < 0)
        part.eliminate_zeros()
        parts.append(part.copy())
    return sparse.vstack(parts, "csr")


def _divided(links: sparse.csr_array, names: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    rows = np.bincount(links.indices, minlength=links.shape[1])
    popular = np.argsort(-rows, kind="stable")[: min(_MOST_POPULAR, (rows > _POPULAR).sum())]
    rows[popular] = 0
    return links[:, rows > 1], np.ascontiguousarray(np.hstack([names, links[:, popular].toarray()]))


def _keys(scores: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    keys = np.rint(scores * np.float32(1 / STEP)).astype(np.int64)
    keys <<= 32
    keys += _LAST - ranks.astype(np.int64)
    return keys


def _ranks(keys: np.ndarray) -> np.ndarray:
    return _LAST - (keys & _LAST)


def _highest(keys: np.ndarray, count: int) -> np.ndarray:
    """Along the last axis, with zeros where there are too few."""
    if (lack := count - keys.shape[-1]) >= 0:
        return np.concatenate([keys, np.zeros((*keys.shape[:-1], lack), np.int64)], axis=-1)
    keys.partition(-count, axis=-1)
    return keys[..., -count:]


@dataclass
class _Cells:
    """Distinct rows, in cells of those that lie near each other."""

    dense: np.ndarray
    centres: np.ndarray
    candidates: list[np.ndarray]  # each cell's rows that can be a neighbour
    reach: int


def _by_dense_part(dense: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's kind, where equal rows are of one; and each kind's nearest rows, its own among them."""
    size = len(dense)
    if not dense.any():
        return np.zeros(size, int), np.zeros((1, count), np.int64)
    _, first, kind = np.unique(dense.view(f"V{dense[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    order = np.argsort(kind, kind="stable")
    among_equals = np.arange(size) - np.searchsorted(kind[order], kind[order])
    useful = np.sort(order[(among_equals < count) & (np.count_nonzero(dense, axis=1) > 0)[order]])

    reach = max(_LEAST_REACH, int(_REACH * np.sqrt(size)), 8 * count)
    centres, cell = _partition(dense[first], 1 if len(useful) <= reach else len(first) // _CELL + 1)
    cells = _Cells(dense, centres, _members(cell[kind[useful]], len(centres), useful), reach)
    asked = [
        part
        for own in _members(cell, len(centres), np.arange(len(first)))
        for part in np.array_split(own, len(own) // _BLOCK + 1)
        if len(part)
    ]
    tasks = [asked[start : start + 16] for start in range(0, len(asked), 16)]
    alike = np.zeros((len(first), count), np.int64)
    for task, keys in zip(
        tasks, spread.each(_search, ([first[part] for part in task] for task in tasks), cells, count), strict=True
    ):
        alike[np.concatenate(task)] = keys
    return kind, alike


def _members(cell: np.ndarray, cells: int, rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows[np.argsort(cell, kind="stable")], np.cumsum(np.bincount(cell, minlength=cells))[:-1])


def _partition(points: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    sample = points[np.random.default_rng(0).permutation(len(points))[: 30 * cells]]
    found = KMeans(cells, init="random", n_init=1, max_iter=8, random_state=0)
    with threadpool_limits(1):  # scikit-learn may have been loaded only now
        return found.fit(sample).cluster_centers_, found.predict(points)


def _search(cells: _Cells, count: int, blocks: list[np.ndarray]) -> np.ndarray:
    """A block looks in the cells that any of its rows ranks highest. A row's best lie in its `count` best chunks."""
    sizes, found = np.array(list(map(len, cells.candidates))), []
    for block in blocks:
        asking = cells.dense[block]
        places = np.argsort(np.argsort(-(asking @ cells.centres.T), axis=1), axis=1)
        order = np.argsort(-(1 / (3.0 + places) ** 1.5).sum(axis=0), kind="stable")
        near = order[: np.searchsorted(np.cumsum(sizes[order]), cells.reach) + 1]
        rows = np.sort(np.concatenate([cells.candidates[cell] for cell in near]))
        chunks = -(-len(rows) // _CHUNK)
        points = np.zeros((chunks * _CHUNK, asking.shape[1]), np.float32)
        points[: len(rows)], ranks = cells.dense[rows], np.pad(rows, (0, len(points) - len(rows))).reshape(chunks, -1)
        # Chunks hold rows in order of rank, and are laid out so that their maxima are a fast reduction.
        scores = asking @ points.reshape(chunks, _CHUNK, -1).transpose(1, 0, 2).reshape(len(points), -1).T
        scores = scores.reshape(len(block), _CHUNK, chunks)
        best = _ranks(_highest(_keys(scores.max(axis=1), np.arange(chunks)), min(count, chunks)))
        inside = np.take_along_axis(scores, best[:, None, :], axis=2).transpose(0, 2, 1)
        found.append(_highest(_keys(inside, ranks[best]).reshape(len(block), -1), count))
    return np.vstack(found)


def _by_both(
    links: sparse.csr_array, transposed: sparse.csr_array, dense: np.ndarray, count: int, task: tuple[int, np.ndarray]
) -> np.ndarray:
    """The best of each row's `alike`, and of all who share a sparse column with it."""
    first, alike = task
    found = np.zeros((len(alike), 2 * count + 2), np.int64)
    found[:, : count + 1] = alike
    for start in range(0, len(alike), _BLOCK):
        shared = links[first + start : first + min(start + _BLOCK, len(alike))] @ transposed
        spans = list(enumerate(pairwise(shared.indptr.tolist()), start))
        for row, (begin, end) in spans:
            others, scores = shared.indices[begin:end], shared.data[begin:end]
            if dense.shape[1] and begin < end:
                scores += dense.take(others, axis=0) @ dense[first + row]
        keys = _keys(shared.data, shared.indices)
        for row, (begin, end) in spans:
            found[row, count + 1 :] = _highest(keys[begin:end], count + 1)
    # A row that was found both ways keeps its whole score, which is the higher. No row is its own neighbour.
    turned = np.sort((_ranks(found) << 32) + (found >> 32).clip(0), axis=1)
    ranks, steps = turned >> 32, turned & _LAST
    steps[:, :-1][ranks[:, :-1] == ranks[:, 1:]] = 0
    steps[ranks == np.arange(first, first + len(alike))[:, None]] = 0
    return _highest((steps << 32) + _LAST - ranks, count)
