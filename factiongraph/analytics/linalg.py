"""The numerical steps that the methods share. All are seeded, and work on operators as well as matrices.

A lookup uses this module, so SciPy's solvers and scikit-learn are loaded only when they are called.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits
lazy from scipy.sparse.linalg import LinearOperator
lazy from sklearn.cluster import KMeans

from ..errors import InputError

Apply = Callable[[np.ndarray], np.ndarray]

_DIRECT = 40  # up to this many rows, an eigenproblem is solved whole
_KMEANS_SAMPLE = 10_000


def as_counts(matrix: Any, name: str, rows: int | None = None, dtype: type = np.float64) -> sparse.csr_array:
    """Check a user's matrix, dense or sparse, and return it in canonical sparse form."""
    matrix = sparse.csr_array(matrix, dtype=dtype)
    if matrix.ndim != 2 or rows not in (None, matrix.shape[0]):
        raise InputError(f"{name} must be a matrix{f' of {rows} rows' if rows else ''}; its shape is {matrix.shape}.")
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all() or (matrix.data < 0).any():
        raise InputError(f"{name} must hold finite numbers of zero or more.")
    return matrix


def operator(shape: tuple[int, int], apply: Apply, transposed: Apply | None = None) -> LinearOperator:
    """From functions that take a matrix of column vectors. Without `transposed`, the operator is symmetric."""
    back = transposed or apply
    return LinearOperator(
        shape,
        matvec=lambda v: apply(v.reshape(-1, 1)),
        rmatvec=lambda v: back(v.reshape(-1, 1)),
        matmat=apply,
        rmatmat=back,
        dtype=np.float64,
    )


