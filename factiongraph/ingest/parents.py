"""Whether a column that is called the parent really holds the ids of messages."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from .columns import plain

NO_PARENT = ("0", "-1", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "none", "root", "-", "\\N")
_BY_CHANCE = 10  # fewer numbers than this may be both the ids of earlier messages and those of authors


class Doubt(NamedTuple):
    note: str
    people: bool  # whether it holds those who are answered


def doubt(cells: pl.DataFrame, columns: Mapping[str, str]) -> Doubt | None:
    """A day's file may name only parents from earlier days, so it takes evidence against the column to distrust it."""

    def values(*fields: str) -> pl.Series:
        found = [cells[columns[field]] for field in fields if field in columns]
        return pl.concat([pl.Series(dtype=pl.String), *found]).drop_nulls().str.replace(r"^@|\.0$", "").unique()

    parents, ids, column = values("parent_id"), values("id", "thread_id"), columns["parent_id"]
    parents = parents.filter(~parents.is_in(NO_PARENT))
    matched = int(parents.is_in(ids.implode()).sum())
    people = parents.filter(parents.is_in(values("author", "author_id").implode()))
    plausible = len(people) >= _BY_CHANCE or not _numeric(people)
    if plausible and 2 * len(people) >= len(parents) > 2 * matched:
        return Doubt(f"{column} holds authors, not ids of messages, so it only says who is answered.", True)
    other_kind = "id" in columns and not plain(column).endswith("id") and _numeric(ids) and not _numeric(parents)
    if not matched and (other_kind or _all(parents, r"(?i)^(yes|no|true|false)$|\s")) and len(parents):
        return Doubt(
            f"{column} matches no id, so it was kept as an ordinary column and not taken for the parent.", False
        )
    return None


def _numeric(values: pl.Series) -> bool:
    return _all(values, r"^\d+$")


def _all(values: pl.Series, pattern: str) -> bool:
    return bool(values.str.contains(pattern).all())
