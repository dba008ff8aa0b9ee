"""The user's own Cypher."""

import re
from collections.abc import Mapping
from typing import Any

from neo4j import Query

from ..errors import InputError
from . import runaway
from .connection import Database
from .values import plain

Table = tuple[list[str], list[list[Any]]]  # columns and rows

_BEYOND_THE_GRAPH = re.compile("LoadCSV|Terminate|Show(?!Indexes|Constraints)|TransactionForeach|TransactionApply")
_SAFE_PROCEDURE = re.compile(r"db\.(index\.\w+\.query\w+|labels|relationshipTypes|propertyKeys|schema\.\w+)\(")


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
