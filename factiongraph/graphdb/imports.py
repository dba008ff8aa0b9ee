"""The record of each import."""

import json
from collections.abc import Mapping
from typing import Any

from .connection import Database, Transaction
from .schema import MARKER
from .values import plain


def record(tx: Transaction, id: str, properties: dict[str, Any]) -> None:
    tx.run(
        f"""MERGE (i:Import {{id: $id}}) ON CREATE SET i += $properties, i.at = datetime()
        WITH i MATCH {MARKER}
        SET marker.undone = [sha IN marker.undone WHERE NOT sha IN [i.sha256] + coalesce(i.fileHashes, [])]
        WITH i, marker WHERE i.kind <> 'facts' AND NOT i.source IN coalesce(marker.sources, [])
        SET marker.sources = coalesce(marker.sources, []) + i.source""",
        id=id,
        properties=properties,
    ).consume()


def finish(tx: Transaction, id: str, skipped: Mapping[str, int]) -> None:
    """`skipped` counts rows by the reason."""
    cypher = "MATCH (i:Import {id: $id}) SET i.finished = true, i.skipped = $skipped REMOVE i.undoing"
    tx.run(cypher, id=id, skipped=json.dumps(skipped, sort_keys=True) if skipped else None).consume()


def begin_undo(tx: Transaction, id: str) -> None:
    """The file's hash is remembered, so that a watcher does not bring it back."""
    tx.run(
        f"""MATCH (i:Import {{id: $id}}), {MARKER} REMOVE i.finished
        SET i.undoing = true, marker.undone = coalesce(marker.undone, []) + i.sha256 + coalesce(i.fileHashes, [])""",
        id=id,
    ).consume()


def delete(tx: Transaction, id: str) -> None:
    tx.run("MATCH (i:Import {id: $id}) DETACH DELETE i", id=id).consume()
    list_sources(tx)


def list_sources(tx: Transaction) -> None:
    sources = "COLLECT { MATCH (i:Import) WHERE i.kind <> 'facts' RETURN DISTINCT i.source }"
    tx.run(f"MATCH {MARKER} SET marker.sources = {sources}").consume()


def listing(db: Database) -> list[dict[str, Any]]:
    return [plain(row[0]) for row in db.read("MATCH (i:Import) RETURN i ORDER BY i.at")]


def dealt_with(db: Database, sha256: str, source: str | None) -> bool:
    """Whether a file with this content was loaded whole, or taken back. With no `source`, under its own."""
    cypher = f"""MATCH {MARKER} RETURN $sha IN coalesce(marker.undone, [])
        OR EXISTS {{ (i:Import {{finished: true}}) WHERE (i.sha256 = $sha OR $sha IN i.fileHashes)
            AND (i.source = coalesce($source, 'default') OR ($source IS NULL AND i.format <> 'table')) }}"""
    return any(row[0] for row in db.read(cypher, sha=sha256, source=source))


def messages(db: Database, id: str) -> list[Any]:
    return db.column("MATCH (m:Message) WHERE $id IN m.imports RETURN collect(m.id)", id=id)
