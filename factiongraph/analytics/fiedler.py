"""Cutting a graph in two by its Fiedler vector, and then the parts."""

import heapq
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import ArpackNoConvergence, lobpcg, splu
from sklearn.base import BaseEstimator, ClusterMixin
from threadpoolctl import threadpool_limits

from ..errors import InputError, NotConverged, TooLittleData, require_choice
from . import linalg

LAPLACIANS, CUTS = ("regularised", "plain"), ("sign", "sweep")
LEAST_SHARE, LEAST_NODES = 0.05, 4  # a component with less, beside the largest, is no side of anything
_TOLERANCE = 1e-7  # of the residual, in a graph whose mean weight is 1
_DENSE = 200


@dataclass
class Cut:
    """`path` says which part was cut. `eigenvalue` is 0 where it fell apart by itself."""

    path: str
    sizes: tuple[int, int]
    conductance: float
    eigenvalue: float
    residual: float


class FiedlerSplit(ClusterMixin, BaseEstimator):
    """Splits a graph, a component at a time, by the eigenvector of its Laplacian's second-lowest eigenvalue.

    Parameters
    ----------
    n_clusters : int, optional
        Parts are cut again, lowest conductance first, until there are so many. By default each component is cut once.
    laplacian : {"regularised", "plain"}
        "plain" is D − A. "regularised" is I − D^-½ A D^-½ with the mean degree added to each in D (Qin and Rohe
        2013), so that a few dangling nodes are no cheap cut. Its eigenvector is multiplied by that D^-½.
    cut : {"sign", "sweep"}
        At zero, or wherever along the vector the conductance is lowest.
    max_iter : int, default=3000
        If the solver needs more, `fit` raises `NotConverged`.
    random_state : int, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Numbered by size. -1 without an edge, or in a component under 4 nodes or a twentieth of the largest.
    components_ : ndarray of int
        Numbered by size. -1 without an edge.
    vector_ : ndarray of float
        Each cut component's Fiedler vector, of length 1 and positive on its smaller side. Elsewhere NaN.
    paths_ : list of str
        For each label, its component and then its side of each cut, such as `0.1.0`. Side 1 is the smaller.
    cuts_ : list of Cut
        In the order in which they were made. Conductance is the weight cut, over the smaller side's degrees.

    Examples
    --------
    >>> A = np.kron(np.eye(2), np.ones((3, 3))) + 0.1
    >>> FiedlerSplit().fit_predict(A)
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        laplacian: str = "regularised",
        cut: str = "sign",
        max_iter: int = 3000,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.laplacian = laplacian
        self.cut = cut
        self.max_iter = max_iter
        self.random_state = random_state

    def check_settings(self) -> None:
        if self.n_clusters is not None and self.n_clusters < 2:
            raise InputError(f"The number of sides must be 2 or more, not {self.n_clusters}.")
        require_choice("Laplacian", self.laplacian, LAPLACIANS)
        require_choice("cut", self.cut, CUTS)

    def fit(self, ties: Any, y: None = None) -> Self:
        """Fit to a square matrix of weights. Unless it is symmetric, the two directions are added."""
        self.check_settings()
        graph = linalg.as_counts(ties, "ties")
        if graph.shape[0] != graph.shape[1]:
            raise InputError(f"ties must be square; its shape is {graph.shape}.")
        graph = linalg.off_diagonal(graph + graph.T if (graph != graph.T).nnz else graph)
        if not graph.nnz:
            raise TooLittleData("The Fiedler split needs replies, mentions or links, and there are none.")
        self.components_, large = _components(graph)
        self.vector_, self.cuts_ = np.full(graph.shape[0], np.nan), []
        parts = {str(n): np.flatnonzero(self.components_ == n) for n in range(min(large, self.n_clusters or large))}
        wanted = self.n_clusters or 2 * large
        if (nodes := sum(map(len, parts.values()))) < wanted:
            raise TooLittleData(f"{wanted} sides need as many nodes that are joined up; there are {nodes}.")

        waiting: list[tuple[float, str, Cut, np.ndarray, np.ndarray]] = []
        fresh = list(parts)
        while len(parts) < wanted:
            for path in (path for path in fresh if len(parts[path]) > 1):
                cut, away, vector = self._bisect(_within(graph, parts[path]), path)
                heapq.heappush(waiting, (round(cut.conductance, 9), path, cut, away, vector))
            _, path, cut, away, vector = heapq.heappop(waiting)
            members = parts.pop(path)
            if "." not in path:
                self.vector_[members] = vector
            parts |= {f"{path}.0": members[~away], f"{path}.1": members[away]}
            fresh = [f"{path}.0", f"{path}.1"] if self.n_clusters else []
            self.cuts_.append(cut)

        self.labels_ = np.full(graph.shape[0], -1)
        self.paths_ = sorted(parts, key=lambda path: (-len(parts[path]), parts[path][0]))
        for label, path in enumerate(self.paths_):
            self.labels_[parts[path]] = label
        return self

    def _bisect(self, graph: sparse.csr_array, path: str) -> tuple[Cut, np.ndarray, np.ndarray]:
        """The cut, its smaller side, and the vector. What an earlier cut left loose stays with the larger side."""
        size = graph.shape[0]
        pieces, large = _components(graph) if "." in path else (np.zeros(size, int), 1)
        main, vector = np.flatnonzero(pieces == 0), np.zeros(size)
        if large != 1:
            away = pieces == 1 if large else np.arange(size) == size - 1
            return Cut(path, (int((~away).sum()), int(away.sum())), 0.0, 0.0, 0.0), away, vector
        core, away = _within(graph, main), np.zeros(size, bool)
        value, own, residual = self._solve(core)
        side = own > 1e-9 * np.abs(own).max() if self.cut == "sign" else _sweep(core, own)
        if (2 * side.sum(), side[0]) > (len(main), False):
            side, own = ~side, -own
        away[main], vector[main] = side, own
        return Cut(path, (int((~away).sum()), int(away.sum())), conductance(graph, away), value, residual), away, vector

    def _solve(self, graph: sparse.csr_array) -> tuple[float, np.ndarray, float]:
        """The eigenvalue, its vector, and the residual, in a connected graph."""
        unit = graph.data.mean()
        solve = _plain if self.laplacian == "plain" else _regularised
        try:
            value, vector, residual = solve(graph / unit, self.max_iter, self.random_state)
        except ArpackNoConvergence:
            residual = np.inf
        if not residual <= 10 * _TOLERANCE:
            other = next(name for name in LAPLACIANS if name != self.laplacian)
            raise NotConverged(
                f"The Fiedler vector of {graph.shape[0]:,} nodes did not converge in {self.max_iter:,} steps, so no "
                f"cut was made. Several are almost equally good. Try --laplacian {other}, or a slice."
            )
        vector = vector * np.sign(vector[np.argmax(np.abs(vector).round(6))]) / np.linalg.norm(vector)
        return float(value * (unit if self.laplacian == "plain" else 1)), vector, float(residual)


def conductance(graph: sparse.csr_array, side: np.ndarray) -> float:
    degree = graph.sum(axis=1)
    return float((graph @ side)[~side].sum() / min(degree[side].sum(), degree[~side].sum()))


def _components(graph: sparse.csr_array) -> tuple[np.ndarray, int]:
    """Each node's component, and how many of them are large."""
    found = csgraph.connected_components(graph, connection="strong")[1]  # it is symmetric, and this is faster
    components = linalg.by_size(np.where(np.diff(graph.indptr) > 0, found, -1))
    sizes = np.bincount(components[components >= 0])
    return components, len(sizes) and max(1, int((sizes >= max(LEAST_NODES, LEAST_SHARE * sizes[0])).sum()))