def eigenvectors(
    matrix: Any, count: int, seed: int, tolerance: float = 1e-6, restarts: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The highest eigenvalues of a symmetric operator, highest first, with their vectors."""
    size = matrix.shape[0]
    start = np.random.default_rng(seed).standard_normal(size)
    if size <= max(_DIRECT, 2 * count + 1):
        values, vectors = np.linalg.eigh(matrix @ np.eye(size))
    elif not (matrix @ start).any():
        values, vectors = np.zeros(count), np.zeros((size, count))
    else:
        with threadpool_limits(1):  # the products are sparse, and idle BLAS threads only spin
            values, vectors = sparse.linalg.eigsh(
                matrix,
                count,
                ncv=min(size, 2 * count + 12),
                which="LA",
                v0=start,
                tol=tolerance,
                maxiter=restarts,
                rng=seed,
            )
    order = np.argsort(-values, kind="stable")[:count]
    return values[order], vectors[:, order]


def singular_vectors(
    matrix: Any, count: int, seed: int, tolerance: float = 1e-6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, σ and V for the `count` highest singular values; fewer where the rank is lower."""
    if matrix.shape[0] < matrix.shape[1]:
        right, values, left = singular_vectors(matrix.T, count, seed, tolerance)
        return left, values, right
    tall = (
        matrix if isinstance(matrix, LinearOperator) else operator(matrix.shape, matrix.__matmul__, matrix.T.__matmul__)
    )
    squares, right = eigenvectors(sparse.linalg.aslinearoperator(tall.H @ tall), count, seed, tolerance)
    real = squares > 1e-13 * squares.max(initial=1e-200)
    values, right = np.sqrt(squares[real]), right[:, real]
    return (tall @ right / values if real.any() else np.zeros((matrix.shape[0], 0))), values, right


def scale(
    matrix: sparse.csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> sparse.csr_array:
    """Multiply each entry by a factor for its row and one for its column."""
    kind = matrix.dtype
    data = np.ones(matrix.nnz, kind) if rows is None else np.repeat(rows.astype(kind), np.diff(matrix.indptr))
    data *= matrix.data
    if columns is not None:
        data *= columns.astype(kind)[matrix.indices]
    return with_data(matrix, data)


def with_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def binary(matrix: sparse.csr_array) -> sparse.csr_array:
    return with_data(matrix, np.ones_like(matrix.data))


def damped(ties: sparse.csr_array) -> sparse.csr_array:
    """A symmetric graph in which n ties either way weigh log(1 + n)."""
    both = ties + ties.T
    return with_data(both, np.log1p(both.data))


def is_shared(matrix: sparse.csr_array) -> np.ndarray:
    """For each column, whether more than one row has an entry in it."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1


def shared_columns(matrix: sparse.csr_array) -> sparse.csr_array:
    return matrix[:, is_shared(matrix)]


def distinct(*columns: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The distinct rows of a table, sorted and column by column, and how often each occurs."""
    ordered = np.stack(columns)[:, np.lexsort(columns[::-1])]
    first = np.flatnonzero(np.r_[True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)][: ordered.shape[1]])
    return list(ordered[:, first]), np.diff(first, append=ordered.shape[1])


def summed(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, size: int) -> sparse.csr_array:
    """A matrix of `size` rows, in which the values for one cell add up."""
    return sparse.csr_array((values, (rows, columns)), (size, int(columns.max(initial=0)) + 1))


def off_diagonal(matrix: Any) -> sparse.csr_array:
    own = matrix.diagonal()
    return sparse.csr_array(matrix - sparse.diags_array(own) if own.any() else matrix)


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, and 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def regularised(degrees: np.ndarray) -> np.ndarray:
    """(degree + mean degree)^-½."""
    return np.sqrt(inverse(degrees + degrees.mean()))


def unit_rows(matrix: Any, floor: float = 1e-9) -> Any:
    """Rows scaled to length 1. A dense row that is only rounding error beside the longest becomes zero."""
    if sparse.issparse(matrix):
        return scale(matrix, rows=np.sqrt(inverse(with_data(matrix, matrix.data**2).sum(axis=1))))
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix * inverse(np.where(lengths > floor * lengths.max(initial=0), lengths, 0))


def membership(labels: np.ndarray, groups: int | None = None) -> sparse.csr_array:
    """Groups × members, with no entry for the label -1."""
    members = np.flatnonzero(labels >= 0).astype(np.int32)
    shape = (int(labels.max(initial=-1)) + 1 if groups is None else groups, len(labels))
    return sparse.csr_array((np.ones(len(members), np.float32), (labels[members].astype(np.int32), members)), shape)


def share_of_highest(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each value over the highest in its group. NaN for the label -1."""
    highest = np.zeros(labels.max() + 2)
    np.maximum.at(highest, labels, values)
    return np.where(labels >= 0, values * inverse(highest)[labels], np.nan).clip(0, 1)


def by_size(labels: np.ndarray) -> np.ndarray:
    """Number the groups from the largest, and those of one size by their first member. -1 stays."""
    placed = labels >= 0
    _, first, group, sizes = np.unique(labels[placed], return_index=True, return_inverse=True, return_counts=True)
    numbered = np.full(len(labels), -1)
    numbered[placed] = np.argsort(np.lexsort((first, -sizes)))[group]
    return numbered


def lots(keys: Iterable[object], seed: int) -> np.ndarray:
    """A seeded hash of each key, for breaking ties in a way that the order of the input cannot sway."""
    return np.frombuffer(
        b"".join(hashlib.blake2b(f"{seed} {key}".encode(), digest_size=8).digest() for key in keys), "<u8"
    )


def k_means(points: np.ndarray, groups: int, seed: int, starts: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Labels by size, and their centroids. Rows of zeros get -1. The starts compete on a sample of the rows."""
    placed = np.flatnonzero(points.any(axis=1))
    labels = np.full(len(points), -1)
    if len(placed):
        sample = points[np.random.default_rng(seed).permutation(placed)[:_KMEANS_SAMPLE]]
        groups = min(groups, len(np.unique(sample.round(6), axis=0)))
        best = KMeans(groups, n_init=starts, random_state=seed)  # a limit holds only for libraries that are loaded
        with threadpool_limits(1):  # with more threads, sums and so labels can differ from run to run
            best.fit(sample)
            labels[placed] = KMeans(groups, init=best.cluster_centers_, n_init=1, tol=1e-7).fit_predict(points[placed])
    labels = by_size(labels)
    members = membership(labels)
    return labels, (members @ points) / members.sum(axis=1)[:, None]
