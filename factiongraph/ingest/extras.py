"""A table's other columns, as message properties."""

import re
from collections.abc import Iterable

import polars as pl

from ..records import EXTRA_PREFIX, Scalar
from .identity import ADDRESS, IP_ADDRESS, ONE_ADDRESS

_SECRET = re.compile(r"(?i)(^|_)(ip(v?[46])?|ip_?addr(ess)?|remote_?addr|(access)?token|password|secret|api_?key)(_|$)")
TOKEN = (
    r"(?i)((?:access_token|auth_token|api_?key|appsecret_proof|client_secret)(?:=|%3D|\\?[\"']: ?\\?[\"']))[^&\s\"'\\]+"
)
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]{0,14})\.[0-9]{1,17}")


def properties(columns: Iterable[str]) -> dict[str, str | None]:
    """Column → property name, or None for a column of IP addresses or secrets."""
    names: dict[str, str | None] = {}
    for column in columns:
        name = re.sub(r"\W+", "_", column).strip("_")[:100] or "column"
        while EXTRA_PREFIX + name in names.values():
            name += "_"
        names[column] = None if _SECRET.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) else EXTRA_PREFIX + name
    return names


def scrubbed[Cells: (pl.Expr, pl.Series)](cell: Cells) -> Cells:
    cell = cell.str.replace_all(ADDRESS, "[address]").str.replace_all(TOKEN, "${1}")
    return cell.str.replace_all(rf"(^|[\"'])(?:{IP_ADDRESS})($|[\"'])", "${1}[address]${2}")


def scrubbed_row(row: str) -> str:
    """A row whose columns are not known."""
    return re.sub(rf"\b(?:{IP_ADDRESS})", "[address]", ONE_ADDRESS.sub("[address]", re.sub(TOKEN, r"\1", row)))


def typed(cell: str) -> Scalar:
    """A number where nothing is lost by it: `007` and ids of sixteen digits stay text."""
    if not _NUMBER.fullmatch(cell):
        return cell
    number = float(cell)
    return int(number) if number.is_integer() else number


def values(cells: pl.Series) -> list[Scalar | None]:
    """Each cell as `typed` gives it."""
    numbers = {cell: typed(cell) for cell in cells.filter(cells.str.contains(f"^(?:{_NUMBER.pattern})$")).unique()}
    found = cells.to_list()
    return list(map(numbers.get, found, found, strict=True)) if numbers else found
