"""A links table: ties given as such."""

from collections.abc import Iterable, Iterator

import polars as pl

from ..errors import InputError
from ..records import Account
from . import identity
from .files import BATCH_ROWS, LINE
from .messages import whole_ids
from .options import Options


class LinkTable:
    """Rows with the same ends and kind become one link, with their weights summed."""

    def __init__(
        self, batches: Iterable[pl.DataFrame], columns: dict[str, str], options: Options, account: Account
    ) -> None:
        self.account = account
        self._columns, self._source = columns, options.source
        self._marks: set[str] = set()
        rows = pl.concat(self._read(cells) for cells in batches)
        self.links = (
            rows.group_by("source", "target", "kind")
            .agg(pl.col("weight").sort().sum(), pl.col("^.*_(name|handle)$").min(), rows=pl.len())
            .sort("source", "target", "kind")
        )
        if repeats := len(rows) - len(self.links):
            account.notes.append(f"{repeats:,} repeat a pair, whose weights were summed.")

    def batches(self) -> Iterator[tuple[list[tuple[str, str, str]], list[tuple[str, str, str, float, int]]]]:
        """Citizens (id, name, handle), and their links (source, target, kind, weight, rows in the table)."""
        for part in self.links.iter_slices(BATCH_ROWS):
            ends = {
                row for end in ("source", "target") for row in part.select(end, f"{end}_name", f"{end}_handle").rows()
            }
            yield sorted(ends), part.select("source", "target", "kind", "weight", "rows").rows()

    def _read(self, cells: pl.DataFrame) -> pl.DataFrame:
        columns = self._columns
        self.account.read += len(cells)
        rows = cells.select(LINE).with_columns(
            kind=cells[columns["kind"]].fill_null("link").str.head(100) if "kind" in columns else pl.lit("link"),
            weight=self._weights(cells[columns["weight"]], cells[LINE]) if "weight" in columns else pl.lit(1.0),
        )
        for end in ("source", "target"):
            spelt = whole_ids(cells[columns[end]], cells[LINE], self.account.file, columns[end])
            names = {"id": end, "name": f"{end}_name", "handle": f"{end}_handle"}
            rows = rows.hstack(identity.citizens(spelt, self._source).rename(names))
        for reason, unusable in {
            "an end is missing or deleted": pl.col("source").is_null() | pl.col("target").is_null(),
            "links a citizen to themselves": pl.col("source") == pl.col("target"),
            "a weight of zero": pl.col("weight") == 0,
        }.items():
            if len(dropped := rows.filter(unusable)):
                self.account.skip(reason, dropped[LINE][0], len(dropped))
                rows = rows.filter(~unusable)
        return rows

    def _weights(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        self._marks.update(cells.str.extract(r"([.,])").drop_nulls().unique())
        if len(self._marks) > 1:
            raise InputError(
                f"{self.account.file}: some weights have a point and some a comma, so 1.200 could be either of two "
                "numbers. Save them without thousands separators."
            )
        decimal = cells.str.replace(r"^(\d+),(\d{1,2}|\d{4,})$", "${1}.${2}").str.replace(r"^0,", "0.")
        weights = decimal.fill_null("1").cast(pl.Float64, strict=False)
        if len(bad := (~weights.is_between(0, 1e15)).fill_null(True).arg_true()):
            raise InputError(
                f"{self.account.file}, line {lines[bad[0]]}: the weight {cells[bad[0]][:40]!r} is no plain number of "
                "zero or more, like 1200 or 0.5. Mend it, or add --map weight= to count each row once."
            )
        return weights
