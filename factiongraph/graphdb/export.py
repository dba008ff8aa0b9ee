"""Reading the graph out as tables and sparse matrices. Rows travel as a few long lists, not as a record each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..records import Corpus
from .connection import Database
from .query import actors

_PAGE = 50_000


def pages(db: Database, label: str, body: str, **parameters: Any) -> Iterator[list[Any]]:
    """Go through the nodes `n` of a label a page at a time. `body` ends with `row`, a list of the columns."""
    cypher = f"""MATCH (n:{label}) WHERE n.id > $after WITH n ORDER BY n.id LIMIT {_PAGE}
        WITH collect(n) AS page
        CALL (page) {{ UNWIND page AS n {body} AS row RETURN collect(row) AS rows }}
        RETURN page[-1].id, size(page), rows"""
    after, size = "", _PAGE
    while size == _PAGE:
        ((after, size, rows),) = db.read(cypher, after=after, **parameters)
        yield rows


def table(db: Database, label: str, body: str, **columns: Any) -> pl.DataFrame:
    parts = (zip(*rows, strict=True) if rows else [()] * len(columns) for rows in pages(db, label, body))
    return pl.concat(pl.DataFrame(dict(zip(columns, cells, strict=True)), schema=columns) for cells in parts)


def pairs(db: Database, label: str, pattern: str) -> pl.DataFrame:
    """The ids of each `other` that a pattern joins to a node `n` of the label."""
    return table(db, label, f"MATCH {pattern} WITH [n.id, other.id]", id=pl.String, other=pl.String)


def corpus(db: Database) -> Corpus:
    text, acting = pl.String, actors(db)
    citizens, walls = named(db, acting), named(db, "Wall")
    threads = table(
        db, "Thread", "WITH [n.id, n.title, [(n)-[:ON_WALL]->(w) | w.id][0]]", id=text, title=text, wall=text
    ).sort("id")
    messages = table(
        db,
        "Message",
        """MATCH (n)-[:IN_THREAD]->(t) OPTIONAL MATCH (n)<-[:WROTE]-(c)
        WITH [n.id, c.id, t.id, n.parentId, n:Post, n.createdAt.epochMillis, n.text]""",
        id=text,
        author=text,
        thread=text,
        parent=text,
        post=pl.Boolean,
        created_at=pl.Int64,
        text=text,
    ).sort("id")
    parent = places(messages["parent"], messages)
    messages = messages.with_columns(
        places(messages["author"], citizens),
        places(messages["thread"], threads),
        parent,
        orphan=messages["parent"].is_not_null() & (parent < 0),
    )
    cited = pl.concat(
        [
            pairs(db, "Site", "(n)<-[:CITES]-(other)"),
            pairs(db, "Handle", "(n)<-[:TAGS]-(other) WHERE NOT EXISTS { (:Citizen {handle: n.id}) }"),
        ]
    )
    outside = cited.select("id").unique().sort("id")
    links, between_walls = _links(db, acting), _links(db, "Wall") if acting != "Wall" else pl.DataFrame()
    entities, mentioned = mentions(db, messages)
    return Corpus(
        citizens=citizens,
        walls=walls,
        threads=threads.with_columns(places(threads["wall"], walls)),
        messages=messages,
        entities=entities,
        mentions=mentioned,
        addresses=matrix(pairs(db, "Citizen", "(n)<-[:ADDRESSES]-(other)"), messages, citizens),
        outside=outside,
        citations=matrix(cited, messages, outside),
        links={kind: matrix(part, citizens, citizens) for (kind,), part in links.group_by("kind", maintain_order=True)},
        actors=acting,
        wall_links=matrix(between_walls, walls, walls) if len(between_walls) else None,
    )


def _links(db: Database, label: str) -> pl.DataFrame:
    body = "MATCH (n)-[l:LINKS_TO]->(c) WITH [c.id, n.id, coalesce(l.kind, 'link'), toFloat(coalesce(l.weight, 1))]"
    return table(db, label, body, id=pl.String, other=pl.String, kind=pl.String, weight=pl.Float64).sort("kind")


def mentions(db: Database, messages: pl.DataFrame) -> tuple[pl.DataFrame, sparse.csr_array]:
    """The entities, and the matrix of messages × entities."""
    columns = {"id": pl.String, "name": pl.String, "aliases": pl.List(pl.String)}
    entities = table(db, "Entity", "WITH [n.id, n.name, coalesce(n.aliases, [])]", **columns).sort("id")
    return entities, matrix(pairs(db, "Entity", "(n)<-[:MENTIONS]-(other)"), messages, entities)


def named(db: Database, label: str) -> pl.DataFrame:
    return table(db, label, "WITH [n.id, n.name]", id=pl.String, name=pl.String).sort("id")


def places(ids: pl.Series, rows: pl.DataFrame) -> pl.Series:
    """Each id's row number, or -1."""
    numbered = rows.select("id", place=pl.int_range(pl.len(), dtype=pl.Int32))
    joined = ids.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
    return joined["place"].fill_null(-1).alias(ids.name)


def matrix(edges: pl.DataFrame, rows: pl.DataFrame, columns: pl.DataFrame) -> sparse.csr_array:
    """`other` picks the row and `id` the column."""
    row, column = places(edges["other"], rows).to_numpy(), places(edges["id"], columns).to_numpy()
    weight = edges["weight"].to_numpy() if "weight" in edges else np.ones(len(edges))
    held = (row >= 0) & (column >= 0)
    return sparse.csr_array((weight[held], (row[held], column[held])), (len(rows), len(columns)), dtype=np.float32)
