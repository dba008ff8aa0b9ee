"""The library's queries, the report and the exports, on an analysed workspace such as the one that speed.py keeps.

python benchmarks/workbench.py WORKSPACE
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import verdict

import factiongraph
from factiongraph import queries

# Questions about one thing are asked of the largest, and of one at the middle.
_ONE = {
    "Citizen": ("name", "n.messageCount", ("citizen", "citizen-messages", "similar-citizens")),
    "Thread": ("id", "COUNT { (n)<-[:IN_THREAD]-() }", ("thread",)),
    "Entity": ("name", "n.authorCount", ("entity",)),
}


def timed(graph: factiongraph.Graph, name: str, parameters: dict[str, object]) -> float:
    """The median of three, after one that lets the server plan it."""
    seconds = []
    for _ in range(4):
        began = time.perf_counter()
        graph.rows(name, parameters)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:])


def command(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "factiongraph", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("--only", nargs="+", default=[], help="these queries, and no report or export")
    given = parser.parse_args()
    with factiongraph.open(given.workspace) as graph, tempfile.TemporaryDirectory() as scratch:
        single = {name for _, _, names in _ONE.values() for name in names}
        word = graph.rows("MATCH (f:Faction) RETURN f.keywords[0]")[1][0][0]
        for name in given.only or queries.catalogue():
            if name not in single:
                verdict(name, timed(graph, name, {"text": word} if name == "search" else {}), 2, "s")
        for label, (parameter, size, names) in _ONE.items():
            ((ids,),) = graph.rows(f"MATCH (n:{label}) WITH n ORDER BY {size} DESC RETURN collect(n.id)")[1]
            for name in (name for name in names if name in (given.only or names)):
                for which, id in (("largest", ids[0]), ("median", ids[len(ids) // 2])):
                    verdict(f"{name}, {which}", 1000 * timed(graph, name, {parameter: id}), 100, "ms")
        if given.only:
            return
        where, report = ("--workspace", given.workspace), Path(scratch, "report.html")
        verdict("the report, by the command", command("report", "--output", report, *where), 30, "s")
        verdict("its size", report.stat().st_size / 1e6, 10, "MB")
        for file in ("citizens.csv", "network.gexf"):
            print(f"export of {file}: {command('export', '--output', Path(scratch, file), *where):.1f} s")


if __name__ == "__main__":
    main()
