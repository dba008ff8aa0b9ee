"""Each step of a study, ours and the plain way. Each function is for a process of its own, and gives what it measured.

Where the plain way takes the same time for each message or citizen, it is timed on `most` of them and scaled up.
"""

import pickle
import re
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import plain
import polars as pl
from measure import Peak

import factiongraph
from factiongraph.graphdb import server
from factiongraph.graphdb.workspace import Workspace
from factiongraph.progress import Progress

NEIGHBOURS, CLUSTERS = 100, 4


class Metered(Progress):
    def __init__(self) -> None:
        super().__init__(show=True)
        self.peaks: dict[str, Peak] = {}

    @contextmanager
    def step(self, name, total=None):
        with Peak() as self.peaks[name], super().step(name, total) as advance:
            yield advance


@contextmanager
def opened(workspace: Path):
    """The graph, and a meter that counts its server."""
    with factiongraph.open(workspace) as graph:
        graph.start()
        yield graph, lambda: Peak(server.find(graph.location.workspace))


def scaled(peak: Peak, factor: float) -> Peak:
    peak.seconds *= factor
    return peak


def whole_job(folder: Path) -> tuple[Peak, dict[str, Peak], dict[str, float]]:
    with factiongraph.open(folder / "workspace") as graph:
        graph.progress = meter = Metered()
        with Peak() as job:
            graph.analyze(folder / "messages.csv")
        found = {"faction": "sides", "cluster": "issues"}
        return job, meter.peaks, {by: graph.evaluate(folder / f"{of}.csv", by)[0].ami for by, of in found.items()}


def keep_inputs(folder: Path) -> None:
    """What the later steps begin with."""
    from factiongraph.jobs import study
    from factiongraph.jobs.methods import similarity

    with opened(folder / "workspace") as (graph, _):
        data = study.read(graph.database(), Progress())
    m = data.matrices
    (folder / "words").write_bytes(pickle.dumps((m.A, m.X, m.Y)))
    links, dense = factiongraph.SimilarityGraph().features(**similarity.evidence(m))
    (folder / "likeness").write_bytes(pickle.dumps((links.astype(np.float32), dense.astype(np.float32))))


def plain_server(folder: Path):
    """A server with the same settings as ours, for py2neo alone; and a meter."""
    import py2neo

    workspace = Workspace.at(folder / "plain")
    graph = py2neo.Graph(server.start(workspace, Progress()), auth=("neo4j", workspace.password()))
    return graph, Peak(server.find(workspace))


def plain_load(folder: Path) -> Peak:
    graph, peak = plain_server(folder)
    with peak:
        plain.load(graph, folder / "messages.csv")
    return peak


def plain_write_back(folder: Path, most: int) -> Peak:
    """The same properties."""
    with opened(folder / "workspace") as (graph, _):
        rows = graph.rows("MATCH (c:Citizen) RETURN c {.*, id: c.name} LIMIT $most", {"most": most})[1]
        citizens = graph.status()["counts"]["citizens"]
    connected, peak = plain_server(folder)
    with peak:
        plain.write_back(connected, [row for (row,) in rows])
    server.stop(Workspace.at(folder / "plain"))
    return scaled(peak, citizens / len(rows))


def export(folder: Path, ours: bool) -> Peak:
    """The second of two, on the same server."""
    from factiongraph.graphdb.export import corpus

    with opened(folder / "workspace") as (graph, meter), graph.database().session(write=False) as session:
        for _ in range(2):
            with meter() as peak:
                corpus(graph.database()) if ours else plain.export(session)
    return peak


