"""Kill the command or the server at random moments of ingests and analyses, and check the graph after each.

python benchmarks/kills.py [--kills 100] [--seed 0]
"""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import factiongraph
from factiongraph.demo import debate
from factiongraph.graphdb import server
from factiongraph.methods import DEFAULTS, METHODS

BLOWS = ("kill the command", "kill the server", "Ctrl-C", "kill both")
# Small batches, so that a small file has many commits to be killed between.
COMMAND = [sys.executable, "-c", "import factiongraph.records as r, factiongraph.cli as c; r.BATCH_ROWS = 40; c.main()"]
STATE = "MATCH (m:FactionGraph {id: 'marker'}) RETURN m.revision, COUNT { (:Message) }, COUNT { (:Run) }"
FAULTS = {
    "a doubled relationship": "MATCH (a)-[r]->(b) WITH a, type(r) AS type, b, count(*) AS n WHERE n > 1 RETURN a.id",
    "a message without one thread and one author": """MATCH (m:Message)
        WHERE COUNT { (m)-[:IN_THREAD]->() } <> 1 OR COUNT { (m)<-[:WROTE]-() } <> 1 RETURN m.id""",
    "a reply that is not joined to its parent": """MATCH (m:Message), (p:Message {id: m.parentId})
        WHERE NOT EXISTS { (m)-[:REPLY_TO]->(p) } RETURN m.id""",
    "current fits of two runs": """MATCH (:Fit {current: true})-[:PART_OF]->(r)
        WITH collect(DISTINCT r.id) AS runs WHERE size(runs) > 1 RETURN runs""",
    "a group of an earlier run": """MATCH (g)-[:FOUND_BY]->(r)
        WHERE NOT EXISTS { (:Fit {current: true})-[:PART_OF]->(r) } RETURN g.id""",
    "a member of another faction than their label": """MATCH (c:Citizen) OPTIONAL MATCH (c)-[:MEMBER_OF]->(f:Faction)
        WITH c, f WHERE [c.faction, c.factionName] <> [f.id, f.name] OR (c.faction IS NULL) <> (f IS NULL)
        RETURN c.id""",
}


def check(graph: factiongraph.Graph) -> None:
    for fault, cypher in FAULTS.items():
        assert not (found := graph.rows(cypher)[1]), f"{fault}: {found[:3]}"
    for method in DEFAULTS:
        label, results = METHODS[method].label, graph.fit(method)["results"]
        labels = zip(results["Citizen.id"], results[f"Citizen.{label}"], strict=True)
        fitted = {id: int(group) for id, group in labels if not np.isnan(group)}
        shown = graph.rows(f"MATCH (c:Citizen {{{label}Basis: 'fitted'}}) RETURN c.id, c.{label}")[1]
        assert dict(shown) == fitted, f"{label} is not that of the current run"


def strike(graph: factiongraph.Graph, arguments: list, blow: str, commits: int, delay: float) -> bool:
    """Run a command, and deal the blow `delay` seconds after so many commits. Says whether it was still running."""
    ((first, *committed),) = graph.rows(STATE)[1]
    neo4j, revision = server.find(graph.location.workspace), first
    with (
        tempfile.TemporaryFile("w+") as said,
        subprocess.Popen(
            [*COMMAND, *map(str, arguments), "--workspace", str(graph.location)],
            stdout=subprocess.DEVNULL,
            stderr=said,
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),  # a background job inherits deafness
        ) as command,
    ):
        while revision < first + commits and command.poll() is None:
            ((revision, *committed),) = graph.rows(STATE)[1]
            time.sleep(0.01)
        time.sleep(delay)
        if struck := command.poll() is None:
            if blow != "kill the server":
                command.send_signal(signal.SIGINT if blow == "Ctrl-C" else signal.SIGKILL)
            if blow in ("kill the server", "kill both"):
                neo4j.kill()
                while server.alive(neo4j):
                    time.sleep(0.05)
                graph.start()
        command.wait(120)
        said.seek(0)
        assert "Traceback" not in (text := said.read()) and (struck or not command.returncode), text
    ((_, *now),) = graph.rows(STATE)[1]
    assert all(a >= b for a, b in zip(now, committed, strict=True)), f"committed {committed}, and found {now}"
    return struck


def run(graph: factiongraph.Graph, folder: Path, blows: list[str], seed: int) -> Counter:
    """A file whose ingest was struck is ingested again, until that has run to its end."""
    chance, tally = random.Random(seed), Counter()
    table = pl.read_csv(debate.write(folder, 800 + 100 * len(blows), seed), infer_schema=False)
    table = table.sample(fraction=1, shuffle=True, seed=seed)
    graph.analyze(table[:600], k=2, quick=True)
    loaded, file, waiting = 600, folder / "day.csv", blows[::-1]
    while waiting:
        table[loaded : loaded + 300].write_csv(file)
        if ingests := chance.random() < 0.5 and loaded < len(table):
            arguments, commits, delay = ["ingest", file], chance.randint(1, 9), chance.uniform(0, 0.1)
        else:  # each k gives other labels
            arguments = ["analyze", "--k", chance.randint(2, 5), "--fresh", "--quick"]
            commits, delay = chance.randint(1, 7), chance.choice([0.02, 0.3, 2]) * chance.random()
        if struck := strike(graph, arguments, waiting[-1], commits, delay):
            tally[arguments[0], waiting.pop()] += 1
        check(graph)
        if ingests and (not struck or chance.random() < 0.5):
            graph.ingest(file)
            loaded += 300
    graph.analyze(table, k=2, quick=True)
    check(graph)
    stored = graph.rows("MATCH (c)-[:WROTE]->(m) RETURN substring(m.id, 8), c.name")[1]
    assert sorted(map(tuple, stored)) == sorted(table["id", "author"].rows())
    return tally


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--kills", type=int, default=100)
    options.add_argument("--seed", type=int, default=0)
    given = options.parse_args()
    blows = random.Random(given.seed).choices(BLOWS, (3, 2, 1, 1), k=given.kills)
    with tempfile.TemporaryDirectory() as scratch, factiongraph.open(Path(scratch, "workspace")) as graph:
        try:
            for (command, blow), count in sorted(run(graph, Path(scratch), blows, given.seed).items()):
                print(f"{command:<10}{blow:<20}{count:4}")
        finally:
            graph.stop()
    print("Nothing was lost, doubled or mixed.")


if __name__ == "__main__":
    main()
