"""The faction model on a study."""

from contextlib import suppress
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from ...analytics import hierarchy, measures, polarisation
from ...analytics.factions.model import FactionModel
from ...errors import TooLittleData
from ...results import Result, Verdict
from ...settings import Settings
from .. import checks, features, reasons, summaries, tallies
from ..remarks import remarks_on
from ..study import Study, once
from . import pairgraphtext as clusters
from . import similarity as communities

CREDIT = (
    "Factions were found by factiongraph's faction model, which weighs ties and words together and allows "
    "that people mostly answer their opponents. Their stability is the mean best Jaccard index over refits "
    "(Hennig 2007). Polarisation is measured by the E-I index (Krackhardt and Stern 1988), its adaptive form, and "
    "random-walk controversy (Garimella and others 2018), each against rewired networks (Salloum and others 2022)."
)
WORKS = (
    "Garimella, De Francisci Morales, Gionis and Mathioudakis (2018). Quantifying controversy on social media. ACM "
    "Transactions on Social Computing.",
    "Hennig (2007). Cluster-wise assessment of cluster stability. Computational Statistics & Data Analysis.",
    "Krackhardt and Stern (1988). Informal networks and organizational crises. Social Psychology Quarterly.",
    "Salloum, Chen and Kivelä (2022). Separating polarization from noise. Proceedings of the ACM on Human-Computer "
    "Interaction.",
)


def estimator(settings: Settings) -> FactionModel:
    return FactionModel(settings.k, random_state=settings.seed)


@once
def fit(study: Study, settings: Settings) -> FactionModel:
    starts, similarity = [], None
    with suppress(TooLittleData):
        starts.append(clusters.fit(study, settings).row_labels_)
    with suppress(TooLittleData):
        alike = communities.fit(study, settings)
        tree, similarity = alike.hierarchy_, alike.graph_.matrix if isinstance(alike.graph_, hierarchy.Edges) else None
        starts += [tree.cut(k) for k in ([settings.k] if settings.k else range(2, min(tree.natural, 20) + 1))]
    lineage = study.lineages["factions"]
    earlier = lineage.before("Citizen", study.corpus.citizens) if lineage.steady else None
    evidence = features.for_factions(study.matrices)
    return estimator(settings).fit(**evidence, known=study.known, starts=starts, similarity=similarity, earlier=earlier)


def run(study: Study, settings: Settings) -> Result:
    model = fit(study, settings)
    labels, centrality = model.labels_, model.confidence_
    if model.n_clusters_:
        with suppress(TooLittleData):  # without a similarity graph, the surest members are the most central
            centrality = hierarchy.centrality(communities.fit(study, settings).graph_, labels)
    study.forget(communities.fit)  # its graph is the largest thing held, and no later step reads it

    named = {label: str(name) for name, label in model.known_labels_.items()}
    result = summaries.result(
        "factions", study, settings, labels, centrality, named=named, Confidence=model.confidence_
    )
    ids, groups = result.ids, result.groups
    for label, group in enumerate(groups):
        group["stability"] = round(float(model.stability_[label]), 3)
        group["confidence"] = round(float(model.confidence_[labels == label].mean()), 3)
    known = pl.Series(np.isin(np.arange(len(labels)), list(study.known)))
    spread, within = (pl.Series(own).fill_nan(None).round(6) for own in measures.participation(study.ties, labels))
    table = result.properties["Citizen"].with_columns(
        participation=spread,
        withinDegree=within,
        factionName=pl.Series([*(group["name"] for group in groups), None], dtype=pl.String).gather(labels),
        factionBasis=pl.when(known).then(pl.lit("known")).otherwise("factionBasis"),
        factionAnswer=pl.lit(None, pl.String),
    )

    result.diagnostics = {
        "grounds": asdict(model.grounds_),
        "candidates": [asdict(candidate) for candidate in model.candidates_],
        "crossing": model.crossing_,
        "shares": model.shares_,
    }
    remarks = remarks_on(model, ids)
    if model.n_clusters_:
        mixing = {kind: mixing.tolist() for kind, mixing in model.mixing_.items()}
        result.diagnostics |= {"start": model.start_, "mixing": mixing, "ids": ids[:-1].tolist()}
        result.model, result.leanings = _stored(study, model, ids), np.log(model.probabilities_ + 0.02)
        table = table.with_columns(factionAnswer=_answers(study, model, table, result.model["spellings"]))
        remarks += summaries.unplaced(labels, {}, "they have no tie and no words")
    result.remarks[:0], result.properties["Citizen"] = remarks, table
    result.settings = {**model.get_params(), "known": len(study.known)}
    result.joined, result.tallies = True, tallies.by_faction(study, labels, ids)
    result.edges = {"ANSWERS": tallies.answers(study, model, ids)}
    return result


def slow_checks(study: Study, settings: Settings, labels: np.ndarray) -> dict[str, Any]:
    found: dict[str, Any] = {"polarisation": polarisation.against_chance(study.ties, labels, settings.seed)}
    if labels.max() >= 0:
        found["variants"] = checks.compared(labels, fit(study, settings).variants())
    return found


def _stored(study: Study, model: FactionModel, ids: np.ndarray) -> dict[str, Any]:
    matrices, columns = study.matrices, len(model.frozen_.arrays["prior"])
    memberships, column_ids = np.zeros((len(model.labels_), columns), np.float32), np.full(columns, -1)
    memberships[:, model.columns_] = model.memberships_ * (model.labels_ >= 0)[:, None]
    column_ids[model.columns_] = ids[:-1]
    sites = [f"@{site.partition(':')[2]}" if ":" in site else site for site in matrices.sites]
    return {
        **model.frozen_.arrays,
        **study.reading(),
        "Citizen.memberships": memberships,
        "ids": column_ids,
        "threads": matrices.threads,
        "features": features.word_ids(matrices),
        "spellings": [*matrices.words, *study.corpus.entities["name"], *sites],
    }


def _answers(study: Study, model: FactionModel, table: pl.DataFrame, spellings: list[str]) -> pl.Series:
    """What a lookup will say of each citizen."""
    legend = reasons.Legend(study.corpus, study.matrices, table["faction"].fill_null(-1).to_numpy(), spellings)
    labels, placed = table.select("faction", "factionConfidence", "factionBasis"), model.labels_ >= 0
    answers = pl.Series([None], dtype=pl.String)  # the first is for those without a faction
    for why in reasons.explain(model.frozen_, model.judgement_, np.append(model.columns_, -1)[model.labels_], legend):
        for row in why.keys() & study.known:
            why[row].insert(0, "Given as a known member")
        for row in compress(why, model.kept_[list(why)]):
            why[row].insert(0, "Kept from the run before: the evidence now leans elsewhere, but only slightly")
        rows = zip(labels[list(why), :].iter_rows(), why.values(), strict=True)
        verdicts = (Verdict(study.number, id, sure, basis, own) for (id, sure, basis), own in rows)
        answers.append(pl.Series([verdict.dump() for verdict in verdicts], dtype=pl.String))
    return answers.gather(np.cumsum(placed) * placed)
