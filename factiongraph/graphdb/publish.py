"""Writing a run back: its labels, summary nodes and record in one transaction, then SIMILAR_TO."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ..records import Result
from . import export, schema
from .connection import Database, Transaction
from .lease import Writer

_BATCH = 50_000


def publish(writer: Writer, run: dict[str, Any], results: Sequence[Result], measures: pl.DataFrame) -> None:
    """Replace what each result's method had published. If this fails, all of the previous labels stand."""
    labels = [(node, result.label) for result in results for node in result.properties if node != "Post"]
    schema.index(writer.db, labels)
    fits = [_fit(result) for result in results]

    def work(tx: Transaction) -> None:
        tx.run("CREATE (r:Run) SET r = $run, r.at = datetime()", run=run).consume()
        _set(tx, "Citizen", measures)
        for result, fit in zip(results, fits, strict=True):
            for node, properties in result.properties.items():
                _set(tx, node, properties)
            _summarise(tx, result, fit, run["id"])

    writer.commit(work)


def _set(tx: Transaction, node: str, table: pl.DataFrame) -> None:
    """Give the nodes in `table` its values, and take its properties from all others."""
    names = table.columns[1:]
    values = ", ".join(f"n.{name} = row[{place}]" for place, name in enumerate(names, 1))
    if node == "Post":  # the table's ids are threads
        found = "MATCH (:Thread {id: row[0]})<-[:IN_THREAD]-(n:Post)"
    else:
        found = f"MATCH (n:{node} {{id: row[0]}})"
    if node != "Citizen":  # a table of citizens has them all, with nulls for those without a label
        cleared = ", ".join(f"n.{name}" for name in names)
        tx.run(f"MATCH (n:{node}) WHERE n.{names[0]} IS NOT NULL REMOVE {cleared}").consume()
    for part in table.iter_slices(_BATCH):
        tx.run(f"UNWIND $rows AS row {found} SET {values}", rows=part.rows()).consume()


def _summarise(tx: Transaction, result: Result, fit: dict[str, Any], run: str) -> None:
    summary = result.summary_label
    tx.run(f"MATCH (g:{summary}) DETACH DELETE g").consume()
    tx.run("MATCH (f:Fit {method: $method, current: true}) SET f.current = false", method=result.method).consume()
    tx.run(
        f"""MATCH (r:Run {{id: $run}})
        CREATE (f:Fit)-[:PART_OF]->(r) SET f = $fit, f.id = $run + ':' + $fit.method, f.current = true
        WITH r UNWIND $groups AS properties
        CREATE (g:{summary})-[:FOUND_BY]->(r) SET g = properties""",
        run=run,
        fit=fit,
        groups=result.groups,
    ).consume()
    if result.joined:
        members = f"MATCH (g:{summary}) MATCH (c:Citizen) WHERE c.{result.label} = g.id"
        tx.run(f"{members} CREATE (c)-[:MEMBER_OF]->(g)").consume()


def _fit(result: Result) -> dict[str, Any]:
    rows = {
        f"{node}.{column.name}": column.to_list() if column.dtype == pl.String else column.cast(pl.Float32).to_numpy()
        for node, table in result.properties.items()
        for column in table
        if node != "Post"
    }
    return {
        "method": result.method,
        "settings": json.dumps(result.settings),
        "diagnostics": json.dumps(result.diagnostics),
        "model": pack(result.model),
        "results": pack(rows),
    }


def pack(values: Mapping[str, Any]) -> bytes:
    """An .npz archive without pickles. Whatever is no array is stored as JSON, under its name plus `.json`."""
    arrays: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            arrays[f"{name}.json"] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def unpack(archive: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(archive)) as arrays:
        return {
            name.removesuffix(".json"): json.loads(array.tobytes()) if name.endswith(".json") else array
            for name, array in arrays.items()
        }


def current_fit(db: Database, method: str) -> dict[str, Any] | None:
    """The `settings`, `diagnostics`, `model` and `results` behind a method's current labels."""
    rows = db.read("MATCH (f:Fit {method: $method, current: true}) RETURN properties(f)", method=method)
    if not rows:
        return None
    fit = rows[0][0]
    return {name: json.loads(fit[name]) for name in ("settings", "diagnostics")} | {
        name: unpack(fit[name]) for name in ("model", "results")
    }


def replace_similar(writer: Writer, similar: pl.DataFrame) -> None:
    """Relationships are dear, so only those that changed are written."""
    body = "MATCH (n)-[r:SIMILAR_TO]->(c) WITH [n.id, c.id, r.score]"
    old = export.table(writer.db, "Citizen", body, source=pl.String, target=pl.String, score=pl.Float64)
    ends = ["source", "target"]
    stored = "MATCH (:Citizen {id: row[0]})-[r:SIMILAR_TO]->(c) WHERE c.id = row[1]"
    changes = {
        f"{stored} DELETE r": old.join(similar, on=ends, how="anti"),
        f"{stored} SET r.score = row[2]": similar.join(old, on=ends, how="semi").join(
            old, on=similar.columns, how="anti"
        ),
        "MATCH (a:Citizen {id: row[0]}), (b:Citizen {id: row[1]}) CREATE (a)-[:SIMILAR_TO {score: row[2]}]->(b)": (
            similar.join(old, on=ends, how="anti")
        ),
    }
    for cypher, rows in changes.items():
        for part in rows.sort(ends).iter_slices(_BATCH):
            writer.run(f"UNWIND $rows AS row {cypher}", rows=part.rows())
