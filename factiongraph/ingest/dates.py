"""Dates in their usual spellings, as milliseconds since 1970. A time without a zone is UTC."""

import warnings
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from ..errors import InputError

_NUMERIC = r"^(\d{1,2})([/.-])(\d{1,2})[/.-](?:\d{4}|\d{2})\b"
_HOURS_BEHIND = {"EDT": 4, "EST": 5, "CDT": 5, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8, "CET": -1, "CEST": -2}


def read_dates(cells: pl.Series, file: str, order: str | None) -> pl.Series:
    """Null where a cell is no date. Pass a whole column: any of its cells may show whether days come first."""
    return times_of(cells, day_first(cells, file, order))


def telling(cells: pl.Series) -> pl.Series:
    """The few cells that say all that these do about the order of day and month."""
    return pl.concat(found.head(1) for found in _evidence(cells).values()).alias(cells.name)


def times_of(cells: pl.Series, days_first: bool) -> pl.Series:
    number = pl.first().cast(pl.Float64, strict=False)
    counted = pl.coalesce(
        pl.when(number.is_between(1e8, 1e10)).then(number * 1e3),
        pl.when(number.is_between(1e11, 1e13)).then(number),
        pl.when(number.is_between(1e14, 1e16)).then(number / 1e3),
        pl.when(number.is_between(1e17, 1e19)).then(number / 1e6),
        pl.when(number.is_between(25_569, 73_000)).then(((number - 25_569) * 86_400).round() * 1e3),  # spreadsheet days
    )
    times = cells.to_frame().select(counted.round().cast(pl.Int64).alias(cells.name))[:, 0]
    rows = (times.is_null() & ~cells.str.contains(r"^-?\d{0,7}(\.\d*)?$")).arg_true()
    for shape, forms in _forms(days_first).items():
        fitting = rows.filter(cells.gather(rows).str.contains(shape))
        for form in forms:
            if len(fitting):
                tidy = cells.gather(fitting).str.replace(r"^(\d{4}-\d+-\d+) ", "${1}T").str.replace(r" UTC$", "")
                found = tidy.str.to_datetime(form, time_unit="ms", strict=False).dt.epoch("ms")
                times, fitting = times.scatter(fitting, found), fitting.filter(found.is_null())
    if len(rows := rows.filter(times.gather(rows).is_null())):  # the rest take a hundred times as long
        parsed = {cell: _parse(cell, days_first) for cell in cells.gather(rows).unique()}
        times = times.scatter(rows, pl.Series([parsed[cell] for cell in cells.gather(rows)], dtype=pl.Int64))
    return times


def _forms(days_first: bool) -> dict[str, list[str]]:
    """The commonest spellings, by how they begin."""
    day = "%d/%m/%Y" if days_first else "%m/%d/%Y"
    clocks = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
    return {
        r"^\d{4}-": ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d"],
        r"^\d\d?/\d\d?/\d{4}\b": [day + clock for clock in clocks],
        r"^\d\d?\.\d\d?\.\d{4}\b": [day.replace("/", ".") + clock for clock in clocks],
        r"^\w{3} \w{3} .* \d{4}$": ["%a %b %d %H:%M:%S %z %Y", "%a %b %e %H:%M:%S %Y"],
        r"^\w{3}, \d+ \w{3} \d{4} ": ["%a, %d %b %Y %H:%M:%S %z"],
    }


def _evidence(cells: pl.Series) -> dict[str, pl.Series]:
    """The cells that must be `dmy`, those that must be `mdy`, and those that could be `either`."""
    cells = cells.filter(cells.str.contains(_NUMERIC))
    parts = cells.str.extract_groups(_NUMERIC).struct.unnest()
    first, second = parts["1"].cast(pl.Int8, strict=False), parts["3"].cast(pl.Int8, strict=False)
    unclear = (first != second) & (parts["2"] != ".")  # with dots, days come first
    return {"dmy": cells.filter(first > 12), "mdy": cells.filter(second > 12), "either": cells.filter(unclear)}


def day_first(cells: pl.Series, file: str, order: str | None) -> bool:
    shown = _evidence(cells)
    unclear = shown.pop("either")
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
    if len(possible) == 2 and len(unclear):
        raise InputError(
            f"{file}: the date {unclear[0]!r} in the column {cells.name!r} could be day first or month first. "
            "Add --date-order dmy or --date-order mdy."
        )
    return "dmy" in possible


def _parse(cell: str, days_first: bool) -> int | None:
    zones = {name: -3600 * hours for name, hours in _HOURS_BEHIND.items()}
    days_first = days_first and not cell[:4].isdigit()
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            moment = parser.parse(cell[:100], default=datetime.min, dayfirst=days_first, tzinfos=zones)
        if moment.year == 1:  # a time of day, or a day without its year
            return None
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    except ValueError, OverflowError, parser.UnknownTimezoneWarning:
        return None
