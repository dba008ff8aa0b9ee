"""Dates in their usual spellings, as milliseconds since 1970. A time without a zone is UTC."""

import warnings
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from ..errors import InputError

_NUMERIC = r"^(\d{1,2})([/.-])(\d{1,2})[/.-](?:\d{4}|\d{2})\b"
_ISO = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d")
_HOURS_BEHIND = {"EDT": 4, "EST": 5, "CDT": 5, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8, "CET": -1, "CEST": -2}


def read_dates(cells: pl.Series, file: str, order: str | None) -> pl.Series:
    """Null where a cell is no date. Pass a whole column: any of its cells may show whether days come first."""
    cell = pl.col(cells.name)
    number = cell.cast(pl.Float64, strict=False)
    iso = cell.str.replace(" ", "T", literal=True)
    known = pl.coalesce(
        pl.when(number.is_between(1e8, 1e10)).then(number * 1e3),
        pl.when(number.is_between(1e11, 1e13)).then(number),
        pl.when(number.is_between(1e14, 1e16)).then(number / 1e3),
        pl.when(number.is_between(1e17, 1e19)).then(number / 1e6),
        pl.when(number.is_between(25_569, 73_000)).then(((number - 25_569) * 86_400).round() * 1e3),  # spreadsheet days
        *(
            pl.when(cell.str.contains(r"^\d{4}-"))
            .then(iso)
            .str.to_datetime(form, time_unit="ms", strict=False)
            .dt.epoch("ms")
            for form in _ISO
        ),
    )
    times = cells.to_frame().select(known.round().cast(pl.Int64).alias(cells.name))[:, 0]
    rest = cells.filter(times.is_null()).drop_nulls().unique().sort()
    rest = rest.filter(~rest.str.contains(r"^-?\d{0,7}(\.\d*)?$"))
    if rest.is_empty():
        return times
    day_first = _day_first(rest, file, order)
    parsed = [_parse(value, day_first) for value in rest]
    return times.fill_null(cells.replace_strict(rest, parsed, default=None, return_dtype=pl.Int64))


def _day_first(cells: pl.Series, file: str, order: str | None) -> bool:
    parts = cells.str.extract_groups(_NUMERIC).struct.unnest().with_columns(cell=cells).drop_nulls()
    first, second = parts["1"].cast(pl.Int8, strict=False), parts["3"].cast(pl.Int8, strict=False)
    shown = {name: parts["cell"].filter(day > 12) for name, day in (("dmy", first), ("mdy", second))}
    possible = {"dmy", "mdy"} if order is None else {order}
    for name, proof in shown.items():
        if len(proof):
            possible &= {name}
            if not possible:
                raise InputError(
                    f"{file}: {proof[0]!r} in the column {cells.name!r} goes against "
                    f"{f'--date-order {order}' if order else 'the order of day and month in other rows'}. "
                    "Write all dates one way, best as 2024-01-31."
                )
    unclear = parts["cell"].filter((first != second) & (parts["2"] != "."))  # with dots, days come first
    if len(possible) == 2 and len(unclear):
        raise InputError(
            f"{file}: the date {unclear[0]!r} in the column {cells.name!r} could be day first or month first. "
            "Add --date-order dmy or --date-order mdy."
        )
    return "dmy" in possible


def _parse(cell: str, day_first: bool) -> int | None:
    zones = {name: -3600 * hours for name, hours in _HOURS_BEHIND.items()}
    day_first = day_first and not cell[:4].isdigit()
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            moment = parser.parse(cell, default=datetime.min, dayfirst=day_first, tzinfos=zones)
        if moment.year == 1:  # a time of day, or a day without its year
            return None
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        return None
