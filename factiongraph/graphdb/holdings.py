"""What the graph holds: how much, whom it groups, and their labels."""

from typing import Any

from .connection import Database

_LINKS = "COUNT { (:Citizen)-[:LINKS_TO]->() } + COUNT { (:Wall)-[:LINKS_TO]->() }"
_COUNTED = {"citizens": "Citizen", "threads": "Thread", "messages": "Message", "walls": "Wall", "entities": "Entity"}


def counts(db: Database) -> dict[str, int]:
    parts = [f"COUNT {{ (:{label}) }}" for label in _COUNTED.values()]
    (row,) = db.read(f"RETURN {', '.join(parts)}, {_LINKS}")
    return dict(zip([*_COUNTED, "links"], row, strict=True))


def citizen_property(db: Database, name: str) -> list[list[Any]]:
    """(id, name, value) for every citizen, or for the walls that stand in for them."""
    return db.column(f"MATCH (c:{actors(db)}) RETURN collect([c.id, c.name, c[$name]])", name=name)


def actors(db: Database) -> str:
    """Whom the methods group: citizens or, in a graph that has only links between walls, those."""
    ((only_walls,),) = db.read("RETURN NOT EXISTS { (:Citizen) } AND EXISTS { (:Wall)-[:LINKS_TO]->() }")
    return "Wall" if only_walls else "Citizen"


def label_of_messages(db: Database, node: str, name: str) -> list[list[Any]]:
    """(citizen, label, messages) for a label of the threads, walls or messages that citizens write in."""
    path = {"Message": "(n)", "Thread": "()-[:IN_THREAD]->(n)", "Wall": "()-[:IN_THREAD]->()-[:ON_WALL]->(n)"}[node]
    cypher = f"""MATCH (c:Citizen)-[:WROTE]->{path} WITH c.id AS id, n[$name] AS label, count(*) AS messages
        WHERE label IS NOT NULL RETURN collect([id, label, messages])"""
    return db.column(cypher, name=name)
