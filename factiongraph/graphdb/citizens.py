"""Writing citizens, and the links between them or between walls."""

from collections.abc import Sequence

from ..records import Link
from .connection import Database, Transaction

# A name is the citizen's id unless an import gave another. `importNames` has "import name" for each that did.
_CITIZENS = """UNWIND $rows AS row
MERGE (c:Citizen {id: row[0]})
WITH c, row, c.name IS NULL OR (row[3] IS NOT NULL AND (c.importNames IS NULL OR row[1] < c.name)) AS renamed
FOREACH (_ IN CASE WHEN row[3] IS NOT NULL AND NOT row[3] IN coalesce(c.importNames, []) THEN [1] END |
    SET c.importNames = coalesce(c.importNames, []) + row[3])
WITH c, row WHERE renamed
"""
_NAME = """SET c.name = row[1], c.handle = row[2]
WITH DISTINCT c
OPTIONAL MATCH (c)<-[old:ADDRESSES]-() DELETE old
WITH DISTINCT c
MATCH (:Handle {id: c.handle})<-[:TAGS]-(m)
CREATE (m)-[:ADDRESSES]->(c)"""
# A link's weight is the largest that an import gave, or the number of distinct ids that it counts, if that is more.
_COUNTED = """CASE WHEN link.importRows IS NULL THEN 0.0
    ELSE toFloat(COUNT { UNWIND link.importRows AS own RETURN DISTINCT split(own, ' ')[1] }) END"""
_WEIGHT = f"reduce(most = {_COUNTED}, weight IN link.importWeights | CASE WHEN weight > most THEN weight ELSE most END)"
_LINKS = f"""UNWIND $rows AS row
MATCH (source:%(end)s {{id: row[0]}}), (target:%(end)s {{id: row[1]}})
MERGE (source)-[link:LINKS_TO {{kind: row[2]}}]->(target)
ON CREATE SET link.imports = [], link.importWeights = []
FOREACH (_ IN CASE WHEN NOT $importId IN link.imports THEN [1] END |
    SET link.imports = link.imports + $importId, link.importWeights = link.importWeights + row[3],
        link.importRows = CASE WHEN size(row[5]) > 0
            THEN coalesce(link.importRows, []) + [id IN row[5] | $importId + ' ' + id] ELSE link.importRows END)
WITH link, row, link.weight AS was, {_WEIGHT} AS now
WITH link, row, now, CASE WHEN was IS NULL THEN 'added' WHEN was < now THEN 'updated' END AS change
FOREACH (_ IN CASE WHEN change IS NOT NULL THEN [1] END | SET link.weight = now)
RETURN coalesce(change, 'present'), sum(row[4])"""
_UNLINK = f"""MATCH ()-[link:LINKS_TO]->() WHERE $importId IN link.imports
WITH link, [i IN range(0, size(link.imports) - 1) WHERE link.imports[i] <> $importId] AS kept LIMIT $limit
WITH link, link.weight AS was, [i IN kept | link.imports[i]] AS imports, [i IN kept | link.importWeights[i]] AS weights
SET link.imports = imports, link.importWeights = weights,
    link.importRows = [own IN link.importRows WHERE NOT own STARTS WITH $importId + ' ']
WITH link, was, imports, {_WEIGHT} AS now
SET link.weight = now
FOREACH (_ IN CASE WHEN size(imports) = 0 THEN [1] END | DELETE link)
RETURN CASE WHEN size(imports) = 0 THEN 'removed' WHEN now <> was THEN 'restored' ELSE 'kept' END, count(*)"""


def write(tx: Transaction, citizens: Sequence[tuple[str, str, str]], import_id: str) -> None:
    """Of several names for one citizen, the first in the alphabet stands, whichever came first."""
    rows = [
        [id, name, handle, None if id.partition(":")[2] == name else f"{import_id} {name}"]
        for id, name, handle in citizens
    ]
    best = {row[0]: row for row in sorted(rows, key=lambda row: (row[3] is None, row[1]), reverse=True)}
    if best:
        tx.run(_CITIZENS + _NAME, rows=list(best.values())).consume()


def write_links(tx: Transaction, links: Sequence[Link], import_id: str, between: str) -> dict[str, int]:
    """Of two weights from different imports the larger stands. Returns the rows `added`, `updated` and `present`."""
    changes = tx.run(_LINKS % {"end": between}, rows=[list(link) for link in links], importId=import_id)
    return {row[0]: row[1] for row in changes}


def write_walls(tx: Transaction, walls: Sequence[tuple[str, str, str]]) -> None:
    cypher = "UNWIND $rows AS row MERGE (w:Wall {id: row[0]}) ON CREATE SET w.name = row[1]"
    tx.run(cypher, rows=[list(wall) for wall in walls]).consume()


def enrol(tx: Transaction, ids: list[str], import_id: str) -> None:
    """Record that an import lists these citizens, who have nothing else in it."""
    cypher = """UNWIND $ids AS id MATCH (c:Citizen {id: id}) WHERE NOT $importId IN coalesce(c.importLists, [])
        SET c.importLists = coalesce(c.importLists, []) + $importId"""
    tx.run(cypher, ids=ids, importId=import_id).consume()


def strike_off(tx: Transaction, import_id: str) -> None:
    cypher = """MATCH (c:Citizen) WHERE $importId IN c.importLists
        SET c.importLists = CASE WHEN size(c.importLists) > 1 THEN [id IN c.importLists WHERE id <> $importId] END"""
    tx.run(cypher, importId=import_id).consume()


def take_back_links(tx: Transaction, import_id: str, limit: int) -> dict[str, int]:
    """Take an import out of up to `limit` links. Returns how many were `removed`, `restored` and `kept`."""
    return {row[0]: row[1] for row in tx.run(_UNLINK, importId=import_id, limit=limit)}


def other_names(db: Database, import_id: str) -> dict[str, list[str]]:
    """For each citizen whom an import named, the names that other imports gave."""
    cypher = """MATCH (c:Citizen) WHERE any(claim IN c.importNames WHERE claim STARTS WITH $lead)
        RETURN collect([c.id, [claim IN c.importNames WHERE NOT claim STARTS WITH $lead]])"""
    return dict(db.column(cypher, lead=f"{import_id} "))


def rename(tx: Transaction, rows: list[tuple[str, str, str, list[str] | None]]) -> None:
    """Rows of (id, name, handle, importNames)."""
    tx.run(
        f"UNWIND $rows AS row MATCH (c:Citizen {{id: row[0]}}) SET c.importNames = row[3] {_NAME}", rows=rows
    ).consume()


def delete_silent(tx: Transaction, limit: int) -> int:
    """Delete up to `limit` citizens whom an import made, and who have no message or link, and are on no list."""
    return tx.run(
        """MATCH (c:Citizen) WHERE c.handle IS NOT NULL AND c.importLists IS NULL
            AND NOT EXISTS { (c)-[:WROTE|LINKS_TO]-() }
        WITH c LIMIT $limit DETACH DELETE c RETURN count(*)""",
        limit=limit,
    ).value()[0]


def handles(db: Database) -> list[str]:
    return db.column("MATCH (c:Citizen) RETURN collect(c.handle)")
