"""Reading the stored runs, and naming their groups.

In a fit's `results` and `model`, whatever is called `Citizen.…` has a row for each of `results["Citizen.id"]`.
"""

import json
from typing import Any

from ..methods import METHODS
from .connection import Database, Transaction
from .values import plain
lazy from .archive import unpack

GROUPED = ("Citizen", "Thread", "Wall", "Message")
ABOUT = """{id: f.id, method: f.method, current: f.current, revision: f.revision, groupIds: f.groupIds,
    groupNames: f.groupNames, namedIds: f.namedIds, unusedId: f.unusedId, run: r.id, number: r.number,
    savedAs: r.savedAs, runSettings: r.settings, allMethods: r.allMethods, actors: r.actors, quick: r.quick,
    on: coalesce(f.on, 'Citizen')}"""


def about(db: Database, *, current: bool = False) -> list[dict[str, Any]]:
    """What each fit is, without its arrays, oldest first."""
    found = "(f:Fit {current: true})" if current else "(f:Fit)"
    return db.column(f"MATCH {found}-[:PART_OF]->(r) WITH f, r ORDER BY r.at, f.method RETURN collect({ABOUT})")


def contents(db: Database, id: str, *parts: str) -> dict[str, Any]:
    """Any of a fit's `settings`, `diagnostics`, `model` and `results`."""
    values = db.column("MATCH (f:Fit {id: $id}) RETURN [part IN $parts | f[part]]", id=id, parts=parts)
    return {part: json.loads(v) if isinstance(v, str) else unpack(v) for part, v in zip(parts, values, strict=True)}


def labels(db: Database, fit: dict[str, Any]) -> dict[str, Any]:
    """Of a fit's results, only the ids and labels."""
    wanted = [f"{node}.{column}" for node in GROUPED for column in ("id", METHODS[fit["method"]].label)]
    return unpack(db.read("MATCH (f:Fit {id: $id}) RETURN f.results", id=fit["id"])[0][0], wanted)


def positions(db: Database, id: str) -> tuple[list[str], Any]:
    """The citizens of a fit, and what the map is laid out from, if it has that."""
    ((results, model),) = db.read("MATCH (f:Fit {id: $id}) RETURN f.results, f.model", id=id)
    return unpack(results, ["Citizen.id"])["Citizen.id"], unpack(model, ["Citizen.position"]).get("Citizen.position")


def rewrite(tx: Transaction, id: str, properties: dict[str, Any]) -> None:
    """Raising the revision tells programs that hold a copy of the model to read it again."""
    cypher = "MATCH (f:Fit {id: $id}) SET f += $properties, f.revision = coalesce(f.revision, 0) + 1"
    tx.run(cypher, id=id, properties=properties).consume()


def runs(db: Database) -> list[dict[str, Any]]:
    """Each run's record, with the methods for which the graph shows its labels, oldest first."""
    cypher = """MATCH (r:Run) WITH r ORDER BY r.at
        RETURN collect(r {.*, current: [(f:Fit {current: true})-[:PART_OF]->(r) | f.method]})"""
    return plain(db.column(cypher))


def next_number(db: Database) -> int:
    return db.read("MATCH (r:Run) RETURN coalesce(max(r.number), 0) + 1")[0][0]


def known_members(db: Database) -> dict[str, str]:
    return dict(db.column("MATCH (c:Citizen {factionBasis: 'known'}) RETURN collect([c.id, c.factionName])"))


def rename(tx: Transaction, fit: dict[str, Any], summary: str, id: int, name: str) -> None:
    names = [name if group == id else old for group, old in zip(fit["groupIds"], fit["groupNames"], strict=True)]
    tx.run(
        f"""MATCH (f:Fit {{id: $fit}}), (g:{summary} {{id: $id}})
        SET f.groupNames = $names, f.namedIds = $named, g.name = $name, g.named = true
        WITH g MATCH (c)-[:MEMBER_OF]->(g) SET c.factionName = $name""",
        fit=fit["id"],
        id=id,
        name=name,
        names=names,
        named=sorted({*fit["namedIds"], id}),
    ).consume()
