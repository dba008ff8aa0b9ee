import csv
import io
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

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
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return Path(name)


def read(given, **options):
    """The messages of a table by id, and its account, without a database."""
    found = export(given, **options)
    return {message.id: message for message in found.messages.values()}, found.account


def export(*inputs, **options):
    """All that one import holds, without a database. Messages are by their ids without the source."""
    found = SimpleNamespace(messages={}, names={}, titles={}, walls={}, links={}, facts={}, rejects=[])
    with tempfile.TemporaryDirectory() as scratch:
        (item,) = read_all(inputs, Options(**options), Path(scratch), Progress())
        for table in item.tables:
            if table.account.kind == "messages":
                for batch in table.batches():
                    found.messages |= {bare(message.id): message for message in batch.messages}
                    found.names |= {id: name for id, name, _ in batch.citizens}
                    found.titles |= {bare(claim.thread): claim.title for claim in batch.claims if claim.title}
                    found.walls |= {bare(claim.thread): claim.wall_name for claim in batch.claims if claim.wall}
            elif table.account.kind == "links":
                rows = table.links.select("source_name", "target_name", "kind", "weight").rows()
                found.links = {(source, target, kind): weight for source, target, kind, weight in rows}
            else:
                found.facts = {bare(who): facts for who, facts in table.rows.items()}
        if item.rejects:
            found.rejects = list(csv.DictReader(io.StringIO(item.rejects.read_text(encoding="utf-8"))))
    found.account = item.tables[0].account
    found.notes = "\n".join(note for table in item.tables for note in table.account.remarks())
    found.rows = {
        id: (bare(m.thread), bare(m.parent), found.names.get(m.author), m.text) for id, m in found.messages.items()
    }
    return found


def bare(id):
    return id and id.partition(":")[2]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@contextmanager
def serving(*options):
    """The address, token and process id of a real `serve`."""
    command = [sys.executable, "-m", "factiongraph", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://[\d.:]+", server.stderr.readline())[0]
            token = Path(server.stderr.readline().partition(" is in ")[2].strip()).read_text().strip()
            yield address, token, server.pid
        finally:
            server.terminate()
        logged = server.stderr.read()
        assert "Traceback" not in logged and "/explore/" not in logged


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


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
            if text.lower() in repr(unpack(held) if isinstance(held, bytes) and held[:2] == b"PK" else held).lower():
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
