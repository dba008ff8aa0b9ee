"""pairGraphText on a study."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ... import spread
from ...analytics import attention, keywords, linalg
from ...analytics.factions.variants import Variant
from ...analytics.pairgraphtext import PairGraphText
from ...errors import TooLittleData
from ...results import Result
from ...settings import Settings
from .. import checks, features, summaries, tallies
from ..study import Study, once

CREDIT = "Clusters of citizens and threads were found by pairGraphText (Zhang and others 2018)."
WORKS = (
    "Zhang, Poux-Berthe, Wells, Koc-Michalska and Rohe (2018). Discovering political topics in Facebook discussion "
    "threads with graph contextualization. Annals of Applied Statistics.",
)
_REFITTED = 5000  # the citizens whom it is fitted to again
_GRAPHS = {
    "threads": "who writes in which thread",
    "ties": "the ties between citizens, since threads do not tell them apart",
    "text": "text alone, since nobody shares a thread or a tie",
}
_MOST_WALLS = 50  # columns of the stored Ψ matrices


def estimator(settings: Settings) -> PairGraphText:
    return PairGraphText(
        settings.k if settings.kc is None else settings.kc,
        settings.k if settings.kp is None else settings.kp,
        text_weight=settings.text_weight,
        weighting=settings.weighting,
        alpha=settings.alpha,
        call_response=settings.call_response,
        random_state=settings.seed,
    )


@once
def fit(study: Study, settings: Settings) -> PairGraphText:
    matrices, model, graph = study.matrices, estimator(settings), _graph(study)
    if graph != "ties" and settings.k and settings.kp is None:
        model.set_params(n_column_clusters=min(settings.k, len(matrices.threads)))
    if graph == "text":
        model.set_params(text_weight=np.inf)
    return model.fit(*inputs(study))


def inputs(study: Study) -> tuple[sparse.csr_array, sparse.csr_array, sparse.csr_array | None]:
    m = study.matrices
    return (features.tie_graph(m), m.X, None) if _graph(study) == "ties" else (m.A, m.X, m.Y)


def _graph(study: Study) -> str:
    """Which of `_GRAPHS` this corpus offers."""
    matrices = study.matrices
    ties, meetings = matrices.all_ties(), linalg.binary(matrices.A)
    meet = np.count_nonzero(meetings @ (meetings.sum(axis=0) > 1))
    tied = np.count_nonzero(ties.sum(axis=0) + ties.sum(axis=1))
    if len(matrices.threads) > 1 and 2 * meet >= tied and (meet or matrices.X.nnz):
        return "threads" if meet else "text"
    if not tied:
        raise TooLittleData("pairGraphText needs two or more threads with words or shared writers, or else ties.")
    return "ties"


def run(study: Study, settings: Settings) -> Result:
    matrices, corpus, model, graph = study.matrices, study.corpus, fit(study, settings), _graph(study)
    on_threads = graph != "ties"
    labels, centrality = model.row_labels_, model.row_centrality_
    lineage = study.lineages["pairgraphtext"]
    result = summaries.result("pairgraphtext", study, settings, labels, centrality)
    ids, groups = result.ids, result.groups
    diagnostics = _diagnostics(study, model) | {"ids": ids[:-1].tolist()}
    stored = {f"rows.{name}": value for name, value in model.rows_.items()}
    stored |= {"ids": ids[:-1], "stems": matrices.stems, "comments_only": settings.comments_only}
    stored["languages"] = study.reading()["languages"]
    threads = np.full(len(corpus.threads), -1), np.zeros(len(corpus.threads))
    pairs = []
    if on_threads:
        thread_ids = lineage.ids("Thread", corpus.threads, model.column_labels_)
        threads = thread_ids[model.column_labels_], model.column_centrality_
        _add_threads(groups, study, model, thread_ids, settings)
        diagnostics |= _psi(study, model) | {"threadIds": thread_ids[:-1].tolist()}
        pairs = tallies.comments_in(study, labels, model.column_labels_, diagnostics["psi"], ids, thread_ids)
        stored |= {f"columns.{name}": value for name, value in model.columns_.items()}
        stored |= {"threads": matrices.threads, "thread_ids": thread_ids[:-1]}
        stored |= {"column_loadings": model.column_loadings_, "Citizen.row_loadings": model.row_loadings_}
    else:
        stored["Citizen.column_loadings"] = model.column_loadings_
    table = summaries.labelled(corpus.threads, "cluster", threads[0], Centrality=threads[1]).drop_nulls()
    result.properties |= {"Thread": table, "Post": table}

    remarks = [f"Found from {_GRAPHS[graph]}{', and from the words' if 0 < model.h_ < np.inf else ''}."]
    if model.n_clusters is None:
        scree = ", ".join(f"{value:.3g}" for value in model.singular_values_[: labels.max() + 4])
        remarks.append(f"The number of clusters is at the widest gap in the scree ({scree}); --k sets another.")
    reasons = {"they wrote nothing that this method counts": matrices.A.sum(axis=1) == 0} if on_threads else {}
    remarks += summaries.unplaced(labels, reasons, "nothing joins them to the rest")
    result.remarks[:0], result.diagnostics, result.model = remarks, diagnostics, stored
    result.settings = {**model.get_params(), "text_weight": str(model.text_weight), "graph": graph}
    result.unused_id, result.leanings, result.edges = (
        lineage.after(groups),
        model.row_embedding_,
        {"COMMENTS_IN": pairs},
    )
    return result


def slow_checks(study: Study, settings: Settings, _: np.ndarray) -> dict[str, Any]:
    """Refits under other settings. In a large study, each is compared with a fit to the same, most active citizens."""
    model, (A, X, Y) = fit(study, settings), inputs(study)
    k, labels = int(model.row_labels_.max()) + 1, model.row_labels_
    model = clone(model).set_params(n_clusters=k)
    if A.shape[0] > _REFITTED:
        rows = np.sort(np.argsort(-A.sum(axis=1), kind="stable")[:_REFITTED])
        A, X = A[rows][:, rows] if Y is None else A[rows], X[rows]
        try:
            labels = model.fit(A, X, Y).row_labels_
        except TooLittleData:
            return {"variants": []}
    trials: list[tuple[str, float, dict[str, Any]]] = [("seed", (settings.seed + 1) % 2**32, {})]
    trials[0][2]["random_state"] = trials[0][1]
    trials += [("k", n, {"n_clusters": n, "n_column_clusters": min(n, A.shape[1])}) for n in (k - 1, k + 1) if n > 1]
    if X.nnz and model.text_weight < np.inf:
        weights = {0.0, 2 * model.text_weight or 1.0} - {model.text_weight}
        trials += [("text weight", weight, {"text_weight": weight}) for weight in sorted(weights)]
    variants = spread.each(_refit, trials, clone(model), (A, X, Y), threads=2)
    return {"variants": checks.compared(labels, filter(None, variants))}


def _refit(model: PairGraphText, inputs: tuple[Any, ...], trial: tuple[str, float, dict[str, Any]]) -> Variant | None:
    setting, value, changes = trial
    with suppress(TooLittleData):
        return setting, value, clone(model).set_params(**changes).fit(*inputs).row_labels_
    return None


def _add_threads(
    groups: list[dict[str, Any]], study: Study, model: PairGraphText, ids: np.ndarray, settings: Settings
) -> None:
    """Thread cluster i is described on the node of citizen cluster i; `psi` says how the two kinds meet."""
    labels, matrices, messages = model.column_labels_, study.matrices, study.corpus.messages
    words = keywords.top(matrices.Y, labels, 15, settings.keyword_score)
    thread = messages["thread"].to_numpy()
    central = keywords.central_messages(
        linalg.binary(study.words.counts), thread, labels, model.column_centrality_, words, 5
    )
    for label, size in enumerate(np.bincount(labels[labels >= 0])):
        group = next((group for group in groups if group["id"] == ids[label]), None)
        if group is None:
            groups.append(group := {"id": int(ids[label]), "size": 0})
        group |= {
            "threadCount": int(size),
            "threadKeywords": [matrices.words[word] for word in words[label]],
            "centralThreads": [matrices.threads[row] for row in thread[central[label]]],
        }


def _diagnostics(study: Study, model: PairGraphText) -> dict[str, Any]:
    found: dict[str, Any] = {"h": model.h_ if model.h_ < np.inf else "inf", "scree": model.singular_values_.tolist()}
    if model.call_response_ is not None:
        pairs, words = model.call_response_.tocoo(), study.matrices.words
        strongest = np.argsort(-np.abs(pairs.data), kind="stable")[:30]
        found["callResponse"] = [[words[pairs.row[i]], words[pairs.col[i]], float(pairs.data[i])] for i in strongest]
    return found


def _psi(study: Study, model: PairGraphText) -> dict[str, Any]:
    walls = sparse.csr_array(study.matrices.thread_walls.T)
    largest = np.sort(np.argsort(-walls.sum(axis=1), kind="stable")[:_MOST_WALLS])
    each_thread = sparse.eye_array(walls.shape[1], format="csr")
    return {
        "psi": attention.psi(study.comments, model.row_labels_, linalg.membership(model.column_labels_)).tolist(),
        "psiCitizens": attention.psi(study.comments, model.row_labels_, walls[largest]).tolist(),
        "psiThreads": attention.psi(each_thread, model.column_labels_, walls[largest]).tolist(),
        "walls": study.corpus.walls["name"].gather(largest).to_list(),
    }
