"""The faction model on a study."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics import hierarchy
from ..analytics.factions.model import FactionModel
from ..analytics.matrices import Matrices
from ..errors import TooLittleData
from ..records import Result
from ..settings import Settings
from . import clusters, communities, summaries, verdict
from .study import Study


def estimator(settings: Settings) -> FactionModel:
    return FactionModel(settings.k, random_state=settings.seed)


def evidence(matrices: Matrices) -> dict[str, Any]:
    """The arguments of `FactionModel.fit`. Names and cited sites count as words."""
    return {
        "ties": {kind: ties for kind, ties in matrices.ties.items() if kind != "reply"},
        "replies": matrices.replies,
        "words": sparse.hstack([matrices.X, matrices.N, matrices.cited], format="csr"),
        "attendance": matrices.A,
    }


def fit(study: Study, settings: Settings) -> FactionModel:
    starts, similarity = [], None
    with suppress(TooLittleData):
        starts.append(clusters.fit(study, settings).row_labels_)
    with suppress(TooLittleData):
        alike = communities.fit(study, settings)
        tree, similarity = alike.hierarchy_, alike.graph_.matrix if isinstance(alike.graph_, hierarchy.Edges) else None
        starts += [tree.cut(k) for k in ([settings.k] if settings.k else range(2, min(tree.natural, 20) + 1))]
    return estimator(settings).fit(**evidence(study.matrices), known=study.known, starts=starts, similarity=similarity)


def run(study: Study, settings: Settings) -> Result:
    model, matrices = fit(study, settings), study.matrices
    labels, centrality = model.labels_, model.confidence_
    if model.n_clusters_:
        with suppress(TooLittleData):  # without a similarity graph, the surest members are the most central
            centrality = hierarchy.centrality(communities.fit(study, settings).graph_, labels)

    groups = summaries.groups(study, labels, centrality, settings)
    given_names = {label: str(name) for name, label in model.known_labels_.items()}
    for label, group in enumerate(groups):
        group["name"] = given_names.get(label, group["name"])
        group["stability"] = round(float(model.stability_[label]), 3)
        group["confidence"] = round(float(model.confidence_[labels == label].mean()), 3)
    known = np.isin(np.arange(len(labels)), list(study.known))
    table = summaries.labelled(
        study.corpus.citizens, "faction", labels, Confidence=model.confidence_, Centrality=centrality
    )
    table = table.with_columns(
        factionName=pl.Series([*(group["name"] for group in groups), None], dtype=pl.String).gather(labels),
        factionBasis=pl.when(pl.col("faction").is_not_null()).then(pl.Series(np.where(known, "known", "fitted"))),
    )

    diagnostics: dict[str, Any] = {
        "grounds": asdict(model.grounds_),
        "candidates": [asdict(candidate) for candidate in model.candidates_],
        "crossing": model.crossing_,
        "shares": model.shares_,
    }
    stored: dict[str, Any] = {}
    remarks = verdict.explain(model)
    if model.n_clusters_:
        diagnostics |= {
            "start": model.start_,
            "mixing": {kind: mixing.tolist() for kind, mixing in model.mixing_.items()},
        }
        stored = {"memberships": model.memberships_.astype(np.float32), "calibration": asdict(model.calibration_)}
        if model.word_model_:
            stored |= model.word_model_ | {"features": [*matrices.stems, *matrices.entities, *matrices.sites]}
        remarks += summaries.unplaced(labels, {}, "they have no tie and no words")
    used = {**model.get_params(), "known": len(study.known)}
    return Result(
        "factions", "faction", {"Citizen": table}, "Faction", groups, used, diagnostics, stored, remarks, joined=True
    )
