"""Rows as a table, CSV or JSON. Users' text stays text in each."""

import base64
import csv
import json
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from enum import StrEnum
from typing import Any

lazy from rich import box, console, table, text
lazy from rich.cells import cell_len

from ..errors import FactionGraphError, InputError
from ..progress import printable
from ..tabular import inert

_LONGEST_SHOWN = 2000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def show(text: object) -> None:
    print(printable(str(text)))


def show_json(value: Any, indent: int | None = 2) -> None:
    print(json.dumps(_jsonable(value), ensure_ascii=False, indent=indent))


@contextmanager
def failing_as_json(wanted: bool) -> Iterator[None]:
    """A program that reads JSON gets a failure as JSON too. `retry` says that the input was not at fault."""
    try:
        yield
    except (FactionGraphError, OSError) as error:
        if wanted:
            show_json({"error": str(error), "retry": not isinstance(error, InputError)}, indent=None)
        raise


def show_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], format: Format) -> None:
    if format == Format.json:
        show_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif format == Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([_inert(value) for value in row] for row in (columns, *rows))
    elif columns:
        _table(columns, rows)


def show_previews(previews: Sequence[Any]) -> None:
    for preview in previews:
        show(f"{preview}\n")
        if preview.rows:
            show_rows(list(preview.rows[0]), [list(row.values()) for row in preview.rows], Format.table)
            show("")
    show("Nothing was stored.")


def _table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    cells = [[_shown(value) for value in row] for row in (columns, *rows)]
    if sys.stdout.isatty() and len(rows) <= 1000:  # a terminal has a width, so long cells wrap
        drawn = table.Table(*(table.Column(text.Text(name), overflow="fold") for name in cells[0]), box=box.SIMPLE_HEAD)
        for row in cells[1:]:
            drawn.add_row(*map(text.Text, row))
        console.Console().print(drawn)
        return
    widths = [min(60, max(map(cell_len, column))) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"
    text = "null" if value is None else printable(_text(value)).replace("\n", " ")
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"


def _inert(value: Any) -> str:
    return "" if value is None else _text(inert(value))


def _text(value: Any) -> str:
    plain = _jsonable(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _jsonable(value: Any) -> Any:
    if is_dataclass(value):
        return _jsonable(vars(value))
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_jsonable(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value
