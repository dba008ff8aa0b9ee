"""What a reader gives becomes the same tables that a plain file does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import astuple

from .. import records
from ..errors import InputError
from ..progress import Advance
from ..records import Account
from . import identity
from .facts import FactTable
from .files import frames, limits
from .files.file import File
from .ledger import Ledger
from .links import LinkTable
from .messages import MessageTable
from .options import Options
from .readers.base import Member, Reader, Row, Tie

Table = MessageTable | LinkTable | FactTable

_ROW, _TIE = Row.__struct_fields__[:-1], Tie.__struct_fields__
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)


def stage(
    reader: Reader, files: Sequence[File], ledger: Ledger, options: Options, scratch: Path, advance: Advance
) -> list[Table]:
    """A table for each of messages, links and facts that the files hold."""
    account = ledger.account

    def another(kind: str) -> Account:
        return Account(account.file, kind, format=account.format, source=account.source)

    messages = MessageTable(ledger, {name: name for name in _ROW}, scratch, loose_mentions=reader.loose_mentions)
    links = LinkTable(ledger, another("links"), {name: name for name in _TIE}, reader.links_join)
    members: list[tuple[int, Member]] = []
    any_messages = False
    for rows, ties in _batches(_items(reader, files, ledger), ledger, members):
        if rows:
            messages.add(_frame(rows, _ROW))
        links.add(_frame(ties, _TIE))
        any_messages |= bool(rows)
        advance(len(rows) + len(ties))

    tables: list[Table] = []
    if any_messages:
        messages.finish(options.date_order)
        tables.append(messages)
    else:  # what was skipped is counted with the links
        account.read += links.account.read
        account.kind, links.account = "links", account
    listed = [
        (place, person, member.facts)
        for place, member in members
        if (person := identity.person(frames.cell(member.name), account.source, frames.cell(member.id)))
    ]
    if links.account.read or listed:
        authors = messages.authors() if any_messages else []
        links.finish(authors, [person for _, person, _ in listed], closed=reader.closed)
        tables += [links] * bool(links.account.read or links.alone)
    if known := [(place, {"\0who": person.id, **facts}) for place, person, facts in listed if facts]:
        about = replace(options, source=account.source, columns={"author": "\0who"})
        tables.append(FactTable([_columns(known)], about, ledger, another("facts")))
    account.notes += [f"{gap}: {count:,}." for gap, count in ledger.gaps.items() if count]
    return tables


def _items(reader: Reader, files: Sequence[File], ledger: Ledger) -> Iterator[Row | Tie | Member]:
    reader.ledger = ledger
    reader.prepare(files)
    for file in files:
        file.ledger, reader.file = ledger, file
        ledger.begin(file.name)
        for record in reader.records(file):
            try:
                yield from list(reader.rows(record))
            except InputError:
                raise
            except _MISSHAPEN as error:
                lack = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:80]
                ledger.reject(f"not a whole {reader.name} record: {lack}", reader.shown(record))
        ledger.account.columns |= reader.columns
        file.release()


def _batches(
    items: Iterable[Row | Tie | Member], ledger: Ledger, members: list[tuple[int, Member]]
) -> Iterator[tuple[list[Any], list[Any]]]:
    """Rows and ties, each with its place."""
    rows: list[Any] = []
    ties: list[Any] = []
    size = 0
    for item in items:
        placed: Any = ledger.offset + ledger.line, item
        if type(item) is Row:
            rows.append(placed)
            size += len(item.text) if type(item.text) is str else 0
        else:
            (ties if type(item) is Tie else members).append(placed)
        if len(rows) + len(ties) >= records.BATCH_ROWS or size > limits.CELL:
            yield rows, ties
            rows, ties, size = [], [], 0
    yield rows, ties


def _frame(placed: list[Any], names: Sequence[str]) -> pl.DataFrame:
    places, items = zip(*placed, strict=True) if placed else ((), ())
    values = list(zip(*map(astuple, items), strict=True)) or [()] * len(names)
    frame = frames.of_columns(places, zip(names, values, strict=False))
    if len(values) > len(names) and any(values[-1]):  # a dot keeps the names of other columns apart from the fields'
        others = _columns([(0, extra or {}) for extra in values[-1]]).drop(frames.LINE)
        return frame.hstack(others.rename(lambda name: f".{name}"))
    return frame


def _columns(placed: list[tuple[int, dict[str, Any]]]) -> pl.DataFrame:
    keys: dict[str, Any] = {}
    for _, record in placed:
        keys |= record
    limits.check_columns("The export", len(keys))
    columns = ((key, [record.get(key) for _, record in placed]) for key in keys)
    return frames.of_columns([place for place, _ in placed], columns)
