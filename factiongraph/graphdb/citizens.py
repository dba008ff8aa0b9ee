"""Writing citizens, and the links between them."""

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
_LINKS = """UNWIND $rows AS row
MATCH (source:Citizen {id: row[0]}), (target:Citizen {id: row[1]})
MERGE (source)-[link:LINKS_TO {kind: row[2]}]->(target)
ON CREATE SET link.imports = [], link.importWeights = []
WITH link, row, CASE WHEN link.weight IS NULL THEN 'added' WHEN link.weight < row[3] THEN 'updated' END AS change
FOREACH (_ IN CASE WHEN NOT $importId IN link.imports THEN [1] END |
    SET link.imports = link.imports + $importId, link.importWeights = link.importWeights + row[3])
FOREACH (_ IN CASE WHEN change IS NOT NULL THEN [1] END | SET link.weight = row[3])
RETURN coalesce(change, 'present'), sum(row[4])"""
_UNLINK = """MATCH ()-[link:LINKS_TO]->() WHERE $importId IN link.imports
WITH link, [i IN range(0, size(link.imports) - 1) WHERE link.imports[i] <> $importId] AS kept LIMIT $limit
WITH link, link.weight AS was, [i IN kept | link.imports[i]] AS imports, [i IN kept | link.importWeights[i]] AS weights
WITH *, reduce(most = 0.0, weight IN weights | CASE WHEN weight > most THEN weight ELSE most END) AS now
SET link.imports = imports, link.importWeights = weights, link.weight = now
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


def write_links(tx: Transaction, links: Sequence[Link], import_id: str) -> dict[str, int]:
    """Of two weights from different imports the larger stands. Returns the rows `added`, `updated` and `present`."""
    return {row[0]: row[1] for row in tx.run(_LINKS, rows=[list(link) for link in links], importId=import_id)}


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
    """Delete up to `limit` citizens whom an import made, and who have neither a message nor a link."""
    return tx.run(
        """MATCH (c:Citizen) WHERE c.handle IS NOT NULL AND NOT EXISTS { (c)-[:WROTE|LINKS_TO]-() }
        WITH c LIMIT $limit DETACH DELETE c RETURN count(*)""",
        limit=limit,
    ).value()[0]


def handles(db: Database) -> list[str]:
    return db.column("MATCH (c:Citizen) RETURN collect(c.handle)")
