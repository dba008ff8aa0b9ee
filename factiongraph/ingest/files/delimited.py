"""Text that is neither JSON nor XML, as a table with commas, semicolons, tabs or bars."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from ...errors import InputError
from . import frames, limits
from .file import HEAD, SAMPLE, File, Record

csv.field_size_limit(max(csv.field_size_limit(), limits.CELL))


class TextFile(File):
    kind = "text"
    never_quoted = False  # whether the format's own writer puts no quotation marks around cells

    @property
    def header(self) -> list[str]:
        return frames.distinct(self._layout[2])

    @cached_property
    def sample(self) -> list[Record]:
        above, delimiter, _ = self._layout
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(csv.reader(self._first_lines(above + 1), delimiter=delimiter, skipinitialspace=True), SAMPLE)
        header = self.header
        return [dict(zip(header, row, strict=False)) for row in rows if any(row)]

    def table(self) -> Iterator[pl.DataFrame]:
        for _ in islice(self.lines(), self._layout[0] + 2):
            pass  # a header in another encoding, or past a limit, is refused before it is taken for a short one
        limits.check_columns(self.name, len(self.header))
        return frames.of_rows(self.header, self._whole_rows())

    def _first_lines(self, skipped: int = 0) -> Iterator[str]:
        text = self.head.decode(self.encoding, "replace")
        lines = io.StringIO(text, newline="").readlines()
        return islice(lines, skipped, max(1, len(lines) - (len(self.head) == HEAD)))

    @cached_property
    def _layout(self) -> tuple[int, str, list[str]]:
        """How many lines stand above the header, the delimiter, and the header: the first to name the most fields."""
        candidates = [
            (above, delimiter, next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True)))
            for above, line in enumerate(islice(self._first_lines(), 30))
            for delimiter in ",\t;|"
            if line.strip()
        ]
        if not candidates:
            return 0, ",", []
        widest = max(candidates[:4], key=lambda candidate: len(candidate[2]))

        def fields(candidate: tuple[int, str, list[str]]) -> int:
            found = self.fields_in(candidate[2])
            return found if found > 1 or candidate[0] == widest[0] else 0  # a cell that says "comment" is no header

        above, delimiter, header = max([widest, *candidates], key=fields)
        while header and not header[-1].strip():
            header.pop()
        return above, delimiter, header

    def _whole_rows(self) -> frames.Rows:
        _, delimiter, header = self._layout
        width = len(header)
        for line, row in self._rows(self._quoting):
            if not (text := "".join(row)) or text.isspace():
                continue
            if len(row) != width:
                if not self._fits(row):
                    reason = f"{'more' if len(row) > width else 'fewer'} cells than the header"
                    self.ledger.reject(reason, delimiter.join(row), line)
                    continue
                row = row[:width]
            if row == header:
                self.ledger.skip("repeats the header", line)
            else:
                yield line, row, len(text)

    @cached_property
    def _quoting(self) -> Any:
        """Tab-separated files come both with and without quoting. The reading that gives more whole rows is right."""
        if self._layout[1] != "\t":
            return csv.QUOTE_MINIMAL
        if not any('\t"' in line or line.startswith('"') for line in self.lines()):
            return csv.QUOTE_NONE

        def merit(quoting: Any) -> tuple[float, int]:
            try:
                fits = [self._fits(row) for _, row in self._rows(quoting) if row]
            except InputError:
                return float("-inf"), 0
            return sum(fits) - len(fits), sum(fits)

        ways = [csv.QUOTE_MINIMAL, csv.QUOTE_NONE]
        return max(reversed(ways) if self.never_quoted else ways, key=merit)

    def _fits(self, row: list[str]) -> bool:
        width = len(self._layout[2])
        return len(row) == width or (len(row) > width and not "".join(row[width:]).strip())

    def _rows(self, quoting: Any) -> Iterator[tuple[int, list[str]]]:
        above, delimiter, _ = self._layout
        lines = islice(self.lines(), above + 1, None)
        reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        line = above + 2
        try:
            for row in reader:
                yield line, row
                line = above + 2 + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {line}: {error}. A cell that opens with a quotation mark must close with one, "
                f'have those inside it doubled (""), and stay under the limit of {limits.CELL:,} characters.'
            ) from None
