"""A corpus narrowed to some of its messages, as if only those had been loaded."""

import numpy as np
import polars as pl

from ..results import Corpus


def narrow(corpus: Corpus, kept: np.ndarray) -> Corpus:
    """`kept` says of each message whether it stays. Their authors stay, with the links among them."""
    messages = corpus.messages.filter(kept)
    citizens = _pointed_at(messages["author"], len(corpus.citizens))
    threads = _pointed_at(messages["thread"], len(corpus.threads))
    walls = _pointed_at(corpus.threads["wall"].filter(threads), len(corpus.walls))
    parent = _renumbered(messages["parent"], kept)
    mentions, citations = corpus.mentions[kept], corpus.citations[kept]
    entities, outside = mentions.sum(axis=0) > 0, citations.sum(axis=0) > 0
    return Corpus(
        citizens=corpus.citizens.filter(citizens),
        walls=corpus.walls.filter(walls),
        threads=corpus.threads.with_columns(_renumbered(corpus.threads["wall"], walls)).filter(threads),
        messages=messages.with_columns(
            _renumbered(messages["author"], citizens),
            _renumbered(messages["thread"], threads),
            parent,
            orphan=messages["orphan"] | ((messages["parent"] >= 0) & (parent < 0)),
        ),
        entities=corpus.entities.filter(entities),
        mentions=mentions[:, entities],
        addresses=corpus.addresses[kept][:, citizens],
        outside=corpus.outside.filter(outside),
        citations=citations[:, outside],
        links={kind: links[citizens][:, citizens] for kind, links in corpus.links.items()},
        wall_links=None if corpus.wall_links is None else corpus.wall_links[walls][:, walls],
    )


def _pointed_at(rows: pl.Series, size: int) -> np.ndarray:
    return np.bincount(rows.to_numpy() + 1, minlength=size + 1)[1:] > 0


def _renumbered(rows: pl.Series, kept: np.ndarray) -> pl.Series:
    numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return pl.Series(rows.name, numbers[rows.to_numpy()])
