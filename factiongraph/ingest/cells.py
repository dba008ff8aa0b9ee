"""Whole columns of cells as ids and people."""

from collections.abc import Callable

import polars as pl

from ..errors import InputError
from . import identity
from .ledger import Ledger


def ids(native: pl.Series, source: str) -> pl.Series:
    made = (f"{source}:" + native).alias(native.name)
    unusual = ((native.str.len_bytes() > identity.LONGEST) | native.str.contains("@", literal=True)).arg_true()
    return made.scatter(unusual, [identity.id_of(value, source) for value in native.gather(unusual)])


def each(cells: pl.Series, change: Callable[[str], str | None]) -> pl.Series:
    """Apply a function once to each distinct value."""
    old = cells.drop_nulls().unique()
    return cells.replace_strict(old, pl.Series([change(value) for value in old], dtype=pl.String), default=None)


def people(spelt: pl.Series, source: str, native: pl.Series | None = None) -> pl.DataFrame:
    """The `id`, `name` and `handle` of each row's author; null where that is deleted or anonymous."""
    rows = pl.DataFrame({"spelt": spelt, "native": spelt if native is None else native})
    name, key = pl.coalesce("spelt", "native"), pl.coalesce("native", "spelt")
    found = rows.select(id=f"{source}:" + key, name=name, handle=f"{source}:" + name.str.to_lowercase())
    plain = (cell.str.contains(identity.PLAIN) & ~cell.str.contains(f"^(?:{identity.NOBODY})$") for cell in (name, key))
    if not len(unusual := rows.select(~pl.all_horizontal(plain))[:, 0].arg_true()):
        return found
    pairs = rows[unusual].rows()
    known = {pair: identity.person(pair[0], source, pair[1]) or (None, None, None) for pair in set(pairs)}
    mended = pl.DataFrame([known[pair] for pair in pairs], found.schema, orient="row")
    return pl.DataFrame([column.scatter(unusual, mended[column.name]) for column in found])


def whole_ids(cells: pl.Series, lines: pl.Series, ledger: Ledger, column: str) -> pl.Series:
    """Ids without the `.0` of a float. One that has lost its last digits is an error."""
    if len(rounded := cells.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$").arg_true()):
        raise InputError(
            f"{ledger.where(lines[rounded[0]])}: the id {cells[rounded[0]]} in the column {column!r} was rounded, as "
            "spreadsheets and floats do to long numbers. Go back to the original, and read that column as text."
        )
    return cells.str.replace(r"^(-?\d+)\.0$", "${1}") if cells.str.ends_with(".0").any() else cells
