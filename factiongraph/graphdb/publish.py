"""Writing labels back: a run's with its summary nodes and record in one transaction, then SIMILAR_TO."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from ..methods import METHODS
from ..records import Result
from . import export, schema
from .archive import pack
from .connection import Database, Transaction
from .lease import Writer

_BATCH = 10_000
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
    tables: dict[str, list[pl.DataFrame]] = {node: [table] for node, table in measures.items() if not prefix}
    stale: list[tuple[str, list[str]]] = []
    for result in results:
        for node, table in (*result.properties.items(), *(() if prefix else result.tallies.items())):
            if prefix:
                table = table.select("id", pl.exclude("id", *_NOT_KEPT).name.prefix(prefix))
            tables.setdefault(node, []).append(table)
            holders = _once_labelled(writer.db, result.method, run.get("savedAs")) if node == result.on else set()
            holders.add(stored_as(node))
            if node == "Citizen" and not prefix:  # the table has them all, with nulls for those without a label
                holders.remove(actors)
            stale += [(label, table.columns[1:]) for label in holders]
    earlier = {
        f"previous{METHODS[result.method].summary}": f"n.{result.label}" if continues else "null"
        for result in results
        if result.joined and not prefix
    }

    def work(tx: Transaction) -> None:
        tx.run("CREATE (r:Run) SET r = $run, r.at = datetime()", run=run).consume()
        for label, names in stale:
            _clear(tx, label, names)
        for result in results if not prefix else ():
            _summarise(tx, result, run["id"])
        for node, own in tables.items():
            if node == "Citizen":  # each has every citizen, in one order, and finding a node is dear
                whole = pl.concat([own[0], *(table.drop("id") for table in own[1:])], how="horizontal")
                _set(tx, actors, whole, earlier)
            for table in own if node != "Citizen" else ():
                _set(tx, node, table)
        for result in results:
            if result.joined and not prefix:
                _join(tx, actors, METHODS[result.method].summary, result.label)
        cypher = "MATCH (r:Run {id: $run}) CREATE (f:Fit)-[:PART_OF]->(r) SET f = $fit, f.id = $run + ':' + f.method"
        for fit in fits:
            tx.run(cypher, run=run["id"], fit=fit.result() | {"current": not prefix}).consume()

    with ThreadPoolExecutor(1) as pool:  # the models are packed while the server works
        fits = [pool.submit(_fit, result, measures["Citizen"]) for result in results]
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


def _once_labelled(db: Database, method: str, saved_as: str | None) -> set[str]:
    """The kinds of node that the method's earlier runs under this name have grouped."""
    cypher = """MATCH (f:Fit {method: $method})-[:PART_OF]->(r) WHERE coalesce(r.savedAs, '') = coalesce($name, '')
        RETURN collect(CASE WHEN f.on <> 'Citizen' THEN f.on ELSE coalesce(r.actors, 'Citizen') END)"""
    return set(db.column(cypher, method=method, name=saved_as))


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
    for part in table.iter_slices(_BATCH):
        tx.run(cypher, rows=part.rows()).consume()


def _join(tx: Transaction, actors: str, summary: str, label: str) -> None:
    """Only those who moved get another MEMBER_OF."""
    tx.run(
        f"""MATCH (g:{summary})<-[old:MEMBER_OF]-(c) WHERE NOT c:{actors} OR c.{label} IS NULL OR c.{label} <> g.id
        DELETE old"""
    ).consume()
    tx.run(
        f"""MATCH (g:{summary}) WITH collect(g) AS groups
        MATCH (c:{actors}) WHERE c.{label} IS NOT NULL AND NOT EXISTS {{ (c)-[:MEMBER_OF]->(:{summary}) }}
        FOREACH (g IN [g IN groups WHERE g.id = c.{label}] | CREATE (c)-[:MEMBER_OF]->(g))"""
    ).consume()


def _summarise(tx: Transaction, result: Result, run: str) -> None:
    """A group that lives on keeps its node and its members."""
    summary = METHODS[result.method].summary
    tx.run("MATCH (f:Fit {method: $method, current: true}) SET f.current = false", method=result.method).consume()
    for label, nodes in {summary: result.groups, **result.companions}.items():
        tx.run(f"MATCH (g:{label}) WHERE NOT g.id IN $ids DETACH DELETE g", ids=[n["id"] for n in nodes]).consume()
        tx.run(f"MATCH (:{label})-[old]->() DELETE old").consume()
        tx.run(
            f"""MATCH (r:Run {{id: $run}}) UNWIND $nodes AS own
            MERGE (g:{label} {{id: own.id}}) SET g = own CREATE (g)-[:FOUND_BY]->(r)""",
            run=run,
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


def replace_similar(writer: Writer, similar: pl.DataFrame) -> None:
    """Relationships are dear, so only those that changed are written."""
    old = export.around(
        writer.db, "Citizen", "-[r:SIMILAR_TO]->", target=("other.id", pl.String), score=("r.score", pl.Float64)
    )
    old = old.rename({"id": "source"})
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
