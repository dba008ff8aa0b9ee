"""A connection to Neo4j, the workspace's or the user's own, that fails with messages a user can act on."""

import logging
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import neo4j
from neo4j import exceptions
lazy from platformdirs import user_config_path

from ..errors import DatabaseError, InputError
from ..keys import write_secret
from ..progress import Progress
from . import server
from .interruption import hanging_up
from .workspace import Workspace

Transaction = neo4j.ManagedTransaction

TIMED_OUT = "The query ran past its time limit. Narrow it, or allow it more time."
_STORE_FAULT = re.compile(
    r"Neo\.\w+\.\w+\.(DatabaseUnavailable|TransactionLogError|TransactionCommitFailed|TransactionStartFailed)"
    r"|Neo\.DatabaseError.*(critical error|No space left)"
)

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # else each retry prints a warning


@dataclass(frozen=True)
class Location:
    """Where the graph is: in a workspace, or on the server at `uri`."""

    workspace: Workspace
    uri: str | None = None
    user: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str | None = None

    @classmethod
    def of(
        cls,
        workspace: str | os.PathLike[str] | None = None,
        uri: str | None = None,
        user: str | None = None,
        password: str | None = None,
        database: str | None = None,
    ) -> Location:
        """What is given, and for the rest the environment. A workspace that is given beats a URI that is not."""

        def setting(name: str) -> str | None:
            return os.environ.get(f"FACTIONGRAPH_NEO4J_{name}") or None

        if uri and workspace:
            raise InputError("Give either --workspace or --uri, not both.")
        uri = uri or (None if workspace else setting("URI"))
        if not uri:
            return cls(Workspace.at(workspace), database="neo4j")
        if "@" in uri:
            raise InputError(
                "Leave the user and password out of the URI. Set FACTIONGRAPH_NEO4J_PASSWORD, and if need be _USER."
            )
        if not re.match(r"(neo4j|bolt)(\+s|\+ssc)?://[^/\s:]*(\[[0-9a-fA-F:]+\])?(:\d{1,5})?(/|\?|$)", uri):
            raise InputError(f"{uri} is no Neo4j address. Give one like neo4j://localhost:7687.")
        user, password = user or setting("USER") or "neo4j", password or setting("PASSWORD")
        return cls(Workspace.at(None), uri, user, password, database or setting("DATABASE"))

    def managed(self) -> Workspace:
        if self.uri:
            raise InputError(f"{self.uri} is your own server, which factiongraph does not manage. Give a --workspace.")
        return self.workspace

    def secret_file(self, name: str) -> Path:
        """Secrets stay outside the database: in the workspace, or for a user's own server among their settings."""
        return (user_config_path("factiongraph") if self.uri else self.workspace.folder) / "secrets" / name

    def key_file(self, fingerprint: str) -> Path:
        given = os.environ.get("FACTIONGRAPH_KEY_FILE")
        return Path(given).expanduser() if given else self.secret_file(f"key-{fingerprint}" if self.uri else "key")

    def keep_secret(self, file: Path, secret: str) -> None:
        write_secret(file, secret)
        if file == self.secret_file(file.name):
            (file.parent / ".gitignore").write_text("*\n")

    def option(self) -> str:
        """What a command needs, in this folder and environment, to reach this graph."""
        default = Location.of()
        if (self.uri, self.workspace) == (default.uri, default.workspace):
            return ""
        folder = self.workspace.folder
        folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return quoted(["--uri", self.uri] if self.uri else ["--workspace", str(folder)])

    def __str__(self) -> str:
        return self.uri or str(self.workspace.folder)


def met_a_write(error: DatabaseError) -> bool:
    """Whether a read failed because a commit was changing the very records that it read."""
    cause = error.__cause__
    return isinstance(cause, exceptions.Neo4jError) and bool(
        re.search("EntityNotFound|NOT PART OF CHAIN|not in use|InvalidRecord", f"{cause.code} {cause.message}")
    )


