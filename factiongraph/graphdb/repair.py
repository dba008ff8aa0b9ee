"""Threads that were inferred from a part of the data, put right as the rest arrives."""

from .connection import Database, Transaction
from .load import write_threads


def misplaced(db: Database) -> dict[str, str]:
    """Thread that no message names → the thread in which the message that it was named after has turned out to be."""
    rows = db.read(
        """MATCH (t:Thread {inferred: true})
        MATCH (:Message {id: t.id})-[:IN_THREAD]->(actual)
        WHERE actual <> t AND NOT EXISTS { (t)<-[:IN_THREAD]-(m WHERE m.threadInferred IS NULL) }
        RETURN t.id, actual.id"""
    )
    return dict(rows)


def move(tx: Transaction, moves: list[tuple[str, str]]) -> None:
    """Merge each thread into another."""
    carried = tx.run(
        """UNWIND $moves AS move
        MATCH (t:Thread {id: move[0]}), (actual:Thread {id: move[1]})
        CALL (t, actual) { MATCH (t)<-[:IN_THREAD]-(m) CREATE (m)-[:IN_THREAD]->(actual) }
        OPTIONAL MATCH (t)-[:ON_WALL]->(w)
        WITH t, actual.id AS id, t.title AS title, w.id AS wall, w.name AS name
        DETACH DELETE t
        RETURN id, title, wall, name, true""",
        moves=moves,
    ).values()
    write_threads(tx, carried)


def mislabelled(db: Database, threads: list[str]) -> list[str]:
    """Messages that are a Post and should not be, or the reverse.

    A message without a parent opens its thread if it has the thread's id, or is the only such message in it.
    """
    return db.read(
        """UNWIND $threads AS id
        MATCH (t:Thread {id: id})<-[:IN_THREAD]-(m) WHERE t.inferred AND m.parentId IS NULL
        WITH t, collect(m) AS tops UNWIND tops AS m
        WITH m, m.id = t.id OR size(tops) = 1 AS opens WHERE opens <> (m:Post)
        RETURN collect(m.id)""",
        threads=threads,
    )[0][0]


def relabel(tx: Transaction, ids: list[str]) -> None:
    tx.run(
        """UNWIND $ids AS id MATCH (m:Message {id: id}) WITH m, m:Post AS was
        FOREACH (_ IN CASE WHEN was THEN [1] END | REMOVE m:Post, m.cluster, m.clusterCentrality SET m:Comment)
        FOREACH (_ IN CASE WHEN NOT was THEN [1] END | REMOVE m:Comment SET m:Post)""",
        ids=ids,
    ).consume()
