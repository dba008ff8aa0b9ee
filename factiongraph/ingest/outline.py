"""What takes a whole table to settle: the order of day and month, missing and repeated ids, and threads.

The rows stay on disk. Memory holds a hash of each id, and the rows that need mending, which in a dump are few.
"""

from pathlib import Path

import numpy as np
import polars as pl

from ..errors import InputError
from . import dates, identity, threads
from .ledger import Ledger
from .parents import NO_PARENT
from .parts import Parts

_TIMES = ("created_at", "edited_at")
_PLACE = ("thread", "parent", "author")


class Outline:
    """Each row's ids, author and times. Once it is complete, `first` marks one row of each id."""

    def __init__(self, ledger: Ledger, source: str, scratch: Path) -> None:
        self.parts, self.size = Parts(scratch), 0
        self._ledger, self._source = ledger, source
        self._telling: dict[str, list[pl.Series]] = {field: [] for field in _TIMES}
        self._markers = {f"{source}:{marker}" for marker in NO_PARENT}
        self._threads_of_zero: set[str | None] = set()
        self._lacks_ids = False
        self._hashes = np.zeros(0, np.uint64)  # of the ids, sorted

    def add(self, rows: pl.DataFrame) -> None:
        for field in _TIMES:
            self._telling[field].append(pl.Series(dates.telling(rows[field]).to_list(), dtype=pl.String))
        self._markers -= set(rows.filter(pl.col("id").is_in(self._markers))["id"])
        self._threads_of_zero.update(rows.filter(parent=f"{self._source}:0")["thread"].unique().head(2))
        self._lacks_ids |= rows["id"].has_nulls()
        self.parts.append(rows.with_row_index("row", self.size))
        self.size += len(rows)

    def complete(self, columns: dict[str, str], date_order: str | None, cure: str) -> None:
        """`cure` is what to do about one id for two messages."""
        # Ids that are counted from 0: its replies all stand in the thread 0, and it may come in another file.
        if self._threads_of_zero == {f"{self._source}:0"}:
            self._markers.discard(f"{self._source}:0")
        self._read_cells(columns, date_order)
        if self._lacks_ids:
            self._make_ids()
        self._hashes = np.empty(self.size, np.uint64)
        for part in filter(len, self.parts):
            self._hashes[part["row"][0] : part["row"][-1] + 1] = part["id"].hash().to_numpy()
        self._hashes.sort()
        self._unite_copies(cure)
        self._settle()

    def holds(self, ids: pl.Series) -> pl.Series:
        return pl.Series(self._places(ids) < self.size)

    def _places(self, ids: pl.Series) -> np.ndarray:
        """A number for each id that the table has, and `size` for any other."""
        hashes = ids.hash().to_numpy()
        places = np.searchsorted(self._hashes, hashes)
        found = np.take(self._hashes, places, mode="clip") == hashes if self.size else False
        return np.where(found & ids.is_not_null().to_numpy(), places, self.size)

    def _read_cells(self, columns: dict[str, str], order: str | None) -> None:
        account = self._ledger.account
        telling = {field: pl.concat(self._telling[field]).alias(columns.get(field, field)) for field in _TIMES}
        days_first = {field: dates.day_first(cells, account.file, order) for field, cells in telling.items()}
        unread: dict[str, tuple[int, int, str]] = {}

        def read(part: pl.DataFrame) -> pl.DataFrame:
            for field in _TIMES:
                cells = part[field]
                if field == "edited_at":  # some sources only say whether it was
                    cells = cells.set(cells.str.contains(r"(?i)^(false|true|0|1)$").fill_null(False), None)
                times = dates.times_of(cells, days_first[field])
                if len(rows := (cells.is_not_null() & times.is_null()).arg_true()):
                    count, *first = unread.get(field, (0, part["line"][rows[0]], cells[rows[0]]))
                    unread[field] = (count + len(rows), *first)  # type: ignore[assignment]
                part = part.with_columns(times)
            parent = pl.when(~pl.col("parent").is_in(self._markers)).then("parent")
            return part.with_columns(parent, first=True, repeated=False, inferred=False, anchor=pl.lit(None, pl.String))

        self.parts.rewrite(read)
        for field, (count, place, cell) in sorted(unread.items()):
            account.notes.append(
                f"{count:,} stored without {telling[field].name}, which is no date "
                f"(first at line {self._ledger.locate(place)[1]}: {cell[:40]!r})."
            )

    def _make_ids(self) -> None:
        key = pl.concat_str("content", pl.col("created_at").fill_null(0), separator=" ")
        keys = self.parts.gather(lambda part: part.select(key.hash()))
        occurrence = keys.select(pl.int_range(pl.len(), dtype=pl.UInt32).over("content"))[:, 0]

        def named(part: pl.DataFrame) -> pl.DataFrame:
            whole = part.select(pl.concat_str(key, occurrence.gather(part["row"]), separator=" "))[:, 0].to_list()
            made = [key and f"{self._source}:#{identity.digest(key)}" for key in whole]
            return part.with_columns(pl.col("id").fill_null(pl.Series(made, dtype=pl.String)))

        self.parts.rewrite(named)

    def _unite_copies(self, cure: str) -> None:
        """All rows of one id get what any of them says of its thread, parent and author."""
        twice = np.append(self._hashes[1:] == self._hashes[:-1], [False, False])
        if not twice.any():
            return
        rows = self._rows(twice)
        differ = [pl.col(name).min().over("id") != pl.col(name).max().over("id") for name in ("thread", "author")]
        if len(clashes := rows.filter(pl.any_horizontal(differ)).sort("id", "row")):
            (file, line), (other, last) = (self._ledger.locate(place) for place in clashes["line"][:2])
            where = (
                f"{file}: lines {line} and {last}" if file == other else f"{file}, line {line} and {other}, line {last}"
            )
            raise InputError(
                f"{where} share the id {clashes['id'][0].partition(':')[2]!r}, but rows with that id differ in author "
                f"or thread.\n{cure}"
            )
        self._patch(
            rows.select("row", pl.col(*_PLACE).min().over("id"), first=pl.col("id").is_first_distinct(), repeated=True)
        )

    def _settle(self) -> None:
        """Only rows without a thread, their parents, and rows whose chain has no top are looked at closely."""
        above, wanted = np.full(self.size + 1, self.size, np.uint32), np.zeros(self.size + 1, bool)
        for part in self.parts:
            own, parents = self._places(part["id"]), self._places(part["parent"])
            above[own], loose = parents, part["thread"].is_null().to_numpy()
            wanted[own[loose]] = wanted[parents[loose]] = True
        for _ in range(self.size.bit_length()):  # each round doubles the steps that are taken up the chain
            if (above := above[above]).min() == self.size:
                break
        wanted |= above < self.size
        if not wanted[:-1].any():
            return
        rows = self._rows(wanted)
        settled = threads.settle(rows.select("id", "thread", "parent").unique("id"))
        if cut := settled["cut"].sum():
            self._ledger.account.notes.append(
                f"{cut:,} replied to themselves or in a circle, and are stored without a parent."
            )
        settled = settled.with_columns(anchor=pl.when("inferred").then(pl.col("id").min().over("thread", "inferred")))
        self._patch(rows.select("row", "id").join(settled, on="id", maintain_order="left").drop("id", "cut"))

    def _rows(self, wanted: np.ndarray) -> pl.DataFrame:
        return self.parts.gather(lambda p: p.select("row", "line", "id", *_PLACE).filter(wanted[self._places(p["id"])]))

    def _patch(self, rows: pl.DataFrame) -> None:
        def patched(part: pl.DataFrame) -> pl.DataFrame:
            if part.is_empty():
                return part
            start, end = rows["row"].search_sorted(pl.Series([part["row"][0], part["row"][-1] + 1], dtype=pl.UInt32))
            return part.update(rows[start:end], on="row", include_nulls=True)

        self.parts.rewrite(patched)
