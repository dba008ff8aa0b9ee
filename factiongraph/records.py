"""The small typed records that pass between ingest, the database and the analytics."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .methods import METHODS

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from scipy import sparse

EXTRA_PREFIX = "x_"  # a table's other columns become properties with this prefix

BATCH_ROWS = 20_000  # rows that are read, or written in one transaction, at a time
COMMIT_ROWS = 5000  # in a transaction of a long load: with more, the server's collector takes a third of the time

FORMULA = r"^ *[=+\-@\t\r\n]"  # how text begins that a spreadsheet would run

T = TypeVar("T")
Scalar = str | int | float


def batches(items: Sequence[T], size: int | None = None) -> Iterator[list[T]]:
    size = size or BATCH_ROWS
    return (list(items[start : start + size]) for start in range(0, len(items), size))


def inert(value: T) -> T | str:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe stops that."""
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


class Message(NamedTuple):
    """One message as it is stored. Times are milliseconds since 1970, UTC."""

    id: str
    thread: str
    thread_inferred: bool
    parent: str | None
    author: str | None
    created_at: int | None
    edited_at: int | None
    text: str | None
    quoted: str | None
    extra: dict[str, Scalar]
    quoted_from: list[str] | None = None  # for each line of `quoted` that is not blank, its sources, parted by tabs
    addressed: list[str] | None = None  # the names of people whom it speaks to, where its text alone would not tell

    @property
    def opens(self) -> bool:
        return self.id == self.thread and self.parent is None

    def unplaced(self) -> Message:
        """A thread that was only inferred is no part of what a copy says."""
        return self._replace(thread="") if self.thread_inferred else self


class Version(NamedTuple):
    """A copy of a message as these imports had it. Its thread is empty if they stated none."""

    imports: list[str]
    copy: Message


class Claim(NamedTuple):
    """What some rows of a table say about their thread."""

    thread: str
    anchor: str | None = None  # where the thread was inferred, one of its messages, which the claim follows
    title: str | None = None
    wall: str | None = None
    wall_name: str | None = None
    guess: bool = False  # whether its opening post may have another id than the thread


@dataclass
class Batch:
    """Messages with the nodes that they hang on."""

    messages: list[Message]
    citizens: Sequence[tuple[str, str, str]]  # id, name, handle
    claims: list[Claim]


class Link(NamedTuple):
    source: str
    target: str
    kind: str
    weight: float
    rows: int = 1  # how many rows of its table were summed
    ids: list[str] | None = None  # of the retweets or the like that it counts, each of which counts once


class Entity(NamedTuple):
    id: str
    name: str
    kind: str
    aliases: list[str]


@dataclass
class Account:
    """What one import did with its rows: `read` is the sum of `added`, `updated`, `present` and `skipped`."""

    file: str
    kind: str  # "messages", "links" or "facts"
    id: str = ""
    read: int = 0
    added: int = 0
    updated: int = 0
    present: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, int] = field(default_factory=dict)  # reason → line of the first such row
    notes: list[str] = field(default_factory=list)
    placed: dict[str, int] = field(default_factory=dict)  # citizens and threads that a stored model labelled

    format: str = "table"  # the name of its reader
    source: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # field → where the file has it
    counts: dict[str, int] = field(default_factory=dict)  # distinct threads, messages, authors and orphans; or links
    first_skipped_in: dict[str, str] = field(default_factory=dict)  # reason → file, where several were read together
    rejects: str | None = None  # the file that lists the rows which could not be read

    def skip(self, reason: str, line: int, rows: int = 1, file: str | None = None) -> None:
        if file and reason not in self.skipped:
            self.first_skipped_in[reason] = file
        self.skipped[reason] += rows
        self.first_skipped.setdefault(reason, line)

    def remarks(self) -> list[str]:
        """What was skipped, who was placed, and the notes."""
        lines = []
        for why, count in self.skipped.items():
            file = f" of {self.first_skipped_in[why]}" if why in self.first_skipped_in else ""
            lines.append(f"{count:,} skipped: {why} (first at line {self.first_skipped[why]}{file})")
        if self.rejects:
            lines.append(f"The rows that could not be read are listed in {self.rejects}")
        if placed := [f"{n:,} {what[: None if n > 1 else -1]}" for what, n in self.placed.items() if n]:
            lines.append(f"Placed with the stored models: {', '.join(placed)}.")
        return lines + self.notes

    def __str__(self) -> str:
        updated = f"{self.updated:,} updated, " if self.updated else ""
        head = (
            f"{self.file}: {self.read:,} {self.kind} read, {self.added:,} added, {updated}"
            f"{self.present:,} already present, {self.skipped.total():,} skipped."
        )
        how = [f"Read as {self.format}, under the source {self.source}."] * (self.format != "table")
        return "\n  ".join([head, *how, *self.remarks()])


