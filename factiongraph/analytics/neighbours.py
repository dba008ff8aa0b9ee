"""Each row's nearest neighbours by dot product, exactly, a block of rows at a time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot
from threadpoolctl import threadpool_limits

STEP = 1e-5  # similarities are rounded to this, so that rounding error does not decide a tie
_CHUNK = 16
_BLOCK_CELLS = 4_000_000


def nearest(links: sparse.csr_array, names: np.ndarray, count: int, priority: np.ndarray) -> sparse.csr_array:
    """For each row of [links, names], its `count` highest positive dot products with the other rows.

    Of equal neighbours, the one with the lower `priority` is kept.

    The columns are dealt into chunks in order of priority. A row's best entries lie in its `count` best chunks,
    so only those are searched.
    """
    size = len(names)
    chunks = -(-size // _CHUNK)
    ranked = np.argsort(priority, kind="stable")
    # Rank r goes to column (r % _CHUNK) * chunks + r // _CHUNK, which makes a chunk's maximum a fast reduction.
    column = np.empty(size, np.int32)
    column[ranked] = np.arange(size) % _CHUNK * chunks + np.arange(size) // _CHUNK
    deal = sparse.csr_array(
        (np.ones(size, np.float32), column, np.arange(size + 1, dtype=np.int32)), (size, chunks * _CHUNK)
    )
    links, names = links.astype(np.float32), names.astype(np.float32)
    links_t, names_t = sparse.csr_array(links.T @ deal), np.ascontiguousarray((deal.T @ names).T)
    block = max(1, _BLOCK_CELLS // size)

    def search(start: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(start, min(start + block, size))
        scores = safe_sparse_dot(links[start : start + block], links_t, dense_output=True) if links.nnz else None
        if names.shape[1] or scores is None:
            product = names[rows] @ names_t
            scores = product if scores is None else np.add(product, scores, out=product)
        scores[rows - start, column[rows]] = 0
        scores = scores.reshape(len(rows), _CHUNK, chunks)
        best, _ = _top(scores.max(axis=1), np.arange(chunks), count)
        inside = np.take_along_axis(scores, best[:, None, :], axis=2).reshape(len(rows), -1)
        ranks = (best[:, None, :] * _CHUNK + np.arange(_CHUNK)[:, None]).reshape(len(rows), -1)
        ranks, steps = _top(inside, ranks, count)
        return ranked[np.minimum(ranks, size - 1)].astype(np.int32), (steps.clip(0) * STEP).astype(np.float32)

    with threadpool_limits(1), ThreadPoolExecutor(min(cpu_count(), 16)) as pool:
        others, scores = map(np.concatenate, zip(*pool.map(search, range(0, size, block)), strict=True))
    graph = sparse.csr_array((scores.ravel(), others.ravel(), np.arange(size + 1) * others.shape[1]), (size, size))
    graph.eliminate_zeros()
    graph.sort_indices()
    return graph


def _top(scores: np.ndarray, ranks: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The ranks of each row's highest scores, and those scores in steps. One integer holds both for the search."""
    keys = np.rint(scores * np.float32(1 / STEP)).astype(np.int64)
    keys <<= 32
    keys += 0xFFFFFFFF - ranks
    if count < keys.shape[1]:
        keys.partition(-count, axis=1)
        keys = keys[:, -count:]
    return 0xFFFFFFFF - (keys & 0xFFFFFFFF), keys >> 32
