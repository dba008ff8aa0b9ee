"""The user's own Cypher, and what the graph holds at a glance."""

import re
from collections.abc import Mapping
from typing import Any

from neo4j import Query, graph, spatial, time

from ..errors import InputError
from . import runaway
from .connection import Database

Table = tuple[list[str], list[list[Any]]]  # columns and rows

_BEYOND_THE_GRAPH = re.compile("LoadCSV|Terminate|Show(?!Indexes|Constraints)|TransactionForeach|TransactionApply")
_SAFE_PROCEDURE = re.compile(r"db\.(index\.\w+\.query\w+|labels|relationshipTypes|propertyKeys|schema\.\w+)\(")
_LINKS = "COUNT { (:Citizen)-[:LINKS_TO]->() } + COUNT { (:Wall)-[:LINKS_TO]->() }"
_COUNTED = {"citizens": "Citizen", "threads": "Thread", "messages": "Message", "walls": "Wall", "entities": "Entity"}


def run(
    db: Database, cypher: str, parameters: Mapping[str, Any], lease: str | None = None, seconds: float | None = None
) -> Table:
    """The columns and rows of a query, in plain Python values. It may write if it has the token of the `lease`."""
    if not cypher.strip():
        raise InputError("The query is empty. Try: MATCH (c:Citizen) RETURN c.name LIMIT 5")

    def work() -> Table:
        with db.explained(), db.session(write=lease is not None) as session:
            result = session.run(Query(cypher, {"factiongraph": lease}, seconds), dict(parameters))
            return list(result.keys()), [[plain(value) for value in record] for record in result]

    return runaway.stopped(db, work, seconds) if seconds else work()


def run_guarded(db: Database, cypher: str, seconds: float, most_rows: int) -> Table:
    """For a query from a web page: it only reads the graph, runs so long, and gives one row more than `most_rows`."""

    def work() -> Table:
        with db.explained(), db.session(write=False, fetch_size=most_rows + 1) as session:
            summary = session.run(Query(f"EXPLAIN {cypher}", timeout=seconds)).consume()
            if summary.query_type != "r" or not _only_reads(summary.plan or {}):
                raise InputError("This box only reads the graph. To write, or to do anything else: factiongraph query")
            with session.begin_transaction(timeout=seconds) as tx:
                result = tx.run(cypher)
                rows = [[plain(value) for value in record] for record in result.fetch(most_rows + 1)]
                return list(result.keys()), rows

    return runaway.stopped(db, work, seconds)


def _only_reads(plan: Mapping[str, Any]) -> bool:
    """Neo4j also counts as reading whatever fetches a file, lists the settings, or ends another's transaction."""
    steps = [plan]
    for step in steps:
        steps += step.get("children", ())
        kind, details = step.get("operatorType", ""), step.get("args", {}).get("Details", "")
        if _BEYOND_THE_GRAPH.match(kind) or (kind.startswith("ProcedureCall") and not _SAFE_PROCEDURE.match(details)):
            return False
    return True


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
    (row,) = db.read(f"RETURN {', '.join(parts)}, {_LINKS}")
    return dict(zip([*_COUNTED, "links"], row, strict=True))


def imports(db: Database) -> list[dict[str, Any]]:
    return [plain(row[0]) for row in db.read("MATCH (i:Import) RETURN i ORDER BY i.at")]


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
