"""The Python interface. Heavy libraries load only when a call needs them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from .graphdb import lease, query, schema, server
from .graphdb.connection import Database, Location
from .progress import Progress
from .settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from .analytics.matrices import Matrices
    from .findings import Findings
    from .ingest.tables import Import
    from .jobs.evaluate import Evaluation
    from .records import Account


def open(
    workspace: str | os.PathLike[str] | None = None,
    *,
    uri: str | None = None,
    user: str | None = None,
    password: str | None = None,
    database: str | None = None,
    progress: bool = False,
) -> Graph:
    """The graph in a workspace (`.factiongraph` by default), or on your own server at `uri`.

    Settings that are not given come from the `FACTIONGRAPH_*` environment variables. The server starts on first use.
    With `progress`, steps and notices are shown on standard error.
    """
    return Graph(Location.of(workspace, uri, user, password, database), Progress(progress))


class Graph:
    """One study's graph. Get it from `factiongraph.open`."""

    def __init__(self, location: Location, progress: Progress) -> None:
        self.location = location
        self.progress = progress
        self._connection: Database | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. A workspace's server stays up until it has long been idle, or `stop` is called."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def ingest(
        self,
        *inputs: Any,
        source: str = "default",
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
    ) -> list[Account]:
        """Load messages tables and links tables: files, folders or DataFrames. Returns an account of each.

        `source` keeps these ids apart from other sources', and `map` says which column holds a field.
        """
        from .jobs.ingest import load_all

        with self._read(inputs, source, map, encoding, date_order) as imports, self._writing("an ingest") as writer:
            accounts = load_all(writer, imports, self.progress)
            with self.progress.step("Indexing text"):
                schema.await_text_index(writer.db)
            return accounts

    def analyze(
        self,
        *inputs: Any,
        methods: str | Sequence[str] = (),
        known: Any = None,
        source: str = "default",
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        **settings: Any,
    ) -> Findings:
        """Ingest any `inputs`, run the methods on the whole graph, and write their labels back.

        `known` gives a few members' sides, as a file or DataFrame of `author, label`, or a dict.
        `settings` are the fields of `factiongraph.Settings`, such as `k`, `seed` and `text_weight`.
        """
        from .findings import describe
        from .ingest.members import read_members
        from .jobs import analyze, ingest

        chosen, methods = Settings(**settings), [methods] if isinstance(methods, str) else list(methods)
        members = None if known is None else read_members(known, encoding)
        analyze.check(methods, chosen, members)
        self.progress.seconds.clear()
        with self._read(inputs, source, map, encoding, date_order) as imports, self._writing("an analysis") as writer:
            if imports and any((before := query.counts(writer.db)).values()):
                self.progress.notice(f"Already in {self.location}, and analysed too: {describe(before)}.")
            accounts = ingest.load_all(writer, imports, self.progress)
            for account in accounts:
                self.progress.notice(str(account))
            findings = analyze.analyze(writer, methods, chosen, members, self.progress)
            with self.progress.step("Indexing text"):
                schema.await_text_index(writer.db)
        findings.imports, findings.seconds = accounts, dict(self.progress.seconds)
        return findings

    def query(self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False) -> pd.DataFrame:
        """Run Cypher, read-only unless `write`. Nodes and relationships come as dicts of their properties."""
        import pandas as pd

        columns, rows = self.rows(cypher, parameters, write=write)
        table = pd.DataFrame(rows, columns=columns)
        for place, name in enumerate(columns):  # a label with gaps stays an integer
            values = [row[place] for row in rows]
            if set(map(type, values)) == {int, type(None)}:
                table[name] = pd.array(values, dtype="Int64")
        return table

    def rows(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> tuple[list[str], list[list[Any]]]:
        """Like `query`, but as the column names and a list of rows."""
        if not write:
            return query.run(self._db(), cypher, parameters or {}, write=False)
        with self._writing("a query") as writer:
            writer.commit(lambda tx: None, data=True)  # it may change what the labels rest on
            return query.run(writer.db, cypher, parameters or {}, write=True)

    def matrices(self, *, comments_only: bool = False) -> Matrices:
        """The graph as sparse matrices, with the ids of their rows and columns. Names are those last learnt."""
        from .jobs import study

        return study.read(self._db(), self.progress, comments_only=comments_only).matrices

    def evaluate(
        self, truth: Any, properties: str | Sequence[str] = (), *, encoding: str | None = None
    ) -> list[Evaluation]:
        """Score label properties against known classes: a file or DataFrame of `author, label`, or a dict."""
        from .ingest.members import read_members
        from .jobs.evaluate import evaluate

        members, db = read_members(truth, encoding), self._db()
        names = [properties] if isinstance(properties, str) else list(properties)
        return schema.consistent(db, lambda: evaluate(db, members, names))

    def fit(self, method: str) -> dict[str, Any] | None:
        """The stored `settings`, `diagnostics`, `model` and `results` behind a method's current labels."""
        from .graphdb.publish import current_fit

        return current_fit(self._db(), method)

    def status(self) -> dict[str, Any]:
        """Where the graph is and, unless its server is stopped, what it holds. This starts nothing."""
        workspace = self.location.workspace
        if not self.location.uri and not server.find(workspace):
            return {"location": str(self.location), "server": "stopped" if workspace.exists else "none"}
        db = self._db()
        about = {
            "location": str(self.location),
            "server": "running",
            "uri": db.uri,
            "format": schema.marker(db).get("format"),
        }
        return about | {"counts": query.counts(db), "imports": query.imports(db), "runs": query.current_runs(db)}

    def start(self) -> str:
        """Start the workspace's server if it is not running. Returns its Bolt address."""
        return self._db().uri

    def stop(self) -> bool:
        """Stop the workspace's server. Says whether it was running."""
        self.close()
        return server.stop(self.location.managed())

    def browser(self) -> dict[str, str]:
        """The `url` of the workspace's Neo4j Browser, with the `user` and `password` that it asks for."""
        workspace, uri = self.location.managed(), self.start()
        url = f"http://127.0.0.1:{workspace.ports()['http']}/browser/?connectURL={uri}"
        return {"url": url, "user": "neo4j", "password": workspace.password()}

    def _db(self) -> Database:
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

    def _writing(self, purpose: str) -> AbstractContextManager[lease.Writer]:
        return lease.writing(self._db(), purpose, self.progress)

    @contextmanager
    def _read(
        self, inputs: Sequence[Any], source: str, map: Mapping[str, str] | None, encoding: str | None, order: str | None
    ) -> Iterator[list[Import]]:
        from .ingest.options import Options
        from .ingest.tables import read_all

        with tempfile.TemporaryDirectory(prefix="factiongraph-") as scratch:
            yield read_all(inputs, Options(source, map or {}, encoding, order), Path(scratch), self.progress)
