"""Writing and removing messages. Each function that changes something runs inside the caller's transaction."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..records import EXTRA_PREFIX, Message, Version
from .connection import Database, Transaction


class Stored(NamedTuple):
    message: Message
    versions: list[Version]  # what it was merged from


_AT = {field: f"row[{place}]" for place, field in enumerate(Message._fields)}  # a message travels as a list
_PROPERTIES = """text: {text}, quoted: {quoted}, quotedFrom: {quoted_from}, addressed: {addressed}, parentId: {parent},
threadInferred: CASE WHEN {thread_inferred} THEN true END,
createdAt: CASE WHEN {created_at} IS NOT NULL THEN datetime.fromepochmillis({created_at}) END,
editedAt: CASE WHEN {edited_at} IS NOT NULL THEN datetime.fromepochmillis({edited_at}) END""".format(**_AT)
_CREATE = f"CREATE (m:Message:%s {{id: row[0], imports: [$importId], {_PROPERTIES}}})"
_UPDATE = f"MATCH (m:Message {{id: row[0]}}) SET m:%s, m += {{{_PROPERTIES}}}"
# Seeking a node is dear, so a thread is sought once, and a reply reaches a parent in its batch by its place there.
_WRITE = """CYPHER replan=skip UNWIND $threads AS thread
MATCH (t:Thread {{id: thread[0]}})
UNWIND thread[1] AS row
OPTIONAL MATCH (c:Citizen {{id: {author}}})
{message}
SET m += {extra}
CREATE (m)-[:IN_THREAD]->(t)
FOREACH (_ IN CASE WHEN c IS NOT NULL THEN [1] END | CREATE (c)-[:WROTE]->(m))
WITH m ORDER BY row[1]
WITH collect(m) AS written
CALL (written) {{
    UNWIND $near AS pair WITH written[pair[0]] AS m, written[pair[1]] AS parent CREATE (m)-[:REPLY_TO]->(parent)
}}
UNWIND $far AS replies
OPTIONAL MATCH (parent:Message {{id: replies[0]}})
UNWIND replies[1] AS place
WITH written[place] AS m, parent, replies[0] AS id
FOREACH (_ IN CASE WHEN parent IS NULL THEN [1] END | SET m.awaitsParent = id)
WITH m, parent WHERE parent IS NOT NULL
CREATE (m)-[:REPLY_TO]->(parent)"""
_ADOPT = """UNWIND $ids AS id
MATCH (child:Message {awaitsParent: id})
MATCH (parent:Message {id: id})
CREATE (child)-[:REPLY_TO]->(parent)
REMOVE child.awaitsParent
WITH child WHERE child.threadInferred
RETURN child.id"""
_APART_FROM_PARENT = """UNWIND $ids AS id
MATCH (m:Message {id: id})-[:IN_THREAD]->(t)
MATCH (m)-[:REPLY_TO]->()-[:IN_THREAD]->(theirs) WHERE theirs <> t
RETURN DISTINCT t.id"""
_STRIP = """UNWIND $ids AS id
MATCH (m:Message {id: id})
REMOVE m:Post:Comment, m.awaitsParent, m.names
WITH m
OPTIONAL MATCH (m)<-[wrote:WROTE]-() DELETE wrote
WITH DISTINCT m
MATCH (m)-[r:IN_THREAD|REPLY_TO|MENTIONS|ADDRESSES|TAGS|CITES]->(other) DELETE r
WITH DISTINCT other WHERE (other:Site OR other:Handle) AND NOT EXISTS { (other)--() }
DELETE other"""
_MESSAGES = "WITH n, row UNWIND row[1] AS id MATCH (m:Message {id: id})"
_REFERENCES = {
    "sites": f"MERGE (n:Site {{id: row[0]}}) {_MESSAGES} CREATE (m)-[:CITES]->(n)",
    "handles": f"""MERGE (n:Handle {{id: row[0]}}) {_MESSAGES} CREATE (m)-[:TAGS]->(n)
        WITH m, n MATCH (c:Citizen {{handle: n.id}}) CREATE (m)-[:ADDRESSES]->(c)""",
    "entities": f"MATCH (n:Entity {{id: row[0]}}) {_MESSAGES} CREATE (m)-[:MENTIONS]->(n)",
}


def holds_messages(db: Database) -> bool:
    return bool(db.read("MATCH (m:Message) RETURN 1 LIMIT 1"))


def stored_places(db: Database, ids: list[str]) -> list[list[Any]]:
    """(id, author, stated thread) of those messages that are stored."""
    return db.column(
        """UNWIND $ids AS id MATCH (m:Message {id: id})-[:IN_THREAD]->(t)
        OPTIONAL MATCH (c)-[:WROTE]->(m)
        RETURN collect([id, c.id, CASE WHEN m.threadInferred IS NULL THEN t.id END])""",
        ids=ids,
    )


def stored_messages(db: Database, ids: list[str]) -> dict[str, Stored]:
    rows = db.column(
        """UNWIND $ids AS id MATCH (m:Message {id: id})-[:IN_THREAD]->(t)
        OPTIONAL MATCH (c)-[:WROTE]->(m)
        OPTIONAL MATCH (v:MessageVersions {id: id})
        RETURN collect([id, t.id, m.threadInferred IS NOT NULL, m.parentId, c.id, m.createdAt.epochMillis,
            m.editedAt.epochMillis, m.text, m.quoted, [key IN keys(m) WHERE key STARTS WITH $prefix | [key, m[key]]],
            m.quotedFrom, m.addressed, coalesce(m.imports, []), v.differences])""",
        ids=ids,
        prefix=EXTRA_PREFIX,
    )
    found = {}
    for *fields, extra, quoted_from, addressed, imports, differences in rows:
        message = Message._make((*fields, dict(extra), quoted_from, addressed))
        plain = message.unplaced()
        listed = json.loads(differences) if differences else [(imports, {})]
        found[message.id] = Stored(message, [Version(ids, plain._replace(**changes)) for ids, changes in listed])
    return found


def write_messages(
    tx: Transaction, fresh: list[Message], changed: list[tuple[Message, Message]], import_id: str | None
) -> list[str]:
    """Create the `fresh` messages, and rewrite each (old, new) of the `changed`. Their threads and authors must exist.

    Returns the threads that may now hold messages that belong in another.
    """
    astray = [
        m.thread for old, new in changed if (old.thread, old.parent) != (new.thread, new.parent) for m in (old, new)
    ]
    rewritten = [new._replace(extra={**dict.fromkeys(old.extra), **new.extra}) for old, new in changed]  # type: ignore[dict-item]
    if changed:
        tx.run(_STRIP, ids=[message.id for message in rewritten]).consume()
    for clause, messages in ((_CREATE, fresh), (_UPDATE, rewritten)):
        for label, opens in (("Post", True), ("Comment", False)):
            if rows := [message for message in messages if message.opens == opens]:
                tx.run(_WRITE.format(message=clause % label, **_AT), _arranged(rows), importId=import_id).consume()
    inferred = [message.id for message in fresh + rewritten if message.parent and message.thread_inferred]
    if fresh and tx.run("MATCH (m:Message) WHERE m.awaitsParent IS NOT NULL RETURN 1 LIMIT 1").values():
        inferred += tx.run(_ADOPT, ids=[message.id for message in fresh]).value()
    return astray + (tx.run(_APART_FROM_PARENT, ids=inferred).value() if inferred else [])


def _arranged(messages: list[Message]) -> dict[str, Any]:
    """The parameters of `_WRITE`. A row has its place where the message has its thread."""
    places = {message.id: place for place, message in enumerate(messages)}
    threads, near, far = defaultdict(list), [], defaultdict(list)
    for place, message in enumerate(messages):
        threads[message.thread].append([message.id, place, *message[2:]])
        if message.parent in places:
            near.append([place, places[message.parent]])
        elif message.parent:
            far[message.parent].append(place)
    return {"threads": list(threads.items()), "near": near, "far": list(far.items())}


def write_versions(tx: Transaction, messages: Sequence[Stored]) -> None:
    """Record which imports brought each message and, where their copies differ, how: an undo needs them."""
    rows = []
    for message, versions in messages:
        merged = message.unplaced()._asdict()
        listed = [(ids, {k: v for k, v in copy._asdict().items() if v != merged[k]}) for ids, copy in versions]
        imports = list(dict.fromkeys(id for version in versions for id in version.imports))
        rows.append([message.id, imports, json.dumps(listed, ensure_ascii=False) if len(listed) > 1 else None])
    cypher = """UNWIND $rows AS row MATCH (m:Message {id: row[0]}) SET m.imports = row[1]
        FOREACH (_ IN CASE WHEN row[2] IS NOT NULL THEN [1] END |
            MERGE (v:MessageVersions {id: row[0]}) SET v.differences = row[2])
        WITH row WHERE row[2] IS NULL
        MATCH (v:MessageVersions {id: row[0]}) DELETE v"""
    if rows:
        tx.run(cypher, rows=rows).consume()


def write_references(tx: Transaction, references: Mapping[str, Sequence[tuple[str, str]]]) -> None:
    """The (message id, target id) pairs of `sites`, `handles` and `entities`."""
    for kind, pairs in references.items():
        targets = defaultdict(list)
        for message, target in pairs:
            targets[target].append(message)
        if targets:
            tx.run(f"UNWIND $rows AS row {_REFERENCES[kind]}", rows=list(targets.items())).consume()


def delete_messages(tx: Transaction, ids: list[str]) -> None:
    """Replies to them wait for their parent again."""
    tx.run(_STRIP, ids=ids).consume()
    tx.run(
        """UNWIND $ids AS id MATCH (m:Message {id: id})
        CALL (m) { MATCH (child)-[:REPLY_TO]->(m) SET child.awaitsParent = m.id }
        OPTIONAL MATCH (v:MessageVersions {id: id})
        DETACH DELETE m, v""",
        ids=ids,
    ).consume()