class Database:
    def __init__(self, location: Location, progress: Progress) -> None:
        self.location, self._closed = location, False
        self.uri = location.uri or server.start(location.workspace, progress)
        self._server = None if location.uri else server.find(location.workspace)
        password = location.password if location.uri else location.workspace.password()
        with self.explained():
            self._driver = neo4j.GraphDatabase.driver(
                self.uri,
                auth=(location.user, password) if password else None,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=10,
                liveness_check_timeout=5,  # a connection that has lain idle may have been dropped
                max_transaction_retry_time=15,
            )
            try:
                with hanging_up(self.close):
                    self._driver.verify_connectivity()
            except BaseException as error:
                self._driver.close()
                if isinstance(error, ValueError | OverflowError):  # a host that does not resolve, or no port
                    raise exceptions.ServiceUnavailable from error
                raise

    def served(self) -> bool:
        """False once this is closed or the workspace's server has stopped; a new connection starts it again."""
        return not self._closed and (self._server is None or server.alive(self._server))

    def close(self) -> None:
        self._closed = True
        self._driver.close()

    @contextmanager
    def session(self, *, write: bool, fetch_size: int = -1) -> Iterator[neo4j.Session]:
        with (
            hanging_up(self.close),  # which also ends the query
            self._driver.session(
                database=self.location.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self._driver.execute_query_bookmark_manager,  # on a cluster, reads see our writes
                fetch_size=fetch_size,
            ) as session,
        ):
            yield session

    def read(self, cypher: str, /, **parameters: Any) -> list[Any]:
        with self.explained(), self.session(write=False) as session:
            try:  # one round trip, where a transaction that can be retried takes three
                return session.run(cypher, parameters).values()
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not error.is_retryable():
                    raise
            return session.execute_read(lambda tx: tx.run(cypher, parameters).values())

    def column(self, cypher: str, /, **parameters: Any) -> list[Any]:
        """The list that a query collects. One long list travels far faster than a record for each item."""
        return self.read(cypher, **parameters)[0][0]

    def transact[T](self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, again if the connection drops. It must be safe to repeat after its commit."""
        with self.explained():
            for _ in range(3):
                # The driver gives up where it cannot know whether the commit arrived.
                with suppress(exceptions.IncompleteCommit), self.session(write=True) as session:
                    return session.execute_write(work)
            raise exceptions.ServiceUnavailable

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise DatabaseError(self._store_fault(error) or self._explain(error)) from error

    def _store_fault(self, error: Exception) -> str | None:
        """After a failed write to its files, Neo4j refuses all work until it is restarted. So it is stopped."""
        if not self._server or not _STORE_FAULT.search(f"{getattr(error, 'code', '')} {error}"):
            return None
        workspace = self.location.workspace
        lack = workspace.lack_of_space()
        if server.alive(self._server):
            server.stop(workspace, patience=5)
        return lack or (
            "Neo4j could not use its files, and was stopped. Check the free space on their disk, and run the command "
            f"again: what was committed is kept.\nIf it fails again, see {workspace.log.with_name('debug.log')}, or "
            "restore a backup."
        )

    def _explain(self, error: exceptions.Neo4jError | exceptions.DriverError) -> str:
        where, own = self.location, self.location.uri is not None
        code = error.code if isinstance(error, exceptions.Neo4jError) else ""
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            if own:
                return (
                    f"Neo4j at {self.uri} refused the password of the user {where.user!r}. "
                    "Set FACTIONGRAPH_NEO4J_PASSWORD, and if need be FACTIONGRAPH_NEO4J_USER."
                )
            return (
                f"The workspace's server refused its password. Put the current one in {where.workspace.password_file}."
            )
        if isinstance(error, exceptions.ServiceUnavailable | exceptions.SessionExpired):
            if own:
                return f"Cannot reach Neo4j at {self.uri}. Check that the server is running and the address is right."
            return "The workspace's server stopped. Run the command again: it restarts, and what was committed is kept."
        if "DatabaseNotFound" in code:
            return f"Neo4j at {self.uri} has no database {where.database!r}. Set FACTIONGRAPH_NEO4J_DATABASE."
        if "AccessMode" in code:
            return "This query writes, and queries are read-only. Add --write (in Python, write=True) to allow it."
        if "TransactionTimedOut" in code:
            return TIMED_OUT
        if "ParameterMissing" in code:
            return f"{error.message}. Give each with --param NAME=VALUE."
        return f"Neo4j refused the request: {error.message if isinstance(error, exceptions.Neo4jError) else error}"