@dataclass
class Corpus:
    """Everything that the methods may see, each table sorted by id.

    A column that points at another table holds row numbers, and -1 for none.
    """

    citizens: pl.DataFrame  # id, name
    walls: pl.DataFrame  # id, name
    threads: pl.DataFrame  # id, title, wall
    messages: pl.DataFrame  # id, author, thread, parent, orphan (its parent is missing), post, created_at, text
    entities: pl.DataFrame  # id, name, aliases
    mentions: sparse.csr_array  # messages × entities
    addresses: sparse.csr_array  # messages × citizens
    outside: pl.DataFrame  # id: cited sites, and @handles that are no citizen's
    citations: sparse.csr_array  # messages × outside
    links: dict[str, sparse.csr_array]  # kind → citizens × citizens
    actors: str = "Citizen"  # or "Wall", where walls that link to each other stand in for citizens
    wall_links: sparse.csr_array | None = None  # walls × walls, where there are such links beside citizens


@dataclass
class Words:
    """How often each message uses each stem."""

    counts: sparse.csr_array  # messages × stems
    stems: list[str]
    spellings: list[str]  # each stem's commonest spelling
    languages: list[str]


@dataclass
class Replies:
    """Who answered whom, in order of time, as row numbers. Nobody answers themselves."""

    source: np.ndarray
    target: np.ndarray
    thread: np.ndarray
    to_opening: np.ndarray  # true where the message answered is the thread's opening post
    opener: np.ndarray  # for each thread, the citizen who opened it, or -1
    time: np.ndarray | None = None  # milliseconds since 1970; 0 where unknown

    def times(self) -> np.ndarray:
        return 0 * self.thread if self.time is None else self.time

    def citizens(self) -> int:
        """The least number of rows that holds everyone named."""
        return 1 + int(max(column.max(initial=-1) for column in (self.source, self.target, self.opener)))


class Verdict(NamedTuple):
    """Someone's faction with its reasons. It is stored whole in one property, so that no reader sees half of it."""

    run: int  # the number of the run whose model gave it
    faction: int
    confidence: float
    basis: str
    reasons: list[str]

    def dump(self) -> str:
        return json.dumps(self, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def load(cls, text: str) -> Verdict:
        return cls(*json.loads(text))


@dataclass
class Result:
    """What one method found, ready to be published."""

    method: str
    on: str  # the key in `properties` of the nodes that it groups
    units: str  # what its groups are made of, in the plural
    total: int  # of those units, in a group or not
    properties: dict[str, pl.DataFrame]  # node label → id and a column a property
    groups: list[dict[str, Any]]  # the properties of each summary node
    ids: np.ndarray  # the id of each of the estimator's labels, and a last -1
    unused_id: int  # no group of this method has had this id, or a higher
    remarks: list[str]  # how the groups were found, and who is in none, in plain sentences
    settings: dict[str, Any] = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    leanings: np.ndarray | None = None  # a few numbers for each unit that draw a group together on the map
    joined: bool = False  # whether MEMBER_OF joins citizens to the summary nodes
    similar: pl.DataFrame | None = None  # source, target, score
    tallies: dict[str, pl.DataFrame] = field(default_factory=dict)  # like `properties`, but kept only while current
    edges: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # type → from, to, properties between groups
    companions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # label → the properties of each node

    @property
    def label(self) -> str:
        return METHODS[self.method].label


@dataclass
class Found:
    """One method's current fit, as it is read back."""

    method: str
    on: str
    run: dict[str, Any]
    groups: list[dict[str, Any]]  # the largest first
    companions: dict[str, list[dict[str, Any]]]
    settings: dict[str, Any]
    diagnostics: dict[str, Any]

    @property
    def label(self) -> str:
        return METHODS[self.method].label

    @property
    def units(self) -> str:
        return self.groups[0]["of"] if self.groups else f"{(self.run.get('actors') or 'Citizen').lower()}s"


class Exhibit(NamedTuple):
    """Something for the report: a `table` of `heads` and `rows`, or a chart of `views.charts` with its arguments.

    Where `data` has `groups`, which are ids, the chart gets their looks instead.
    """

    name: str
    title: str
    caption: str
    chart: str
    data: dict[str, Any]
