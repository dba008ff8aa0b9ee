"""Storing what spaCy found, the entities learnt from it, and their mentions."""

from functools import partial

import polars as pl

from ..records import COMMIT_ROWS, Entity
from . import export, load
from .connection import Database, Transaction
from .lease import Writer
from .schema import MARKER


def stored(db: Database) -> list[Entity]:
    rows = db.column("MATCH (e:Entity) RETURN collect([e.id, e.name, e.kind, coalesce(e.aliases, [])])")
    return [Entity(*row) for row in sorted(rows)]


def version(db: Database) -> list[int | None]:
    """This changes whenever the entities do."""
    return db.read(f"MATCH {MARKER} RETURN marker.namesRevision, COUNT {{ (:Entity) }}")[0]


def tags(db: Database, ids: list[str]) -> dict[str, list[str]]:
    """What spaCy found in those of the messages that it has read."""
    cypher = "UNWIND $ids AS id MATCH (m:Message {id: id}) WHERE m.names IS NOT NULL RETURN collect([id, m.names])"
    return dict(db.column(cypher, ids=ids))


def write_tags(writer: Writer, found: dict[str, list[str]]) -> None:
    cypher = "UNWIND $rows AS row MATCH (m:Message {id: row[0]}) SET m.names = row[1]"
    writer.run(cypher, rows=list(found.items()))


def replace(writer: Writer, entities: list[Entity], mentions: pl.DataFrame) -> None:
    """Make the graph hold these entities and mentions (`id` of the entity, `other` of the message), and no others."""
    old = export.pairs(writer.db, "Entity", "<-[:MENTIONS]-")
    upsert = (
        "UNWIND $rows AS row MERGE (e:Entity {id: row[0]}) SET e.name = row[1], e.kind = row[2], e.aliases = row[3]"
    )
    writer.run(upsert, rows=[list(entity) for entity in entities])
    drop = "UNWIND $rows AS row MATCH (:Message {id: row[0]})-[r:MENTIONS]->(e) WHERE e.id = row[1] DELETE r"
    for part in old.join(mentions, on=["id", "other"], how="anti").select("other", "id").iter_slices(2 * COMMIT_ROWS):
        writer.run(drop, rows=part.rows())
    for part in (
        mentions.join(old, on=["id", "other"], how="anti")
        .select("other", "id")
        .sort("other")
        .iter_slices(2 * COMMIT_ROWS)
    ):
        writer.commit(partial(load.write_references, references={"entities": part.rows()}))
    writer.commit(delete_unmentioned)
    writer.run(f"MATCH {MARKER} SET marker.namesRevision = marker.dataRevision")


def delete_unmentioned(tx: Transaction) -> None:
    tx.run("MATCH (e:Entity) WHERE NOT EXISTS { (e)<-[:MENTIONS]-() } DETACH DELETE e").consume()
