"""Tables whose cells come with types: DataFrames, Parquet, and the sheets of workbooks."""

import re
import zipfile
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
lazy import pyarrow.parquet
lazy import python_calamine as calamine

from ... import records
from ...errors import InputError
from . import frames, limits, streams
from .file import SAMPLE, File, Record

_COLUMN = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)\d+"[^>/]*>')
_ROW = re.compile(rb'(?s).*<(?:\w+:)?c r="[A-Z]+(\d+)"[^>/]*>')


class Grid(File):
    kind = "grid"

    @cached_property
    def sample(self) -> list[Record]:
        return self._first().drop(frames.LINE).head(SAMPLE).to_dicts()

    @cached_property
    def header(self) -> list[str]:
        return self._first().drop(frames.LINE).columns

    def table(self) -> Iterator[pl.DataFrame]:
        with streams.explained(self.name):
            done = 1
            for names, values in self._parts(records.BATCH_ROWS):
                limits.check_columns(self.name, len(names))
                count = len(values[0]) if values else 0
                yield frames.of_columns(range(done, done + count), zip(frames.distinct(names), values, strict=True))
                done += count

    def _first(self) -> pl.DataFrame:
        with streams.explained(self.name):
            names, values = next(self._parts(SAMPLE))
            lines = range(len(values[0]) if values else 0)
            return frames.of_columns(lines, zip(frames.distinct(names), values, strict=True))

    def _parts(self, rows: int) -> Iterator[tuple[list[str], list[Any]]]:
        """The names and the columns of each so many rows; at least once."""
        raise NotImplementedError


class Frame(Grid):
    """A pandas or polars DataFrame."""

    def __init__(self, frame: Any) -> None:
        super().__init__("DataFrame")
        indexed = not isinstance(frame, pl.DataFrame) and any(frame.index.names)
        self._frame = frame.reset_index(allow_duplicates=True) if indexed else frame

    def _parts(self, rows: int) -> Iterator[tuple[list[str], list[Any]]]:
        frame, names = self._frame, [str(name) for name in self._frame.columns]
        for start in range(0, max(1, len(frame)), rows):
            if isinstance(frame, pl.DataFrame):
                yield names, frame.slice(start, rows).get_columns()
            else:
                part = frame.iloc[start : start + rows]
                yield names, [column.tolist() for _, column in part.astype(object).where(part.notna(), None).items()]


class Parquet(Grid):
    def _parts(self, rows: int) -> Iterator[tuple[list[str], list[Any]]]:
        assert self.path
        with self.path.open("rb") as stream:
            table = pyarrow.parquet.ParquetFile(stream)
            unpacked = sum(table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups))
            limits.check_expansion(self.name, unpacked, self.path.stat().st_size)
            names = table.schema_arrow.names
            if not table.metadata.num_rows:
                yield names, [[] for _ in names]
            for part in table.iter_batches(rows):
                yield names, [pl.Series(column) for column in part.columns]


class Sheet(File):
    kind = "grid"

    def __init__(self, name: str, path: Path, sheet: Any) -> None:
        super().__init__(name, path)
        self._sheet, self.sheet = sheet, sheet.name

    @property
    def header(self) -> list[str]:
        return frames.distinct(self._layout[1])

    @cached_property
    def sample(self) -> list[Record]:
        header = self.header
        return [dict(zip(header, map(frames.cell, row), strict=True)) for _, row, _ in islice(self._body(), SAMPLE)]

    def table(self) -> Iterator[pl.DataFrame]:
        limits.check_columns(self.name, len(self.header))
        return frames.of_rows(self.header, self._body())

    @cached_property
    def _layout(self) -> tuple[int, list[str]]:
        """The header's line and cells: the first to name the most fields."""
        first = [(line, [frames.cell(value) or "" for value in row]) for line, row in islice(self._rows(), 30)]
        return max(first, key=lambda item: max(self.fields_in(item[1]), 1), default=(0, []))

    def _body(self) -> frames.Rows:
        above, header = self._layout
        return ((line, row, 0) for line, row in self._rows() if line > above and row != header)

    def _rows(self) -> Iterator[tuple[int, list[Any]]]:
        for line, row in enumerate(self._sheet.iter_rows() if self._sheet.height else (), 1):
            if any(value != "" for value in row):
                # A spreadsheet keeps 15 digits. Spelt as it shows them, longer ids are known to be rounded.
                yield line, [f"{v:.14E}" if type(v) in (int, float) and abs(v) >= 1e15 else v for v in row]


def sheets(name: str, path: Path) -> list[Sheet]:
    """Those that hold anything and are not hidden."""
    with streams.explained(name):
        if zipfile.is_zipfile(path):
            _check_size(name, path)
        try:
            with path.open("rb") as stream:
                book = calamine.CalamineWorkbook.from_filelike(stream)
            shown = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            found = [sheet for own in shown if (sheet := book.get_sheet_by_name(own, load_merged_cells=False)).height]
        except calamine.PasswordError:
            raise InputError(f"{name} is protected by a password. Save a copy without one.") from None
        except calamine.CalamineError as error:
            raise InputError(f"{name} is damaged, or no workbook ({error}). Save it again as .xlsx or CSV.") from None
    return [Sheet(name if len(found) == 1 else f"{name} [{sheet.name}]", path, sheet) for sheet in found]


def _check_size(name: str, path: Path) -> None:
    """A sheet is held as a rectangle, so one stray cell in a far corner would take all memory."""
    with zipfile.ZipFile(path) as archive:
        limits.check_expansion(name, sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        for member in archive.infolist():
            height, letters = 0, {b"A"}
            with archive.open(member) as stream:
                for chunk in iter(partial(stream.read, 1 << 22), b""):
                    letters.update(_COLUMN.findall(chunk))
                    height = max(height, int(last[1]) if (last := _ROW.match(chunk)) else 0)
            width = max(sum((letter - 64) * 26**n for n, letter in enumerate(reversed(each))) for each in letters)
            if width * height > limits.SHEET:
                raise limits.past_limit(
                    name, "a sheet", limits.SHEET, "cells", "Delete stray cells, or save it as CSV."
                )
