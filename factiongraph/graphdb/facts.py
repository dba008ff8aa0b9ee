"""The analyst's own facts about citizens. Each row of a table is a node, and citizens' properties follow from those."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from .connection import Database, Transaction


def add(tx: Transaction, import_id: str, rows: Sequence[tuple[str | None, list[str], dict[str, Any]]]) -> None:
    """Rows of (citizen, or None for one who has yet to arrive; the forms of their name; values). The latest stand."""
    take_back(tx, import_id)
    tx.run(
        """UNWIND $rows AS row
        CREATE (:CitizenFacts {id: $importId + ':' + row[0], importId: $importId, at: datetime(), citizen: row[1],
            awaits: CASE WHEN row[1] IS NULL THEN row[2] END, facts: row[3]})""",
        importId=import_id,
        rows=[
            [str(n), id, forms, json.dumps(values, ensure_ascii=False)] for n, (id, forms, values) in enumerate(rows)
        ],
    ).consume()
    apply(tx, (id for id, _, _ in rows if id))


def take_back(tx: Transaction, import_id: str) -> list[str]:
    """Remove an import's facts, and let earlier ones stand again. Returns the citizens concerned."""
    rows = tx.run(
        "MATCH (f:CitizenFacts {importId: $id}) WITH f, f.citizen AS id, f.facts AS facts DELETE f RETURN id, facts",
        id=import_id,
    ).values()
    _set(tx, [[id, dict.fromkeys(json.loads(facts))] for id, facts in rows if id])
    citizens = [id for id, _ in rows if id]
    apply(tx, citizens)
    return citizens


def apply(tx: Transaction, citizens: Iterable[str]) -> None:
    cypher = """UNWIND $ids AS id MATCH (f:CitizenFacts {citizen: id}) WITH f ORDER BY f.at, f.id
        RETURN collect([f.citizen, f.facts])"""
    values: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for id, facts in tx.run(cypher, ids=list(set(citizens))).value()[0]:
        values[id] |= json.loads(facts)
    _set(tx, [list(item) for item in values.items()])


def _set(tx: Transaction, rows: list[list[Any]]) -> None:
    tx.run("UNWIND $rows AS row MATCH (c:Citizen {id: row[0]}) SET c += row[1]", rows=rows).consume()


def any_held(db: Database) -> bool:
    return bool(db.read("MATCH (f:CitizenFacts) RETURN 1 LIMIT 1"))


def waiting(db: Database) -> dict[str, list[str]]:
    """The forms of the name in each row whose citizen has yet to arrive."""
    return dict(db.column("MATCH (f:CitizenFacts) WHERE f.awaits IS NOT NULL RETURN collect([f.id, f.awaits])"))


def bind(tx: Transaction, rows: list[tuple[str, str]]) -> None:
    """Give each (row, citizen) to that citizen."""
    cypher = "UNWIND $rows AS row MATCH (f:CitizenFacts {id: row[0]}) SET f.citizen = row[1] REMOVE f.awaits"
    tx.run(cypher, rows=rows).consume()
