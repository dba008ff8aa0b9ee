"""Clustering documents on their words alone."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import silhouette_score
from sklearn.utils.extmath import safe_sparse_dot

from ..errors import InputError, TooLittleData, require_choice
from . import covariates, linalg, vocabularies

ROUTES, WEIGHTINGS = ("kmeans", "agglomerative"), ("tfidf", "counts")
MOST_CHOSEN = 10
MOST_IN_TREE = 4000  # documents: the distances between them are all held
_JUDGED = 2000  # documents whose silhouettes are averaged
_BRANCHES = 24  # of the tree that is kept for drawing

Split = Callable[[int], np.ndarray | None]  # k → each document's label, if there is such a clustering


class TextClustering(ClusterMixin, BaseEstimator):
    """Clusters documents by k-means on principal components, or by Ward's linkage of their cosine distances.

    Parameters
    ----------
    n_clusters : int, optional
        By default the number from 2 to 10 with the highest mean silhouette.
    vocabulary : {"all", "tenth", "lda"}
        Every word, the commonest tenth, or by iterative LDA `n_topic_words` for each of `n_topics` (by default 5).
    weighting : {"tfidf", "counts"}
        Either way, each document is scaled to length 1.
    route : {"kmeans", "agglomerative"}
        The tree is of at most 4,000 documents. Any others join the nearest cluster.
    n_components : int, default=50
    min_size : int, optional
        No cluster is smaller: outliers join the nearest. By default 1% of the documents, and from 10 on at least 2.
    random_state : int, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Numbered by size. -1 for a document that has no word of the vocabulary.
    centrality_ : ndarray of float
        The cosine of each document and its cluster's centroid.
    vocabulary_ : ndarray of int
        The columns that were used.
    silhouettes_ : dict
        For each number of clusters that was tried and is possible.
    embedding_ : ndarray of shape (documents, components)
    min_size_ : int
    tree_ : dict or None
        The top of the dendrogram: a SciPy `linkage` of branches, with each one's `sizes` and `labels`.

    Examples
    --------
    >>> counts = np.kron(np.eye(2), np.ones((3, 2))) + np.eye(6, 4)
    >>> TextClustering(2).fit_predict(counts)
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        vocabulary: str = "all",
        weighting: str = "tfidf",
        route: str = "kmeans",
        n_components: int = 50,
        min_size: int | None = None,
        n_topics: int | None = None,
        n_topic_words: int = 30,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.vocabulary = vocabulary
        self.weighting = weighting
        self.route = route
        self.n_components = n_components
        self.min_size = min_size
        self.n_topics = n_topics
        self.n_topic_words = n_topic_words
        self.random_state = random_state

    def check_settings(self) -> None:
        for name, value, least, most in (
            ("number of clusters", self.n_clusters, 2, 200),
            ("number of components", self.n_components, 1, 400),
            ("least size of a cluster", self.min_size, 1, 2**31),
            ("number of topics", self.n_topics, 1, 100),
            ("number of words in a topic", self.n_topic_words, 1, 1000),
        ):
            if value is not None and not least <= value <= most:
                raise InputError(f"The {name} must be from {least} to {most:,}, not {value}.")
        require_choice("vocabulary", self.vocabulary, vocabularies.VOCABULARIES)
        require_choice("word weighting", self.weighting, WEIGHTINGS)
        require_choice("route", self.route, ROUTES)

    def fit(self, counts: Any, y: None = None) -> Self:
        """Fit to documents × words."""
        self.check_settings()
        counts = linalg.as_counts(counts, "counts", dtype=np.float32)
        if not counts.nnz:
            raise TooLittleData("Text clustering needs words that several messages share, and there are none.")
        self.vocabulary_ = self._vocabulary(counts)
        counts = counts if len(self.vocabulary_) == counts.shape[1] else counts[:, self.vocabulary_]
        rows = np.flatnonzero(np.diff(counts.indptr))
        self.min_size_ = self.min_size or max(1 + (len(rows) >= 10), len(rows) // max(100, 10 * (self.n_clusters or 0)))
        if len(rows) < (least := self.n_clusters or 2) * self.min_size_:
            raise TooLittleData(
                f"{least} clusters need {least * self.min_size_:,} documents with words; there are {len(rows):,}."
            )
        tfidf = TfidfTransformer(sublinear_tf=counts.data.min() >= 1)
        vectors = sparse.csr_array(tfidf.fit_transform(counts[rows])) if self.weighting == "tfidf" else counts[rows]
        vectors = linalg.unit_rows(vectors)

        left, values, _ = linalg.singular_vectors(
            covariates.centred(vectors), self.n_components, self.random_state, 1e-3
        )
        if not (real := values > 1e-4 * np.sqrt(len(rows))).any():
            raise TooLittleData("All documents use the same words, so there are no clusters to find.")
        points = linalg.unit_rows(left[:, real] * values[real]).astype(np.float32)
        self.tree_: dict[str, list] | None = None
        if self.route == "kmeans":
            labels = self._best(lambda k: self._polished(self._k_means(points, k), vectors), points)
        else:
            labels = self._agglomerate(vectors)

        self.labels_, self.centrality_ = np.full(counts.shape[0], -1), np.full(counts.shape[0], np.nan)
        self.embedding_ = np.zeros((counts.shape[0], points.shape[1]), np.float32)
        self.labels_[rows], self.embedding_[rows] = labels, points
        self.centrality_[rows] = _likeness(vectors, labels)[np.arange(len(rows)), labels].clip(0, 1)
        return self

    def _vocabulary(self, counts: sparse.csr_array) -> np.ndarray:
        if self.vocabulary == "lda":
            topics = vocabularies.of_topics(counts, self.n_topics or 5, self.n_topic_words, self.random_state)
            return np.sort(np.concatenate(topics))
        return vocabularies.commonest(counts) if self.vocabulary == "tenth" else np.arange(counts.shape[1])

    def _best(self, split: Split, points: Any) -> np.ndarray:
        """The clustering with the highest silhouette, by cosine among these points."""
        size = points.shape[0]
        judged = np.sort(np.random.default_rng(self.random_state).permutation(size)[:_JUDGED])
        distances, found = _distances(points[judged]), {}
        for k in [self.n_clusters] if self.n_clusters else range(2, min(MOST_CHOSEN, size // self.min_size_) + 1):
            if (labels := split(k)) is not None:
                found[k] = linalg.by_size(labels)
        if not found:
            raise TooLittleData(
                f"The documents do not fall into {self.n_clusters or 'two or more'} clusters of at least "
                f"{self.min_size_:,}. Lower --k or --min-size."
            )
        self.silhouettes_ = {
            k: float(silhouette_score(distances, own, metric="precomputed")) if 1 < len(set(own)) < len(own) else 0.0
            for k, labels in found.items()
            for own in [labels[judged]]
        }
        return found[max(found, key=self.silhouettes_.__getitem__)]

    def _k_means(self, points: np.ndarray, k: int) -> np.ndarray | None:
        """A cluster that is too small is set aside, and the rest are clustered again."""
        aside = np.zeros(len(points), bool)
        for _ in range(6):
            labels, centres = linalg.k_means(points * ~aside[:, None], k, self.random_state)
            if len(centres) < k:
                break
            labels[labels < 0] = (points[labels < 0] @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            if not (small := np.bincount(labels)[labels] < self.min_size_).any():
                return labels
            aside |= small
        return None

    def _polished(self, labels: np.ndarray | None, vectors: sparse.csr_array) -> np.ndarray | None:
        """A few more steps of k-means on all the words bring back what the components left out."""
        if labels is None:
            return None
        for _ in range(10):
            nearest = _likeness(vectors, labels).argmax(axis=1)
            if (nearest == labels).all() or np.bincount(nearest, minlength=labels.max() + 1).min() < self.min_size_:
                break
            labels = nearest
        return labels

    def _agglomerate(self, vectors: sparse.csr_array) -> np.ndarray:
        size = vectors.shape[0]
        drawn = np.sort(np.random.default_rng(self.random_state).permutation(size)[:MOST_IN_TREE])
        tree = hierarchy.ward(np.sqrt(2 * squareform(_distances(vectors[drawn]), checks=False), dtype=np.float64))

        def split(k: int) -> np.ndarray | None:
            """Cut lower until k branches are large enough. The rest join the nearest of those."""
            for count in range(k, min(len(drawn), k + 100) + 1):
                branches = linalg.by_size(hierarchy.fcluster(tree, count, "maxclust"))
                if (np.bincount(branches) * size >= self.min_size_ * len(drawn)).sum() >= k:
                    labels = np.full(size, -1)
                    labels[drawn] = np.where(branches < k, branches, -1)
                    labels = np.where(labels < 0, _likeness(vectors, labels).argmax(axis=1), labels)
                    if np.bincount(labels).min() >= self.min_size_:
                        return labels
            return None

        labels = self._best(split, vectors)
        self.tree_ = _top_of(tree, labels[drawn], min(len(drawn), max(_BRANCHES, labels.max() + 1)))
        return labels


def _distances(unit_rows: Any) -> np.ndarray:
    distances = (1 - safe_sparse_dot(unit_rows, unit_rows.T, dense_output=True)).clip(0)
    np.fill_diagonal(distances, 0)
    return np.where(distances < 1e-6, 0, distances)


def _likeness(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Documents × clusters: the cosine with each centroid."""
    return vectors @ linalg.unit_rows((linalg.membership(labels) @ vectors).toarray()).T


def _top_of(tree: np.ndarray, labels: np.ndarray, count: int) -> dict[str, list]:
    """The last merges as a tree of their own, whose leaves are `count` branches."""
    nodes, last = hierarchy.to_tree(tree, rd=True)[1], tree[len(tree) - count + 1 :].copy()
    joined = np.unique(last[:, :2]).astype(int)  # the branches, and then the nodes that these merges made
    last[:, :2] = np.searchsorted(joined, last[:, :2])
    weights = [1.0] * count
    for merge in last:
        weights.append(weights[int(merge[0])] + weights[int(merge[1])])
    last[:, 3] = weights[count:]
    members = [labels[nodes[branch].pre_order()] for branch in joined[:count]]
    return {
        "linkage": last.tolist(),
        "sizes": list(map(len, members)),
        "labels": [int(np.bincount(own).argmax()) for own in members],
    }
