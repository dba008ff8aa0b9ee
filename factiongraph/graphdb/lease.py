"""One writer at a time.

The lease is a lock held by an open transaction, so the server frees it the moment its holder's connection dies.
"""

import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import DatabaseError
from ..progress import Progress
from . import schema
from .connection import Database, Transaction
from .schema import MARKER


class Writer:
    """The right to write. Every transaction checks that it still holds."""

    def __init__(self, db: Database, token: str) -> None:
        self.db = db
        self.token = token

    def commit[T](self, work: Callable[[Transaction], T]) -> T:
        """Run `work` as one transaction and raise the revision. It takes effect once, even if the connection drops."""
        stamp, outcome = secrets.token_hex(8), []

        def guarded(tx: Transaction) -> T:
            cypher = f"""MATCH {MARKER} SET marker.revision = marker.revision + 1
                WITH marker, marker.lastCommit = $stamp AS landed SET marker.lastCommit = $stamp
                RETURN marker.writer, landed"""
            rows = tx.run(cypher, stamp=stamp).values()
            if not rows or rows[0][0] != self.token:
                raise DatabaseError("Another writer took over while the connection was lost. Run the command again.")
            if not rows[0][1]:
                outcome.append(work(tx))
            return outcome[-1]

        return self.db.transact(guarded)

    def run(self, cypher: str, /, **parameters: Any) -> None:
        """Commit one statement."""
        self.commit(lambda tx: tx.run(cypher, parameters).consume())


def count_changes(tx: Transaction, rows: int) -> None:
    """Record that this many of the messages and links that the methods read have changed."""
    tx.run(f"MATCH {MARKER} SET marker.dataRevision = marker.dataRevision + $rows", rows=rows).consume()


@contextmanager
def writing(db: Database, purpose: str, progress: Progress) -> Iterator[Writer]:
    schema.prepare(db)
    token = f"{purpose} (process {os.getpid()} on {socket.gethostname()}) {secrets.token_hex(4)}"

    db.transact(lambda tx: tx.run("MERGE (:FactionGraph {id: 'lease'})").consume())
    held: Future[None] = Future()
    done = threading.Event()
    holding = threading.Thread(target=_hold, args=(db, token, held, done), daemon=True)
    holding.start()
    try:
        holder = ""
        while not wait([held], timeout=0.5).done:  # once polars is loaded, Ctrl-C cannot end an untimed wait
            if not holder and (holder := schema.marker(db).get("writer", "")):
                progress.notice(f"Waiting for {holder.rpartition(' ')[0]} to finish.")
        held.result()
        db.transact(lambda tx: tx.run(f"MATCH {MARKER} SET marker.writer = $token", token=token).consume())
        yield Writer(db, token)
    finally:
        with suppress(Exception), db.session(write=True) as last:  # without a server there is nothing to release
            last.run(f"MATCH {MARKER} WHERE marker.writer = $token REMOVE marker.writer", token=token).consume()
        done.set()
        if held.done():
            holding.join()


def _blocks_its_holder(db: Database, token: str) -> bool:
    """A user's query that changes every node, the lease among them, would wait for its own lock for ever."""
    cypher = """SHOW TRANSACTIONS YIELD metaData, status
        WHERE metaData.factiongraph = $token AND status STARTS WITH 'Blocked' RETURN status"""
    with suppress(Exception), db.session(write=True) as session:
        return bool(session.run(cypher, token=token).values())
    return False


def _hold(db: Database, token: str, held: Future[None], done: threading.Event) -> None:
    """Take the lock and keep it until `done`. It has its own thread because the driver cannot abandon a wait."""
    try:
        with db.explained(), db.session(write=True) as session:
            lock = session.begin_transaction(timeout=0)
            lock.run("MATCH (lease:FactionGraph {id: 'lease'}) SET lease.held = true").consume()
            held.set_result(None)
            while not done.wait(2):
                lock.run("RETURN 1").consume()  # proxies drop a connection that stays silent
                if _blocks_its_holder(db, token):
                    return
    except Exception as error:
        if not held.done():
            held.set_exception(error)
