import tempfile
from pathlib import Path

from factiongraph.graphdb.archive import unpack
from factiongraph.ingest.options import Options
from factiongraph.ingest.tables import read_all
from factiongraph.progress import Progress

PROVENANCE = ("Import", "imports", "importClaims", "importNames", "importWeights", "MessageVersions", "inferred")
HEADER = "id,thread_id,parent_id,author,wall,created_at,text\n"
THREAD = (
    HEADER
    + "1,1,,ann,Town,2024-03-15T10:00:00Z,Shall we build it?\n"
    + '2,1,1,bob,Town,2024-03-15T11:30:00Z,"No, never"\n'
    + '3,1,2,007,Town,2024-03-16T09:00:00Z,"Déjà vu\nsays ""who""?"\n'
    + "4,1,2,NA,Town,2024-03-17T00:00:00Z,Да\n"
)


def save(content, name="table.csv", encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return Path(name)


def read(given, **options):
    """The messages of a table by id, and its account, without a database."""
    with tempfile.TemporaryDirectory() as scratch:
        (item,) = read_all([given], Options(**options), Path(scratch), Progress())
        return {m.id: m for batch in item.table.batches() for m in batch.messages}, item.table.account


def rows(graph, cypher, **parameters):
    return graph.rows(cypher, parameters)[1]


def value(graph, cypher, **parameters):
    ((only,),) = rows(graph, cypher, **parameters)
    return only


def holders(graph, text):
    """Where any property of any node or relationship holds a text, in any case. Stored models are opened too."""
    found = []
    for labels, properties in rows(
        graph, "MATCH (n) RETURN labels(n) AS l, n UNION ALL MATCH ()-[n]->() RETURN [type(n)] AS l, n"
    ):
        for key, held in properties.items():
            if text.lower() in repr(unpack(held) if isinstance(held, bytes) else held).lower():
                found.append(f"{labels[0]}.{key}")
    return sorted(set(found))


def snapshot(graph, without=()):
    """Every node and relationship, less the bookkeeping labels and properties named in `without`."""

    def kept(properties):
        return sorted((key, repr(item)) for key, item in properties.items() if key not in without)

    without = ["FactionGraph", *without]
    keep = "none(label IN labels({0}) WHERE label IN $without)"
    nodes = rows(graph, f"MATCH (n) WHERE {keep.format('n')} RETURN labels(n), n", without=without)
    edges = rows(
        graph,
        f"MATCH (a)-[r]->(b) WHERE {keep.format('a')} AND {keep.format('b')} RETURN a.id, type(r), b.id, r",
        without=without,
    )
    return (
        sorted((sorted(labels), kept(node)) for labels, node in nodes),
        sorted((str(a), kind, str(b), kept(edge)) for a, kind, b, edge in edges),
    )
