"""Rows of any values as batches of text cells."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from ... import records
from ...errors import InputError
from . import limits

LINE = "\0line"  # the column that holds each row's line, or its number where there are no lines
MAX_FIELDS = 500

Rows = Iterable[tuple[int, Sequence[Any], int]]  # line, values, and about how many characters those are


def of_records(items: Sequence[Mapping[str, Any]]) -> Iterator[pl.DataFrame]:
    keys = list(dict.fromkeys(key for record in items for key in record))
    if len(keys) > MAX_FIELDS:
        raise InputError(f"These records have {len(keys):,} different fields, and the limit is {MAX_FIELDS:,}.")
    return of_rows(keys, ((number, list(map(record.get, keys)), 0) for number, record in enumerate(items, 1)))


def of_rows(header: Sequence[str], rows: Rows) -> Iterator[pl.DataFrame]:
    """At least one batch. All have the same columns."""
    names, rows = distinct(header), iter(rows)
    while True:
        lines, batch, size = [], [], 0
        for line, row, characters in rows:
            lines.append(line)
            batch.append(row)
            size += characters + len(names)
            if len(batch) == records.BATCH_ROWS or size > limits.CELL:
                break
        yield of_columns(lines, zip(names, zip(*batch, strict=True) if batch else [()] * len(names), strict=True))
        if len(batch) < records.BATCH_ROWS and size <= limits.CELL:
            return


def of_columns(lines: Iterable[int], columns: Iterable[tuple[str, Any]]) -> pl.DataFrame:
    """Cells as users mean them: composed, trimmed, with Unix line ends, and null where empty."""
    frame = pl.DataFrame([pl.Series(LINE, lines, pl.Int64), *(_text(name, values) for name, values in columns)])
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def distinct(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, name in enumerate(header, 1):
        name = name.strip() or f"column{place}"
        names[f"{name}_{place}" if name in names else name] = None
    return list(names)


def cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(int(value)) if value.is_integer() and abs(value) < 2**53 else str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _text(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series) and (values.dtype == pl.String or values.dtype.is_integer()):
        cells = values.cast(pl.String).alias(name)
    else:
        values = values.to_list() if isinstance(values, pl.Series) else values
        if not (kinds := set(map(type, values)) - {type(None)}):
            return pl.Series(name, dtype=pl.String).extend_constant(None, len(values))
        if kinds == {int}:
            with suppress(OverflowError, TypeError):
                return pl.Series(name, values, pl.Int64).cast(pl.String)
        values = values if kinds == {str} else list(map(cell, values))
        try:
            cells = pl.Series(name, values, pl.String)
        except UnicodeEncodeError:  # half of an emoji, which JSON can spell but UTF-8 cannot
            cells = pl.Series(name, [v and v.encode(errors="replace").decode() for v in values], pl.String)
    # Composing changes nothing below U+0300, and Python's check for the rest is many times faster than polars'.
    if len(rows := cells.str.contains(r"[\r\x{300}-\x{10FFFF}]").arg_true()):
        some = pl.Series([unicodedata.normalize("NFC", text) for text in cells.gather(rows).to_list()], dtype=pl.String)
        cells = cells.clone().scatter(rows, some.str.replace_all(r"\r\n?", "\n"))
    return cells