def _within(graph: sparse.csr_array, members: np.ndarray) -> sparse.csr_array:
    return graph if len(members) == graph.shape[0] else graph[members][:, members]


def _regularised(graph: sparse.csr_array, steps: int, seed: int) -> tuple[float, np.ndarray, float]:
    root = linalg.regularised(graph.sum(axis=1))
    scaled = linalg.scale(graph, root, root)
    values, vectors = linalg.eigenvectors(scaled, 2, seed, _TOLERANCE, steps)
    value, vector = values[1], vectors[:, 1]
    return 1 - value, root * vector, float(np.linalg.norm(scaled @ vector - value * vector))


def _plain(graph: sparse.csr_array, steps: int, seed: int) -> tuple[float, np.ndarray, float]:
    """LOBPCG, preconditioned by a spanning tree: chains and dangling trees, which stall other solvers, cost nothing."""
    size, degree = graph.shape[0], graph.sum(axis=1)
    laplacian = sparse.csr_array(sparse.diags_array(degree) - graph)
    if size <= _DENSE:
        vector = np.linalg.eigh(laplacian.toarray())[1][:, 1]
    else:
        tree = sparse.csr_array(-csgraph.minimum_spanning_tree(-sparse.triu(graph)))
        order = csgraph.breadth_first_order(tree, 0, directed=False, return_predecessors=False)[::-1]
        near = (sparse.diags_array(degree * (1 + 1e-9)) - tree - tree.T).tocsr()[order][:, order]
        factors = splu(near.tocsc(), "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)  # leaves first: no fill
        back = np.argsort(order)
        start = np.random.default_rng(seed).standard_normal((size, 1))
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # the caller checks the residual
            vector = lobpcg(
                laplacian,
                start,
                M=lambda vectors: factors.solve(vectors[order])[back],
                Y=np.ones((size, 1)),
                tol=_TOLERANCE * min(1, 1000 / size) ** 0.5,
                maxiter=steps,
                largest=False,
            )[1][:, 0]
    value = vector @ (laplacian @ vector)
    return value, vector, float(np.linalg.norm(laplacian @ vector - value * vector))


def _sweep(graph: sparse.csr_array, vector: np.ndarray) -> np.ndarray:
    """The nodes above the threshold that has the lowest conductance."""
    rank = np.argsort(np.argsort(-vector, kind="stable"))
    edges = graph.tocoo()
    change = np.bincount(rank[edges.row], np.where(rank[edges.row] < rank[edges.col], edges.data, -edges.data))
    volume = np.cumsum(np.bincount(rank, graph.sum(axis=1)))
    return rank <= np.argmin(np.cumsum(change)[:-1] / np.minimum(volume, volume[-1] - volume)[:-1])
