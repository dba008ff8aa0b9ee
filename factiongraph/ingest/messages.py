"""A messages table, checked whole before any of it is written.

Text waits in a scratch folder, batch by batch. Only ids and times, the outline, stay in memory.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..records import Account, Batch, Claim, Message, Scalar
from . import extras, identity, text, threads
from .cells import each, ids, people, whole_ids
from .dates import read_dates
from .files import LINE
from .options import Options
from .screens import Screen

_IDS = ("id", "thread_id", "parent_id", "author_id")
_FIELDS = (*_IDS, "author", "wall", "created_at", "edited_at", "text", "title")
_NO_PARENT = ("0", "-1", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "none", "root", "-", "\\N")


class MessageTable:
    def __init__(
        self,
        batches: Iterable[pl.DataFrame],
        columns: dict[str, str],
        options: Options,
        account: Account,
        scratch: Path,
    ) -> None:
        self.account = account
        self._columns, self._options = columns, options
        self._parts: list[Path] = []
        self._screens: list[Screen] = []
        outlines = []
        for cells in batches:
            outline, rest = self._split(cells)
            outlines.append(outline)
            self._parts.append(scratch / f"{len(self._parts)}.arrow")
            rest.write_ipc(self._parts[-1], compression="lz4")
        self._outline = self.outline = self._complete(pl.concat(outlines))
        if "author" not in columns and "author_id" not in columns:
            account.notes.append("No author column was recognised. If there is one, add --map author=COLUMN.")

    def batches(self) -> Iterator[Batch]:
        done = 0
        for part in self._parts:
            with part.open("rb") as stream:
                rest = pl.read_ipc(stream)
            rows = self._outline.slice(done, len(rest)).hstack(rest).sort("thread", maintain_order=True)
            done += len(rest)
            if len(rows):
                batch = self._batch(rows)
                for screen in self._screens:
                    batch = screen.batch(batch)
                yield batch

    def screen(self, screen: Screen) -> None:
        """Pass all that the table gives from now on through `screen`."""
        outline, source = self.outline, self._options.source
        screen.meet(_authors(outline, source), outline.select("id", "author").iter_rows())
        admitted = pl.Series(
            [screen.admits(*row) for row in outline.select("id", "author").iter_rows()], dtype=pl.Boolean
        )
        if len(erased := outline.filter(~admitted)):
            self.account.skip("by someone who was erased", erased["line"][0], len(erased))
        outline = outline.filter(admitted)
        self.outline = outline.with_columns(
            each(outline["id"], screen.id), each(outline["thread"], screen.id), each(outline["author"], screen.citizen)
        )
        self._screens.append(screen)

    def _batch(self, rows: pl.DataFrame) -> Batch:
        extra: list[dict[str, Scalar]] = [{} for _ in range(len(rows))]
        for column in rows.select(pl.col("^x_.*$")):
            for properties, cell in zip(extra, column.to_list(), strict=True):
                if cell is not None:
                    properties[column.name] = extras.typed(cell)
        fields = rows.select(
            "id", "thread", "inferred", "parent", "author", "created_at", "edited_at", "text", "quoted"
        )
        # The thread's make-up is a guess where a reply names none, or where its opening post may have another id.
        may_open = (pl.col("id") != pl.col("thread")) & pl.lit("parent_id" in self._columns)
        guess = pl.when(pl.col("parent").is_not_null()).then("inferred").otherwise(may_open)
        claims = rows.select("thread", "anchor", "title", "wall", "wall_name", guess.alias("guess"))
        return Batch(
            [
                Message._make((*row, more, sources))
                for row, more, sources in zip(fields.iter_rows(), extra, rows["quoted_from"].to_list(), strict=True)
            ],
            _authors(rows, self._options.source),
            list(map(Claim._make, claims.unique(maintain_order=True).iter_rows())),
        )

    def _split(self, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        source, columns = self._options.source, self._columns
        others = extras.properties(name for name in cells.columns if name != LINE and name not in columns.values())
        if not self._parts and (secret := [column for column, name in others.items() if name is None]):
            self.account.notes.append(f"Left out as IP addresses or secrets: {', '.join(secret)}.")
        rows = cells.select(
            LINE,
            *(_cell(cells, columns.get(f)).alias(f) for f in _FIELDS),
            *(cells[column].alias(name) for column, name in others.items() if name),
        )
        self.account.read += len(rows)
        hollow = pl.all_horizontal(pl.col("text", "title", "thread_id", "parent_id", "author", "author_id").is_null())
        if len(empty := rows.filter(hollow)):
            self.account.skip("no text, author, thread or parent", empty[LINE][0], len(empty))
        rows = rows.filter(~hollow)
        for field in _IDS:
            rows = rows.with_columns(whole_ids(rows[field], rows[LINE], self.account.file, columns.get(field, "")))

        authors = people(rows["author"], source, rows["author_id"])
        content = rows.select(
            pl.when(pl.col("id").is_null()).then(
                pl.concat_str(
                    pl.col("thread_id", "parent_id", "author_id", "author", "wall", "text").fill_null(""),
                    separator="\0",
                )
            )
        )[:, 0]
        outline = pl.DataFrame(
            {
                "line": rows[LINE],
                "id": ids(rows["id"], source),
                "content": pl.Series([cell and identity.digest(cell) for cell in content], dtype=pl.String),
                "thread": ids(rows["thread_id"], source),
                "parent": ids(rows["parent_id"], source),
                "author": authors["id"],
                "name": authors["name"],
                "created_at": rows["created_at"],
                "edited_at": rows["edited_at"],
            }
        )
        return outline, rows.select(
            ids(rows["wall"], source),
            each(rows["wall"], identity.name_of).alias("wall_name"),
            "title",
            *text.split_quotes(rows["text"]),
            extras.scrubbed(pl.col("^x_.*$")),
        )

    def _complete(self, outline: pl.DataFrame) -> pl.DataFrame:
        """What takes the whole table: the order of day and month, missing ids, repeated ids and threads."""
        source, notes = self._options.source, self.account.notes
        for field in {"created_at", "edited_at"} - set(self._columns):
            outline = outline.with_columns(pl.col(field).cast(pl.Int64))
        for field in sorted({"created_at", "edited_at"} & set(self._columns)):
            cells = outline[field].alias(self._columns[field])
            times = read_dates(cells, self.account.file, self._options.date_order)
            flags = cells.str.to_lowercase().is_in(["false", "true", "0", "1"]) & (field == "edited_at")
            if len(unread := (cells.is_not_null() & times.is_null() & ~flags).arg_true()):
                notes.append(
                    f"{len(unread):,} stored without {cells.name}, which is no date "
                    f"(first at line {outline['line'][unread[0]]}: {cells[unread[0]][:40]!r})."
                )
            outline = outline.with_columns(times.alias(field))

        if outline["id"].has_nulls():
            occurrence = pl.int_range(pl.len()).over("content", "created_at")
            keys = outline.select(
                pl.concat_str("content", pl.col("created_at").fill_null(0), occurrence, separator=" ")
            )
            made = pl.Series([key and f"{source}:#{identity.digest(key)}" for key in keys[:, 0]], dtype=pl.String)
            outline = outline.with_columns(pl.col("id").fill_null(made))
        markers = {f"{source}:{marker}" for marker in _NO_PARENT}
        markers -= set(outline.filter(pl.col("id").is_in(markers))["id"])
        # Ids that are counted from 0: its replies all stand in the thread 0, and it may come in another file.
        if set(outline.filter(parent=f"{source}:0")["thread"]) == {f"{source}:0"}:
            markers.discard(f"{source}:0")
        outline = outline.with_columns(pl.col("parent").replace(list(markers), None))

        distinct = outline.group_by("id").agg(
            pl.col("thread", "parent", "author").min(),
            clash=(pl.col("thread").min() != pl.col("thread").max())
            | (pl.col("author").min() != pl.col("author").max()),
        )
        if len(clashes := outline.join(distinct.filter("clash"), on="id", how="semi").sort("id", "line")):
            raise InputError(
                f"{self.account.file}: lines {clashes['line'][0]} and {clashes['line'][1]} share the id "
                f"{clashes['id'][0].partition(':')[2]!r}, but rows with that id differ in author or thread.\n"
                "Name a column of unique ids with --map id=COLUMN, or add --map id= to have ids made."
            )
        distinct = threads.settle(distinct.drop("clash"))
        if cut := distinct["cut"].sum():
            notes.append(f"{cut:,} replied to themselves or in a circle, and are stored without a parent.")
        distinct = distinct.with_columns(anchor=pl.when("inferred").then(pl.col("id").min().over("thread", "inferred")))
        return outline.select("line", "id", "name", "created_at", "edited_at").join(
            distinct, on="id", maintain_order="left"
        )


def _authors(rows: pl.DataFrame, source: str) -> list[identity.Person]:
    distinct = rows.select("author", "name").drop_nulls().unique(maintain_order=True)
    return [identity.Person(id, name, identity.handle_of(name, source)) for id, name in distinct.iter_rows()]


def _cell(cells: pl.DataFrame, column: str | None) -> pl.Series:
    return cells[column] if column else pl.Series(dtype=pl.String).extend_constant(None, len(cells))
