"""The user's own Cypher, and what the graph holds at a glance."""

from collections.abc import Mapping
from typing import Any

from neo4j import Query, graph, spatial, time

from ..errors import InputError
from .connection import Database

_COUNTED = {"citizens": "Citizen", "threads": "Thread", "messages": "Message", "walls": "Wall", "entities": "Entity"}


def run(
    db: Database, cypher: str, parameters: Mapping[str, Any], lease: str | None = None
) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows of a query, in plain Python values. It may write if it has the token of the `lease`."""
    if not cypher.strip():
        raise InputError("The query is empty. Try: MATCH (c:Citizen) RETURN c.name LIMIT 5")
    with db.explained(), db.session(write=lease is not None) as session:
        result = session.run(Query(cypher, metadata={"factiongraph": lease}), dict(parameters))
        return list(result.keys()), [[plain(value) for value in record] for record in result]


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, graph.Entity | dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, graph.Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return [plain(value.start_node), *(part for step, node in steps for part in (step.type, plain(node)))]
    if isinstance(value, time.Duration):
        return value.iso_format()
    if isinstance(value, list | spatial.Point):
        return [plain(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value


def counts(db: Database) -> dict[str, int]:
    parts = [f"COUNT {{ (:{label}) }}" for label in _COUNTED.values()]
    (row,) = db.read(f"RETURN {', '.join(parts)}, COUNT {{ ()-[:LINKS_TO]->() }}")
    return dict(zip([*_COUNTED, "links"], row, strict=True))


def imports(db: Database) -> list[dict[str, Any]]:
    return [plain(row[0]) for row in db.read("MATCH (i:Import) RETURN i ORDER BY i.at")]


def citizen_property(db: Database, name: str) -> list[list[Any]]:
    """(id, name, value) for every citizen."""
    return db.column("MATCH (c:Citizen) RETURN collect([c.id, c.name, c[$name]])", name=name)
