"""A links table: ties given as such, between citizens or between walls."""

from collections.abc import Iterator, Sequence

import polars as pl

from ..errors import InputError
from ..records import BATCH_ROWS, Account, Link, batches
from . import identity
from .cells import each, ids, people, whole_ids
from .files.frames import LINE
from .identity import Person
from .ledger import Ledger
from .screens import Screen

_ENDS = [[end, f"{end}_name", f"{end}_handle"] for end in ("source", "target")]


def _ends(links: pl.DataFrame) -> list[Person]:
    return sorted({Person._make(row) for columns in _ENDS for row in links.select(columns).unique().iter_rows()})


class LinkTable:
    """Rows with the same ends and kind become one link. Their weights are summed, or their distinct ids counted.

    `add` its batches and `finish` it. `alone` are people whom the file lists, but who have no link or message in it.
    """

    def __init__(self, ledger: Ledger, account: Account, columns: dict[str, str], between: str = "Citizen") -> None:
        self.account, self.between = account, between
        self.alone: list[Person] = []
        self._ledger, self._columns, self._source = ledger, columns, account.source
        self._marks: set[str] = set()
        self._rows: list[pl.DataFrame] = []

    def add(self, cells: pl.DataFrame) -> None:
        columns, source = self._columns, self._source
        self.account.read += len(cells)

        def cell(field: str) -> pl.Series:
            found = cells[columns[field]] if field in columns else cells[columns["source"]].clear(len(cells))
            return whole_ids(found, cells[LINE], self._ledger, found.name)

        rows = cells.select(LINE).with_columns(
            kind=cells[columns["kind"]].fill_null("link").str.head(100) if "kind" in columns else pl.lit("link"),
            weight=self._weights(cells[columns["weight"]], cells[LINE]) if "weight" in columns else pl.lit(1.0),
            id=each(cell("id"), identity.digest),
        )
        for columns_of_end in _ENDS:
            spelt, native = cell(columns_of_end[0]), cell(f"{columns_of_end[0]}_id")
            if self.between == "Wall":
                found = pl.DataFrame({"id": ids(spelt.str.to_lowercase(), source), "name": spelt, "handle": spelt})
            else:
                found = people(spelt, source, native)
            rows = rows.hstack(found.rename(dict(zip(found.columns, columns_of_end, strict=True))))
        self._rows.append(rows)

    def finish(self, authors: Sequence[Person] = (), listed: Sequence[Person] = (), *, closed: bool = False) -> None:
        """An end that is only a name is the one of the `authors` who bears it. If `closed`, others are left out."""
        rows, account = pl.concat(self._rows), self.account
        self._rows.clear()
        bearers = pl.DataFrame(authors, dict.fromkeys(Person._fields, pl.String), orient="row").drop("name").unique()
        bearers = bearers.filter(pl.col("handle").is_unique())
        for end, name, handle in _ENDS:
            only_named = pl.col(end) == f"{self._source}:" + pl.col(name)
            bearer = pl.col(handle).replace_strict(bearers["handle"], bearers["id"], default=None)
            rows = rows.with_columns(pl.coalesce(pl.when(only_named).then(bearer), end).alias(end))
        if closed:
            outside = len(rows) - len(rows := rows.filter(pl.col("target").is_in([person.id for person in authors])))
            account.read -= outside
        for reason, unusable in {
            "an end is missing or deleted": pl.col("source").is_null() | pl.col("target").is_null(),
            f"links a {self.between.lower()} to {'itself' if self.between == 'Wall' else 'themselves'}": (
                pl.col("source") == pl.col("target")
            ),
            "a weight of zero": pl.col("weight") == 0,
        }.items():
            if len(dropped := rows.filter(unusable)):
                self._ledger.drop(account, reason, dropped[LINE][0], len(dropped))
                rows = rows.filter(~unusable)
        own = pl.col("id").drop_nulls().unique().sort()
        self.links = (
            rows.group_by("source", "target", "kind")
            .agg(
                pl.col("weight").filter(pl.col("id").is_null()).sort().sum() + own.len(),
                pl.col("^.*_(name|handle)$").min(),
                rows=pl.len(),
                line=pl.col(LINE).min(),
                ids=own,
            )
            .sort("source", "target", "kind")
        )
        if (repeats := len(rows) - len(self.links)) and rows["id"].has_nulls():
            account.notes.append(f"{repeats:,} repeat a pair, whose weights were summed.")
        ends = set(pl.concat([self.links["source"], self.links["target"]]).unique())
        self.alone = sorted({p for p in listed if p.id not in ends} - set(authors))
        if self.alone:
            account.notes.append(f"Nodes without a link, who are citizens all the same: {len(self.alone):,}.")
        account.counts = {f"{self.between.lower()}s": len(ends) + len(self.alone), "links": len(self.links)}

    def batches(self) -> Iterator[tuple[list[Person], list[Link]]]:
        for part in self.links.iter_slices(BATCH_ROWS):
            yield _ends(part), list(map(Link._make, part.select(Link._fields).iter_rows()))
        yield from ((part, []) for part in batches(self.alone))

    def screen(self, screen: Screen) -> None:
        """Pass the links through `screen`."""
        if self.between == "Wall":
            self.links = self.links.with_columns(each(self.links[end], screen.id) for end in ("source", "target"))
            return
        ends = _ends(self.links)
        screen.meet([*ends, *self.alone], ())
        self.alone = [hidden for person in self.alone if (hidden := screen.person(person))]
        hidden_ends = {person: screen.person(person) or (None, None, None) for person in ends}
        for columns in _ENDS:
            rows = [hidden_ends[Person._make(row)] for row in self.links.select(columns).iter_rows()]
            self.links = self.links.with_columns(pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row"))
        gone = pl.col("source").is_null() | pl.col("target").is_null()
        if len(erased := self.links.filter(gone).sort("line")):
            reason = "to or from someone who was erased"
            self._ledger.drop(self.account, reason, erased["line"][0], int(erased["rows"].sum()))
        self.links = self.links.filter(~gone)
        keyed = [[screen.id(f":#{id}")[2:] for id in own] for own in self.links["ids"].to_list()]
        self.links = self.links.with_columns(ids=pl.Series(keyed, dtype=pl.List(pl.String)))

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
            cure = "add --map weight= to count each row once" if self.account.format == "table" else "leave it out"
            signed = " The methods take links as friendly." * ((weights[bad[0]] or 0) < 0)
            raise InputError(
                f"{self._ledger.where(lines[bad[0]])}: the weight {cells[bad[0]][:40]!r} is no plain number of "
                f"zero or more, like 1200 or 0.5.{signed} Mend it, or {cure}."
            )
        return weights
