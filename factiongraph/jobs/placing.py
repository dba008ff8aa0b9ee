"""Labelling citizens and threads that came after a fit, with its stored model.

Each is judged from all their stored evidence, against only those who were fitted, so the order of arrival is no matter.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics import matrices, placing
from ..analytics.factions.frozen import FrozenFactions, Observed
from ..graphdb import context, fits, publish
from ..graphdb.connection import Transaction
from ..graphdb.lease import Writer
from ..methods import METHODS
from ..progress import Progress
from ..records import batches
from ..results import Verdict
from . import excerpt, features, reasons
from .excerpt import Excerpt
from .models import Model, Models

Tables = dict[str, pl.DataFrame]  # node label → id and a column a property

_AT_ONCE = 5000


@dataclass
class Touched:
    """What an import brought."""

    citizens: list[str] = field(default_factory=list)
    messages: Callable[[], Iterable[list[str]]] = list  # gives their ids, a batch at a time
    threads: list[str] = field(default_factory=list)


class Subjects(NamedTuple):
    citizens: list[str]
    threads: list[str]


def place(writer: Writer, models: Models, touched: Touched | None, progress: Progress) -> dict[str, int]:
    """Place those whose evidence was `touched`, or with None all who were not fitted. Counts those with a label."""
    db = writer.db
    if not (current := [fit for fit in fits.about(db, current=True) if fit["actors"] != "Wall"]):
        return {}
    with progress.step("Placing newcomers"):
        citizens, threads = _concerned(writer, touched)
        for part in batches(citizens if touched is None else touched.citizens):
            writer.commit(partial(publish.count_messages, citizens=part))
        for part in touched.messages() if touched else ():
            writer.commit(partial(publish.label_late_posts, messages=part))
        current = [fit for fit in current if fit["method"] in _PLACERS]
        usable = [(fit, model) for fit in current if fit["groupIds"] and (model := models.get(db, fit)).can_place]
        if len(usable) < sum(bool(fit["groupIds"]) for fit in current):
            progress.notice("Some labels are from a run that stored no model for newcomers. The next analyze will.")
        labels = [METHODS[model.method].label for _, model in usable]
        new = context.unfitted(db, "Citizen", citizens, labels)
        on_threads = [METHODS[model.method].label for _, model in usable if "thread_ids" in model.arrays]
        new_threads = context.unfitted(db, "Thread", threads, on_threads)
        citizens, threads = (sorted(set[str]().union(*found.values())) for found in (new, new_threads))
        reader = max((model for _, model in usable), key=lambda m: ("aliases" in m.arrays, m.number), default=None)
        placed: dict[str, set[str]] = {"Citizen": set(), "Thread": set(), "Post": set()}
        for start in range(0, max(len(citizens), len(threads)), _AT_ONCE):
            assert reader
            some = Subjects(citizens[start : start + _AT_ONCE], threads[start : start + _AT_ONCE])
            seen, found = excerpt.build(db, context.evidence(db, *some), reader), []
            for fit, model in usable:
                label = METHODS[model.method].label
                wanted = Subjects(
                    [id for id in some.citizens if id in new[label]],
                    [id for id in some.threads if id in new_threads.get(label, ())],
                )
                found.append(_PLACERS[model.method](model, fit, seen, wanted))
            writer.commit(partial(_write, found=found))
            for node, table in (item for tables in found for item in tables.items()):
                placed[node].update(table.filter(pl.nth(1).is_not_null())["id"])
    return {"citizens": len(placed["Citizen"]), "threads": len(placed["Thread"])}


def _concerned(writer: Writer, touched: Touched | None) -> Subjects:
    if touched is None:
        return Subjects(context.every(writer.db, "Citizen"), context.every(writer.db, "Thread"))
    citizens, threads = set(touched.citizens), set(touched.threads)
    for part in touched.messages():
        more_threads, more_citizens = context.concerned(writer.db, part)
        threads.update(more_threads)
        citizens.update(more_citizens)
    return Subjects(list(citizens), list(threads))


def _write(tx: Transaction, found: list[Tables]) -> None:
    for tables in found:
        publish.write_placed(tx, tables)


def judge(model: Model, seen: Excerpt, citizens: Sequence[str], basis: str) -> list[Verdict | None]:
    """Each citizen's faction; None where there is too little evidence."""
    m, frozen = seen.matrices, FrozenFactions(model.arrays)
    evidence = features.for_factions(m)
    evidence["words"] = model.columns(evidence["words"], "features", features.word_ids(m))
    fitted, rows = model.places("citizens", m.citizens), _rows(m.citizens, citizens)
    R = model.arrays["Citizen.memberships"][fitted] * (fitted >= 0)[:, None]
    judgement = frozen.judge(R, Observed(**evidence), model.places("threads", m.threads))
    columns = np.full(len(R) + 1, -1)
    columns[rows] = np.append(judgement.labels, -1)[rows]
    legend = reasons.Legend(seen.corpus, m, model.labels[fitted], model.arrays["spellings"])
    why = {row: own for block in reasons.explain(frozen, judgement, columns[:-1], legend) for row, own in block.items()}
    ids, sure = model.arrays["ids"][columns].tolist(), judgement.probabilities.max(axis=1, initial=0).round(6).tolist()
    return [
        Verdict(model.number, ids[row], sure[row], basis, why[row]) if row in why else None for row in rows.tolist()
    ]


