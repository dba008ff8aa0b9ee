"""pairGraphText: co-clustering citizens and threads by who comments where, and in what words."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError, TooLittleData, require_choice
from . import covariates, linalg, placing

MOST_CHOSEN = 10  # the largest number of clusters that the scree may choose


class PairGraphText(BaseEstimator):
    """Spectral co-clustering of S = L + h·X T Yᵀ, which is only ever applied as an operator.

    Zhang, Poux-Berthe, Wells, Koc-Michalska and Rohe (2018), Annals of Applied Statistics.

    Parameters
    ----------
    n_clusters : int, optional
        Clusters of rows (citizens), Kc. By default the widest gap in the scree, from 2 to 10.
    n_column_clusters : int, optional
        Clusters of columns (threads), Kp. By default as many as of rows.
    text_weight : float, default=1
        0 is di-sim, and infinity is text alone. 1 gives both parts of S the same second singular value.
    h : float, optional
        The paper's raw weight, in place of `text_weight`.
    weighting : {"scaled", "plain", "tfidf"}
    alpha : float, default=0.05
        The share of the call-response matrix that is kept.
    call_response : {"learned", "ones", "identity"}
        T. With "identity" on a square graph, the method is covariate-assisted spectral clustering.
    random_state : int, default=0

    Attributes
    ----------
    row_labels_, column_labels_ : ndarray of int
        Numbered by size. -1 where there is no evidence, or none that bears on the clusters.
    row_centrality_, column_centrality_ : ndarray of float
        Each unit row's dot product with its centroid; NaN where the label is -1.
    row_embedding_, column_embedding_ : ndarray of shape (n, min(Kc, Kp))
    row_centers_, column_centers_ : ndarray of shape (clusters, min(Kc, Kp))
    singular_values_ : ndarray
        The scree of S.
    call_response_ : csr_array of shape (citizen words, thread words), or None unless it was learned
    h_ : float

    Examples
    --------
    >>> A = np.kron(np.eye(2), np.ones((3, 2))) + 0.1
    >>> PairGraphText(2).fit(A).row_labels_
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        n_column_clusters: int | None = None,
        *,
        text_weight: float = 1.0,
        h: float | None = None,
        weighting: str = "scaled",
        alpha: float = 0.05,
        call_response: str = "learned",
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_column_clusters = n_column_clusters
        self.text_weight = text_weight
        self.h = h
        self.weighting = weighting
        self.alpha = alpha
        self.call_response = call_response
        self.random_state = random_state

    def fit(self, A: Any, X: Any = None, Y: Any = None) -> Self:
        """Fit to A (citizens × threads), X (citizens × words) and Y (threads × words). On a square graph Y may be X."""
        self.check_settings()
        A = linalg.as_counts(A, "A")
        if (X is None and Y is not None) or (Y is None and X is not None and A.shape[0] != A.shape[1]):
            raise InputError("Give both X and Y. Only on a square graph can X stand for both.")
        if X is None:
            X, Y = (sparse.csr_array((size, 0)) for size in A.shape)
        X, Y = linalg.as_counts(X, "X", A.shape[0]), linalg.as_counts(X if Y is None else Y, "Y", A.shape[1])
        self._shape = A.shape
        rows = np.flatnonzero(A.sum(axis=1) + X.sum(axis=1))
        columns = np.flatnonzero(A.sum(axis=0) + Y.sum(axis=1))
        for wanted, have, what in ((self.n_clusters, rows, "rows"), (self.n_column_clusters, columns, "columns")):
            if len(have) < max(2, wanted or 2):
                raise TooLittleData(
                    f"{max(2, wanted or 2)} clusters need as many {what} with data; there are {len(have)}."
                )
        if (len(rows), len(columns)) != A.shape:
            A, X, Y = A[rows][:, columns], X[rows], Y[columns]

        row_scale, column_scale = linalg.regularised(A.sum(axis=1)), linalg.regularised(A.sum(axis=0))
        L = linalg.scale(A, row_scale, column_scale)
        x_weights, y_weights = (covariates.word_weights(words, self.weighting) for words in (X, Y))
        X, Y = covariates.weighted(X, self.weighting, x_weights), covariates.weighted(Y, self.weighting, y_weights)
        S, pairing = self._combine(L, X, Y)

        given = [k for k in (self.n_clusters, self.n_column_clusters) if k]
        # The scree's flat tail converges slowly and needs few digits. Only the vectors that are used must be exact.
        U, values, V = linalg.singular_vectors(S, max(MOST_CHOSEN, min(given, default=0)) + 1, self.random_state, 1e-2)
        kc = self.n_clusters or widest_gap(values)
        kp = self.n_column_clusters or kc
        U, V, self.singular_values_ = U[:, : min(kc, kp)], V[:, : min(kc, kp)], values
        if not np.allclose(S.H @ U / values[: V.shape[1]], V, rtol=0, atol=1e-4 / np.sqrt(len(V))):
            U, values[: V.shape[1]], V = linalg.singular_vectors(S, V.shape[1], self.random_state)

        self.row_embedding_, self.row_labels_, self.row_centers_, self.row_centrality_ = self._cluster(U, kc, rows, 0)
        self.column_embedding_, self.column_labels_, self.column_centers_, self.column_centrality_ = self._cluster(
            V, kp, columns, 1
        )

        # A new row's point is its row of S times V/σ, and a new column's likewise with U/σ.
        U, V, by_graph = U / values[: V.shape[1]], V / values[: V.shape[1]], self.h_ != np.inf
        self.row_loadings_, self.column_loadings_ = (np.zeros((size, V.shape[1]), np.float32) for size in self._shape)
        self.row_loadings_[rows] = row_scale[:, None] * U * by_graph
        self.column_loadings_[columns] = column_scale[:, None] * V * by_graph
        to_x = None if pairing is None else pairing @ (covariates.centred(Y).H @ V)
        to_y = None if pairing is None else pairing.H @ (covariates.centred(X).H @ U)
        self.rows_ = self._side(X, x_weights, to_x, self.row_centers_, A.sum())
        self.columns_ = self._side(Y, y_weights, to_y, self.column_centers_, A.sum())
        return self

    def predict(self, A: Any, X: Any = None) -> np.ndarray:
        """The clusters of new rows, from their counts over the fitted threads and words."""
        check_is_fitted(self)
        A = linalg.as_counts(A, "A")
        X = sparse.csr_array((A.shape[0], len(self.rows_["word_means"]))) if X is None else X
        return placing.nearest_cluster(self.rows_, self.column_loadings_, A, linalg.as_counts(X, "X", A.shape[0]))[0]

    def _side(
        self, words: sparse.csr_array, weights: np.ndarray, loadings: Any, centres: np.ndarray, messages: float
    ) -> dict[str, Any]:
        return {
            "weighting": self.weighting,
            "word_weights": weights,
            "word_means": covariates.means(words),
            "word_loadings": np.zeros((words.shape[1], centres.shape[1])) if loadings is None else loadings,
            "mean_degree": float(messages / words.shape[0]),
            "centres": centres,
        }

    def check_settings(self) -> None:
        for name, k in (("clusters", self.n_clusters), ("thread clusters", self.n_column_clusters)):
            if k is not None and k < 2:
                raise InputError(f"The number of {name} must be 2 or more, not {k}.")
        if not self.text_weight >= 0 or not (self.h is None or self.h >= 0):
            raise InputError("The text weight must be 0 or more.")
        if not 0 < self.alpha <= 1:
            raise InputError(f"alpha must be above 0 and at most 1, not {self.alpha}.")
        require_choice("weighting", self.weighting, covariates.WEIGHTINGS)
        require_choice("call-response matrix", self.call_response, ("learned", "ones", "identity"))

    def _combine(
        self, L: sparse.csr_array, X: sparse.csr_array, Y: sparse.csr_array
    ) -> tuple[LinearOperator, LinearOperator | None]:
        """S, and the h·T in it."""
        graph = linalg.operator(L.shape, L.__matmul__, L.T.__matmul__)
        weight = self.text_weight if self.h is None else self.h
        self.h_, self.call_response_ = 0.0, None
        if weight == 0 or not (X.nnz and Y.nnz):
            if weight == np.inf:
                raise TooLittleData("Clustering on text alone needs words, and there are none.")
            return graph, None
        if self.call_response == "learned":
            self.call_response_ = T = covariates.call_response(L, X, Y, self.alpha)
            pairing = linalg.operator(T.shape, T.__matmul__, T.T.__matmul__)
        elif self.call_response == "ones":
            pairing = aslinearoperator(np.ones((X.shape[1], 1))) @ aslinearoperator(np.ones((1, Y.shape[1])))
        elif X.shape[1] == Y.shape[1]:
            pairing = aslinearoperator(sparse.eye_array(X.shape[1]))
        else:
            raise InputError("An identity call-response matrix needs the same words in X and Y.")
        text = covariates.centred(X) @ (pairing @ covariates.centred(Y).H)
        if weight == np.inf:
            self.h_ = weight
            return text, pairing
        self.h_ = weight if self.h is not None else weight * self._balance(graph, text)
        return graph + self.h_ * text, self.h_ * pairing

    def _balance(self, graph: LinearOperator, text: LinearOperator) -> float:
        """The h that equates the second singular values, or the first where a part has no second."""
        tops = [linalg.singular_vectors(part, 2, self.random_state, 3e-3)[1] for part in (graph, text)]
        rank = min(map(len, tops))
        return float(tops[0][rank - 1] / tops[1][rank - 1]) if rank else float(not len(tops[0]))

    def _cluster(self, vectors: np.ndarray, k: int, kept: np.ndarray, axis: int) -> tuple[np.ndarray, ...]:
        points = np.zeros((self._shape[axis], vectors.shape[1]))
        points[kept] = linalg.unit_rows(vectors, floor=1e-6)
        labels, centres = linalg.k_means(points, k, self.random_state)
        if len(centres) < (1 if axis else 2):
            raise TooLittleData("All rows are alike, so there are no clusters to find.")
        return points, labels, centres, np.where(labels >= 0, (points * centres[labels]).sum(axis=1), np.nan)


def widest_gap(values: np.ndarray) -> int:
    """The k, from 2 to `MOST_CHOSEN`, after which the scree falls by the largest share."""
    values = values[1 : MOST_CHOSEN + 1]
    return 2 + int(np.argmax(values[:-1] / values[1:])) if len(values) > 1 else 2
