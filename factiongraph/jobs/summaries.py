"""What the methods' results have in common: labels as properties, and a summary of each group."""

from typing import Any

import numpy as np
import polars as pl

from ..analytics import keywords
from ..analytics.linalg import binary, membership
from ..settings import Settings
from .study import Study


def labelled(rows: pl.DataFrame, name: str, labels: np.ndarray, **numbers: np.ndarray) -> pl.DataFrame:
    """Each row's `id`, its label, and each of `numbers` as the property `name` + its key. Null for the label -1."""
    table = rows.select("id").with_columns(pl.Series(name, labels, pl.Int64).replace(-1, None))
    return table.with_columns(
        pl.when(pl.col(name).is_not_null()).then(pl.Series(values, dtype=pl.Float64).round(6)).alias(name + key)
        for key, values in numbers.items()
    )


def groups(study: Study, labels: np.ndarray, centrality: np.ndarray, settings: Settings) -> list[dict[str, Any]]:
    """The properties of each group's summary node."""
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
    for group, size in enumerate(sizes):
        spelt = [matrices.words[word] for word in words[group]]
        fans = favourites[[group]].toarray()[0]
        walls = [wall for wall in np.argsort(-fans, kind="stable")[:3] if fans[wall]]
        summaries.append(
            {
                "id": group,
                "name": ", ".join(spelt[:3]) or f"group {group}",
                "size": int(size),
                "keywords": spelt,
                "names": corpus.entities["name"].gather(names[group]).to_list(),
                "walls": [corpus.walls["name"][int(wall)] for wall in walls],
                "wallShares": [round(float(fans[wall] / size), 3) for wall in walls],
                "centralMessages": corpus.messages["id"].gather(central[group]).to_list(),
            }
        )
    return summaries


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
