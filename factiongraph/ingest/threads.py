"""Repairing reply chains, and finding the thread of a message whose row names none."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def settle(messages: pl.DataFrame) -> pl.DataFrame:
    """Take distinct messages (`id`, `parent`, `thread`), and fill in every thread.

    A message without a thread is in its parent's. At the top of a chain, the thread is named after the parent that
    is missing, or else after the top message. A circle of replies is cut at its smallest id, and marked `cut`.
    """
    messages = messages.sort("id")
    count = len(messages)
    places = pl.int_range(count, eager=True)
    parent = messages["parent"].replace_strict(messages["id"], places, default=-1, return_dtype=pl.Int64)
    above = parent.fill_null(-1).to_numpy().copy()

    _, circle = _components(above, "strong")
    _, first, size = np.unique(circle, return_index=True, return_counts=True)
    cut = above == np.arange(count)
    cut[first[size > 1]] = True
    messages = messages.with_columns(cut=pl.Series(cut)).with_columns(parent=pl.when(~pl.col("cut")).then("parent"))

    above[cut | messages["thread"].is_not_null().to_numpy()] = -1
    trees, tree = _components(above, "weak")
    top = np.zeros(trees, dtype=np.int64)
    top[tree[above < 0]] = np.flatnonzero(above < 0)
    return messages.with_columns(
        inferred=pl.col("thread").is_null(), thread=pl.coalesce("thread", "parent", "id").gather(top[tree])
    )


def _components(above: np.ndarray, connection: str) -> tuple[int, np.ndarray]:
    below = np.flatnonzero(above >= 0)
    edges = sparse.coo_array((np.ones(len(below)), (below, above[below])), shape=(len(above), len(above)))
    return connected_components(edges, connection=connection)
