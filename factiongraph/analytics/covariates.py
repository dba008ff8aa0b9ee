"""Word counts, weighted and centred without ever becoming dense, and the call-response matrix between two sides."""

import numpy as np
from scipy import sparse
lazy from sklearn.utils.extmath import safe_sparse_dot

from .linalg import inverse, operator, scale, with_data

WEIGHTINGS = ("scaled", "plain", "tfidf")
_BLOCK = 1000


def word_weights(counts: sparse.csr_array, weighting: str) -> np.ndarray:
    if weighting == "scaled":
        return np.sqrt(inverse(counts.sum(axis=0)))
    if weighting == "tfidf":
        return np.log2(counts.shape[0] / np.bincount(counts.indices, minlength=counts.shape[1]).clip(1))
    return np.ones(counts.shape[1])


def weighted(counts: sparse.csr_array, weighting: str, words: np.ndarray) -> sparse.csr_array:
    power = {"scaled": 0.5, "tfidf": 1.0, "plain": 0.0}[weighting]
    return scale(counts, inverse(counts.sum(axis=1)) ** power, words)


def means(matrix: sparse.csr_array) -> np.ndarray:
    return matrix.sum(axis=0) / matrix.shape[0]


def centred(matrix: sparse.csr_array) -> sparse.linalg.LinearOperator:
    transposed, mean = matrix.T, means(matrix)
    return operator(
        matrix.shape, lambda v: matrix @ v - mean @ v, lambda u: transposed @ u - np.outer(mean, u.sum(axis=0))
    )


def call_response(L: sparse.csr_array, X: sparse.csr_array, Y: sparse.csr_array, alpha: float) -> sparse.csr_array:
    """W = XᵀLY for centred X and Y, keeping the entries whose size is above its 1 − alpha quantile."""
    by_thread, x_means, y_means = sparse.csr_array(L.T, dtype=np.float32), means(X), means(Y)
    X = with_data(X, X.data.astype(np.float32))
    W = np.zeros((X.shape[1], Y.shape[1]), np.float32)
    for start in range(0, L.shape[1], _BLOCK):
        threads = by_thread[start : start + _BLOCK]
        calls = safe_sparse_dot(threads, X, dense_output=True)
        calls -= np.outer(threads.sum(axis=1), x_means)
        responses = Y[start : start + _BLOCK].toarray() - y_means
        W += calls.T @ responses.astype(np.float32)
    threshold = np.quantile(np.abs(W), 1 - alpha, overwrite_input=True) if alpha < 1 else 0
    threshold = min(threshold, 0.9999 * max(W.max(), -W.min()))  # where the strongest are all equal, they all stay
    rows, columns = np.nonzero((threshold < W) | (-threshold > W))
    return sparse.csr_array((W[rows, columns], (rows.astype(np.int32), columns.astype(np.int32))), W.shape, np.float64)
