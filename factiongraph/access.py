"""The part of the Python interface that is about the database: reaching it, its server, and backups."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from .errors import InputError
from .graphdb import lease, schema, server
from .graphdb.connection import Database, Location
from .jobs import status
from .progress import Progress
lazy from .graphdb.migrate import upgrade
lazy from .jobs.backup import Backup, back_up, restore
lazy from .jobs.models import Models


class Access:
    """It connects on first use, and again when the server has stopped."""

    def __init__(self, location: Location, progress: Progress) -> None:
        self.location = location
        self.progress = progress
        self._connection: Database | None = None
        self._marker: tuple[float, dict[str, Any]] = 0, {}
        self._connecting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. A workspace's server stays up until it has long been idle, or `stop` is called."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def status(self) -> dict[str, Any]:
        """Where the graph is and, if its server runs, what it holds and whether to `refit`. This starts nothing."""
        workspace = self.location.workspace
        if not self.location.uri and not server.find(workspace):
            return {"location": str(self.location), "server": "stopped" if workspace.exists else "none"}
        db = self._db()
        return {"location": str(self.location), "server": "running", "uri": db.uri} | status.status(db)

    def start(self) -> str:
        """Start the workspace's server if it is not running. Returns its Bolt address."""
        return self._db().uri

    def stop(self) -> bool:
        """Stop the workspace's server. Says whether it was running."""
        self.close()
        return server.stop(self.location.managed())

    def backup(self, file: str | os.PathLike[str]) -> Backup:
        """Write the whole graph, with its runs and models but not its key, to one file, and check that."""
        if not (self.location.uri or self.location.workspace.exists):
            raise InputError(f"There is no workspace at {self.location}. Check the folder, or give --workspace.")
        return back_up(self._db(), Path(file).expanduser(), self.progress)

    def restore(self, file: str | os.PathLike[str]) -> Backup:
        """Make a backup this workspace's graph. The one that was there is set aside, once the new one is whole."""
        self.close()
        self._marker = 0, {}
        vars(self).pop("_models", None)
        return restore(self.location, Path(file).expanduser(), self.progress)

    def browser(self) -> dict[str, str]:
        """The `url` of the workspace's Neo4j Browser, with the `user` and `password` that it asks for."""
        workspace, uri = self.location.managed(), self.start()
        url = f"http://127.0.0.1:{workspace.ports()['http']}/browser/?connectURL={uri}"
        return {"url": url, "user": "neo4j", "password": workspace.password()}

    def database(self) -> Database:
        """The connection, with the graph in this release's format. It is for factiongraph's own use."""
        return self._current()[0]

    @cached_property
    def _models(self) -> Models:
        return Models()

    def _db(self) -> Database:
        with self._connecting:
            if self._connection and not self._connection.served():
                self.close()
            if self._connection is None:
                db = Database(self.location, self.progress)
                try:
                    schema.check(db)
                except BaseException:
                    db.close()
                    raise
                self._connection = db
            return self._connection

    def _current(self) -> tuple[Database, dict[str, Any]]:
        """The database, in this release's format, and its marker as of the last second."""
        db, (read_at, marker) = self._db(), self._marker
        if time.monotonic() - read_at > 1 or not marker:
            marker = schema.marker(db)
            if marker.get("format", schema.FORMAT) < schema.FORMAT:
                with self._writing("an upgrade"):
                    marker = schema.marker(db)
            self._marker = time.monotonic(), marker
        return db, marker

    @contextmanager
    def _writing(self, purpose: str) -> Iterator[lease.Writer]:
        with lease.writing(self._db(), purpose, self.progress) as writer:
            if schema.check(writer.db)["format"] < schema.FORMAT:
                upgrade(writer, self.progress)
            try:
                yield writer
            finally:
                self._marker = 0, {}
