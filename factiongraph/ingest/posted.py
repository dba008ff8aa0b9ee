"""Messages and links that a program hands over as records with our own field names. There is nothing to recognise."""

import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

import polars as pl

from ..errors import InputError
from ..records import Batch, Claim, Link, Message
from . import identity, text

Record = Mapping[str, Any]


def read(messages: Iterable[Record], links: Iterable[Record], source: str) -> tuple[Batch, list[Link]]:
    people: dict[tuple[Any, Any], identity.Person | None] = {}

    def who(name: Any, native: Any = None) -> str | None:
        if (name, native) not in people:
            people[name, native] = identity.person(_cell(name), source, _cell(native))
        person = people[name, native]
        return person.id if person else None

    @cache
    def id_of(value: Any) -> str | None:
        return identity.id_of(cell, source) if (cell := _cell(value)) else None

    records, read, claims = list(messages), [], []
    texts = [_cell(record.get("text")) for record in records]
    said: list[tuple[Any, ...]] = [(cell, None, None) for cell in texts]
    if marked := [row for row, cell in enumerate(texts) if cell and text.may_quote(cell)]:
        split = text.split_quotes(pl.Series([texts[row] for row in marked], dtype=pl.String))
        for row, parts in zip(marked, split.iter_rows(), strict=True):
            said[row] = parts
    threads: dict[str | None, str] = {}
    for number, (record, (own, quoted, sources)) in enumerate(zip(records, said, strict=True)):
        id, parent = id_of(record.get("id")) or f"{source}:#{number}", id_of(record.get("parent_id"))
        stated = id_of(record.get("thread_id"))
        threads[id] = thread = stated or threads.get(parent) or parent or id
        author, at = who(record.get("author"), record.get("author_id")), _time(record.get("created_at"))
        read.append(Message(id, thread, not stated, parent, author, at, None, own, quoted, {}, sources))
        if title := _cell(record.get("title")):
            claims.append(Claim(thread, title=title))
    weights: dict[tuple[str, str, str], float] = {}
    for record in links:
        ends, weight = (who(record.get("source")), who(record.get("target"))), record.get("weight", 1)
        if not isinstance(weight, int | float) or not 0 <= weight <= 1e15:
            raise InputError(f"A link's weight must be a number of zero or more, not {weight!r}.")
        if ends[0] and ends[1] and ends[0] != ends[1] and weight:
            key = (ends[0], ends[1], _cell(record.get("kind")) or "link")
            weights[key] = weights.get(key, 0) + weight
    batch = Batch(read, [person for person in people.values() if person], claims)
    return batch, [Link(*key, weight) for key, weight in weights.items()]


def _cell(value: Any) -> str | None:
    if value is None:
        return None
    cell = str(value)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.encode(errors="replace").decode())
    return cell.replace("\r\n", "\n").strip() or None


def _time(value: Any) -> int | None:
    if not value:
        return None
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except TypeError, ValueError:
        raise InputError(f"created_at must be a time like 2024-01-31T12:00:00Z, not {value!r}.") from None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
