"""What the methods' results have in common: lasting ids, labels as properties, and a summary of each group."""

from typing import Any

import numpy as np
import polars as pl

from ..analytics import keywords
from ..analytics.linalg import binary, membership
from ..methods import METHODS
from ..results import Result
from ..settings import Settings
from . import units as grains
from .study import Study
from .units import Units


def result(
    method: str,
    study: Study,
    settings: Settings,
    labels: np.ndarray,
    centrality: np.ndarray,
    *,
    units: Units | None = None,
    named: dict[int, str] | None = None,
    **more: Any,
) -> Result:
    """All that follows from each unit's label, for the method to add to. By default the units are the citizens.

    `named` gives some labels a name. Each of `more` has a value for each unit, and is stored as the label + its key.
    """
    units, lineage, label = units or grains.of(study), study.lineages[method], METHODS[method].label

    def of_nodes(values: Any, missing: Any) -> np.ndarray:
        return np.append(values, missing)[units.of_node]

    ids = lineage.ids(units.node, units.nodes, of_nodes(labels, -1))
    given = {int(ids[group]): name for group, name in (named or {}).items()}
    given = {id: name for id, name in lineage.names.items() if name not in given.values()} | given
    groups = _groups(study, units, labels, ids, given, centrality, settings)
    columns = {key: of_nodes(values, values[0]) for key, values in {**more, "Centrality": centrality}.items()}
    table = labelled(units.nodes, label, ids[of_nodes(labels, -1)], **columns)
    gone = [(id, name) for id, name in lineage.names.items() if id not in ids] if groups else []
    return Result(
        method,
        units.node,
        units.plural,
        len(labels),
        {units.node: table},
        groups,
        ids,
        lineage.after(groups),
        remarks=[f"No group is like the earlier {n!r} (id {id}), so that name is no longer in use." for id, n in gone],
    )


def labelled(rows: pl.DataFrame, name: str, labels: np.ndarray, **more: np.ndarray) -> pl.DataFrame:
    """Each row's `id`, its label, and each of `more` as the property `name` + its key. Null for the label -1."""
    table = rows.select("id").with_columns(pl.Series(name, labels, pl.Int64).replace(-1, None))
    columns: dict[str, Any] = {
        key: pl.Series(values, dtype=pl.Float64).round(6) if values.dtype.kind == "f" else pl.Series(values)
        for key, values in more.items()
    }
    return table.with_columns(
        pl.when(pl.col(name).is_not_null()).then(column).alias(name + key)
        for key, column in {**columns, "Basis": pl.lit("fitted")}.items()
    )


def _groups(
    study: Study,
    units: Units,
    labels: np.ndarray,
    ids: np.ndarray,
    given: dict[int, str],
    centrality: np.ndarray,
    settings: Settings,
) -> list[dict[str, Any]]:
    """Each group's summary node. `ids` has each label's id, and `given` the analyst's names for ids."""
    if labels.max() < 0:
        return []
    corpus = study.corpus
    words = keywords.top(units.words, labels, 15, settings.keyword_score)
    names = keywords.top(units.names, labels, 8, settings.keyword_score, least=1.5)
    central = keywords.central_messages(binary(study.words.counts), units.of_message, labels, centrality, words, 5)
    members = membership(labels)
    sizes = members.sum(axis=1)
    favourites = members @ membership(units.wall, len(corpus.walls)).T
    summaries = []
    for group, (id, size) in enumerate(zip(ids[:-1].tolist(), sizes, strict=True)):
        spelt = [study.words.spellings[word] for word in words[group]]
        fans = favourites[[group]].toarray()[0]
        walls = [wall for wall in np.argsort(-fans, kind="stable")[:3] if fans[wall]]
        summaries.append(
            {
                "id": id,
                "name": given.get(id) or ", ".join(spelt[:3]) or f"group {id}",
                "named": id in given,
                "size": int(size),
                "of": units.plural,
                "keywords": spelt,
                "names": corpus.entities["name"].gather(names[group]).to_list(),
                "walls": [corpus.walls["name"][int(wall)] for wall in walls],
                "wallShares": [round(float(fans[wall] / size), 3) for wall in walls],
                "centralMessages": corpus.messages["id"].gather(central[group]).to_list(),
            }
        )
    return summaries


def unplaced(labels: np.ndarray, reasons: dict[str, np.ndarray], otherwise: str, unit: str = "citizen") -> list[str]:
    """Sentences that account for everyone without a label, each under the first reason that fits."""
    left = labels < 0
    if not left.any():
        return [f"Every {unit} was placed."]
    sentences = []
    for reason, fits in {**reasons, otherwise: left}.items():
        if count := int((left & fits).sum()):
            sentences.append(f"{count:,} could not be placed: {reason}.")
        left = left & ~fits
    return sentences
