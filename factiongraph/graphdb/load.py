"""Writing messages and links. Each function runs inside the caller's transaction."""

from collections.abc import Sequence
from typing import Any

from ..records import EXTRA_PREFIX, Batch, Message
from .connection import Database, Transaction

_PROPERTIES = """text: row[7], quoted: row[8], parentId: row[3], threadInferred: CASE WHEN row[2] THEN true END,
createdAt: CASE WHEN row[5] IS NOT NULL THEN datetime({epochMillis: row[5]}) END,
editedAt: CASE WHEN row[6] IS NOT NULL THEN datetime({epochMillis: row[6]}) END"""
_CREATE = f"CREATE (m:Message:%s {{id: row[0], imports: [$importId], {_PROPERTIES}}})"
_UPDATE = f"MATCH (m:Message {{id: row[0]}}) SET m:%s, m += {{{_PROPERTIES}}}"
_WRITE = """UNWIND $rows AS row
MATCH (t:Thread {{id: row[1]}})
OPTIONAL MATCH (c:Citizen {{id: row[4]}})
{message}
SET m += row[9]
CREATE (m)-[:IN_THREAD]->(t)
WITH m, c WHERE c IS NOT NULL
CREATE (c)-[:WROTE]->(m)"""
_REPLY = """UNWIND $rows AS row
MATCH (m:Message {id: row[0]})
OPTIONAL MATCH (parent:Message {id: row[1]})
FOREACH (_ IN CASE WHEN parent IS NULL THEN [1] END | SET m.awaitsParent = row[1])
WITH m, parent WHERE parent IS NOT NULL
CREATE (m)-[:REPLY_TO]->(parent)"""
_ADOPT = """UNWIND $ids AS id
MATCH (child:Message {awaitsParent: id})
MATCH (parent:Message {id: id})
CREATE (child)-[:REPLY_TO]->(parent)
REMOVE child.awaitsParent"""
_STRIP = """UNWIND $ids AS id
MATCH (m:Message {id: id})
REMOVE m:Post:Comment, m.awaitsParent, m.names
WITH m
OPTIONAL MATCH (m)<-[wrote:WROTE]-() DELETE wrote
WITH DISTINCT m
MATCH (m)-[r:IN_THREAD|REPLY_TO|MENTIONS|ADDRESSES|TAGS|CITES]->(other) DELETE r
WITH DISTINCT other WHERE (other:Site OR other:Handle) AND NOT EXISTS { (other)--() }
DELETE other"""

# Where rows disagree about a name, a title or a wall, the rule ignores their order.
_CITIZENS = """UNWIND $rows AS row
MERGE (c:Citizen {id: row[0]})
WITH c, row WHERE c.name IS NULL OR row[1] < c.name
SET c.name = row[1], c.handle = row[2]
WITH DISTINCT c
OPTIONAL MATCH (c)<-[old:ADDRESSES]-() DELETE old
WITH DISTINCT c
MATCH (:Handle {id: c.handle})<-[:TAGS]-(m)
CREATE (m)-[:ADDRESSES]->(c)"""
_THREADS = """UNWIND $rows AS row
MERGE (t:Thread {id: row[0]})
FOREACH (_ IN CASE WHEN row[2] THEN [1] END | SET t.inferred = true)
WITH t, row WHERE row[1] IS NOT NULL AND (t.title IS NULL OR [size(row[1]), row[1]] < [size(t.title), t.title])
SET t.title = row[1]"""
_WALLS = """UNWIND $rows AS row
MERGE (w:Wall {id: row[1]}) ON CREATE SET w.name = row[2]
WITH w, row
MATCH (t:Thread {id: row[0]})
OPTIONAL MATCH (t)-[old:ON_WALL]->(was)
WITH t, w, old WHERE was IS NULL OR w.id < was.id
DELETE old
CREATE (t)-[:ON_WALL]->(w)"""
_REFERENCES = {
    "sites": "MERGE (n:Site {id: row[1]}) CREATE (m)-[:CITES]->(n)",
    "handles": """MERGE (n:Handle {id: row[1]}) CREATE (m)-[:TAGS]->(n)
        WITH m, row MATCH (c:Citizen {handle: row[1]}) CREATE (m)-[:ADDRESSES]->(c)""",
    "entities": "MATCH (n:Entity {id: row[1]}) CREATE (m)-[:MENTIONS]->(n)",
}
_LINKS = """UNWIND $rows AS row
MATCH (source:Citizen {id: row[0]}), (target:Citizen {id: row[1]})
MERGE (source)-[link:LINKS_TO {kind: row[2]}]->(target)
ON CREATE SET link.imports = [], link.importWeights = []
WITH link, row, CASE WHEN link.weight IS NULL THEN 'added' WHEN link.weight < row[3] THEN 'updated' END AS change
FOREACH (_ IN CASE WHEN NOT $importId IN link.imports THEN [1] END |
    SET link.imports = link.imports + $importId, link.importWeights = link.importWeights + row[3])
FOREACH (_ IN CASE WHEN change IS NOT NULL THEN [1] END | SET link.weight = row[3])
RETURN coalesce(change, 'present'), sum(row[4])"""


