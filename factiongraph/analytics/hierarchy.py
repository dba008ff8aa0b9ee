"""Splitting a weighted graph by modularity, keeping the order of the splits."""

import heapq
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
lazy from sknetwork.clustering import Leiden, Louvain

from . import linalg

LEAST_GAIN = 0.005  # in modularity; a split that gains less is made only if more groups are asked for


class Graph(Protocol):
    """A symmetric matrix, held whole or as factors."""

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray: ...
    def within(self, members: np.ndarray) -> Graph: ...


@dataclass
class Edges:
    matrix: sparse.csr_array

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        return self.matrix @ vectors.astype(self.matrix.dtype)

    def within(self, members: np.ndarray) -> Edges:
        return self if len(members) == self.matrix.shape[0] else Edges(self.matrix[members][:, members])


@dataclass
class Products:
    """All dot products between rows of [links, names], each row's with itself included."""

    links: sparse.csr_array
    names: np.ndarray

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        return self.links @ (self.links.T @ vectors) + self.names @ (self.names.T @ vectors)

    def diagonal(self) -> np.ndarray:
        return self.links.power(2).sum(axis=1) + (self.names**2).sum(axis=1)

    def within(self, members: np.ndarray) -> Products:
        return Products(self.links[members], self.names[members])


@dataclass
class Hierarchy:
    """Split i takes group i + 1 out of group `parents[i]`. `leaves` has each node's group after every split."""

    leaves: np.ndarray
    parents: list[int]
    natural: int  # the number of groups at which modularity stops rising

    def cut(self, groups: int) -> np.ndarray:
        owner = np.arange(len(self.parents) + 1)
        for group in range(groups, len(owner)):
            owner[group] = owner[self.parents[group - 1]]
        return linalg.by_size(np.where(self.leaves >= 0, owner[self.leaves], -1))

    def paths(self) -> list[str | None]:
        """For each node, the side that it took at each split of its group, such as `0.1.1`."""
        paths: list[list[str]] = [[]]
        for parent in self.parents:
            paths.append([*paths[parent], "1"])
            paths[parent].append("0")
        joined = [".".join(path) for path in paths]
        return [joined[leaf] if leaf >= 0 else None for leaf in self.leaves]


def degrees(graph: Graph, size: int) -> np.ndarray:
    return (graph @ np.ones((size, 1)))[:, 0].astype(np.float64)


def modularity(graph: Graph, degree: np.ndarray, labels: np.ndarray) -> float:
    total = degree[labels >= 0].sum()
    shares = linalg.membership(labels) @ degree / total
    return float(inner_degrees(graph, labels).sum() / total - shares @ shares)


def inner_degrees(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Each node's weighted degree within its own group."""
    inner = np.zeros(len(labels))
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        inner[members] = degrees(graph.within(members), len(members))
    return inner


def centrality(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Degree within the group, as a share of the group's highest. NaN for a node in no group."""
    return linalg.share_of_highest(inner_degrees(graph, labels).clip(0), labels)


def newman(graph: Graph, degree: np.ndarray, start: Hierarchy, least: int, seed: int) -> Hierarchy:
    """Go on splitting by the leading eigenvector, best split first (Newman 2006).

    It stops when no split gains, if there are `least` groups by then.
    """
    leaves, parents, natural = start.leaves.copy(), list(start.parents), start.natural
    total = degree[leaves >= 0].sum()
    waiting: list[tuple[float, int, np.ndarray]] = []

    def consider(group: int) -> None:
        members = np.flatnonzero(leaves == group)
        gain, away = _bisect(graph.within(members), degree[members], total, seed)
        if away.any():
            heapq.heappush(waiting, (-round(gain, 9), group, members[away]))

    for group in range(len(parents) + 1):
        consider(group)
    while waiting:
        loss, group, away = heapq.heappop(waiting)
        if not natural and -loss < LEAST_GAIN:
            natural = len(parents) + 1
        if natural and len(parents) + 1 >= least:
            break
        parents.append(group)
        leaves[away] = len(parents)
        consider(group)
        consider(len(parents))
    return Hierarchy(leaves, parents, natural or len(parents) + 1)


def _bisect(graph: Graph, degree: np.ndarray, total: float, seed: int) -> tuple[float, np.ndarray]:
    """The gain in modularity, and the smaller side."""
    size = len(degree)
    if size < 2:
        return 0.0, np.zeros(size, bool)
    column = degree[:, None]
    surplus = (degrees(graph, size) - degree * degree.sum() / total)[:, None]

    def apply(vectors: np.ndarray) -> np.ndarray:
        return graph @ vectors - column * (degree @ vectors / total) - surplus * vectors

    # A constant vector has the eigenvalue 0. Sinking it leaves the best real split on top, even one that loses.
    depth = 2 * degree.max()
    sunk = linalg.operator((size, size), lambda vectors: apply(vectors) - depth * vectors.mean(axis=0))
    leading = linalg.eigenvectors(sunk, 1, seed, 1e-5)[1][:, 0]
    leading = leading * np.sign(leading[np.argmax(np.abs(leading))])
    away = leading > 1e-9
    if (away.sum(), away[0]) > (size - away.sum(), not away[0]):
        away = ~away
    signs = np.where(away, 1.0, -1.0)[:, None]
    return float((signs * apply(signs)).sum() / (2 * total)), away


def louvain(graph: sparse.csr_array, placed: np.ndarray, leiden: bool, seed: int) -> Hierarchy:
    """Louvain's or Leiden's groups, under a hierarchy that merges the two whose union costs least modularity."""
    finder = (Leiden if leiden else Louvain)(
        modularity="newman", shuffle_nodes=True, random_state=seed, return_probs=False, return_aggregate=False
    )
    labels = np.full(len(placed), -1)
    labels[placed] = finder.fit_predict(sparse.csr_matrix(Edges(graph).within(np.flatnonzero(placed)).matrix))
    labels = linalg.by_size(labels)
    members = linalg.membership(labels)
    merges, gainful = _merge_order(sparse.csr_array(members @ graph @ members.T, dtype=np.float64))
    number = np.zeros(members.shape[0], int)  # undoing the merges from the last gives the splits
    parents = []
    for kept, absorbed in reversed(merges):
        parents.append(int(number[kept]))
        number[absorbed] = len(parents)
    return Hierarchy(np.where(placed, number[labels], -1), parents, len(number) - gainful)


def _merge_order(between: sparse.csr_array) -> tuple[list[tuple[int, int]], int]:
    """(kept, absorbed) pairs of groups, and after how many of them modularity is highest.

    The groups are numbered by size. Beyond the 500 largest, each joins its closest.
    """
    between = between / between.sum()
    shares, head = between.sum(axis=1), min(between.shape[0], 500)
    owner = np.r_[
        np.arange(head), [between[[g]].toarray()[0, :head].argmax() for g in range(head, len(shares))]
    ].astype(int)
    merges = [(int(owner[group]), group) for group in range(len(shares) - 1, head - 1, -1)]
    fold = linalg.membership(owner)
    shares = fold @ shares
    gain: Any = (fold @ between @ fold.T).toarray() - np.outer(shares, shares)
    np.fill_diagonal(gain, -np.inf)
    gainful = 0
    for _ in range(head - 1):
        kept, absorbed = sorted(map(int, np.unravel_index(np.argmax(gain), gain.shape)))
        if gain[kept, absorbed] > 0:
            gainful = len(merges) + 1
        gain[kept] = gain[:, kept] = gain[kept] + gain[absorbed]
        gain[absorbed] = gain[:, absorbed] = -np.inf
        merges.append((kept, absorbed))
    return merges, gainful
