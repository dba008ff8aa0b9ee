"""Lookups and daily ingests on a graph of the pairGraphText paper's size, through each interface.

    python benchmarks/living.py FOLDER

FOLDER is what `speed.py --keep FOLDER` left. What this adds to the graph is taken back.
"""

import argparse
import http.client
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from measure import verdict

import factiongraph

COMMAND = [sys.executable, "-m", "factiongraph"]
EACH = 3  # messages by each newcomer


def timed(call: Callable[[Any], object], inputs: Iterable[Any]) -> np.ndarray:
    seconds = []
    for given in inputs:
        began = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - began)
    return np.array(seconds)


def newcomers(table: pl.DataFrame, messages: int, seed: int) -> pl.DataFrame:
    """Replies from the graph, under new ids and by new authors."""
    number = pl.int_range(pl.len())
    rows = table.filter(pl.col("parent_id").is_not_null()).sample(messages, seed=seed, with_replacement=True)
    return rows.with_columns(
        id=pl.format(f"new{seed}-{{}}", number), author=pl.format(f"new{seed}-{{}}", number // EACH)
    )


def over_http(workspace: Path, table: pl.DataFrame) -> None:
    token = secrets.token_hex(16)
    command, environment = [*COMMAND, "serve", "--port", "0", "--workspace", workspace], {"FACTIONGRAPH_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as server:
        try:
            client = http.client.HTTPConnection(re.search(r"http://([\d.:]+)", server.stderr.readline())[1])

            def ask(path: str, body: str | None = None) -> list[dict[str, Any]]:
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
                client.request("POST" if body else "GET", path, body, headers)
                answers = json.loads(client.getresponse().read())
                assert answers[0]["faction"] is not None, answers[0]
                return answers

            names = table["author"].unique().sort().sample(3000, seed=0, with_replacement=True)
            latency("HTTP, a stored citizen", timed(lambda name: ask(f"/lookup?name={name}"), names), 10)
            bodies = [
                json.dumps({"messages": rows.to_dicts()}) for rows in newcomers(table, 1500 * EACH, 1).iter_slices(EACH)
            ]
            latency("HTTP, a newcomer", timed(lambda body: ask("/lookup", body), bodies), 25)
            bodies = [json.dumps({"messages": newcomers(table, 5000 * EACH, seed).to_dicts()}) for seed in range(7)]
            rate = 5000 / np.median(timed(lambda body: ask("/lookup/bulk", body), bodies))
            print(
                f"{'HTTP, newcomers in bulk':<34}{rate:8.0f} /s  target 5000 /s: {'met' if rate >= 5000 else 'MISSED'}"
            )
        finally:
            server.terminate()


def latency(name: str, seconds: np.ndarray, target: float) -> None:
    """The first third of the requests warms up the server's compiler and caches."""
    milliseconds = 1000 * seconds[len(seconds) // 3 :]
    print(f"{name + ', median':<34}{np.median(milliseconds):8.2f} ms  (first request {1000 * seconds[0]:.0f} ms)")
    verdict("  99th percentile", float(np.percentile(milliseconds, 99)), target, "ms")


def run(workspace: Path, *arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments), "--workspace", workspace], check=True, capture_output=True)


def daily(graph: factiongraph.Graph, table: pl.DataFrame, scratch: Path) -> tuple[float, float]:
    """Seconds to add 1,000 messages, half of them by newcomers, from Python and by the command."""
    files = []
    for seed in range(10, 24):
        rows, regulars = newcomers(table, 1000, seed), table["author"].sample(1000, seed=seed)
        rows = rows.with_columns(author=pl.when(pl.int_range(1000) < 500).then("author").otherwise(regulars))
        rows.write_csv(file := scratch / f"day{seed}.csv")
        files.append(file)
    python = timed(graph.ingest, files[:9])[4:]
    command = timed(lambda file: run(graph.location.workspace.folder, "ingest", file), files[9:])
    for file in files:
        graph.undo(file.name)
    return float(np.median(python)), float(np.median(command))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folder", type=Path)
    folder = options.parse_args().folder
    table, workspace = pl.read_csv(folder / "messages.csv", infer_schema=False), folder / "workspace"
    with tempfile.TemporaryDirectory() as scratch, factiongraph.open(workspace) as graph:
        try:
            graph.start()
            over_http(workspace, table)
            names = table["author"].sample(300, seed=1)
            print(f"{'Python, a stored citizen':<34}{1000 * np.median(timed(graph.lookup, names)):8.2f} ms")
            verdict(
                "Command, a stored citizen", np.median(timed(lambda n: run(workspace, "lookup", n), names[:7])), 1, "s"
            )
            texts = table["text"].sample(7, seed=2)
            verdict("Command, a text", np.median(timed(lambda t: run(workspace, "lookup", "--text", t), texts)), 1, "s")
            large = daily(graph, table, Path(scratch))
        finally:
            graph.stop()
        few = table.filter(pl.col("thread_id").rank("dense") <= 30)
        with factiongraph.open(Path(scratch) / "small") as graph:
            try:
                graph.analyze(few)
                small = daily(graph, few, Path(scratch))
            finally:
                graph.stop()
    for way, here, there in zip(("Python", "Command"), large, small, strict=True):
        print(f"{way + ', adding 1,000 messages':<34}{here:8.2f} s   and {there:.2f} s in a graph of {len(few):,}")
        verdict("  ratio", here / there, 1.5, "×")


if __name__ == "__main__":
    main()
