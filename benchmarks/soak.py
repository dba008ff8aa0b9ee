"""A watcher with its refits, lookups and queries, all at once. It reports each error, and how memory moves.

python benchmarks/soak.py [--minutes 30]
"""

import argparse
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil

import factiongraph
from factiongraph.demo import debate
from factiongraph.graphdb import server

COMMAND = [sys.executable, "-m", "factiongraph"]
FIRST, EACH, EVERY = 8000, 15, 10  # messages at the start, and in each file; seconds between files
QUERIES = ("overview", "factions", "leaders", "bridges", "contested-threads", "who-answers-whom", "newcomers", "gaps")


def soak(graph: factiongraph.Graph, folder: Path, minutes: float) -> bool:
    table = pl.read_csv(debate.write(folder, FIRST + int(EACH * 60 * minutes / EVERY), 0), infer_schema=False)
    table = table.sort("created_at")
    graph.analyze(table[:FIRST])
    names, texts = table[:FIRST]["author"].unique().to_list(), table["text"].to_list()
    files, token = table[FIRST:].iter_slices(EACH), secrets.token_hex(16)
    (inbox := folder / "inbox").mkdir()
    os.environ.update(FACTIONGRAPH_WORKSPACE=str(graph.location), FACTIONGRAPH_TOKEN=token)
    with (folder / "events").open("w") as log:
        watcher = subprocess.Popen([*COMMAND, "ingest", "--watch", inbox, "--refit-at", "0.005", "--json"], stdout=log)
    serving = subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True)
    address = re.search(r"http://[\d.:]+", serving.stderr.readline())[0]
    client = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)
    processes = {"watch": psutil.Process(watcher.pid), "serve": psutil.Process(serving.pid)}
    processes["Neo4j"] = server.find(graph.location.workspace)
    done, errors, memory, end = Counter(), Counter(), [], time.monotonic() + 60 * minutes

    def arrive() -> None:
        if (part := next(files, None)) is not None:
            part.write_csv(inbox / f"{part['id'][0]}.csv")
            done["messages"] += len(part)

    def in_bulk() -> None:
        answers = client.post("/lookup/bulk", json={"names": random.sample(names, 100)}).raise_for_status().json()
        assert len({answer["run"] for answer in answers} - {None}) == 1, "answers from two runs"

    work: dict[str, tuple[float, Callable[[], object]]] = {
        "files": (EVERY, arrive),
        "lookups": (0.1, lambda: client.get("/lookup", params={"name": random.choice(names)}).raise_for_status()),
        "newcomers": (0.2, lambda: client.post("/lookup", json={"text": random.choice(texts)}).raise_for_status()),
        "bulk lookups": (1, in_bulk),
        "queries": (0.5, lambda: graph.rows(random.choice(QUERIES))),
        "samples": (2, lambda: memory.append([process.memory_info().rss / 1e6 for process in processes.values()])),
    }

    def repeat(name: str) -> None:
        pause, call = work[name]
        while time.monotonic() < end:
            try:
                call()
                done[name] += 1
            except Exception as error:
                errors[f"{name}: {error!r} {getattr(getattr(error, 'response', None), 'text', '')}"[:500]] += 1
            time.sleep(pause)

    try:
        with ThreadPoolExecutor(len(work)) as pool:
            list(pool.map(repeat, work))
        due, end = FIRST + done["messages"], time.monotonic() + 120
        while graph.status()["counts"]["messages"] != due and time.monotonic() < end:
            time.sleep(1)
        errors["messages that are missing"] = due - graph.status()["counts"]["messages"]
    finally:
        watcher.terminate()
        serving.terminate()
        watcher.wait()
        errors["tracebacks in serve"] = serving.communicate()[1].count("Traceback")
    for event in map(json.loads, (folder / "events").read_text(encoding="utf-8").splitlines()):
        (done if event["event"] in ("ingested", "refitted") else errors)[event.get("reason") or event["event"]] += 1
    print(", ".join(f"{count:,} {name}" for name, count in done.items()))
    for name, sizes in zip(processes, np.array(memory).T, strict=True):
        print(f"{name:<6} MB in each sixth:", *(f"{np.median(part):6.0f}" for part in np.array_split(sizes, 6)))
    print("Errors:", dict(+errors) or "none")
    return not +errors


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--minutes", type=float, default=30)
    with tempfile.TemporaryDirectory() as scratch, factiongraph.open(Path(scratch, "workspace")) as graph:
        try:
            sys.exit(not soak(graph, Path(scratch), options.parse_args().minutes))
        finally:
            graph.stop()


if __name__ == "__main__":
    main()
