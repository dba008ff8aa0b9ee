"""Running a reader over its files, which gives batches of cells. A large dump is read on all cores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import astuple
lazy from joblib import Parallel, cpu_count, delayed

from .. import records
from ..errors import InputError
from .files import frames, limits
from .files.file import File
from .files.jsons import JsonFile
from .ledger import Ledger
from .pace import rare_collections
from .readers.base import MISSHAPEN, Member, Reader, Row, Tie, lack

ROW, TIE = Row.__struct_fields__[:-1], Tie.__struct_fields__
LEAST_PIECES = 4  # a file of fewer is read before other processes could start

Cells = tuple[pl.DataFrame, pl.DataFrame]  # rows and ties
Members = list[tuple[int, Member]]  # each with its place

_MOST_WORKERS = 6  # more than the one process that takes their cells could keep up with


def batches(reader: Reader, files: Sequence[File], ledger: Ledger, members: Members, scratch: Path) -> Iterator[Cells]:
    reader.ledger, batch = ledger, _Batch()
    with reader.refusing(lambda: ledger.account.file):
        reader.prepare(files)
    for file in files:
        ledger.begin(file.name)
        parts: Sequence[File] = [file]
        if reader.line_by_line and isinstance(file, JsonFile) and file.is_plain_lines and file.is_long:
            pieces = file.pieces(scratch)
            if len(parts := list(islice(pieces, LEAST_PIECES))) == LEAST_PIECES:
                yield from _in_workers(type(reader), chain(parts, pieces), ledger)
                parts = []
        for part in parts:
            yield from _read(reader, part, ledger, batch, members)
        ledger.account.columns |= reader.columns
        file.release()
    yield batch.take()


class _Batch:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.ties: list[Tie] = []
        self.row_places: list[int] = []
        self.tie_places: list[int] = []
        self.characters = 0

    def take(self) -> Cells:
        cells = frame(self.row_places, self.rows, ROW), frame(self.tie_places, self.ties, TIE)
        for held in (self.rows, self.ties, self.row_places, self.tie_places):
            held.clear()
        self.characters = 0
        return cells


def _read(reader: Reader, file: File, ledger: Ledger, batch: _Batch, members: Members) -> Iterator[Cells]:
    """Yields the batch whenever it is full. A record that fails gives nothing."""
    file.ledger, reader.file, rows, ties = ledger, file, batch.rows, batch.ties
    for record in _records(reader, file):
        try:
            items = list(reader.rows(record))
        except InputError:
            raise
        except MISSHAPEN as error:
            ledger.reject(f"not a whole {reader.name} record: {lack(error)}", reader.shown(record))
            continue
        place = ledger.offset + ledger.line
        for item in items:
            if isinstance(item, Row):
                rows.append(item)
                batch.row_places.append(place)
                batch.characters += len(item.text) if type(item.text) is str else 0
            elif isinstance(item, Tie):
                ties.append(item)
                batch.tie_places.append(place)
            else:
                members.append((place, item))
            if len(rows) + len(ties) >= records.BATCH_ROWS or batch.characters > limits.CELL:
                yield batch.take()


def _records(reader: Reader, file: File) -> Iterator[Any]:
    with reader.refusing(lambda: f"{file.name}, line {max(file.ledger.line, 1)},"):
        yield from reader.records(file)


class _Notes(Ledger):
    """A worker's ledger, which only notes what the real one is to be told."""

    def __init__(self, offset: int) -> None:
        super().__init__("")
        self.offset, self.told = offset, list[tuple[str, int, str | None]]()

    def skip(self, reason: str, line: int | None = None) -> None:
        self.told.append((reason, line or self.line, None))

    def reject(self, reason: str, row: Any, line: int | None = None) -> None:
        self.told.append((reason, line or self.line, str(row)))


def _in_workers(kind: type[Reader], pieces: Iterator[File], ledger: Ledger) -> Iterator[Cells]:
    calls = (delayed(_read_piece)(kind, p.name, p.path, p.first_line, ledger.offset) for p in pieces)
    pool = Parallel(min(cpu_count(), _MOST_WORKERS), return_as="generator", batch_size=1, idle_worker_timeout=2)
    held: list[Cells] = []
    windows = iter(lambda: list(islice(calls, 8 * _MOST_WORKERS)), [])  # joblib would run ahead without limit
    for cells, told, gaps in chain.from_iterable(map(pool, windows)):
        ledger.gaps.update(gaps)
        for reason, line, row in told:
            ledger.skip(reason, line) if row is None else ledger.reject(reason, row, line)
        for next_cells in cells:
            if sum(len(part) for both in (*held, next_cells) for part in both) > records.BATCH_ROWS and held:
                yield _joined(held)
                held = []
            held.append(next_cells)
    yield _joined(held)


@rare_collections()
def _read_piece(
    kind: type[Reader], name: str, path: Path, first_line: int, offset: int
) -> tuple[list[Cells], list[tuple[str, int, str | None]], Counter[str]]:
    piece, reader, batch, notes = JsonFile(name, path), kind(), _Batch(), _Notes(offset)
    piece.first_line, reader.ledger = first_line, notes
    cells = [*_read(reader, piece, notes, batch, []), batch.take()]
    path.unlink()
    return cells, notes.told, notes.gaps


def _joined(cells: list[Cells]) -> Cells:
    rows, ties = (pl.concat(parts, how="diagonal", rechunk=True) for parts in zip(*cells, strict=True))
    return rows, ties


def frame(places: list[int], items: list[Any], names: Sequence[str]) -> pl.DataFrame:
    values = list(zip(*map(astuple, items), strict=True)) or [()] * len(names)
    extras = [extra or {} for extra in values[-1]] if len(values) > len(names) else []
    # A dot keeps the names of other columns apart from the fields'.
    others = ((f".{key}", cells) for key, cells in columns(extras))
    return frames.of_columns(places, chain(zip(names, values, strict=False), others))


def columns(rows: Sequence[dict[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check_columns("The export", len(keys))
    return ((key, list(map(dict.get, rows, repeat(key)))) for key in keys)
