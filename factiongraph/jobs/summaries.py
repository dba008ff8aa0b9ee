"""What the methods' results have in common: labels as properties, and a summary of each group."""

from typing import Any

import numpy as np
import polars as pl

from ..analytics import keywords
from ..analytics.linalg import binary, membership
from ..settings import Settings
from .lineage import Lineage
from .study import Study


def labelled(rows: pl.DataFrame, name: str, labels: np.ndarray, **numbers: np.ndarray) -> pl.DataFrame:
    """Each row's `id`, its label, and each of `numbers` as the property `name` + its key. Null for the label -1."""
    table = rows.select("id").with_columns(pl.Series(name, labels, pl.Int64).replace(-1, None))
    columns: dict[str, Any] = {key: pl.Series(values, dtype=pl.Float64).round(6) for key, values in numbers.items()}
    return table.with_columns(
        pl.when(pl.col(name).is_not_null()).then(column).alias(name + key)
        for key, column in {**columns, "Basis": pl.lit("fitted")}.items()
    )


def groups(
    study: Study, labels: np.ndarray, ids: np.ndarray, given: dict[int, str], centrality: np.ndarray, settings: Settings
) -> list[dict[str, Any]]:
    """Each group's summary node. `ids` has each label's id, and `given` the analyst's names for ids."""
    if labels.max() < 0:
        return []
    corpus, matrices = study.corpus, study.matrices
    words = keywords.top(matrices.X, labels, 15, settings.keyword_score)
    names = keywords.top(matrices.N, labels, 8, settings.keyword_score, least=1.5)
    author = corpus.messages["author"].to_numpy()
    central = keywords.central_messages(binary(study.words.counts), author, labels, centrality, words, 5)
    members = membership(labels)
    sizes = members.sum(axis=1)
    favourites = members @ membership(study.favourite_wall, len(corpus.walls)).T
    summaries = []
    for group, (id, size) in enumerate(zip(ids[:-1].tolist(), sizes, strict=True)):
        spelt = [matrices.words[word] for word in words[group]]
        fans = favourites[[group]].toarray()[0]
        walls = [wall for wall in np.argsort(-fans, kind="stable")[:3] if fans[wall]]
        summaries.append(
            {
                "id": id,
                "name": given.get(id) or ", ".join(spelt[:3]) or f"group {id}",
                "named": id in given,
                "size": int(size),
                "keywords": spelt,
                "names": corpus.entities["name"].gather(names[group]).to_list(),
                "walls": [corpus.walls["name"][int(wall)] for wall in walls],
                "wallShares": [round(float(fans[wall] / size), 3) for wall in walls],
                "centralMessages": corpus.messages["id"].gather(central[group]).to_list(),
            }
        )
    return summaries


def lost(lineage: Lineage, ids: np.ndarray) -> list[str]:
    """A sentence for each group that the analyst had named, and that no group carries on."""
    gone = [(id, name) for id, name in lineage.names.items() if id not in ids]
    return [f"No group is like the earlier {name!r} (id {id}), so that name is no longer in use." for id, name in gone]


def unplaced(labels: np.ndarray, reasons: dict[str, np.ndarray], otherwise: str) -> list[str]:
    """Sentences that account for everyone without a label, each under the first reason that fits."""
    left = labels < 0
    if not left.any():
        return ["Every citizen was placed."]
    sentences = []
    for reason, fits in {**reasons, otherwise: left}.items():
        if count := int((left & fits).sum()):
            sentences.append(f"{count:,} could not be placed: {reason}.")
        left = left & ~fits
    return sentences
