"""Writing threads, and putting right those that were inferred from a part of the data.

A thread keeps what each import said of it in `importClaims`, and its title and wall follow from those. One that may
hold messages that belong elsewhere is marked `unsettled`, in the transaction that made it so.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..records import Claim
from .connection import Database, Transaction

Claims = list[tuple[str, Claim]]  # each with the import that made it

_REPEAT = """UNWIND $rows AS row
MATCH (t:Thread {id: row[0]})
WHERE t.importClaims IS NOT NULL AND (row[2] IS NULL OR row[2] = t.title) AND (NOT row[5] OR t.inferred)
    AND (row[3] IS NULL OR row[3] IN [(t)-[:ON_WALL]->(w) | w.id])
SET t.importClaims = t.importClaims + [claim IN row[1] WHERE NOT claim IN t.importClaims]
RETURN collect(row[0])"""
_DESCRIBE = """UNWIND $rows AS row
MATCH (t:Thread {id: row[0]})
SET t.importClaims = row[1], t.title = row[2], t.inferred = row[5]
WITH t, row
OPTIONAL MATCH (t)-[old:ON_WALL]->(was)
WITH t, row, old, was.id AS left WHERE coalesce(left, '') <> coalesce(row[3], '')
DELETE old
FOREACH (_ IN CASE WHEN row[3] IS NOT NULL THEN [1] END |
    MERGE (w:Wall {id: row[3]}) SET w.name = CASE WHEN w.name <= row[4] THEN w.name ELSE row[4] END
    CREATE (t)-[:ON_WALL]->(w))
