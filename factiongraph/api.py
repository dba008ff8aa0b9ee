"""The Python interface. Heavy libraries load only when a call needs them."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

lazy import pandas as pd

from . import queries, spread
from .access import Access
from .errors import ClusterError, DownloadError, InputError, NotFound
from .graphdb import fits, holdings, imports, lease, query, schema
from .graphdb.connection import Database, Location
from .ingest.options import Options
from .jobs import library, lookup, privacy, status
from .progress import Progress
from .settings import Settings
lazy from .analytics.matrices import Matrices
lazy from .findings import Findings, describe
lazy from .ingest import posted
lazy from .ingest.folder import Folder
lazy from .ingest.members import read_members
lazy from .ingest.preview import Preview, preview
lazy from .ingest.recognition import together
lazy from .ingest.tables import Import, read_all
lazy from .jobs import analyze, erase, ingest, newcomers, overview, runs, study
lazy from .jobs.concordance import Concordance, concordance
lazy from .jobs.erase import Erasure
lazy from .jobs.evaluate import Evaluation, evaluate, from_property
lazy from .jobs.export import export
lazy from .jobs.runs import Comparison
lazy from .jobs.slices import Slice
lazy from .jobs.undo import Undone, undo
lazy from .jobs.watch import Event, Watcher
lazy from .records import Account
lazy from .views.report import Report

Records = Sequence[Mapping[str, Any]]
TEXT_AUTHOR = "(text)"  # the name in the answer for a text alone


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


class Graph(Access):
    """One study's graph. Get it from `factiongraph.open`."""

    def init(self, *, pseudonyms: bool = False) -> Path | None:
        """Make the graph, if there is none. With `pseudonyms` in place of names, returns their key's file."""
        with self._writing("a new graph") as writer:
            return self.location.key_file(privacy.use_pseudonyms(writer).fingerprint) if pseudonyms else None

    def ingest(
        self,
        *inputs: Any,
        facts: Any = (),
        source: str | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        reader: str | None = None,
    ) -> list[Account]:
        """Load exports and tables: files, folders, DataFrames, or "-" for standard input. Returns an account of each.

        `facts` is a table about citizens, or a list of them. `source` keeps these ids apart from other sources', `map`
        says which column holds a field, and `reader` names the format. Newcomers are placed with the stored models.
        """
        options = Options(source, map or {}, encoding, date_order, reader)
        with (
            self._read(inputs, options) as tables,
            self._read(_several(facts), replace(options, facts=True)) as about,
            self._writing("an ingest") as writer,
        ):
            accounts = ingest.load_all(writer, tables + about, self._models, self.progress)
            self._index_text(writer.db)
            return accounts

    def preview(
        self, *inputs: Any, facts: Any = (), map: Mapping[str, str] | None = None, **reading: Any
    ) -> list[Preview]:
        """What `ingest` would make of these: format, columns, counts and a few rows. It needs no database."""
        options = Options(columns=map or {}, **reading)
        with self._read(inputs, options) as items, self._read(_several(facts), replace(options, facts=True)) as about:
            return [preview(table) for item in items + about for table in item.tables]

    def undo(self, which: str) -> Undone:
        """Take back an import, given by its id or its file's name. What another import also brought stays."""
        with self._writing("an undo") as writer:
            return undo(writer, os.fspath(which), self._models, self.progress)

    def watch(
        self,
        folder: str | os.PathLike[str],
        *,
        once: bool = False,
        refit_at: float = status.REFIT_AT,
        quiet: float = 2.0,
        **reading: Any,
    ) -> Iterator[Event]:
        """Ingest each new or changed file that has been `quiet` for that many seconds, and refit when it is due.

        Yields what happens, for ever or with `once` until the folder is dealt with. It takes the options of `ingest`.
        """
        if not (path := Path(folder).expanduser()).is_dir():
            raise InputError(f"{path} is no folder. Make it first, or leave out --watch to load a file.")
        if path.resolve().is_relative_to(self.location.workspace.folder) and not self.location.uri:
            raise InputError(f"{path} belongs to the workspace. Watch a folder of its own: bad files are moved aside.")
        options = Options(columns=reading.get("map") or {}, **{key: v for key, v in reading.items() if key != "map"})
        return Watcher(
            Folder(path, quiet),
            lambda sha256: imports.dealt_with(self._db(), sha256, options.source),
            partial(together, options=options),
            lambda path: self.ingest(path, **reading),
            lambda: self.refit(refit_at),
        ).events(once)

    def analyze(
        self,
        *inputs: Any,
        methods: str | Sequence[str] = (),
        known: Any = None,
        wall: str | Sequence[str] = (),
        since: Any = None,
        until: Any = None,
        save_as: str | None = None,
        fresh: bool = False,
        quick: bool = False,
        scheduler: str | None = None,
        source: str | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        reader: str | None = None,
        **settings: Any,
    ) -> Findings:
        """Ingest any `inputs`, run the methods, and write their labels back.

        `known` gives a few members' sides, as a file or DataFrame of `author, label`, or a dict. `wall`, `since` and
        `until` pick a slice, whose labels are written only under the prefix `save_as`. Groups keep their ids and given
        names, unless `fresh`. `quick` leaves out the null models and the refits under other settings. `scheduler` is
        the address of a Dask cluster for the heavy steps. `settings` are the fields of `factiongraph.Settings`,
        such as `k` and `seed`.
        """
        members = None if known is None else read_members(known, encoding)
        part = Slice.of(wall, since, until, save_as, date_order)
        request = analyze.Request(_several(methods), Settings(**settings), members, part, fresh, quick)
        replaces_all = part.whole and not (save_as or methods)
        self.progress.seconds.clear()
        options = Options(source, map or {}, encoding, date_order, reader)
        with spread.on(scheduler), self._read(inputs, options) as tables, self._writing("an analysis") as writer:
            if tables and any((before := holdings.counts(writer.db)).values()):
                self.progress.notice(f"Already in {self.location}, and analysed too: {describe(before)}.")
            accounts = ingest.load_all(writer, tables, self._models, self.progress, place=not replaces_all)
            for account in accounts:
                self.progress.notice(str(account))
            try:
                findings = analyze.analyze(writer, request, self.progress)
            except InputError, ClusterError, DownloadError:  # what was loaded is kept
                self._index_text(writer.db)
                raise
            self._index_text(writer.db)
        findings.imports, findings.seconds = accounts, dict(self.progress.seconds)
        findings.draw = partial(self._drawn, findings.run)
        return findings

    def _index_text(self, db: Database) -> None:
        with self.progress.step("Indexing text"):
            schema.await_text_index(db)

    def refit(self, at: float = status.REFIT_AT) -> list[Findings]:
        """If the data has changed by this share, repeat the runs behind the current labels, with their settings."""
        with self._writing("a refit") as writer:
            if not status.status(writer.db, at)["refit"]:
                return []
            return [analyze.analyze(writer, request, self.progress) for request in analyze.again(writer.db)]

    def lookup(
        self,
        names: str | Sequence[str] = (),
        *,
        file: Any = (),
        text: str | None = None,
        messages: Records = (),
        links: Records = (),
        source: str | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        reader: str | None = None,
    ) -> lookup.Answers:
        """Each person's faction, with its confidence and reasons, all from one run. Nothing is stored.

        `names` are stored citizens. One unknown name raises `NotFound`; in a list, it gets an answer without an id.
        Others are judged by a `file` or DataFrame (or a list of them), by `messages` and `links` as lists of dicts with
        the tables' field names, or by one person's `text`.
        """
        who, files = _several(names), _several(file)
        if text is not None:
            messages = [*messages, {"author": TEXT_AUTHOR, "text": text}]
        if not (who or files or messages or links):
            raise InputError("Say whom to look up: a name, a --file of their messages, or their --text.")
        db, marker = self._current()
        readings = [lookup.finding(db, marker, who, source)] if who else []
        if files or messages or links:
            alone = text is not None and len(messages) == 1 and not (files or links)
            usual = partial(lookup.only_source, marker, any_will_do=alone)
            options = Options(source, map or {}, encoding, date_order, reader, usual_source=usual)
            with self._read(files, options) as tables:
                parts = list(newcomers.parts_of([table for item in tables for table in item.tables]))
            parts += [posted.read(messages, links, source or usual())] if messages or links else []
            readings.append(newcomers.judging(db, marker, self._models, parts))
        answers = lookup.within_one_run(readings)
        if isinstance(names, str) and answers[0].id is None:
            raise NotFound(answers[0].reasons[0])
        return lookup.Answers(answers)

    def runs(self) -> list[dict[str, Any]]:
        """A record of each run, oldest first."""
        return runs.listing(self.database())

    def compare(
        self, old: str | int, new: str | int | None = None, *, methods: str | Sequence[str] = ()
    ) -> list[Comparison]:
        """How each method's groups differ between two runs, given by number, id or saved name. `new` is the current."""
        return runs.compare(self.database(), old, new, _several(methods))

    def rename(self, group: int | str, name: str, *, label: str = "faction") -> str:
        """Give a faction, or a group of another `label`, a name that lasts through refits. Returns its old name."""
        with self._writing("a renaming") as writer:
            return runs.rename(writer, label, group, name)

    def erase(self, name: str, *, source: str | None = None, yes: bool = False) -> Erasure:
        """Say what erasing a person would remove; with `yes`, remove it for good."""
        if not yes:
            return erase.Plan(self.database(), name, source).summary
        with self._writing("an erasure") as writer:
            return erase.erase(writer, name, source, self._models, self.progress)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = None,
    ) -> pd.DataFrame:
        """Run Cypher, or a query of the library by its name. It only reads unless `write`, and stops after `timeout` s.

        Nodes and relationships come as dicts of their properties.
        """
        columns, rows = self.rows(cypher, parameters, write=write, timeout=timeout)
        table = pd.DataFrame(rows, columns=columns)
        for place, name in enumerate(columns):  # a label with gaps stays an integer
            values = [row[place] for row in rows]
            if set(map(type, values)) == {int, type(None)}:
                table[name] = pd.array(values, dtype="Int64")
        return table

    def rows(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = None,
    ) -> tuple[list[str], list[list[Any]]]:
        """Like `query`, but as the column names and a list of rows."""
        if question := queries.named(cypher):
            return library.run(self._db(), question, parameters or {}, timeout)
        if not write:
            return query.run(self._db(), cypher, parameters or {}, seconds=timeout)
        with self._writing("a query") as writer:
            writer.commit(lambda tx: lease.count_changes(tx, 1))  # it may change what the labels rest on
            return query.run(writer.db, cypher, parameters or {}, writer.token, timeout)

    def report(self, *, names: bool = False) -> Report:
        """The current findings, to `save` as HTML or show in a notebook. Only with `names` does it show any citizen."""
        with self.progress.step("Drawing the report"):
            return Report(overview.read(self.database()), names=names)

    def export(
        self, output: str | os.PathLike[str], *, format: str | None = None, table: str | None = None
    ) -> list[Path]:
        """Write one .csv, .parquet, .gexf or .graphml file, or a folder of all that there is. Returns the files."""
        return export(self.database(), Path(output).expanduser(), format, table, self.progress)

    def py2neo(self) -> Any:
        """A connected `py2neo.Graph`, for the classes in `factiongraph.ogm`. It needs the extra `py2neo`."""
        try:
            import py2neo
        except ImportError:
            raise InputError("py2neo is not installed. Run: pip install 'factiongraph[py2neo]'") from None
        where = self.location
        password = where.password if where.uri else self.start() and where.workspace.password()
        return py2neo.Graph(self.start(), auth=(where.user, password) if password else None, name=where.database)

    def matrices(self, *, comments_only: bool = False) -> Matrices:
        """The graph as sparse matrices, with the ids of their rows and columns. Names are those last learnt."""
        return study.read(self._db(), self.progress, comments_only=comments_only).matrices

    def evaluate(
        self,
        truth: Any = None,
        properties: str | Sequence[str] = (),
        *,
        against: str | None = None,
        encoding: str | None = None,
    ) -> list[Evaluation]:
        """Score label properties against known classes: a file or DataFrame of `author, label`, or a dict.

        In place of `truth`, `against` names a citizen property that holds the classes.
        """
        if (truth is None) == (against is None):
            raise InputError("Give either a table of authors and labels, or --against with one of their facts.")
        members = read_members(truth, encoding) if against is None else from_property(self._db(), against)
        db = self._db()
        return schema.consistent(db, lambda: evaluate(db, members, _several(properties)))

    def compare_labels(
        self, truth: Any = None, properties: str | Sequence[str] = (), *, encoding: str | None = None
    ) -> Concordance:
        """How far the graph's labels agree with each other, with the walls and, as in `evaluate`, with a `truth`."""
        db, members = self.database(), None if truth is None else read_members(truth, encoding)
        return schema.consistent(db, lambda: concordance(db, members, _several(properties)))

    def fit(self, method: str) -> dict[str, Any] | None:
        """The stored `settings`, `diagnostics`, `model` and `results` behind a method's current labels."""
        db = self._db()
        current = next((fit for fit in fits.about(db, current=True) if fit["method"] == method), None)
        return current and fits.contents(db, current["id"], "settings", "diagnostics", "model", "results")

    def only_source(self) -> str:
        """`default`, or if the graph has just one source, that one. With several others, it is an error."""
        return lookup.only_source(schema.marker(self._db()))

    def _drawn(self, run: str) -> str | None:
        if any(fit["run"] == run for fit in fits.about(self.database(), current=True)):
            return self.report(names=True).render("notebook")
        return None

    @contextmanager
    def _read(self, inputs: Sequence[Any], options: Options) -> Iterator[list[Import]]:
        if not inputs:
            yield []
            return
        with tempfile.TemporaryDirectory(prefix="factiongraph-", ignore_cleanup_errors=True) as scratch:
            yield read_all(inputs, options, Path(scratch), self.progress)


def _several(given: Any) -> list[Any]:
    """One thing or a collection of them, as a list. A text, a path and a DataFrame are each one thing."""
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike) or hasattr(given, "columns") else list(given)
