"""Writing labels back: a run's with its summary nodes and record in one transaction, then its measures."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import polars as pl

from ..methods import METHODS
from ..records import COMMIT_ROWS
from ..results import Result
from . import schema
from .archive import pack
from .connection import Database, Transaction
from .lease import Writer

MOST_AT_ONCE = 150_000  # nodes; of more, a transaction can hold the labels, but not all that goes with them
_NOT_KEPT = ("factionAnswer",)  # properties that are only of use while they are current


def publish(
    writer: Writer,
    run: dict[str, Any],
    results: Sequence[Result],
    measures: Mapping[str, pl.DataFrame],
    *,
    continues: bool,
) -> None:
    """Replace what each result's method had published. If this fails, all of the previous labels stand, or none.

    A run that is `savedAs` a name writes only properties that begin with it. `continues` says that its ids carry on
    from the last run's. Where its `actors` are walls, they get what citizens would. It is `unfinished` until all that
    follows its labels is written.
    """
    actors, saved_as = run["actors"], run.get("savedAs")
    prefix = f"{saved_as}_" if saved_as else ""

    def stored_as(node: str) -> str:
        return actors if node == "Citizen" else node

    labels = [(stored_as(node), prefix + r.label) for r in results for node in r.properties if node != "Post"]
    schema.index(writer.db, labels)
    now, later = (defaultdict[str, list[pl.DataFrame]](list) for _ in range(2))
    stale = []
    for result in results:
        for node, table in (*result.properties.items(), *(() if prefix else result.tallies.items())):
            if prefix:
                table = table.select("id", pl.exclude("id", *_NOT_KEPT).name.prefix(prefix))
            holders = {stored_as(node)} | (_once_labelled(writer.db, result, saved_as) if node == result.on else set())
            if node == result.on and not prefix:  # the table has them all, with nulls for those without a label
                holders.remove(stored_as(node))
            stale += [(label, table.columns[1:]) for label in holders]
            kept = 2 if len(table) > MOST_AT_ONCE else table.width
            now[stored_as(node)].append(table[:, :kept])
            later[stored_as(node)] += [table.drop(table.columns[1:kept])] * (kept < table.width)
    for node, table in () if prefix else measures.items():
        later[stored_as(node)].append(table)
    joined = [METHODS[result.method] for result in results if result.joined and not prefix]
    earlier = {f"previous{method.summary}": f"n.{method.label}" if continues else "null" for method in joined}
    members = measures["Citizen"]["id"]

    def work(tx: Transaction) -> None:
        tx.run("CREATE (r:Run) SET r = $run, r.at = datetime(), r.unfinished = true", run=run).consume()
        for label, names in stale:
            _clear(tx, label, names)
        for result in () if prefix else results:
            _summarise(tx, result, run)
        for node, tables in now.items():
            for table in _merged(tables):
                _set(tx, node, table, earlier if any(method.label in table for method in joined) else None)
        for method in joined if len(members) <= MOST_AT_ONCE else ():
            _join(tx, actors, method.summary, method.label, members.to_list())
        cypher = "MATCH (r:Run {id: $run}) CREATE (f:Fit)-[:PART_OF]->(r) SET f = $fit, f.id = $run + ':' + f.method"
        for fit in fits:
            tx.run(cypher, run=run["id"], fit=fit.result() | {"current": not prefix}).consume()

    with ThreadPoolExecutor(1) as pool:  # the models are packed while the server works
        fits = [pool.submit(_fit, result, measures["Citizen"]) for result in results]
        writer.commit(work)
    for node, tables in later.items():
        for part in (part for table in _merged(tables) for part in table.iter_slices(COMMIT_ROWS)):
            writer.commit(partial(_set, node=node, table=part))
    for method in joined if len(members) > MOST_AT_ONCE else ():
        for part in members.to_frame().iter_slices(COMMIT_ROWS):
            ids = part["id"].to_list()
            writer.commit(partial(_join, node=actors, summary=method.summary, label=method.label, ids=ids))
    writer.run("MATCH (r:Run {id: $id}) REMOVE r.unfinished", id=run["id"])


def _merged(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Finding a node is dear, so tables of the same nodes become one."""
    merged: list[pl.DataFrame] = []
    for table in tables:
        if merged and merged[-1]["id"].equals(table["id"]):
            merged[-1] = merged[-1].hstack(table.drop("id"))
        else:
            merged.append(table)
    return merged


