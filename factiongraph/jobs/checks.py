"""What a reviewer will ask of a run's groups: do they only repeat the walls, hold up, and beat chance?"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import sentences
from ..analytics import polarisation, positions
from ..analytics.factions.variants import Variant
from ..analytics.nicknames import are_nicknames
from ..analytics.scores import agreement, kept_together
from ..errors import TooLittleData
from ..records import Result
from ..settings import Settings
from . import clusters, communities, factions
from .study import Study

_REFITTED = 5000  # the citizens whom pairGraphText is fitted to again


def add(results: dict[str, Result], study: Study, settings: Settings, *, quick: bool) -> None:
    """Put the checks among each result's diagnostics and remarks. `quick` leaves out those that fit anything again."""
    mapped = False
    for method in ("factions", "pairgraphtext", "similarity"):
        if not (result := results.get(method)):
            continue
        labels = result.properties["Citizen"][result.label].fill_null(-1).to_numpy()
        found: dict[str, Any] = {"remarks": list(result.remarks)}
        if method == "factions" and not quick:
            found["polarisation"] = polarisation.against_chance(study.ties, labels, settings.seed)
        if result.groups:
            _mark_nicknames(result.groups, study)
            found["repeatsWalls"] = _repeats_walls(labels, study.favourite_wall)
            if method == "factions" and not quick:
                found["variants"] = _compared(labels, factions.fit(study, settings).variants())
            elif method == "pairgraphtext" and not quick:
                found["variants"] = _cluster_variants(study, settings)
            if not mapped:
                result.model["Citizen.position"], mapped = _positions(method, study, settings, labels), True
        result.diagnostics |= found
        result.remarks += sentences.checks(result.label, result.diagnostics)


def _mark_nicknames(groups: list[dict[str, Any]], study: Study) -> None:
    """List those of each group's keywords that are what some citizen is called, for the report to leave out."""
    column = {word: number for number, word in enumerate(study.words.spellings)}
    own = [[*group.get("keywords", ()), *group.get("threadKeywords", ())] for group in groups]
    words = sorted({word for keywords in own for word in keywords})
    marked = are_nicknames(study.corpus, study.words.counts[:, [column[word] for word in words]])
    nicknames = {word for word, is_one in zip(words, marked, strict=True) if is_one}
    for group, keywords in zip(groups, own, strict=True):
        group["nicknames"] = sorted(nicknames.intersection(keywords))


def _repeats_walls(labels: np.ndarray, walls: np.ndarray) -> dict[str, float] | None:
    """`guessed` is the share whose group is the commonest on their favourite wall; `blind`, the largest's share."""
    both = (labels >= 0) & (walls >= 0)
    if len(np.unique(walls[both])) < 2:
        return None
    score = agreement(labels[both], walls[both])
    blind = np.bincount(labels[both]).max() / both.sum()
    return {"ami": round(score.ami, 3), "guessed": round(score.purity, 3), "blind": round(float(blind), 3)}


def _compared(labels: np.ndarray, variants: Iterable[Variant]) -> list[dict[str, Any]]:
    rows = []
    for setting, value, other in variants:
        if (both := (labels >= 0) & (other >= 0)).any():
            ours, theirs = labels[both], other[both]
            kept = kept_together(theirs, ours) if 1 < len(set(theirs)) < len(set(ours)) else kept_together(ours, theirs)
            ami = agreement(ours, theirs).ami
            rows.append({"setting": setting, "value": value, "ami": round(ami, 3), "kept": round(kept, 3)})
    return rows


def _cluster_variants(study: Study, settings: Settings) -> list[dict[str, Any]]:
    """In a large study, each is compared with a fit to the same, most active citizens."""
    model, (A, X, Y) = clusters.fit(study, settings), clusters.inputs(study)
    k, labels = int(model.row_labels_.max()) + 1, model.row_labels_
    model = clone(model).set_params(n_clusters=k)
    if A.shape[0] > _REFITTED:
        rows = np.sort(np.argsort(-A.sum(axis=1), kind="stable")[:_REFITTED])
        A, X = A[rows][:, rows] if Y is None else A[rows], X[rows]
        try:
            labels = model.fit(A, X, Y).row_labels_
        except TooLittleData:
            return []
    trials: list[tuple[str, float, dict[str, Any]]] = [("seed", (settings.seed + 1) % 2**32, {})]
    trials[0][2]["random_state"] = trials[0][1]
    trials += [("k", n, {"n_clusters": n, "n_column_clusters": min(n, A.shape[1])}) for n in (k - 1, k + 1) if n > 1]
    if X.nnz and model.text_weight < np.inf:
        weights = {0.0, 2 * model.text_weight or 1.0} - {model.text_weight}
        trials += [("text weight", weight, {"text_weight": weight}) for weight in sorted(weights)]

    def variants() -> Iterator[Variant]:
        for setting, value, changes in trials:
            with suppress(TooLittleData):
                yield setting, value, clone(model).set_params(**changes).fit(A, X, Y).row_labels_

    return _compared(labels, variants())


def _positions(method: str, study: Study, settings: Settings, labels: np.ndarray) -> np.ndarray:
    if method == "factions":
        leanings = np.log(factions.fit(study, settings).probabilities_ + 0.02)
    elif method == "pairgraphtext":
        leanings = clusters.fit(study, settings).row_embedding_
    else:
        leanings = communities.fit(study, settings).names_
    drawn = np.random.default_rng(settings.seed).permutation(np.flatnonzero(labels >= 0))[: positions.MOST_DRAWN]
    blocks = [study.ties + study.ties.T, study.matrices.A, study.matrices.X]
    return positions.describe(blocks, leanings, np.sort(drawn), settings.seed)
