"""Sums over all messages that a run stores, so that the library's questions about them are answered at once."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics.factions.model import FactionModel
from ..analytics.linalg import binary, inverse, membership
from .study import Study


def by_faction(study: Study, labels: np.ndarray, ids: np.ndarray) -> dict[str, pl.DataFrame]:
    """For threads and entities. `ids` has each label's id."""
    matrices, replies, members = study.matrices, study.matrices.replies, membership(labels, len(ids) - 1)
    source, target, count = labels[replies.source], labels[replies.target], len(matrices.threads)
    written = sparse.csr_array((members @ matrices.A).T)
    total = written.sum(axis=1)
    threads = study.corpus.threads.select(
        "id",
        dissent=pl.Series(total - (written.max(axis=1).toarray() if written.nnz else 0)).cast(pl.Int64),
        crossReplies=np.bincount(replies.thread[(source != target) & (source >= 0) & (target >= 0)], minlength=count),
    )
    mentions, authors = ((members @ counts).T.toarray().astype(int) for counts in (matrices.N, binary(matrices.N)))
    numbers = pl.List(pl.Int64)
    entities = study.corpus.entities.select(
        "id",
        factionIds=pl.Series([ids[:-1].tolist()] * len(mentions), dtype=numbers),
        factionMessages=pl.Series(mentions.tolist(), dtype=numbers),
        factionAuthors=pl.Series(authors.tolist(), dtype=numbers),
    ).filter(pl.col("factionIds").list.len() > 0)
    return {"Thread": threads.filter(pl.col("dissent") + pl.col("crossReplies") > 0), "Entity": entities}


def answers(study: Study, model: FactionModel, ids: np.ndarray) -> list[dict[str, Any]]:
    """From each faction to each. Chance is the model's own for its main kind of tie, or else keeps the totals."""
    labels, replies, k = model.labels_, study.matrices.replies, len(ids) - 1
    members = membership(labels, k)
    ties = (members @ study.ties @ members.T).toarray().astype(np.float64)
    if not ties.any():
        return []
    source, target = labels[replies.source], labels[replies.target]
    answered = np.bincount((source * k + target)[(source >= 0) & (target >= 0)], minlength=k * k).reshape(k, k)
    over_chance = ties * ties.sum() * inverse(np.outer(ties.sum(axis=1), ties.sum(axis=0)))
    if model.mixing_:
        over_chance = model.mixing_[max(model.mixing_, key=lambda kind: model.shares_.get(kind, 0))]
    return pairs(ids, ids, replies=answered, ties=ties.round(3), overChance=over_chance.round(3))


def comments_in(
    study: Study, rows: np.ndarray, columns: np.ndarray, psi: Any, *ids: np.ndarray
) -> list[dict[str, Any]]:
    """From each cluster of citizens to each of threads."""
    comments = (membership(rows) @ study.comments @ membership(columns).T).toarray().astype(int)
    return pairs(ids[0], ids[1], comments=comments, psi=np.array(psi))


def pairs(sources: np.ndarray, targets: np.ndarray, **tables: np.ndarray) -> list[dict[str, Any]]:
    """An edge from each group to each, given their ids, with a property from each table."""
    return [
        {"from": source, "to": target, "properties": {name: table[a, b].tolist() for name, table in tables.items()}}
        for a, source in enumerate(sources[:-1].tolist())
        for b, target in enumerate(targets[:-1].tolist())
    ]
