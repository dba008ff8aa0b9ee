"""A messages table, checked whole before any of it is written. It waits in a scratch folder, batch by batch."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ..records import BATCH_ROWS, Batch, Claim, Message, Scalar
from . import census, extras, identity, text
from .addressees import Addressees
from .cells import each, ids, people, whole_ids
from .files import limits
from .files.frames import LINE
from .identity import Person
from .ledger import Ledger
from .outline import Outline
from .pace import rare_collections
from .parts import Parts
from .screens import Screen

_IDS = ("id", "thread_id", "parent_id", "author_id")
_COUNTS = ("comments", "replies")
_FIELDS = (*_IDS, "author", "wall", "wall_name", "created_at", "edited_at", "text", "title", "answers", *_COUNTS)
_HOLLOW = "no text, author, thread or parent"


class MessageTable:
    """`add` its batches and `finish` it. `outline` then has each row's ids, as they will be stored."""

    def __init__(self, ledger: Ledger, columns: dict[str, str], scratch: Path, *, loose_mentions: bool = False) -> None:
        self.account, self.ledger, self._columns = ledger.account, ledger, columns
        self._source, self._plain = self.account.source, self.account.format == "table"
        self._outline, self._rest = Outline(ledger, self._source, scratch), Parts(scratch, packed=True)
        self._addressees = Addressees(self._outline, loose_mentions)
        self._screens: list[Screen] = []
        self._secret: dict[str, None] = {}
        self.outline = self._outline.parts

    def add(self, cells: pl.DataFrame) -> None:
        source, rows = self._source, self._whole_rows(cells)
        authors = people(rows["author"], source, rows["author_id"])
        said = pl.col("thread_id", "parent_id", "author_id", "author", "wall", "text").fill_null("")
        unnamed = rows["id"].is_null().arg_true()
        content = rows[unnamed].select(pl.concat_str(said, separator="\0"))[:, 0].to_list()
        self._outline.add(
            rows.select(
                "created_at",
                "edited_at",
                pl.col(*_COUNTS).cast(pl.Int64, strict=False),
                line=pl.col(LINE),
                id=ids(rows["id"], source),
                content=_nulls(len(rows)).scatter(unnamed, list(map(identity.digest, content))),
                thread=ids(rows["thread_id"], source),
                parent=ids(rows["parent_id"], source),
                author=authors["id"],
                name=authors["name"],
                handle=authors["handle"],
            )
        )
        self._rest.append(
            rows.select(
                ids(rows["wall"], source),
                each(rows["wall_name"].fill_null(rows["wall"]), identity.name_of),
                "title",
                "answers",
                *text.split_quotes(rows["text"].str.replace_all(extras.TOKEN, "${1}")),
                extras.scrubbed(pl.col("^x_.*$")),
            )
        )

    def finish(self, date_order: str | None) -> None:
        notes = self.account.notes
        if self._secret:
            notes.append(f"Left out as IP addresses or secrets: {', '.join(self._secret)}.")
        cure = (
            "Name a column of unique ids with --map id=COLUMN, or add --map id= to have ids made."
            if self._plain
            else "If they are from two sites, load each with a --source of its own."
        )
        self._outline.complete(self._columns, date_order, cure)
        if "author" not in self._columns and "author_id" not in self._columns:
            notes.append("No author column was recognised. If there is one, add --map author=COLUMN.")
        census.count(self._outline, self.account)

    def authors(self) -> list[Person]:
        return _authors(self.outline.gather(lambda part: part.select("author", "name", "handle").unique()))

    def batches(self, *, in_order: bool = False, most: int = BATCH_ROWS) -> Iterator[Batch]:
        """Unless `in_order`, a batch is sorted by thread, which loads faster."""
        for outline, rest in zip(self._outline.parts, self._rest, strict=True):
            rows = outline.hstack(rest) if len(rest) else pl.DataFrame()
            for part in (rows if in_order or not len(rows) else rows.sort("thread", maintain_order=True)).iter_slices(
                most
            ):
                batch = self._batch(part)
                for screen in self._screens:
                    batch = screen.batch(batch)
                yield batch

    def screen(self, screen: Screen) -> None:
        """Pass all that the table gives from now on through `screen`."""
        screen.meet(self.authors(), (row for part in self.outline for row in part.select("id", "author").iter_rows()))

        def screened(part: pl.DataFrame) -> pl.DataFrame:
            admitted = pl.Series(
                [screen.admits(*row) for row in part.select("id", "author").iter_rows()], dtype=pl.Boolean
            )
            if len(erased := part.filter(~admitted)):
                self.ledger.drop(self.account, "by someone who was erased", erased["line"][0], len(erased))
            part = part.filter(admitted)
            return part.with_columns(
                each(part["id"], screen.id), each(part["thread"], screen.id), each(part["author"], screen.citizen)
            )

        self.outline = self.outline.mapped(screened)
        self._screens.append(screen)

    def _whole_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        """With our own names for the columns."""
        columns, ledger = self._columns, self.ledger
        others = extras.properties(name for name in cells.columns if name != LINE and name not in columns.values())
        self._secret |= {column.lstrip("."): None for column, name in others.items() if name is None}
        rows = pl.DataFrame(
            [
                cells[LINE],
                *((cells[columns[f]] if f in columns else _nulls(len(cells))).alias(f) for f in _FIELDS),
                *(cells[column].alias(name) for column, name in others.items() if name),
            ]
        )
        self.account.read += len(rows)
        for row in rows.select(pl.any_horizontal(pl.col(pl.String).str.len_bytes() > limits.CELL))[:, 0].arg_true():
            if max(len(cell or "") for cell in rows.row(row)[1:]) > limits.CELL:
                raise limits.past_limit(ledger.where(rows[LINE][row]), "one text", limits.CELL, "characters")
        if self._plain:  # an export's own record of a message counts even if all of it was deleted
            hollow = rows.select(
                pl.all_horizontal(pl.col("text", "title", "thread_id", "parent_id", "author", "author_id").is_null())
            )[:, 0]
            for place, *row in cells.filter(hollow).iter_rows():
                ledger.drop(self.account, _HOLLOW, place)
                ledger.keep(_HOLLOW, place, ",".join(cell or "" for cell in row))
            rows = rows.filter(~hollow)
        return rows.with_columns(whole_ids(rows[field], rows[LINE], ledger, columns.get(field, "")) for field in _IDS)

    @rare_collections()
    def _batch(self, rows: pl.DataFrame) -> Batch:
        extra: list[dict[str, Scalar]] = [{} for _ in range(len(rows))]
        for column in rows.select(pl.col("^x_.*$")):
            name = column.name
            for properties, cell in zip(extra, extras.values(column), strict=True):
                if cell is not None:
                    properties[name] = cell
        names = ("id", "thread", "inferred", "parent", "author", "created_at", "edited_at", "text", "quoted")
        fields = [*(rows[name].to_list() for name in names), extra, rows["quoted_from"].to_list()]
        # The thread's make-up is a guess where a reply names none, or where its opening post may have another id.
        may_open = (pl.col("id") != pl.col("thread")) & pl.lit(self._plain and "parent_id" in self._columns)
        guess = pl.when(pl.col("parent").is_not_null()).then("inferred").otherwise(may_open)
        claims = rows.select("thread", "anchor", "title", "wall", "wall_name", guess.alias("guess"))
        return Batch(
            list(map(Message._make, zip(*fields, self._addressees.of(rows), strict=True))),
            _authors(rows),
            list(map(Claim._make, claims.unique(maintain_order=True).iter_rows())),
        )


def _authors(rows: pl.DataFrame) -> list[Person]:
    distinct = rows.select("author", "name", "handle").drop_nulls().unique(maintain_order=True)
    return list(map(Person._make, distinct.iter_rows()))


def _nulls(count: int) -> pl.Series:
    return pl.Series(dtype=pl.String).extend_constant(None, count)
