"""Communities in a graph of who is alike: in whom they point at, who points at them, and the names they use."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin

from ..errors import InputError, TooLittleData, require_choice
from . import hierarchy, linalg
from .neighbours import STEP, nearest, strongest

Remember = Callable[[str, list[Any], Callable[[], dict[str, Any]]], dict[str, Any]]

PARTS = ("cocit", "coref", "lingcoref", "lingcocit")
SYSTEMS = {"link": "cocit+coref", "ling": "lingcoref", "linglink": "cocit+coref+lingcoref"}
_MOST_UNPRUNED = 5000  # Louvain and Leiden need every edge written out


class SimilarityGraph(ClusterMixin, BaseEstimator):
    """Add up cosine similarities, keep each citizen's nearest, and split that graph by modularity.

    Parameters
    ----------
    n_clusters : int, optional
        Where to cut the hierarchy. By default, where modularity stops rising.
    system : str, default="linglink"
        "link", "ling", "linglink", or a sum of "cocit", "coref", "lingcoref" and "lingcocit", such as "link+lingcocit".
    n_names : int, default=1000
        F, how many of the commonest names are used.
    n_components : int, default=50
        R, the dimensions that the names are reduced to.
    n_neighbors : int or None, default=100
        K. An edge stays if either end is among the other's K nearest. None keeps the whole graph, as an operator.
    algorithm : {"newman", "louvain", "leiden"}
    random_state : int, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Numbered by size. -1 for a citizen who is like nobody.
    centrality_ : ndarray of float
        Weighted degree within the community, as a share of its highest; NaN where the label is -1.
    hierarchy_ : Hierarchy
        `hierarchy_.cut(k)` gives the labels for another k, and `hierarchy_.paths()` each citizen's branch.
    graph_ : Edges or Products
        The similarity graph. `graph_ @ vectors` applies it; once pruned, `graph_.matrix` is a sparse matrix.
    modularity_ : float
    parts_ : list of str
        The parts of `system` for which there was evidence.

    Examples
    --------
    >>> ties = np.kron(np.eye(2), np.ones((3, 3)))
    >>> SimilarityGraph().fit(ties).labels_
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        system: str = "linglink",
        n_names: int = 1000,
        n_components: int = 50,
        n_neighbors: int | None = 100,
        algorithm: str = "newman",
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.system = system
        self.n_names = n_names
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.random_state = random_state

    def fit(
        self,
        ties: Any = None,
        y: None = None,
        *,
        targets: Any = None,
        names: Any = None,
        names_received: Any = None,
        ids: Sequence[str] | None = None,
        remember: Remember = lambda step, inputs, work: work(),
    ) -> Self:
        """Fit to whichever matrices there are, each with a row for every citizen.

        `ties` is square and directed, and `targets` has the other things that citizens point at, such as sites and
        threads. `names` counts the names that each uses, and `names_received` those in messages aimed at each.
        `ids` break ties between equal neighbours, so that the order of the rows does not. `remember` may give what
        `work` gave before for the same inputs: none of that depends on `n_clusters`.
        """
        self.check_settings()
        self.links_, self.names_ = self.features(ties, targets, names, names_received)
        size = len(self.names_)
        self._priority = linalg.lots(range(size) if ids is None else ids, self.random_state)

        if self.n_neighbors is None and self.algorithm != "newman" and size > _MOST_UNPRUNED:
            raise InputError(f"Above {_MOST_UNPRUNED:,} citizens only Newman's method can do without pruning.")
        inputs = [self.links_, self.names_, self._priority, self.n_neighbors]

        def neighbours() -> dict[str, Any]:
            near = nearest(self.links_, self.names_, self.n_neighbors or size, self._priority)
            return {"graph": near.maximum(near.T).copy()}  # a copy is without the spare room

        self.graph_: hierarchy.Graph = hierarchy.Products(self.links_, self.names_)
        if self.n_neighbors or self.algorithm != "newman":
            self.graph_ = hierarchy.Edges(edges := remember("neighbours", inputs, neighbours)["graph"])
        degree = hierarchy.degrees(self.graph_, size)
        own = self.graph_.diagonal() if isinstance(self.graph_, hierarchy.Products) else 0
        placed = degree - own > STEP / 2
        wanted = self.n_clusters or 0
        if placed.sum() < max(2, wanted):
            raise TooLittleData(
                f"Only {placed.sum()} citizens are like any other, too few for {max(2, wanted)} groups."
            )

        def splits() -> dict[str, Any]:
            if self.algorithm != "newman":
                return vars(hierarchy.louvain(edges, placed, self.algorithm == "leiden", self.random_state))
            whole = hierarchy.Hierarchy(np.where(placed, 0, -1), [], natural=0)
            return vars(hierarchy.newman(self.graph_, degree, whole, 0, self.random_state))

        found = hierarchy.Hierarchy(**remember("splits", [*inputs, self.algorithm, self.random_state], splits))
        if found.natural < wanted:
            found = hierarchy.newman(self.graph_, degree, found, wanted, self.random_state)
        self.hierarchy_ = found
        self.labels_ = found.cut(wanted or found.natural)
        self.centrality_ = hierarchy.centrality(self.graph_, self.labels_)
        self.modularity_ = hierarchy.modularity(self.graph_, degree, self.labels_)
        return self

    def most_similar(self, count: int) -> sparse.csr_array:
        """Each citizen's `count` nearest, with their similarities."""
        if isinstance(self.graph_, hierarchy.Edges):
            return strongest(self.graph_.matrix, min(count, self.n_neighbors or count), self._priority)
        return nearest(self.links_, self.names_, count, self._priority)

    def check_settings(self) -> None:
        for part in self._parts():
            require_choice("similarity system", part, (*SYSTEMS, *PARTS))
        require_choice("algorithm", self.algorithm, ("newman", "louvain", "leiden"))
        if self.n_clusters is not None and self.n_clusters < 2:
            raise InputError(f"The number of communities must be 2 or more, not {self.n_clusters}.")
        if min(self.n_names, self.n_components, 1 if self.n_neighbors is None else self.n_neighbors) < 1:
            raise InputError("The numbers of names, dimensions and neighbours must be 1 or more.")

    def _parts(self) -> list[str]:
        return "+".join(SYSTEMS.get(part, part) for part in self.system.lower().split("+")).split("+")

    def features(self, ties: Any, targets: Any, names: Any, names_received: Any) -> tuple[sparse.csr_array, np.ndarray]:
        """Rows whose dot product is the summed similarity: sparse for links, dense for names."""
        given = ties, targets, names, names_received
        size = next((np.shape(matrix)[0] for matrix in given if matrix is not None), 0)
        ties, targets, names, received = (
            sparse.csr_array((size, 0)) if matrix is None else linalg.as_counts(matrix, name, size)
            for matrix, name in zip(given, ("ties", "targets", "names", "names_received"), strict=True)
        )
        if ties.shape[1] not in (0, size):
            raise InputError(f"ties must be square; its shape is {ties.shape}.")
        ties = linalg.off_diagonal(ties) if ties.shape[1] else sparse.csr_array((size, size))
        evidence = {
            "cocit": sparse.csr_array(ties.T),
            "coref": sparse.hstack([ties, targets], format="csr"),
            "lingcoref": names,
            "lingcocit": received,
        }
        self.parts_ = [part for part in PARTS if part in self._parts() and evidence[part].nnz]
        if not self.parts_:
            raise TooLittleData(f"There are no links or names of the kinds that the system {self.system!r} compares.")
        links = [linalg.unit_rows(linalg.binary(evidence[part])) for part in self.parts_ if part in PARTS[:2]]
        reduced = [self._reduce(evidence[part]) for part in self.parts_ if part in PARTS[2:]]
        return sparse.hstack([sparse.csr_array((size, 0)), *links], format="csr"), np.hstack(
            [np.zeros((size, 0)), *reduced]
        )

    def _reduce(self, counts: sparse.csr_array) -> np.ndarray:
        """The commonest names, weighted by positive pointwise mutual information, reduced, as unit rows."""
        counts = counts[:, np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: self.n_names])]
        ratios = linalg.scale(
            counts, counts.sum() * linalg.inverse(counts.sum(axis=1)), linalg.inverse(counts.sum(axis=0))
        )
        information = linalg.with_data(ratios, np.log(ratios.data).round(12).clip(0))
        left, values, _ = linalg.singular_vectors(information, self.n_components, self.random_state)
        return linalg.unit_rows(left * values, floor=1e-6)