def plain_names(folder: Path, most: int) -> tuple[Peak, float, float]:
    """With the share of its mentions that the graph has, of names in ten or more messages, and of the plainer of those.

    A name counts if spaCy tags it in ten messages, or at that rate in those that it reads. A mention is found if the
    message has an entity of which a spelling holds the name, or is held by it.
    """
    from factiongraph.ingest.matcher import Matcher
    from factiongraph.ingest.names import fold
    from factiongraph.ingest.tagger import find_model

    table = pl.read_csv(folder / "messages.csv", infer_schema=False, columns=["id", "text"])
    read, model = table.sample(min(most, len(table)), seed=0), find_model("en", Progress())
    with Peak() as warming:
        plain.names(read["text"].head(2).to_list(), model)
    with Peak() as peak:
        tagged = plain.names(read["text"].to_list(), model)
    peak.seconds = warming.seconds + (peak.seconds - warming.seconds) * len(table) / len(read)

    tags = Counter(name for names in tagged for name in set(names))
    spellings = [name for name in tags if re.fullmatch(r"(?!www)[^\W_][\w .,'’&-]*", name)]
    everywhere, here = (Counter(n for _, n in set(Matcher(spellings).find(own["text"]))) for own in (table, read))
    common = {name for n, name in enumerate(spellings) if tags[name] * everywhere[n] >= 10 * max(here[n], tags[name])}
    plain_names = {name for n, name in enumerate(spellings) if 2 * tags[name] >= here[n]}
    with opened(folder / "workspace") as (graph, _):
        cypher = """UNWIND $ids AS id MATCH (:Message {id: 'default:' + id})-[:MENTIONS]->(e)
            UNWIND e.aliases AS alias RETURN id, collect(alias)"""
        ours = {id: {f" {fold(a)} " for a in own} for id, own in graph.rows(cypher, {"ids": read["id"].to_list()})[1]}
    found = [
        (name, any(own in f" {fold(name)} " or f" {fold(name)} " in own for own in ours.get(id, ())))
        for id, names in zip(read["id"], tagged, strict=True)
        for name in common.intersection(names)
    ]
    return peak, np.mean([hit for _, hit in found]), np.mean([hit for name, hit in found if name in plain_names])


def plain_words(folder: Path) -> Peak:
    texts = pl.read_csv(folder / "messages.csv", infer_schema=False, columns=["text"])["text"].to_list()
    with Peak() as peak:
        plain.words(texts)
    return peak


def pairgraphtext(folder: Path, ours: bool) -> Peak:
    estimator = factiongraph.PairGraphText(CLUSTERS)
    with Peak() as peak:
        if ours:
            estimator.fit(*pickle.loads((folder / "words").read_bytes()))
        else:
            plain.pairgraphtext(folder / "words", CLUSTERS)
    return peak


def neighbours(folder: Path, way: str, most: int) -> tuple[Peak, float]:
    """With the share of 500 citizens' neighbours that are as near as their hundredth nearest."""
    from factiongraph.analytics.neighbours import STEP, nearest

    links, dense = pickle.loads((folder / "likeness").read_bytes())
    order = np.random.default_rng(0).permutation(len(dense))
    asked, judged = order[:most], order[: min(500, most)]
    if way == "ours":
        with Peak() as peak:
            graph = nearest(links, dense, NEIGHBOURS, order)
        found = [np.r_[row, graph[[row]].indices] for row in judged]
        (folder / "graph").write_bytes(pickle.dumps(graph))
    else:
        with Peak() as building:
            build = {"scikit-learn": plain.scikit_learn, "Faiss": plain.faiss_index}.get(way)
            search = build(links, dense) if build else lambda rows, count: plain.exact_blocks(links, dense, rows, count)
        with Peak() as peak:
            found = search(asked, NEIGHBOURS + 1)
        scaled(peak, len(order) / len(asked)).seconds += building.seconds
    right, due, transposed = 0, 0, links.T.tocsr()
    for row, own in zip(judged, found, strict=False):
        scores = (links[[row]] @ transposed).toarray()[0] + dense @ dense[row]
        scores[row] = 0
        least = max(np.partition(scores, -NEIGHBOURS)[-NEIGHBOURS] - 2 * STEP, STEP)
        right, due = (
            right + min(NEIGHBOURS, (scores[own] >= least).sum()),
            due + min(NEIGHBOURS, (scores >= least).sum()),
        )
    return peak, right / due


def plain_communities(folder: Path) -> Peak:
    graph = pickle.loads((folder / "graph").read_bytes())
    with Peak() as peak:
        plain.communities(graph.maximum(graph.T))
    return peak
