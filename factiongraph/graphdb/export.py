"""Reading the graph out as tables and sparse matrices. Rows travel as a few long lists, not as a record each."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..results import Corpus
from .connection import Database
from .holdings import actors

_PAGE = 50_000
_MISSING: dict[Any, Any] = {pl.String: "", pl.Int64: -(2**63), pl.Float64: -np.inf, pl.Boolean: False}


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


def table(db: Database, label: str | None, body: str, **columns: Any) -> pl.DataFrame:
    if label is None:
        return pl.DataFrame(schema=columns)
    parts = (zip(*rows, strict=True) if rows else [()] * len(columns) for rows in pages(db, label, body))
    return pl.concat(pl.DataFrame(dict(zip(columns, cells, strict=True)), schema=columns) for cells in parts)


def around(db: Database, label: str, step: str, more: str = "", **columns: tuple[str, Any]) -> pl.DataFrame:
    """A row for each node `other` that one `step` leads to from a node of the label, whose `id` is the first column.

    Each of `columns` is an expression and its type. `more` may match further from `other`. Two pages are read at once.
    """
    sizes = f"WITH n, COUNT {{ (n){step}() }} AS rows WHERE rows > 0 WITH [n.id, rows]"
    nodes = table(db, label if _any(db, step) else None, sizes, id=pl.String, rows=pl.Int64)
    types = {name: kind for name, (_, kind) in columns.items()}
    lists = ", ".join(f"collect(coalesce({value}, $missing.{name}))" for name, (value, _) in columns.items())
    missing = {name: _MISSING[kind] for name, kind in types.items()}  # collect would leave a null out

    def read(page: tuple[list[str], int | None]) -> pl.DataFrame:
        ids, skip = page
        part = "" if skip is None else f"WITH * ORDER BY other.id SKIP $skip LIMIT {_PAGE}"
        cypher = f"""UNWIND range(0, size($ids) - 1) AS place MATCH (:{label} {{id: $ids[place]}}){step}(other)
            {part} {more} RETURN collect(place), {lists}"""
        ((place, *cells),) = db.read(cypher, ids=ids, skip=skip, missing=missing)
        found = pl.DataFrame(dict(zip(types, cells, strict=True)), schema=types)
        nulled = (
            pl.when(pl.col(name) != missing[name]).then(name) if missing[name] is not False else pl.col(name)
            for name in types
        )
        return found.select(pl.Series("id", ids).gather(pl.Series(place, dtype=pl.UInt32)), *nulled)

    large = pl.col("rows") > _PAGE
    parts = nodes.filter(~large).group_by(pl.col("rows").cum_sum() // (_PAGE // 2), maintain_order=True).agg("id")
    wanted: list[tuple[list[str], int | None]] = [(ids, None) for ids in parts["id"].to_list()]
    wanted += [([id], skip) for id, rows in nodes.filter(large).iter_rows() for skip in range(0, rows, _PAGE)]
    with ThreadPoolExecutor(2) as pool:
        return pl.concat([pl.DataFrame(schema={"id": pl.String, **types}), *pool.map(read, wanted)])


def pairs(db: Database, label: str, step: str) -> pl.DataFrame:
    return around(db, label, step, other=("other.id", pl.String))


def corpus(db: Database) -> Corpus:
    text, acting = pl.String, actors(db)
    citizens, walls = named(db, acting), named(db, "Wall")
    threads = table(
        db, "Thread", "WITH [n.id, n.title, [(n)-[:ON_WALL]->(w) | w.id][0]]", id=text, title=text, wall=text
    ).sort("id")
    messages = around(
        db,
        "Thread",
        "<-[:IN_THREAD]-",
        "OPTIONAL MATCH (other)<-[:WROTE]-(c)",
        message=("other.id", text),
        author=("c.id", text),
        parent=("other.parentId", text),
        post=("other:Post", pl.Boolean),
        created_at=("other.createdAt.epochMillis", pl.Int64),
        text=("other.text", text),
    )
    messages = messages.select(
        pl.col("message").alias("id"), "author", pl.col("id").alias("thread"), pl.exclude("id", "message", "author")
    ).sort("id")
    parent = places(messages["parent"], messages)
    messages = messages.with_columns(
        places(messages["author"], citizens),
        places(messages["thread"], threads),
        parent,
        orphan=messages["parent"].is_not_null() & (parent < 0),
    )
    strangers = db.column("MATCH (n:Handle) WHERE NOT EXISTS { (:Citizen {handle: n.id}) } RETURN collect(n.id)")
    tagged = pairs(db, "Handle", "<-[:TAGS]-").filter(pl.col("id").is_in(pl.Series(strangers, dtype=text).implode()))
    cited = pl.concat([pairs(db, "Site", "<-[:CITES]-"), tagged])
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
        addresses=matrix(pairs(db, "Citizen", "<-[:ADDRESSES]-"), messages, citizens),
        outside=outside,
        citations=matrix(cited, messages, outside),
        links={kind: matrix(part, citizens, citizens) for (kind,), part in links.group_by("kind", maintain_order=True)},
        actors=acting,
        wall_links=matrix(between_walls, walls, walls) if len(between_walls) else None,
    )


def _links(db: Database, label: str) -> pl.DataFrame:
    body = "MATCH (n)-[l:LINKS_TO]->(c) WITH [c.id, n.id, coalesce(l.kind, 'link'), toFloat(coalesce(l.weight, 1))]"
    columns = {"id": pl.String, "other": pl.String, "kind": pl.String, "weight": pl.Float64}
    return table(db, label if _any(db, "-[:LINKS_TO]->") else None, body, **columns).sort("kind")


def _any(db: Database, step: str) -> bool:
    """The server keeps this count, which spares a search among all nodes."""
    return db.read(f"MATCH (){step}() RETURN count(*) > 0")[0][0]


def mentions(db: Database, messages: pl.DataFrame) -> tuple[pl.DataFrame, sparse.csr_array]:
    """The entities, and the matrix of messages × entities."""
    columns = {"id": pl.String, "name": pl.String, "aliases": pl.List(pl.String)}
    entities = table(db, "Entity", "WITH [n.id, n.name, coalesce(n.aliases, [])]", **columns).sort("id")
    return entities, matrix(pairs(db, "Entity", "<-[:MENTIONS]-"), messages, entities)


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
