"""Writing labels back: a run's with its summary nodes and record in one transaction, then SIMILAR_TO."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from ..methods import METHODS
from ..records import Result
from . import export, schema
from .archive import pack
from .connection import Transaction
from .lease import Writer

_BATCH = 50_000
_NOT_KEPT = ("factionAnswer",)  # properties that are only of use while they are current


def publish(
    writer: Writer,
    run: dict[str, Any],
    results: Sequence[Result],
    measures: Mapping[str, pl.DataFrame],
    *,
    continues: bool,
) -> None:
    """Replace what each result's method had published. If this fails, all of the previous labels stand.

    A run that is `savedAs` a name writes only properties that begin with it. `continues` says that its ids carry on
    from the last run's. Where its `actors` are walls, they get what citizens would.
    """
    actors = run["actors"]
    prefix = f"{run['savedAs']}_" if run.get("savedAs") else ""

    def stored_as(node: str) -> str:
        return actors if node == "Citizen" else node

    labels = [(stored_as(node), prefix + r.label) for r in results for node in r.properties if node != "Post"]
    schema.index(writer.db, labels)
    fits = [_fit(result, measures["Citizen"]) | {"current": not prefix} for result in results]

    def work(tx: Transaction) -> None:
        tx.run("CREATE (r:Run) SET r = $run, r.at = datetime()", run=run).consume()
        for node, table in measures.items() if not prefix else ():
            _set(tx, stored_as(node), table)
        for result, fit in zip(results, fits, strict=True):
            if result.joined and not prefix:
                previous = f"c.{result.label}" if continues else "null"
                tx.run(f"MATCH (c:{actors}) SET c.previous{METHODS[result.method].summary} = {previous}").consume()
            for node, table in result.properties.items():
                if prefix:
                    table = table.select("id", pl.exclude("id", *_NOT_KEPT).name.prefix(prefix))
                stale = _once_labelled(tx, result.method, run.get("savedAs")) if node == result.on else set()
                stale.add(stored_as(node))
                if node == "Citizen" and not prefix:  # the table has them all, with nulls for those without a label
                    stale.remove(actors)
                for label in stale:
                    _clear(tx, label, table.columns[1:])
                _set(tx, stored_as(node), table)
            if not prefix:
                _summarise(tx, result, run["id"], actors)
                for node, table in result.tallies.items():
                    _clear(tx, node, table.columns[1:])
                    _set(tx, node, table)
            cypher = (
                "MATCH (r:Run {id: $run}) CREATE (f:Fit)-[:PART_OF]->(r) SET f = $fit, f.id = $run + ':' + f.method"
            )
            tx.run(cypher, run=run["id"], fit=fit).consume()

    writer.commit(work)


def write_placed(tx: Transaction, properties: Mapping[str, pl.DataFrame]) -> None:
    """Give some nodes labels of the current run."""
    for node, table in properties.items():
        _set(tx, node, table)
        if "faction" in table:
            tx.run(
                """UNWIND $ids AS id MATCH (c:Citizen {id: id})
                OPTIONAL MATCH (c)-[old:MEMBER_OF]->(:Faction) DELETE old
                WITH DISTINCT c MATCH (f:Faction {id: c.faction}) CREATE (c)-[:MEMBER_OF]->(f)""",
                ids=table["id"].to_list(),
            ).consume()


def count_messages(tx: Transaction, citizens: list[str]) -> None:
    cypher = """UNWIND $ids AS id MATCH (c:Citizen {id: id}) WITH c, COUNT { (c)-[:WROTE]->() } AS count
        WHERE coalesce(c.messageCount, -1) <> count SET c.messageCount = count"""
    tx.run(cypher, ids=citizens).consume()


def label_late_posts(tx: Transaction, messages: list[str]) -> None:
    """An opening post that arrives after its thread was labelled has the thread's cluster."""
    tx.run(
        """UNWIND $ids AS id MATCH (p:Message {id: id})-[:IN_THREAD]->(t) WHERE p:Post AND p.cluster IS NULL
        SET p.cluster = t.cluster, p.clusterCentrality = t.clusterCentrality, p.clusterBasis = t.clusterBasis""",
        ids=messages,
    ).consume()


def _once_labelled(tx: Transaction, method: str, saved_as: str | None) -> set[str]:
    """The kinds of node that the method's earlier runs under this name have grouped."""
    cypher = """MATCH (f:Fit {method: $method})-[:PART_OF]->(r) WHERE coalesce(r.savedAs, '') = coalesce($name, '')
        RETURN DISTINCT CASE WHEN f.on <> 'Citizen' THEN f.on ELSE coalesce(r.actors, 'Citizen') END"""
    return set(tx.run(cypher, method=method, name=saved_as).value())


def _clear(tx: Transaction, node: str, names: list[str]) -> None:
    tx.run(
        f"MATCH (n:{node}) WHERE n.{names[0]} IS NOT NULL REMOVE {', '.join(f'n.{name}' for name in names)}"
    ).consume()


def _set(tx: Transaction, node: str, table: pl.DataFrame) -> None:
    values = ", ".join(f"n.{name} = row[{place}]" for place, name in enumerate(table.columns[1:], 1))
    if node == "Post":  # the table's ids are threads
        found = "MATCH (:Thread {id: row[0]})<-[:IN_THREAD]-(n:Post)"
    else:
        found = f"MATCH (n:{node} {{id: row[0]}})"
    for part in table.iter_slices(_BATCH):
        tx.run(f"UNWIND $rows AS row {found} SET {values}", rows=part.rows()).consume()


def _summarise(tx: Transaction, result: Result, run: str, actors: str) -> None:
    summary = METHODS[result.method].summary
    tx.run("MATCH (f:Fit {method: $method, current: true}) SET f.current = false", method=result.method).consume()
    for label, nodes in {summary: result.groups, **result.companions}.items():
        tx.run(f"MATCH (g:{label}) DETACH DELETE g").consume()
        tx.run(
            f"MATCH (r:Run {{id: $run}}) UNWIND $nodes AS own CREATE (g:{label})-[:FOUND_BY]->(r) SET g = own",
            run=run,
            nodes=nodes,
        ).consume()
    for kind, edges in result.edges.items():
        tx.run(
            f"""UNWIND $edges AS edge MATCH (a:{summary} {{id: edge.from}}), (b:{summary} {{id: edge.to}})
            CREATE (a)-[r:{kind}]->(b) SET r = edge.properties""",
            edges=edges,
        ).consume()
    if result.joined:
        members = f"MATCH (g:{summary}) MATCH (c:{actors}) WHERE c.{result.label} = g.id"
        tx.run(f"{members} CREATE (c)-[:MEMBER_OF]->(g)").consume()


def _fit(result: Result, measures: pl.DataFrame) -> dict[str, Any]:
    rows = {
        f"{node}.{column.name}": column.to_list() if column.dtype == pl.String else column.cast(pl.Float32).to_numpy()
        for node, table in result.properties.items()
        for column in table
        if node != "Post" and column.name not in _NOT_KEPT
    }
    if result.on == "Citizen":
        rows["Citizen.pagerank"] = measures["pagerank"].cast(pl.Float32).to_numpy()
    groups = [group for group in result.groups if group["size"]]
    return {
        "method": result.method,
        "on": result.on,
        "settings": json.dumps(result.settings),
        "diagnostics": json.dumps(result.diagnostics),
        "model": pack(result.model),
        "results": pack(rows),
        "groupIds": [group["id"] for group in groups],
        "groupNames": [group["name"] for group in groups],
        "namedIds": [group["id"] for group in groups if group.get("named")],
        "unusedId": result.unused_id,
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
