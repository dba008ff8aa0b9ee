"""A whole study and each of its steps, beside the best plain way of doing it; then each interface.

    python benchmarks/speed.py [small | paper | tenfold] --text MESSAGES.csv [--keep FOLDER] [--only PART ...]

The study is a generated debate with uneven activity. --text adds 100 characters of a real message to each generated
one, which gives real names and words, and about the pairGraphText paper's amount of text. Memory is the peak of all
processes, the server's too. The targets are for the paper's size.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import steps
from measure import Peak, apart, verdict

import factiongraph
from factiongraph import memory
from factiongraph.demo import debate

SIZES = {"small": 20_000, "paper": debate.PAPER_SIZE, "tenfold": 10 * debate.PAPER_SIZE}
PARTS = ("plain", "again", "methods", "backup", "interfaces")


def generate(folder: Path, size: int, seed: int, text: Path | None) -> None:
    filler = pl.read_csv(text, infer_schema=False)["text"].drop_nulls().str.head(100) if text else None
    debate.write(folder, size, seed, filler)


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "factiongraph", *map(str, arguments)], check=True, capture_output=True)


def analysis(folder: Path, *options: object) -> Peak:
    with steps.opened(folder / "workspace") as (_, meter), meter() as peak:
        command("analyze", "--workspace", folder / "workspace", *options)
    return peak


def together(*peaks: Peak) -> Peak:
    whole = Peak()
    whole.seconds, whole.gigabytes = sum(peak.seconds for peak in peaks), max(peak.gigabytes for peak in peaks)
    return whole


def side_by_side(folder: Path, job: Peak, own: dict[str, Peak], everything: bool) -> None:
    print("\n| Step | Ours | The plain way | Times as fast | Target |\n|---|---|---|---|---|")
    plain: list[Peak] = []

    def row(name: str, ours: Peak, theirs: Peak, target: float) -> None:
        ratio, cells = (
            theirs.seconds / ours.seconds,
            (f"{p.seconds:,.1f} s, {p.gigabytes:.1f} GB" for p in (ours, theirs)),
        )
        print(f"| {name} | {' | '.join(cells)} | {ratio:.1f} | {target:g}{', MISSED' * (ratio < target)} |", flush=True)
        plain.append(theirs)

    def most(count: int) -> int:
        return 2**31 if everything else count

    apart(steps.keep_inputs, folder)
    row("Export", apart(steps.export, folder, True), apart(steps.export, folder, False), 5)
    row("Load", together(own["Reading messages.csv"], own["Loading messages"]), apart(steps.plain_load, folder), 2)
    row("Write-back", own["Writing labels"], apart(steps.plain_write_back, folder, most(10_000)), 20)
    spacy, found, found_plain = apart(steps.plain_names, folder, most(15_000))
    row("Entities", together(own["Reading names with spaCy"], own["Marking names"]), spacy, 10)
    row("Words", own["Counting words"], apart(steps.plain_words, folder), 2)
    ours, dense = apart(steps.pairgraphtext, folder, True), None
    if (folder / "messages.csv").stat().st_size * 60 < memory.total():
        row("pairGraphText", ours, dense := apart(steps.pairgraphtext, folder, False), 10)
    else:
        print(f"| pairGraphText | {ours.seconds:.1f} s, {ours.gigabytes:.1f} GB | does not fit | | |")
    ways = {
        w: apart(steps.neighbours, folder, w, most(4000)) for w in ("ours", "exact blocks", "scikit-learn", "Faiss")
    }
    best = min((way for way in list(ways)[1:] if ways[way][1] >= 0.95), key=lambda way: ways[way][0].seconds)
    row(f"Nearest neighbours, against {best}", ways["ours"][0], ways[best][0], 2)
    row("File to labels", job, together(*plain, apart(steps.plain_communities, folder), own["Starting Neo4j"]), 5)
    print("\n" + "; ".join(f"{way} {peak.seconds:.1f} s, recall {recall:.3f}" for way, (peak, recall) in ways.items()))
    verdict("Recall of neighbours", ways["ours"][1], 0.95, "", least=True)
    verdict("spaCy's mentions that are found", 100 * found, 90, "%", least=True)
    print(f"  {found_plain:.1%} for the names that spaCy tags at least half of the time")
    if dense:
        verdict("pairGraphText's share of memory", ours.gigabytes / dense.gigabytes, 0.1, "")


def interfaces(folder: Path, scratch: Path) -> None:
    times = []
    for arguments in [["--help"]] * 5 + [["demo", "--folder", scratch / "demo"]]:
        with Peak() as peak:
            command(*arguments)
        times.append(peak.seconds)
    command("db", "stop", "--workspace", scratch / "demo" / ".factiongraph")
    verdict("--help", sorted(times)[2], 0.3, "s")
    verdict("demo", times[-1], 25, "s")
    for script, argument in (("workbench.py", folder / "workspace"), ("living.py", folder)):
        subprocess.run([sys.executable, Path(__file__).with_name(script), argument], check=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("size", nargs="?", choices=SIZES, default="paper")
    options.add_argument("--text", type=Path, help="a CSV file with a text column")
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--keep", type=Path, help="a new folder in which to leave the data and the workspace")
    options.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="what follows the whole job")
    options.add_argument("--everything", action="store_true", help="scale no plain step up from a sample")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)).resolve()
        apart(generate, folder, SIZES[given.size], given.seed, given.text)
        print(f"{SIZES[given.size]:,} comments, {(folder / 'messages.csv').stat().st_size / 1e6:.0f} MB", flush=True)
        try:
            job, own, scores = apart(steps.whole_job, folder)
            for step, peak in {**own, "The whole job": job}.items():
                print(f"{step:<34}{peak.seconds:8.1f} s {peak.gigabytes:5.1f} GB")
            print("AMI with what was planted:", ", ".join(f"{by} {ami:.2f}" for by, ami in scores.items()))
            verdict("Memory", job.gigabytes, 12 if given.size == "tenfold" else 4, "GB")
            if "again" in given.only:
                again = apart(analysis, folder, "--k", 3)
                verdict(f"Again, with --k 3: {again.seconds:.0f} s", again.seconds / job.seconds, 0.25, "")
            if "plain" in given.only:
                side_by_side(folder, job, own, given.everything)
            for method in ("stbm", "fiedler", "text") if "methods" in given.only else ():
                factiongraph.open(folder / "workspace").stop()  # a server keeps the heap of its largest job
                peak = apart(analysis, folder, "--method", method)
                verdict(f"--method {method}: {peak.seconds:.0f} s", peak.gigabytes, 4, "GB")
            if "backup" in given.only:
                for verb, workspace in (("backup", "workspace"), ("restore", "restored")):
                    with Peak() as peak:
                        command("db", verb, folder / "backup", "--workspace", folder / workspace)
                    print(f"db {verb}: {peak.seconds:.0f} s, {(folder / 'backup').stat().st_size / 1e6:.0f} MB")
                command("db", "stop", "--workspace", folder / "restored")
            if "interfaces" in given.only:
                interfaces(folder, Path(scratch))
        finally:
            for name in ("workspace", "plain"):
                factiongraph.open(folder / name).stop()


if __name__ == "__main__":
    main()