def write_placed(tx: Transaction, properties: Mapping[str, pl.DataFrame]) -> None:
    """Give some nodes labels of the current run."""
    for node, table in properties.items():
        _set(tx, node, table)
        if "faction" in table:
            _join(tx, node, "Faction", "faction", table["id"].to_list())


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


def _once_labelled(db: Database, result: Result, saved_as: str | None) -> set[str]:
    """The kinds of node that the method's earlier runs under this name have grouped."""
    cypher = """MATCH (f:Fit {method: $method})-[:PART_OF]->(r) WHERE coalesce(r.savedAs, '') = coalesce($name, '')
        RETURN collect(CASE WHEN f.on <> 'Citizen' THEN f.on ELSE coalesce(r.actors, 'Citizen') END)"""
    return set(db.column(cypher, method=result.method, name=saved_as))


def _clear(tx: Transaction, node: str, names: list[str]) -> None:
    tx.run(
        f"MATCH (n:{node}) WHERE n.{names[0]} IS NOT NULL REMOVE {', '.join(f'n.{name}' for name in names)}"
    ).consume()


def _set(tx: Transaction, node: str, table: pl.DataFrame, also: Mapping[str, str] | None = None) -> None:
    """`also` has expressions for more properties, which see the node `n` as it was."""
    values = {**(also or {}), **{name: f"row[{place}]" for place, name in enumerate(table.columns[1:], 1)}}
    if node == "Post":  # the table's ids are threads
        found = "MATCH (:Thread {id: row[0]})<-[:IN_THREAD]-(n:Post)"
    else:
        found = f"MATCH (n:{node} {{id: row[0]}})"
    cypher = f"UNWIND $rows AS row {found} SET n += {{{', '.join(f'{name}: {v}' for name, v in values.items())}}}"
    for part in table.iter_slices(COMMIT_ROWS):
        tx.run(cypher, rows=part.rows()).consume()


def _join(tx: Transaction, node: str, summary: str, label: str, ids: list[str]) -> None:
    """Of these nodes, only those that moved get another MEMBER_OF."""
    tx.run(
        f"""OPTIONAL MATCH (g:{summary}) WITH collect(g) AS groups
        UNWIND $ids AS id MATCH (c:{node} {{id: id}}) OPTIONAL MATCH (c)-[old:MEMBER_OF]->(was:{summary})
        WITH groups, c, old, was WHERE coalesce(was.id, -1) <> coalesce(c.{label}, -1) DELETE old
        FOREACH (g IN [g IN groups WHERE g.id = c.{label}] | CREATE (c)-[:MEMBER_OF]->(g))""",
        ids=ids,
    ).consume()


def _summarise(tx: Transaction, result: Result, run: dict[str, Any]) -> None:
    """A group that lives on keeps its node and its members."""
    summary = METHODS[result.method].summary
    tx.run("MATCH (f:Fit {method: $method, current: true}) SET f.current = false", method=result.method).consume()
    for label, nodes in {summary: result.groups, **result.companions}.items():
        tx.run(f"MATCH (g:{label}) WHERE NOT g.id IN $ids DETACH DELETE g", ids=[n["id"] for n in nodes]).consume()
        tx.run(f"MATCH (:{label})-[old]->() DELETE old").consume()
        if result.joined:
            tx.run(f"MATCH (:{label})<-[old:MEMBER_OF]-(c) WHERE NOT c:{run['actors']} DELETE old").consume()
        tx.run(
            f"""MATCH (r:Run {{id: $run}}) UNWIND $nodes AS own
            MERGE (g:{label} {{id: own.id}}) SET g = own CREATE (g)-[:FOUND_BY]->(r)""",
            run=run["id"],
            nodes=nodes,
        ).consume()
    for kind, edges in result.edges.items():
        tx.run(
            f"""UNWIND $edges AS edge MATCH (a:{summary} {{id: edge.from}}), (b:{summary} {{id: edge.to}})
            CREATE (a)-[r:{kind}]->(b) SET r = edge.properties""",
            edges=edges,
        ).consume()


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
