"""Ending a query that outlasts its time limit. Neo4j looks at the clock between rows, never within one expression."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from ..errors import DatabaseError
from . import schema, server
from .connection import TIMED_OUT, Database

_GRACE = 5.0  # seconds; the server looks for overdue transactions every two
_OVERDUE = "SHOW TRANSACTIONS YIELD status, currentQuery WHERE status STARTS WITH 'Terminated' RETURN currentQuery"


def stopped[T](db: Database, work: Callable[[], T], seconds: float) -> T:
    """If the server cannot end it, a workspace's server is stopped, unless someone writes. It starts on next use."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], seconds + _GRACE).done:
        if not db.read(_OVERDUE):  # its rows are still on their way
            continue
        if db.location.uri or schema.marker(db).get("writer"):
            raise DatabaseError(f"{TIMED_OUT} Neo4j goes on with its last step until that ends, or it is restarted.")
        server.stop(db.location.workspace, patience=1)
        raise DatabaseError(f"{TIMED_OUT} That took a restart of the workspace's server.")
    return outcome.result()
