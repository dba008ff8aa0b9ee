"""A few people's messages with what they point at, as a small corpus that the fit's own code turns into matrices."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics import matrices
from ..graphdb import context
from ..graphdb.connection import Database
from ..graphdb.context import Said
from ..ingest import identity, language, text, words
from ..records import Message
from ..results import Corpus, Words
from . import features
from .models import Model

_MANY = 300  # messages; above this, the database is asked while their words are counted


@dataclass
class Excerpt:
    """Only the rows of those whose evidence was given are whole."""

    corpus: Corpus
    words: Words
    near: context.Around

    @cached_property
    def matrices(self) -> matrices.Matrices:
        return matrices.build(self.corpus, self.words)


def build(db: Database, said: Said, model: Model, asked_about: Sequence[str] = ()) -> Excerpt:
    """Words and names are read as `model` read them. The stored answers of those `asked_about` are fetched too."""
    own = {message.id: message for message in said.messages}
    texts = pl.Series([message.text for message in own.values()], dtype=pl.String)
    handles = text.handles(list(own.values()), texts)
    ask = partial(context.around, db, own, list({handle for _, handle in handles}), asked_about)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(ask).result if len(own) > _MANY else ask
        titles = [said.titles.get(message.thread) if id in said.posts else None for id, message in own.items()]
        written = features.with_titles(texts, pl.Series(titles, dtype=pl.String)) if any(titles) else texts
        counted = words.count_all(written, language.choose(written, model.arrays.get("languages", ["en"])))
        mentions, sites = model.matcher.mentions(texts), text.sites(texts)
        near = asked()
    names, posts, messages = said.names | near.names, said.posts | near.posts, _with_context(own, near)
    bearers = defaultdict(set)
    for handle, id in near.bearers:
        bearers[handle].add(id)
    for id, name in said.names.items() if handles else ():
        bearers[identity.handle_of(name or "", id.partition(":")[0])].add(id)

    citizen, row = _numbered(names), _numbered(messages)
    thread, walls = _numbered(message.thread for message in messages.values()), near.walls
    wall = _numbered(name for name in walls.values() if name)
    cited = [*sites, *((number, handle) for number, handle in handles if handle not in bearers)]
    entity, outside = _numbered(id for _, id in mentions), _numbered(id for _, id in cited)
    addressed = [(number, id) for number, handle in handles for id in bearers.get(handle, ())]
    listed = messages.values()
    corpus = Corpus(
        citizens=_table(id=list(names), name=list(names.values())),
        walls=_table(id=list(wall), name=list(wall)),
        threads=_table(id=list(thread), wall=_rows(wall, map(walls.get, thread))),
        messages=_table(
            id=list(messages),
            author=_rows(citizen, (message.author for message in listed)),
            thread=_rows(thread, (message.thread for message in listed)),
            parent=_rows(row, (message.parent for message in listed)),
            orphan=np.array([bool(message.parent) and message.parent not in row for message in listed], bool),
            post=np.array([id in posts for id in messages], bool),
            created_at=np.array([message.created_at or 0 for message in listed], np.int64),
        ),
        entities=_table(id=list(entity)),
        mentions=_pairs(mentions, len(row), entity),
        addresses=_pairs(addressed, len(row), citizen),
        outside=_table(id=list(outside)),
        citations=_pairs(cited, len(row), outside),
        links=_links(said, citizen),
    )
    counted.counts.resize((len(row), len(counted.stems)))
    return Excerpt(corpus, counted, near)


def _with_context(own: dict[str, Message], near: context.Around) -> dict[str, Message]:
    """The messages, and after them what they answer. One without a thread or a time takes its stored parent's."""
    stored = {message.id: message for message in near.messages}
    messages = {}
    for id, message in own.items():
        if message.thread_inferred and message.thread in stored:
            message = message._replace(thread=stored[message.thread].thread)
        if message.created_at is None and message.parent in stored:
            message = message._replace(created_at=stored[message.parent].created_at)
        messages[id] = message
    return messages | stored


def _numbered(keys: Iterable[str]) -> dict[str, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}


def _rows(numbers: dict[Any, int], keys: Iterable[str | None]) -> np.ndarray:
    return np.array([numbers.get(key, -1) for key in keys], np.int32)


def _table(**columns: list[Any] | np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series(name, cells, pl.String if isinstance(cells, list) else None) for name, cells in columns.items()]
    )


def _pairs(pairs: Sequence[tuple[int, str]], rows: int, columns: dict[str, int]) -> sparse.csr_array:
    pairs = sorted(pairs)
    starts = np.searchsorted([row for row, _ in pairs], np.arange(rows + 1)).astype(np.int32)
    cells = np.ones(len(pairs), np.float32), _rows(columns, (key for _, key in pairs)), starts
    return sparse.csr_array(cells, (rows, len(columns)))


def _links(said: Said, citizen: dict[str, int]) -> dict[str, sparse.csr_array]:
    kinds = defaultdict(list)
    for link in said.links:
        kinds[link.kind].append((link.weight, citizen[link.source], citizen[link.target]))
    columns = {kind: list(zip(*rows, strict=True)) for kind, rows in sorted(kinds.items())}
    size = len(citizen)
    return {kind: sparse.csr_array((w, (a, b)), (size, size), dtype=np.float32) for kind, (w, a, b) in columns.items()}
