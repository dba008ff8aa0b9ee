"""Where the reading of an import has got to, and what it had to leave out."""

import csv
from collections import Counter
from pathlib import Path
from typing import Any

from ..records import Account
from ..tabular import inert
from . import extras

REJECTS_HEADER = ["file", "line", "reason", "row"]
_LINES = 1 << 40  # a place is a line, plus this times the number of its file
_LONGEST_ROW = 30_000  # what a spreadsheet's cell holds


class Ledger:
    """`line` is that of the record in hand. Rows that cannot be read are written to `rejects`, if that is given."""

    def __init__(self, name: str, rejects: Path | None = None) -> None:
        self.account, self.rejects = Account(name, "messages"), rejects
        self.line = self.offset = 0
        self.gaps: Counter[str] = Counter()
        self._files: list[str] = []
        self._rejected: list[list[Any]] = []

    def begin(self, file: str) -> None:
        self.line, self.offset = 0, len(self._files) * _LINES
        self._files.append(file)

    def where(self, place: int) -> str:
        file, line = self.locate(place)
        return f"{file}, line {line}"

    def locate(self, place: int) -> tuple[str, int]:
        number, line = divmod(place, _LINES)
        return self._files[number] if self._files else self.account.file, line

    def skip(self, reason: str, line: int | None = None) -> None:
        """Count a record that is left out on purpose."""
        self.account.read += 1
        self.drop(self.account, reason, self.offset + (self.line if line is None else line))

    def reject(self, reason: str, row: Any, line: int | None = None) -> None:
        """Count a record that cannot be read, and keep it for the user."""
        self.skip(reason, line)
        self.keep(reason, self.offset + (self.line if line is None else line), row)

    def drop(self, account: Account, reason: str, place: int, rows: int = 1) -> None:
        """Count rows that were read, and are left out after all."""
        file, line = self.locate(place)
        account.skip(reason, line, rows, file if len(self._files) > 1 else None)

    def keep(self, reason: str, place: int, row: Any) -> None:
        self._rejected.append([*self.locate(place), reason, extras.scrubbed_row(str(row)[:_LONGEST_ROW])])
        if len(self._rejected) == 1000:
            self.flush()

    def flush(self) -> None:
        if self.rejects and self._rejected:
            header = [] if self.rejects.exists() else [REJECTS_HEADER]
            with self.rejects.open("a", newline="", encoding="utf-8", errors="replace") as stream:
                csv.writer(stream).writerows([[inert(cell) for cell in row] for row in header + self._rejected])
        self._rejected.clear()


def copy_rejects(source: Path, target: Path, *, with_rows: bool) -> None:
    """Without the rows, it holds nobody's name or words."""
    fresh = target.with_suffix(".new")
    with source.open(newline="", encoding="utf-8") as old, fresh.open("w", newline="", encoding="utf-8") as new:
        csv.writer(new).writerows(row[: None if with_rows else 3] for row in csv.reader(old))
    fresh.replace(target)
