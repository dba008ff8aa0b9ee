"""A messages table, checked whole before any of it is written.

Text waits in a scratch folder, batch by batch. Only ids and times, the outline, stay in memory.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..records import Account, Batch, Message, Scalar
from . import extras, identity, text, threads
from .dates import read_dates
from .files import LINE
from .options import Options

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
        outlines = []
        for cells in batches:
            outline, rest = self._split(cells)
            outlines.append(outline)
            self._parts.append(scratch / f"{len(self._parts)}.arrow")
            rest.write_ipc(self._parts[-1], compression="lz4")
        self.outline = self._complete(pl.concat(outlines))
        if "author" not in columns and "author_id" not in columns:
            account.notes.append("No author column was recognised. If there is one, add --map author=COLUMN.")

    def batches(self) -> Iterator[Batch]:
        done = 0
        for part in self._parts:
            with part.open("rb") as stream:
                rest = pl.read_ipc(stream)
            rows = self.outline.slice(done, len(rest)).hstack(rest).sort("thread", maintain_order=True)
            done += len(rest)
            if len(rows):
                yield self._batch(rows)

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
        return Batch(
            [Message._make((*row, more)) for row, more in zip(fields.iter_rows(), extra, strict=True)],
            rows.select("author", "name", "handle").drop_nulls().unique(maintain_order=True).rows(),
            rows.select("thread", "title", "wall", "wall_name", guess.alias("guess"))
            .unique(maintain_order=True)
            .rows(),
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

        authors = identity.citizens(rows["author"], source, rows["author_id"])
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
                "id": identity.ids(rows["id"], source),
                "content": pl.Series([cell and identity.digest(cell) for cell in content], dtype=pl.String),
                "thread": identity.ids(rows["thread_id"], source),
                "parent": identity.ids(rows["parent_id"], source),
                "author": authors["id"],
                "created_at": rows["created_at"],
                "edited_at": rows["edited_at"],
            }
        )
        own, quoted = text.split_quotes(pl.col("text"))
        return outline, rows.select(
            authors["name"],
            authors["handle"],
            identity.ids(rows["wall"], source),
            identity.names(rows["wall"]).alias("wall_name"),
            "title",
            own.alias("text"),
            quoted.alias("quoted"),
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
        return outline.select("line", "id", "created_at", "edited_at").join(distinct, on="id", maintain_order="left")


def whole_ids(cells: pl.Series, lines: pl.Series, file: str, column: str) -> pl.Series:
    """Ids without the `.0` of a float. One that has lost its last digits is an error."""
    if len(rounded := cells.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$").arg_true()):
        raise InputError(
            f"{file}, line {lines[rounded[0]]}: the id {cells[rounded[0]]} in the column {column!r} was rounded, as "
            "spreadsheets and floats do to long numbers. Go back to the original, and read that column as text."
        )
    return cells.str.replace(r"^(-?\d+)\.0$", "${1}")


def _cell(cells: pl.DataFrame, column: str | None) -> pl.Series:
    return cells[column] if column else pl.Series(dtype=pl.String).extend_constant(None, len(cells))
