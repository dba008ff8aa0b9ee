"""What the report and the explorer read beside the library's questions."""

from typing import Any

import polars as pl

from . import export
from .connection import Database
from .values import plain

_COMMONEST = 40


def groups(db: Database, label: str) -> list[dict[str, Any]]:
    cypher = f"MATCH (g:{label}) WHERE g.size > 0 WITH g ORDER BY g.size DESC, g.id RETURN collect(properties(g))"
    return [{"of": "citizens"} | group for group in plain(db.column(cypher))]


def companions(db: Database, label: str) -> list[dict[str, Any]]:
    return db.column(f"MATCH (n:{label}) WITH n ORDER BY n.id RETURN collect(properties(n))")


def citizens(db: Database, actors: str, label: str) -> pl.DataFrame:
    body = f"WITH [n.id, n.name, n.{label}, coalesce(n.messageCount, 0) + coalesce(n.tieWeight, 0.0)]"
    return export.table(db, actors, body, id=pl.String, name=pl.String, group=pl.Int64, activity=pl.Float64)


def entity_authors(db: Database, names: list[str]) -> dict[str, int]:
    """How many citizens mention each of these names, and each of the commonest. The commonest come first."""
    cypher = f"""MATCH (e:Entity) WHERE e.authorCount > 0 WITH e ORDER BY e.authorCount DESC, e.id
        WITH collect([e.name, e.authorCount]) AS ranked
        RETURN ranked[..{_COMMONEST}] + [row IN ranked[{_COMMONEST}..] WHERE row[0] IN $names]"""
    return dict(db.column(cypher, names=names))


def nicknames(db: Database) -> list[str]:
    return db.column("MATCH (e:Entity) WHERE e.isNickname RETURN collect(e.name)")


def named_like(db: Database, text: str, most: int) -> dict[str, list[dict[str, Any]]]:
    """The citizens and the entities whose name holds this text, in any case."""
    ((people, entities),) = db.read(
        """WITH toLower($text) AS text RETURN COLLECT {
            MATCH (c:Citizen) WHERE toLower(c.name) CONTAINS text
            WITH c ORDER BY size(c.name), c.messageCount DESC, c.id LIMIT $most
            RETURN {citizen: c.id, name: c.name, faction: c.faction, messages: c.messageCount}
        }, COLLECT {
            MATCH (e:Entity) WHERE toLower(e.name) CONTAINS text WITH e ORDER BY e.authorCount DESC, e.id LIMIT $most
            RETURN {entity: e.id, name: e.name, authors: e.authorCount}
        }""",
        text=text,
        most=most,
    )
    return {"citizens": people, "entities": entities}


def mentions(db: Database, entity: str, most: int) -> list[list[Any]]:
    """(citizen, faction, text, the entity's aliases) for up to `most` messages that mention it."""
    return db.column(
        """MATCH (e:Entity) WHERE e.id = $entity OR e.name = $entity
        MATCH (e)<-[:MENTIONS]-(m)<-[:WROTE]-(c) WHERE c.faction IS NOT NULL WITH e, m, c LIMIT $most
        RETURN collect([c.id, c.faction, m.text, e.aliases])""",
        entity=entity,
        most=most,
    )
