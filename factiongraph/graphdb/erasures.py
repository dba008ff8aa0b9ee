"""Finding every trace of a person, and remembering by keyed hashes that they were erased."""

import secrets
from collections.abc import Callable, Iterable
from typing import Any

from ..methods import METHODS
from ..records import EXTRA_PREFIX
from .connection import Database, Transaction
from .schema import MARKER

_HOLDS = "any(name IN $names WHERE toLower({}) CONTAINS name)"


def remember(tx: Transaction, marks: Iterable[str]) -> None:
    tx.run(
        f"MATCH {MARKER} CREATE (:Erasure {{id: $id, at: datetime(), marks: $marks}}) SET marker.lastErasure = $id",
        id=secrets.token_hex(8),
        marks=sorted(marks),
    ).consume()


def marks(db: Database) -> list[str]:
    return db.column("MATCH (e:Erasure) UNWIND e.marks AS mark RETURN collect(mark)")


def about(db: Database, id: str) -> dict[str, Any]:
    """A citizen's `names`, `messages`, `threads`, those that they `opened`, and how many `links` they have."""
    rows = db.read(
        """MATCH (c:Citizen {id: $id}) RETURN {
            names: [c.name] + [claim IN coalesce(c.importNames, []) | substring(claim, size(split(claim, ' ')[0]) + 1)],
            messages: [(c)-[:WROTE]->(m) | m.id], links: COUNT { (c)-[:LINKS_TO]-() },
            threads: COLLECT { MATCH (c)-[:WROTE]->()-[:IN_THREAD]->(t) RETURN DISTINCT t.id },
            opened: [(c)-[:WROTE]->(:Post)-[:IN_THREAD]->(t) | t.id]}""",
        id=id,
    )
    return rows[0][0] if rows else {"names": [], "messages": [], "links": 0, "threads": [], "opened": []}


def mentioned(db: Database, forms: list[str]) -> list[str]:
    """The handles among these forms of a name that are @mentioned."""
    return db.column(
        f"""MATCH {MARKER} UNWIND marker.sources AS source UNWIND $forms AS form
        MATCH (h:Handle {{id: source + ':' + toLower(CASE WHEN form STARTS WITH source + ':'
            THEN substring(form, size(source) + 1) ELSE form END)}})
        RETURN collect(DISTINCT h.id)""",
        forms=forms,
    )


def bearers(db: Database, handle: str) -> list[str]:
    return db.column("MATCH (c:Citizen {handle: $handle}) RETURN collect(c.id)", handle=handle)


def messages_near(db: Database, names: list[str], own: list[str], threads: list[str]) -> list[str]:
    """Messages that hold one of the lower-case `names` anywhere, answer one of `own`, or quote in one of `threads`."""
    cells = """[m.id, m.text, m.quoted] + coalesce(m.quotedFrom, []) + coalesce(m.addressed, [])
        + [key IN keys(m) WHERE key STARTS WITH $prefix | toStringOrNull(m[key])]"""
    return db.column(
        f"""CALL () {{
            MATCH (m:Message) WHERE any(cell IN {cells} WHERE {_HOLDS.format("cell")}) RETURN m.id AS id
            UNION MATCH (v:MessageVersions) WHERE {_HOLDS.format("v.differences")} RETURN v.id AS id
            UNION UNWIND $own AS parent MATCH (:Message {{id: parent}})<-[:REPLY_TO]-(m) RETURN m.id AS id
            UNION UNWIND $threads AS thread MATCH (:Thread {{id: thread}})<-[:IN_THREAD]-(m)
                WHERE m.quoted IS NOT NULL OR EXISTS {{ (:MessageVersions {{id: m.id}}) }} RETURN m.id AS id
        }} RETURN collect(id)""",
        names=names,
        own=own,
        threads=threads,
        prefix=EXTRA_PREFIX,
    )


def threads_near(db: Database, names: list[str]) -> list[str]:
    """Threads of which an import's title, wall or anchor holds one of the names."""
    cypher = f"MATCH (t:Thread) WHERE any(claim IN t.importClaims WHERE {_HOLDS.format('claim')}) RETURN collect(t.id)"
    return db.column(cypher, names=names)


def facts_near(db: Database, id: str, names: list[str]) -> list[list[Any]]:
    """(row, citizen, forms of the awaited name, facts) for the rows about this citizen, and those that hold a name."""
    return db.column(
        f"""MATCH (f:CitizenFacts)
        WHERE f.citizen = $id OR any(cell IN coalesce(f.awaits, []) + f.facts WHERE {_HOLDS.format("cell")})
        RETURN collect([f.id, f.citizen, coalesce(f.awaits, []), f.facts])""",
        id=id,
        names=names,
    )


def rewrite_facts(tx: Transaction, rows: list[tuple[str, str | None]]) -> None:
    """Give each row these facts, or for None delete it."""
    cypher = """UNWIND $rows AS row MATCH (f:CitizenFacts {id: row[0]}) SET f.facts = row[1]
        WITH f WHERE f.facts IS NULL DELETE f"""
    tx.run(cypher, rows=rows).consume()


def rename_threads(tx: Transaction, renamed: list[tuple[str, str]]) -> None:
    tx.run("UNWIND $rows AS row MATCH (t:Thread {id: row[0]}) SET t.id = row[1]", rows=renamed).consume()


def delete(tx: Transaction, citizen: str, entities: list[str]) -> None:
    tx.run("MATCH (c:Citizen {id: $id}) DETACH DELETE c", id=citizen).consume()
    tx.run("UNWIND $ids AS id MATCH (e:Entity {id: id}) DETACH DELETE e", ids=entities).consume()


def sweep(tx: Transaction, label: str, names: list[str], change: Callable[[str, Any], Any]) -> None:
    """Pass each property of the label's nodes that holds one of the names, as text or in a list, through `change`."""
    rows = tx.run(
        f"""MATCH (n:{label}) UNWIND keys(n) AS key WITH n, key, n[key] AS value WHERE key <> 'id'
        WITH n, key, value,
            CASE WHEN value IS :: STRING THEN [value] WHEN value IS :: LIST<STRING> THEN value END AS cells
        WHERE any(cell IN cells WHERE {_HOLDS.format("cell")}) RETURN n.id, key, value""",
        names=names,
    ).values()
    changed = [[id, {key: new}] for id, key, value in rows if (new := change(key, value)) != value]
    tx.run(f"UNWIND $rows AS row MATCH (n:{label} {{id: row[0]}}) SET n += row[1]", rows=changed).consume()


def forget_messages(tx: Transaction, ids: list[str]) -> None:
    """Take messages out of the groups' lists of central ones."""
    for label in (method.summary for method in METHODS.values()):
        tx.run(
            f"MATCH (g:{label}) SET g.centralMessages = [id IN g.centralMessages WHERE NOT id IN $ids]", ids=ids
        ).consume()
