"""Bringing a graph in an earlier format up to date. Each step can be repeated, and the format is raised last."""

from functools import partial
from typing import Any

import numpy as np

from ..methods import METHODS
from ..progress import Progress
from ..records import Claim, batches
from ..results import Verdict
from . import fits, imports, schema, threads
from .archive import pack
from .connection import Transaction
from .lease import Writer
from .schema import MARKER

_NO_REASONS = "This run stored no reasons. The next analyze will."


def upgrade(writer: Writer, progress: Progress) -> None:
    if (found := schema.check(writer.db)["format"]) == schema.FORMAT:
        return
    with progress.step("Upgrading the stored format"):
        schema.define(writer.db)
        if found == 1:
            _from_format_1(writer)
    # Format 3 only adds properties and nodes. An earlier release would not keep them up, or erase a name from them.
    writer.run(f"MATCH {MARKER} SET marker.format = 3")


def _from_format_1(writer: Writer) -> None:
    """It has no record of what each import said of names and threads, and no lasting ids."""
    writer.run(
        """MATCH (r:Run) WITH r ORDER BY r.at WITH collect(r) AS runs
        UNWIND range(1, size(runs)) AS n WITH runs[n - 1] AS r, n SET r.number = n"""
    )
    writer.commit(imports.list_sources)
    _name_claims(writer)
    _thread_claims(writer)
    for fit in fits.about(writer.db):
        if fit["groupIds"] is None:
            _fit(writer, fit)
    writer.db.transact(lambda tx: tx.run("DROP INDEX factiongraph_Thread_inferred IF EXISTS").consume())
    writer.run(f"MATCH {MARKER} SET marker.format = 2")


def _name_claims(writer: Writer) -> None:
    """Every import that has a citizen's message or link is taken to have given the name that they have."""
    writer.run(
        """MATCH (c:Citizen) WHERE NOT c.id ENDS WITH ':' + c.name AND c.importNames IS NULL
        SET c.importNames = COLLECT {
            UNWIND [(c)-[:WROTE]->(m) | m.imports] + [(c)-[link:LINKS_TO]-() | link.imports] AS imports
            UNWIND imports AS id RETURN DISTINCT toString(id) + ' ' + toString(c.name)
        }"""
    )


def _thread_claims(writer: Writer) -> None:
    rows = writer.db.column(
        """MATCH (t:Thread)<-[:IN_THREAD]-(m) WHERE t.importClaims IS NULL UNWIND m.imports AS id
        WITH t, id, CASE WHEN count(m) = count(m.threadInferred) THEN min(m.id) END AS anchor
        OPTIONAL MATCH (t)-[:ON_WALL]->(w) WITH t, id, anchor, w ORDER BY t.id
        WITH t, collect([id, t.id, anchor, t.title, w.id, w.name, t.inferred IS NOT NULL]) AS claims
        RETURN collect(claims)"""
    )
    for part in batches(rows):
        claims = [(import_id, Claim(*fields)) for thread in part for import_id, *fields in thread]
        writer.commit(partial(threads.add_claims, claims=claims))
    writer.run(
        "MATCH (t:Thread) WHERE t.inferred AND EXISTS { (i:Import WHERE i.finished IS NULL) } SET t.unsettled = true"
    )


def _fit(writer: Writer, fit: dict[str, Any]) -> None:
    label = METHODS[fit["method"]].label
    stored = fits.contents(writer.db, fit["id"], "model", "results", "settings")
    model, results = stored["model"], stored["results"]
    moved = {"memberships": "Citizen.memberships", "leaves": "Citizen.leaves", "columns": "threads"}
    if stored["settings"].get("graph") == "ties":
        del model["columns"]  # they are the citizens of the results
        moved["column_loadings"] = "Citizen.column_loadings"
    labels = results[f"Citizen.{label}"]
    ids = np.unique(labels[~np.isnan(labels)]).astype(int).tolist()
    names = dict(zip(labels.tolist(), results.get("Citizen.factionName", ()), strict=False))
    if fit["current"]:
        names = dict(writer.db.column(f"MATCH (g:{label.title()}) RETURN collect([g.id, g.name])"))
    known = {
        id
        for id, basis in zip(labels.tolist(), results.get("Citizen.factionBasis", ()), strict=False)
        if basis == "known"
    }
    properties = {
        "model": pack({moved.get(key, key): value for key, value in model.items()}),
        "groupIds": ids,
        "groupNames": [names.get(id) or f"group {id}" for id in ids],
        "namedIds": [id for id in ids if id in known],
        "unusedId": int(np.nanmax([-1, *ids, *results.get("Thread.cluster", ())])) + 1,
    }

    def work(tx: Transaction) -> None:
        fits.rewrite(tx, fit["id"], properties)
        if fit["current"] and label == "faction":
            rows = tx.run(
                """MATCH (c:Citizen) WHERE c.faction IS NOT NULL
                RETURN c.id, c.faction, c.factionConfidence, c.factionBasis"""
            )
            answers = [
                [id, Verdict(fit["number"], side, sure, basis, [_NO_REASONS]).dump()] for id, side, sure, basis in rows
            ]
            tx.run(
                "UNWIND $rows AS row MATCH (c:Citizen {id: row[0]}) SET c.factionAnswer = row[1]", rows=answers
            ).consume()
        elif fit["current"]:
            for node in ("Citizen", "Thread", "Post"):
                tx.run(f"MATCH (n:{node}) WHERE n.{label} IS NOT NULL SET n.{label}Basis = 'fitted'").consume()

    writer.commit(work)