def _factions(model: Model, fit: dict[str, Any], seen: Excerpt, wanted: Subjects) -> Tables:
    names = dict(zip(fit["groupIds"], fit["groupNames"], strict=True))
    rows = [
        (id, v.faction, names[v.faction], v.confidence, v.basis, v.dump()) if v else (id, *[None] * 5)
        for id, v in zip(wanted.citizens, judge(model, seen, wanted.citizens, "placed"), strict=True)
    ]
    schema = {"id": str, "faction": int, "factionName": str, "factionConfidence": float, "factionBasis": str}
    return {"Citizen": pl.DataFrame(rows, schema | {"factionAnswer": str}, orient="row")}


def _clusters(model: Model, fit: dict[str, Any], seen: Excerpt, wanted: Subjects) -> Tables:
    arrays = model.arrays
    m = matrices.build(seen.corpus, seen.words, comments_only=True) if arrays["comments_only"] else seen.matrices

    def side(
        name: str, loadings: np.ndarray, A: sparse.csr_array, X: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        own = {key.removeprefix(name): value for key, value in arrays.items() if key.startswith(name)}
        return placing.nearest_cluster(own, loadings, A, model.columns(X, "stems", m.stems))

    if "thread_ids" not in arrays:
        loadings = model.rows(arrays["Citizen.column_loadings"], "citizens", m.citizens)
        labels, centrality = side("rows.", loadings, features.tie_graph(m), m.X)
        return {"Citizen": _table("cluster", wanted.citizens, m.citizens, labels, arrays["ids"], Centrality=centrality)}
    labels, centrality = side("rows.", model.rows(arrays["column_loadings"], "threads", m.threads), m.A, m.X)
    citizens = _table("cluster", wanted.citizens, m.citizens, labels, arrays["ids"], Centrality=centrality)
    loadings = model.rows(arrays["Citizen.row_loadings"], "citizens", m.citizens)
    labels, centrality = side("columns.", loadings, sparse.csr_array(m.A.T), m.Y)
    threads = _table("cluster", wanted.threads, m.threads, labels, arrays["thread_ids"], Centrality=centrality)
    return {"Citizen": citizens, "Thread": threads, "Post": threads}


def _communities(model: Model, fit: dict[str, Any], seen: Excerpt, wanted: Subjects) -> Tables:
    m, arrays = seen.matrices, model.arrays
    parts = features.for_communities(m, arrays["parts"])
    profiles = {name: model.rows(arrays[name], kind, getattr(m, kind)) for name, (_, kind) in parts.items()}
    labels = placing.likest_community({name: matrix for name, (matrix, _) in parts.items()}, profiles, arrays)
    paths = np.array(arrays["paths"], object)[labels]
    return {"Citizen": _table("community", wanted.citizens, m.citizens, labels, arrays["ids"], Path=paths)}


def _rows(every: list[str], wanted: Sequence[str]) -> np.ndarray:
    numbers = dict(zip(every, range(len(every)), strict=True))
    return np.array([numbers.get(id, -1) for id in wanted], np.int64)


def _table(
    name: str, wanted: list[str], every: list[str], labels: np.ndarray, ids: np.ndarray, **more: np.ndarray
) -> pl.DataFrame:
    rows = _rows(every, wanted)
    label = pl.Series(name, np.append(ids, -1)[np.append(labels, -1)[rows]], pl.Int64).replace(-1, None)
    columns = {name + key: pl.Series([*values.tolist(), None]).gather(rows) for key, values in more.items()}
    table = pl.DataFrame([pl.Series("id", wanted, pl.String), label]).with_columns(
        **columns, **{f"{name}Basis": pl.lit("placed")}
    )
    return table.with_columns(pl.col(pl.Float64).round(6)).with_columns(
        pl.when(label.is_not_null()).then(pl.exclude("id"))
    )


_PLACERS = {"pairgraphtext": _clusters, "similarity": _communities, "factions": _factions}
