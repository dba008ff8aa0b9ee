"""Which messages spaCy reads: some at random, and then a few for each likely name that those lack."""

import zlib

import numpy as np
import polars as pl

from .names import fold, lower_case_share

RANDOM, BUDGET_SHARE, MOST_BUDGET = 2_000_000, 0.08, 16_000_000  # characters
LONGEST_READ = 20_000  # characters of one message
_COMMON, _READINGS = 8, 3  # a likely name is in so many messages, and so many of those are read
_SHORT = 250  # characters; below this a message is no cheaper
_CAPITALISED = r"\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*"
_CHUNK = 100_000


def sample(ids: pl.Series, texts: pl.Series) -> np.ndarray:
    """The rows to read. Chance is a hash of the id, so a corpus that grows keeps most of its sample."""
    lengths = texts.str.len_chars().fill_null(0).clip(upper_bound=LONGEST_READ).to_numpy().astype(np.int64)
    lots = np.array([zlib.crc32(id.encode()) for id in ids], np.int64)
    order = np.argsort(lots, kind="stable")
    order = order[lengths[order] > 0]
    drawn = int((np.cumsum(lengths[order]) <= RANDOM).sum())
    budget = np.clip(BUDGET_SHARE * lengths.sum(), RANDOM, MOST_BUDGET)
    if budget > RANDOM and (lower := lower_case_share(texts[order[:drawn]])):  # without capitals, chance goes on
        order = np.r_[order[:drawn], _telling(texts, order[:drawn], lower, lengths.clip(_SHORT) * 2**32 + lots)]
    return np.sort(order[np.cumsum(lengths[order]) <= budget])


def _telling(texts: pl.Series, read: np.ndarray, lower: dict[str, float], cost: np.ndarray) -> np.ndarray:
    """The cheapest messages that hold each likely name, the commonest name first, as far as `read` lacks them."""
    parts = []
    for start in range(0, len(texts), _CHUNK):
        runs = texts.slice(start, _CHUNK).str.head(LONGEST_READ).str.extract_all(_CAPITALISED).list.unique()
        found = runs.to_frame("name").with_row_index("row", start).explode("name").drop_nulls()
        words = found["name"].unique()
        ordinary = words.filter(pl.Series([lower.get(fold(word), 0) > 0.6 for word in words], dtype=pl.Boolean))
        parts.append(found.filter(~pl.col("name").is_in(ordinary.implode())).with_columns(pl.col("name").hash()))
    found = pl.concat(parts).filter(pl.len().over("name") >= _COMMON)
    rows = found["row"].to_numpy()
    found = found.with_columns(read=np.isin(rows, read), cost=cost[rows], uses=pl.len().over("name"))
    ranked = found.sort("read", "cost", "row", descending=[True, False, False])
    wanted = ranked.filter(pl.int_range(pl.len()).over("name") < _READINGS, ~pl.col("read"))
    return (
        wanted.sort("uses", "cost", "row", descending=[True, False, False])["row"]
        .unique(maintain_order=True)
        .to_numpy()
    )
