import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, settings

import factiongraph
from factiongraph.cli import main
from factiongraph.demo import debate
from factiongraph.graphdb import workspace
from factiongraph.ingest import tagger

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure on a real server would take many minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The tests' servers do little work each, and Java's slower compiler would take a core from them.
os.environ.setdefault("FACTIONGRAPH_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
# Each test empties the graph, and the server would plan all its queries again.
workspace._SETTINGS += "dbms.cypher.min_replan_interval=1h\n"


def pytest_make_parametrize_id(val, argname):
    """Each process must give a test the same name, and compressed bytes hold the time of day."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test can reach the developer's own workspace or server."""
    for name in list(os.environ):
        if name.startswith(("FACTIONGRAPH_NEO4J", "FACTIONGRAPH_WORKSPACE", "FACTIONGRAPH_KEY", "FACTIONGRAPH_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def spacy_reads_each_corpus_once():
    """Many tests analyse the same debate, and spaCy's reading of it is most of their time."""
    read, found = tagger.tag, {}

    def tag(texts, languages, progress):
        if (key := (tuple(texts), tuple(languages))) not in found:
            found[key] = read(texts, languages, progress)
        return found[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tagger, "tag", tag)
        yield


@pytest.fixture(scope="session")
def shared_graph(tmp_path_factory):
    with factiongraph.open(tmp_path_factory.mktemp("shared") / "my étude") as graph:
        graph.start()
        yield graph
        graph.stop()


@pytest.fixture(scope="session")
def wipe(shared_graph):
    def wipe():
        everything = "MATCH (n) WHERE NOT n:FactionGraph CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 20000 ROWS"
        shared_graph.rows(everything, write=True)
        forgotten = ("sources", "undone", "pseudonyms", "keyFingerprint", "lastErasure")
        shared_graph.rows(
            f"MATCH (m:FactionGraph {{id: 'marker'}}) REMOVE {', '.join(f'm.{name}' for name in forgotten)}", write=True
        )

    return wipe


@pytest.fixture
def graph(shared_graph, wipe, isolated, monkeypatch):
    """The one shared server, emptied. Commands reach it too."""
    wipe()
    monkeypatch.setenv("FACTIONGRAPH_WORKSPACE", str(shared_graph.location))
    return shared_graph


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process. An unexpected exception, which a user would see as a traceback, fails the test."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["factiongraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code or 0
        return Finished(code, out, err) if isinstance(code, int) else Finished(1, out, err + code)

    return run


@pytest.fixture(scope="session")
def small_debate(tmp_path_factory):
    return debate.write(tmp_path_factory.mktemp("debate"), 600, seed=1)


@pytest.fixture(scope="session")
def clear_debate(tmp_path_factory):
    """Large enough that its sides still show when a part is missing."""
    return debate.write(tmp_path_factory.mktemp("debate"), 1500, seed=1)


@pytest.fixture(scope="session")
def halves(clear_debate):
    """The debate without every fifth author and its last threads, and the rest of it."""
    table = pl.read_csv(clear_debate)
    late = (pl.col("author").rank("dense") % 5 == 0) | (pl.col("thread_id").rank("dense", descending=True) <= 3)
    return table.filter(~late), table.filter(late)


@pytest.fixture
def fitted(graph, halves):
    """The graph, analysed on the first part of the debate."""
    graph.analyze(halves[0], k=2, quick=True)
    return graph


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler with two workers, each a process of its own on this machine."""

    from distributed import Client

    def start(*arguments):
        process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL))
        stack.callback(process.kill)

    file, here = (
        str(tmp_path / "scheduler.json"),
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    with ExitStack() as stack:
        start("distributed.cli.dask_scheduler", "--port", "0", "--scheduler-file", file, *here)
        for _ in range(2):
            start("distributed.cli.dask_worker", "--scheduler-file", file, "--no-nanny", "--nthreads", "1", *here)
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
            yield client


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("FACTIONGRAPH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FACTIONGRAPH_TEST_DATA does not name a folder of corpora")
    return Path(folder)
