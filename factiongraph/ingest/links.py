"""A links table: ties given as such."""

from collections.abc import Iterable, Iterator

import polars as pl

from ..errors import InputError
from ..records import BATCH_ROWS, Account, Link
from .cells import people, whole_ids
from .files import LINE
from .identity import Person
from .options import Options
from .screens import Screen

_ENDS = [[end, f"{end}_name", f"{end}_handle"] for end in ("source", "target")]


def _ends(links: pl.DataFrame) -> list[Person]:
    return sorted({Person._make(row) for columns in _ENDS for row in links.select(columns).unique().iter_rows()})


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
            .agg(
                pl.col("weight").sort().sum(),
                pl.col("^.*_(name|handle)$").min(),
                rows=pl.len(),
                line=pl.col(LINE).min(),
            )
            .sort("source", "target", "kind")
        )
        if repeats := len(rows) - len(self.links):
            account.notes.append(f"{repeats:,} repeat a pair, whose weights were summed.")

    def batches(self) -> Iterator[tuple[list[Person], list[Link]]]:
        for part in self.links.iter_slices(BATCH_ROWS):
            yield _ends(part), list(map(Link._make, part.select(Link._fields).iter_rows()))

    def screen(self, screen: Screen) -> None:
        """Pass the links through `screen`."""
        ends = _ends(self.links)
        screen.meet(ends, ())
        hidden = {person: screen.person(person) or (None, None, None) for person in ends}
        for columns in _ENDS:
            rows = [hidden[Person._make(row)] for row in self.links.select(columns).iter_rows()]
            self.links = self.links.with_columns(pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row"))
        gone = pl.col("source").is_null() | pl.col("target").is_null()
        if len(erased := self.links.filter(gone).sort("line")):
            self.account.skip("to or from someone who was erased", erased["line"][0], int(erased["rows"].sum()))
        self.links = self.links.filter(~gone)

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
            rows = rows.hstack(people(spelt, self._source).rename(names))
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
