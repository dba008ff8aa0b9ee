"""One input, as a reader sees it."""

import codecs
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any

import polars as pl

from .. import columns
from ..ledger import Ledger
from . import limits, streams
from .frames import LINE

HEAD = 1 << 18  # the bytes that recognition looks at
SAMPLE = 200  # records

Record = dict[str, Any]


class File:
    """Subclasses know one container each. Whatever a file does not have is empty, so any reader can look at any file.

    As records are read, the file keeps `ledger` told of their line.
    """

    kind = "binary"  # or "text", "json", "xml", "grid"
    first_line = 1  # more for a piece of a larger file
    root = ""  # the name of an XML file's outermost element
    sheet: str | None = None  # its name, if it is one of a workbook's

    def __init__(self, name: str, path: Path | None = None, encoding: str | None = None) -> None:
        self.name, self.path, self.given_encoding = name, path, encoding
        self.within = PurePath(name)  # its path below the folder or archive that it was found in
        self.archive: Path | None = None  # the outermost that it came in
        self.fields_in: Callable[[list[str]], int] = lambda header: len(columns.recognise(header, {}))
        self.ledger = Ledger(name)

    @cached_property
    def head(self) -> bytes:
        if not self.path:
            return b""
        with streams.explained(self.name), streams.opened(self.path, self.name, scout=True) as stream:
            return stream.read(HEAD)

    @property
    def encoding(self) -> str:
        name = self.given_encoding or "utf-8"
        if self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        return "utf-8-sig" if self.head.startswith(codecs.BOM_UTF8) else name

    @cached_property
    def start(self) -> str:
        """The first text, without leading space. It may end in the middle of a character or a row."""
        return self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")

    @property
    def header(self) -> list[str]:
        """The names of the columns, or the keys of the first records."""
        return list(dict.fromkeys(key for record in self.sample for key in record))

    @cached_property
    def sample(self) -> list[Record]:
        """The first records."""
        return []

    @cached_property
    def objects(self) -> list[Record]:
        """The first records and, unless they are a plain table's, the objects that they wrap."""
        if self.kind != "json" or any(_has_text(record) for record in self.sample[:5]):
            return self.sample
        return list(islice((found for found, _ in walk(self.sample, lambda _: True, nested=True)), 2 * SAMPLE))

    def release(self) -> None:
        """Let go of what was kept for recognition: a folder may hold a great many files."""
        for name in ("head", "start", "sample", "objects"):
            self.__dict__.pop(name, None)

    def has(self, *names: str) -> bool:
        """Whether it has all these columns, named without case or punctuation."""
        return set(names) <= set(map(columns.plain, self.header))

    def table(self) -> Iterator[pl.DataFrame]:
        """Batches of text cells, at least one."""
        what = "holds no table, nor any export that has a reader" if self.start else "is empty"
        raise columns.NotATable(f"{self.name} {what}. A table needs a header and at least one row.")

    def records(self, keys: Collection[str] = ()) -> Iterator[Record]:
        """Each row or outermost object. Given `keys`, others may be left out, which is faster."""
        for cells in self.table():
            for line, record in zip(cells[LINE].to_list(), cells.drop(LINE).iter_rows(named=True), strict=True):
                self.ledger.line = line
                yield record

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """What is read meanwhile is not counted, so that a reader can look ahead."""
        ledger, self.ledger = self.ledger, Ledger(self.name)
        try:
            yield
        finally:
            self.ledger = ledger

    def decoded(self, content: bytes, declared: str | None) -> str:
        """For mail and pages, each of which has an encoding of its own. Their standards end at Windows-1252."""
        try:
            return content.decode(declared or self.encoding)
        except LookupError, ValueError:
            other = self.given_encoding or "cp1252"
            self.ledger.gaps[f"Texts that are not in their stated encoding, and were read as {other}"] += 1
            return content.decode(other, "replace")

    def beside(self, name: str) -> Path | None:
        return found if self.path and (found := self.path.with_name(name)).is_file() else None

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        assert self.path
        with streams.explained(self.name, self.given_encoding), streams.opened(self.path, self.name) as stream:
            yield stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.stream() as stream:
            yield io.TextIOWrapper(stream, self.encoding, newline="")

    def lines(self, *, undecoded: bool = False) -> Iterator[Any]:
        """Text, or bytes if `undecoded`."""
        with self.stream() if undecoded else self.text() as stream:
            read: Callable[[], Any] = partial(stream.readline, limits.RECORD + 1)
            for number, line in enumerate(iter(read, b"" if undecoded else ""), self.first_line):
                if len(line) > limits.PARTS:
                    marks = b",\t;|[{" if undecoded else ",\t;|[{"
                    limits.check_record(f"{self.name}, line {number}", len(line), sum(map(line.count, marks)))
                yield line


def walk(
    values: Iterable[Any], fits: Callable[[Record], bool], *, nested: bool = False
) -> Iterator[tuple[Record, Record | None]]:
    """The objects that fit, at any depth, each with the nearest around it that fits. Only `nested` looks into them."""
    stack: list[tuple[Iterator[Any], Record | None]] = [(iter(values), None)]
    while stack:
        items, around = stack[-1]
        for item in items:
            if isinstance(item, dict):
                if found := fits(item):
                    yield item, around
                if nested or not found:
                    stack.append((iter(item.values()), item if found else around))
                    break
            elif isinstance(item, list):
                stack.append((iter(item), around))
                break
        else:
            stack.pop()


def _has_text(record: Record) -> bool:
    found = columns.recognise(list(record)[: limits.COLUMNS], {})
    return isinstance(record.get(found.get("text", "")), str)
