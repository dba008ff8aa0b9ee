"""The whole job on a generated debate, by default of the pairGraphText paper's size, with each step's time.

    python benchmarks/job.py [--size COMMENTS] [--text MESSAGES.csv]

The generator's own vocabulary is small. --text adds 100 characters of a real message to each generated one,
which gives a real vocabulary and about the paper's amount of text.
Two estimators are then fitted again, each in a process of its own, to measure them alone.
"""

import argparse
import multiprocessing
import pickle
import tempfile
from pathlib import Path

import polars as pl
from measure import Peak, verdict

import factiongraph
from factiongraph.demo import debate
from factiongraph.jobs import features


def fit_pairgraphtext(folder: Path) -> None:
    A, X, Y = pickle.loads((folder / "pairgraphtext").read_bytes())
    estimator = factiongraph.PairGraphText(4)
    with Peak() as fit:
        estimator.fit(A, X, Y)
    print(f"\npairGraphText alone: {A.shape[0]:,} citizens, {A.shape[1]:,} threads, {X.shape[1]:,} words, k = 4")
    verdict("fit", fit.seconds, 3, "s")
    verdict("memory, with its input", fit.gigabytes, 1, "GB")


def fit_factions(folder: Path) -> None:
    evidence = pickle.loads((folder / "factions").read_bytes())
    estimator = factiongraph.FactionModel()
    with Peak() as fit:
        estimator.fit(**evidence)
    print(f"\nThe faction model alone, with no option: {estimator.n_clusters_} factions")
    verdict("fit", fit.seconds, 20, "s")
    verdict("memory, with its input", fit.gigabytes, 1, "GB")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--size", type=int, default=debate.PAPER_SIZE)
    options.add_argument("--text", type=Path, help="a CSV file with a text column")
    options.add_argument("--keep", type=Path, help="a new folder in which to leave the data and the workspace")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        filler = pl.read_csv(given.text, infer_schema=False)["text"].drop_nulls().str.head(100) if given.text else None
        spawn = multiprocessing.get_context("spawn").Process
        writer = spawn(target=debate.write, args=(folder, given.size, 0, filler))
        writer.start()
        writer.join()
        print(f"{given.size:,} comments, {(folder / 'messages.csv').stat().st_size / 1e6:.0f} MB")
        with factiongraph.open(folder / "workspace") as graph:
            try:
                with Peak() as job:
                    findings = graph.analyze(folder / "messages.csv")
                for step, seconds in findings.seconds.items():
                    print(f"{step:<34}{seconds:8.2f} s")
                print(f"{'The whole job':<34}{job.seconds:8.2f} s")
                verdict("memory, with the server", job.gigabytes, 6, "GB")
                for planted in ("issues", "sides"):
                    scores = graph.evaluate(folder / f"{planted}.csv")
                    print(f"AMI with the planted {planted}:", ", ".join(f"{s.property} {s.ami:.2f}" for s in scores))
                matrices = graph.matrices()
            finally:
                graph.stop()
        (folder / "pairgraphtext").write_bytes(pickle.dumps((matrices.A, matrices.X, matrices.Y)))
        (folder / "factions").write_bytes(pickle.dumps(features.for_factions(matrices)))
        for fit in (fit_pairgraphtext, fit_factions):
            alone = spawn(target=fit, args=(folder,))
            alone.start()
            alone.join()


if __name__ == "__main__":
    main()