RETURN count(left)"""
# A message without a parent opens its thread if it has the thread's id or, where that was a guess, is the only such.
_RELABEL = """UNWIND $ids AS id
MATCH (t:Thread {id: id})<-[:IN_THREAD]-(m) WHERE m.parentId IS NULL
WITH t, collect(m) AS tops UNWIND tops AS m
WITH m, m.id = t.id OR (t.inferred IS NOT NULL AND size(tops) = 1) AS opens WHERE opens <> (m:Post)
FOREACH (_ IN CASE WHEN opens THEN [1] END | REMOVE m:Comment SET m:Post)
FOREACH (_ IN CASE WHEN NOT opens THEN [1] END |
    REMOVE m:Post, m.cluster, m.clusterCentrality, m.clusterBasis SET m:Comment)"""


def create(tx: Transaction, ids: Iterable[str]) -> None:
    tx.run("UNWIND $ids AS id MERGE (:Thread {id: id})", ids=sorted(set(ids))).consume()


def unsettle(tx: Transaction, ids: Iterable[str]) -> None:
    if ids := sorted(set(ids)):
        tx.run("UNWIND $ids AS id MATCH (t:Thread {id: id}) SET t.unsettled = true", ids=ids).consume()


def add_claims(tx: Transaction, claims: Claims) -> None:
    """Most claims about a stored thread only repeat what it has, and are added without reading the others."""
    if telling := _by_thread(item for item in claims if item[1].title or item[1].wall or item[1].guess):
        rows = [[id, _encoded(each), *_combined([claim for _, claim in each])[2:]] for id, each in telling.items()]
        news = set(telling) - set(tx.run(_REPEAT, rows=rows).value()[0])
        if news:
            revise(tx, news, lambda stored: stored + [item for id in news for item in telling[id]])


def revise(tx: Transaction, ids: Iterable[str], change: Callable[[Claims], Claims]) -> None:
    """Change the claims of these threads, and bring their titles and walls into line."""
    ids = sorted(set(ids))
    claims, rows = _by_thread(change(_claims(tx, ids))), []
    for id in ids:
        each = claims.get(id, [])
        whole = _combined([Claim(id), *(claim for _, claim in each)])
        rows.append([id, _encoded(each) or None, whole.title, whole.wall, whole.wall_name, whole.guess or None])
    if tx.run(_DESCRIBE, rows=rows).value()[0]:
        delete_bare_walls(tx)


def _by_thread(claims: Iterable[tuple[str, Claim]]) -> dict[str, Claims]:
    """With one claim for each import and anchor."""
    groups: defaultdict[tuple[str, str, str], list[Claim]] = defaultdict(list)
    for import_id, claim in claims:
        groups[claim.thread, import_id, claim.anchor or ""].append(claim)
    found: dict[str, Claims] = {}
    for (thread, import_id, _), group in sorted(groups.items()):
        found.setdefault(thread, []).append((import_id, _combined(group)))
    return found


def _encoded(claims: Claims) -> list[str]:
    return [json.dumps([import_id, *claim[1:]], ensure_ascii=False) for import_id, claim in claims]


def _claims(tx: Transaction, ids: list[str]) -> Claims:
    cypher = "UNWIND $ids AS id MATCH (t:Thread {id: id}) UNWIND t.importClaims AS claim RETURN collect([id, claim])"
    decoded = ((id, json.loads(claim)) for id, claim in tx.run(cypher, ids=ids).value()[0])
    return [(import_id, Claim(id, *fields)) for id, (import_id, *fields) in decoded]


def _combined(claims: list[Claim]) -> Claim:
    """The shortest title and the first wall in the alphabet stand, whichever came first."""
    if len(claims) == 1:
        return claims[0]
    title = min((claim.title for claim in claims if claim.title), key=lambda text: (len(text), text), default=None)
    wall, name = min(((claim.wall, claim.wall_name) for claim in claims if claim.wall), default=(None, None))
    return claims[0]._replace(title=title, wall=wall, wall_name=name, guess=any(claim.guess for claim in claims))


def claimed_by(db: Database, import_id: str) -> list[str]:
    cypher = "MATCH (t:Thread) WHERE any(claim IN t.importClaims WHERE claim STARTS WITH $lead) RETURN collect(t.id)"
    return db.column(cypher, lead=f'["{import_id}"')


def unsettled(db: Database) -> list[str]:
    return db.column("MATCH (t:Thread {unsettled: true}) RETURN collect(t.id)")


def inferred_in(db: Database, ids: list[str]) -> list[list[Any]]:
    """(id, parent, thread, the parent's thread if it is stored) of each message there whose thread was inferred."""
    return db.column(
        """UNWIND $ids AS id MATCH (:Thread {id: id})<-[:IN_THREAD]-(m) WHERE m.threadInferred
        OPTIONAL MATCH (m)-[:REPLY_TO]->()-[:IN_THREAD]->(theirs)
        RETURN collect([m.id, m.parentId, id, theirs.id])""",
        ids=ids,
    )


def inferred_replies(tx: Transaction, parents: list[str]) -> list[tuple[str, str]]:
    """(id, parent) of the replies to these messages whose thread was inferred."""
    cypher = "UNWIND $ids AS id MATCH (:Message {id: id})<-[:REPLY_TO]-(m) WHERE m.threadInferred RETURN m.id, id"
    return [(id, parent) for id, parent in tx.run(cypher, ids=parents)]


def move(tx: Transaction, moves: Sequence[tuple[str, str]]) -> None:
    """Put each (message, thread) in that thread."""
    create(tx, (thread for _, thread in moves))
    left = tx.run(
        """UNWIND $moves AS move
        MATCH (m:Message {id: move[0]})-[old:IN_THREAD]->(was) MATCH (t:Thread {id: move[1]})
        DELETE old CREATE (m)-[:IN_THREAD]->(t) RETURN DISTINCT was.id""",
        moves=moves,
    ).value()
    unsettle(tx, [*left, *(thread for _, thread in moves)])


def finish(tx: Transaction, ids: list[str]) -> list[str]:
    """For threads whose messages are all in place: let claims follow their messages, and drop the threads left empty.

    Returns the threads that were touched.
    """
    anchors = [claim.anchor for _, claim in _claims(tx, ids) if claim.anchor]
    cypher = "UNWIND $ids AS id MATCH (:Message {id: id})-[:IN_THREAD]->(t) RETURN collect([id, t.id])"
    home = dict(tx.run(cypher, ids=anchors).value()[0])
    touched, own = sorted({*ids, *home.values()}), set(ids)

    def follow(claims: Claims) -> Claims:
        return [(by, c._replace(thread=home.get(c.anchor, c.thread)) if c.thread in own else c) for by, c in claims]

    revise(tx, touched, follow)
    relabel(tx, touched)
    tx.run(
        """UNWIND $ids AS id MATCH (t:Thread {id: id}) REMOVE t.unsettled
        WITH t WHERE NOT EXISTS { (t)<-[:IN_THREAD]-() } DETACH DELETE t""",
        ids=ids,
    ).consume()
    return touched


def relabel(tx: Transaction, ids: list[str]) -> None:
    tx.run(_RELABEL, ids=ids).consume()


def guessed(db: Database, ids: list[str]) -> list[str]:
    """Those of the threads whose opening post may have another id than they do."""
    return db.column("UNWIND $ids AS id MATCH (t:Thread {id: id}) WHERE t.inferred RETURN collect(id)", ids=ids)


def delete_bare_walls(tx: Transaction) -> None:
    tx.run("MATCH (w:Wall) WHERE NOT EXISTS { (w)-[:ON_WALL|LINKS_TO]-() } DETACH DELETE w").consume()
