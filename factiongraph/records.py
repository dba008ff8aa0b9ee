"""The small typed records that pass from a file that was read into the database."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

EXTRA_PREFIX = "x_"  # a table's other columns become properties with this prefix

BATCH_ROWS = 20_000  # rows that are read, or written in one transaction, at a time
COMMIT_ROWS = 5000  # in a transaction of a long load: with more, the server's collector takes a third of the time

Scalar = str | int | float


def batches[T](items: Sequence[T], size: int | None = None) -> Iterator[list[T]]:
    size = size or BATCH_ROWS
    return (list(items[start : start + size]) for start in range(0, len(items), size))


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
