"""What a reader is, and what it gives. Ids, times and counts may be text or numbers, as the source has them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import msgspec
import polars as pl

from ...errors import InputError
from .. import columns, identity
from ..cells import whole_ids
from ..files.file import File, Record, walk
from ..files.frames import LINE
from ..ledger import Ledger

MISSHAPEN = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    ArithmeticError,
)  # what an odd value makes a reader raise


class Row(msgspec.Struct, gc=False):
    """A message. One whose id is its thread's opens that thread."""

    id: Any = None
    thread_id: Any = None
    parent_id: Any = None
    author: Any = None
    author_id: Any = None
    wall: Any = None
    wall_name: Any = None
    created_at: Any = None
    edited_at: Any = None
    text: Any = None
    title: Any = None
    answers: Any = None  # the parent's author, by name or id
    comments: Any = None  # how many the source counts in the thread
    replies: Any = None  # how many the source counts to this message
    extra: dict[str, Any] | None = None


class Tie(msgspec.Struct, gc=False):
    """A link between two names. One with an `id` counts once, whatever files bring it."""

    source: Any
    target: Any
    kind: str = "link"
    weight: Any = None
    id: Any = None
    source_id: Any = None
    target_id: Any = None


class Member(msgspec.Struct, gc=False):
    """A citizen whom the file lists, with any facts about them."""

    name: Any
    id: Any = None
    facts: dict[str, Any] | None = None


Item = Row | Tie | Member


class Reader:
    """For JSON or a table, give `name`, `fits` and `rows`. One instance reads all the files that belong together.

    A record for which `rows` raises a KeyError, TypeError or the like goes to the rejects file.
    """

    name: ClassVar[str]
    source: ClassVar[str | None] = ""  # empty for the reader's name; None for a format that is no one platform's
    fields: ClassVar[str] = ""  # "field = where it is" for each, parted by semicolons
    loose_mentions = False  # whether an @mention may hold spaces, or be only the start of a name
    links_join = "Citizen"  # or "Wall"
    line_by_line = False  # whether each line of JSON can be read alone, and so in any process
    closed = False  # whether ties count only if they lead to an author
    companions: ClassVar[Sequence[str]] = ()  # the names of files that it reads, or has no use for, beside the main one

    file: File
    ledger: Ledger

    def __init__(self) -> None:
        pairs = (pair.partition(" = ") for pair in self.fields.split("; ") if pair)
        self.columns = {field: place for field, _, place in pairs}

    def fits(self, record: Record) -> bool:
        """Whether an object, at any depth, or a table's row is one of this format's records."""
        return False

    def rows(self, record: Any) -> Iterable[Item]:
        raise NotImplementedError

    def recognises(self, file: File) -> bool:
        return any(map(self.fits, file.objects))

    def source_of(self, file: File) -> str | None:
        return self.name if self.source == "" else self.source

    def scope_of(self, file: File) -> Hashable:
        """Files of one format, source and scope are read together."""
        return None

    def prepare(self, files: Sequence[File]) -> None:
        """Look ahead, if one file explains another."""

    def records(self, file: File) -> Iterator[Any]:
        """What `rows` is given."""
        for value in file.records():
            yield from (record for record, _ in self.within(value, self.fits))

    def within(
        self, value: Record, fits: Callable[[Record], bool], *, nested: bool = False
    ) -> list[tuple[Record, Record | None]]:
        """The objects in a value that fit, as `walk` gives them. A value that has none is rejected."""
        if not nested and fits(value):
            return [(value, None)]
        found = list(walk([value], fits, nested=nested))
        if not found and not any(inner == [] for inner in (*value.values(), dig(value, "data", "children"))):
            self.file.ledger.reject(f"no {self.name} record", value)  # an empty page is no fault
        return found

    @contextmanager
    def refusing(self, where: Callable[[], str]) -> Iterator[None]:
        """For what surrounds the records and explains them: if that is misshapen, none of them can be trusted."""
        try:
            yield
        except InputError:
            raise
        except MISSHAPEN as error:
            raise InputError(
                f"{where()} is not laid out as a {self.name} export is: {lack(error)}.\n"
                "Export it again, or name its format with --reader."
            ) from error

    def shown(self, record: Any) -> Any:
        """A record for the rejects file."""
        return record


class TableReader(Reader):
    """A record has the fields of `usual` that the table holds, and its other columns as `extra`."""

    usual: ClassVar[dict[str, str]]  # field → its usual names, best first, without case or punctuation
    id_fields: ClassVar[Sequence[str]] = ("id", "thread_id", "parent_id", "author_id")

    def found_in(self, file: File) -> dict[str, str]:
        return columns.match(file.header, {}, self.usual)

    def begin(self, cells: pl.DataFrame) -> None:
        """See a file's first batch, and mend `columns` if need be."""

    def records(self, file: File) -> Iterator[Record]:
        ledger, blank = file.ledger, dict.fromkeys(self.usual)
        for number, cells in enumerate(file.table()):
            if not number:
                self.columns = columns.match(cells.drop(LINE).columns, {}, self.usual)
                self.begin(cells)
            own = {
                field: whole_ids(cells[column], cells[LINE], ledger, column)
                if field in self.id_fields
                else cells[column]
                for field, column in self.columns.items()
            }
            others = cells.drop(LINE, *self.columns.values())
            extras = others.to_dicts() if others.width else [{}] * len(cells)
            for ledger.line, record, extra in zip(cells[LINE], pl.DataFrame(own).to_dicts(), extras, strict=True):
                yield {**blank, **record, "extra": extra}

    def only_thread(self, file: File) -> str:
        """For a file of one post's comments that does not say which: an id made from the earliest comment."""
        with file.rehearsal():
            marks = ((record["created_at"] or "~", record["id"] or "") for record in TableReader.records(self, file))
            return thread_of(marks)


def lack(error: Exception) -> str:
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:80]


def thread_of(comments: Iterable[tuple[Any, Any]]) -> str:
    """The same for any download that has the earliest of these (time, id) pairs."""
    return f"#{identity.digest(str(min(comments, default=('', ''))[1]))}"


def dig(record: Any, *path: str) -> Any:
    """None wherever the path ends early."""
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def pick(record: Record, *keys: str) -> Record:
    return {key: record[key] for key in keys if key in record}


def is_true(cell: Any) -> bool:
    return str(cell).lower() in ("true", "yes", "1")
