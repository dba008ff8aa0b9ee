"""Counting what a table holds, and the gaps that it admits."""

import polars as pl

from ..records import Account
from .outline import Outline

_PROMISES = {  # a row's count → the id that it is about, and the column in which other rows name that id
    "comments": ("thread", "thread", "in {:,} of the threads"),
    "replies": ("id", "parent", "to {:,} of the messages"),
}


def count(outline: Outline, account: Account) -> None:
    distinct = {"threads": _Tally(), "authors": _Tally()}
    promised = {name: _Tally() for name in _PROMISES}
    messages = orphans = parents = 0
    for part in outline.parts:
        for name, (key, _, _) in _PROMISES.items():
            promised[name].add(part.filter(pl.col(name) > 0).select(key=pl.col(key).hash(), most=name))
        part = part.filter("first")
        for name, tally in distinct.items():
            tally.add(part.select(key=pl.col(name[:-1]).drop_nulls().hash()))
        named = part["parent"].drop_nulls()
        messages, parents = messages + len(part), parents + len(named)
        orphans += len(named) - int(outline.holds(named).sum())
    threads, authors = (len(tally.whole()) for tally in distinct.values())
    account.counts = {"threads": threads, "messages": messages, "authors": authors, "orphans": orphans}
    if orphans:
        account.notes.append(f"Replies whose parent is not here, and which join it once it is loaded: {orphans:,}.")
    if orphans == parents > 0 and account.format == "table":
        column = account.columns["parent_id"]
        account.notes.append(f"No value of {column} is an id here. If it holds no parents, add --map parent_id=")
    for name, (_, column, where) in _PROMISES.items():
        if len(short := _short(outline, promised[name].whole(), column)):
            most, held = short["most"].sum(), short["held"].sum()
            account.notes.append(
                f"{name.title()} that were not loaded: {int(most) - int(held):,}. "
                f"The source counts {most:,} {where.format(len(short))}, against {held:,} here."
            )


def _short(outline: Outline, promised: pl.DataFrame, column: str) -> pl.DataFrame:
    """The threads or messages that have fewer answers here than the source counts."""
    if promised.is_empty():
        return promised
    promised = promised.sort("key")
    held = pl.zeros(len(promised), pl.Int64, eager=True)
    for part in outline.parts:
        found = part.filter("first", pl.col("id") != pl.col(column))[column].hash().alias("key").value_counts()
        places = promised["key"].search_sorted(found["key"]).clip(upper_bound=len(promised) - 1)
        known = promised["key"].gather(places) == found["key"]
        held = held.scatter(places.filter(known), held.gather(places.filter(known)) + found["count"].filter(known))
    return promised.with_columns(held=held).filter(pl.col("held") < pl.col("most"))


class _Tally:
    """Distinct keys, each with the most of any other column."""

    def __init__(self) -> None:
        self._parts: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        self._parts.append(rows.group_by("key").max())
        if sum(map(len, self._parts[1:])) > len(self._parts[0]):
            self._parts = [self.whole()]

    def whole(self) -> pl.DataFrame:
        return pl.concat(self._parts).group_by("key").max()