def record_import(tx: Transaction, id: str, properties: dict[str, str]) -> None:
    cypher = "MERGE (i:Import {id: $id}) ON CREATE SET i += $properties, i.at = datetime()"
    tx.run(cypher, id=id, properties=properties).consume()


def finish_import(tx: Transaction, id: str) -> None:
    tx.run("MATCH (i:Import {id: $id}) SET i.finished = true", id=id).consume()


def holds_messages(db: Database) -> bool:
    return bool(db.read("MATCH (m:Message) RETURN 1 LIMIT 1"))


def stored_places(db: Database, ids: list[str]) -> list[list[Any]]:
    """(id, author, stated thread) of those messages that are stored."""
    return db.read(
        """UNWIND $ids AS id MATCH (m:Message {id: id})-[:IN_THREAD]->(t)
        OPTIONAL MATCH (c)-[:WROTE]->(m)
        RETURN collect([id, c.id, CASE WHEN m.threadInferred IS NULL THEN t.id END])""",
        ids=ids,
    )[0][0]


def stored_messages(db: Database, ids: list[str]) -> dict[str, Message]:
    rows = db.read(
        """UNWIND $ids AS id MATCH (m:Message {id: id})-[:IN_THREAD]->(t)
        OPTIONAL MATCH (c)-[:WROTE]->(m)
        RETURN collect([id, t.id, m.threadInferred IS NOT NULL, m.parentId, c.id, m.createdAt.epochMillis,
            m.editedAt.epochMillis, m.text, m.quoted,
            [key IN keys(m) WHERE key STARTS WITH $prefix | [key, m[key]]]])""",
        ids=ids,
        prefix=EXTRA_PREFIX,
    )[0][0]
    return {row[0]: Message._make((*row[:-1], dict(row[-1]))) for row in rows}


def write_messages(
    tx: Transaction,
    batch: Batch,
    stored: dict[str, Message],
    references: dict[str, list[tuple[str, str]]],
    import_id: str,
) -> None:
    """Write a batch of distinct messages; those in `stored` replace their stored copy.

    `references` has the (message id, target id) pairs of their `sites`, `handles` and `entities`.
    """
    write_citizens(tx, batch.citizens)
    write_threads(tx, batch.threads)
    changed = [message for message in batch.messages if message.id in stored]
    fresh = [message for message in batch.messages if message.id not in stored]
    if changed:
        tx.run(_STRIP, ids=[message.id for message in changed]).consume()
        moved = [stored[message.id].thread for message in changed if stored[message.id].thread != message.thread]
        write_threads(tx, [(thread, None, None, None, True) for thread in moved])
    for clause, messages in ((_CREATE, fresh), (_UPDATE, changed)):
        for label, opens in (("Post", True), ("Comment", False)):
            if rows := [list(m) for m in messages if (m.id == m.thread and m.parent is None) == opens]:
                tx.run(_WRITE.format(message=clause % label), rows=rows, importId=import_id).consume()
    if fresh and tx.run("MATCH (m:Message) WHERE m.awaitsParent IS NOT NULL RETURN 1 LIMIT 1").values():
        tx.run(_ADOPT, ids=[message.id for message in fresh]).consume()
    if replies := [[message.id, message.parent] for message in batch.messages if message.parent]:
        tx.run(_REPLY, rows=replies).consume()
    for kind, pairs in references.items():
        write_references(tx, kind, pairs)
    if stored:
        cypher = """UNWIND $ids AS id MATCH (m:Message {id: id}) WHERE NOT $importId IN m.imports
            SET m.imports = m.imports + $importId"""
        tx.run(cypher, ids=list(stored), importId=import_id).consume()


def write_references(tx: Transaction, kind: str, pairs: Sequence[tuple[str, str]]) -> None:
    if pairs:
        tx.run(f"UNWIND $rows AS row MATCH (m:Message {{id: row[0]}}) {_REFERENCES[kind]}", rows=pairs).consume()


def write_citizens(tx: Transaction, citizens: Sequence[tuple[str, str, str]]) -> None:
    smallest = {row[0]: row for row in sorted(citizens, reverse=True)}
    tx.run(_CITIZENS, rows=list(smallest.values())).consume()


def write_threads(tx: Transaction, threads: Sequence[Sequence[Any]]) -> None:
    """Rows of (id, title, wall, wall's name, inferred), any number for a thread."""
    titles: dict[str, str | None] = {}
    for id, title, *_ in sorted(threads, key=lambda row: (row[1] is None, len(row[1] or ""), row[1])):
        titles.setdefault(id, title)
    inferred = {row[0] for row in threads if row[4]}
    if titles:
        tx.run(_THREADS, rows=[[id, title, id in inferred] for id, title in titles.items()]).consume()
    on_walls = sorted(([row[0], row[2], row[3]] for row in threads if row[2]), reverse=True)
    if walls := {row[0]: row for row in on_walls}:
        tx.run(_WALLS, rows=list(walls.values())).consume()


def write_links(tx: Transaction, links: Sequence[Sequence[Any]], import_id: str) -> dict[str, int]:
    """Of two weights from different imports the larger stands. Returns the rows `added`, `updated` and `present`."""
    return {row[0]: row[1] for row in tx.run(_LINKS, rows=links, importId=import_id)}
