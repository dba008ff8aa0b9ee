"""How well lookups and refits treat newcomers, on labelled corpora, through the Python interface and a real server.

    python benchmarks/newcomers.py CORPORA [--draws N]

For each draw, a fifth of a corpus's authors are held out. The rest are analysed; the fifth are looked up by their own
messages and links; then they are added, and all are analysed again.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import balanced_accuracy_score

import factiongraph
from factiongraph.graphdb import context, fits
from factiongraph.jobs import excerpt, placing

CORPORA = ("forum-abortion", "forum-evolution", "convote", "congress-tweets")
COLUMNS = ("agree", "answered", "lookup", "refit", "keep id", "agree after")


def factions(graph: factiongraph.Graph) -> dict[str, int]:
    return dict(graph.rows("MATCH (c:Citizen) WHERE c.faction IS NOT NULL RETURN c.name, c.faction")[1])


def agreement(graph: factiongraph.Graph) -> float:
    """How often the stored model, given all of a citizen's stored evidence, gives their stored faction."""
    db, stored = (
        graph._db(),
        dict(graph.rows("MATCH (c:Citizen) WHERE c.faction IS NOT NULL RETURN c.id, c.faction")[1]),
    )
    model = graph._models.get(db, next(fit for fit in fits.about(db, current=True) if fit["method"] == "factions"))
    verdicts = placing.judge(model, excerpt.build(db, context.evidence(db, list(stored), []), model), list(stored), "")
    return float(
        np.mean([bool(v) and v.faction == faction for v, faction in zip(verdicts, stored.values(), strict=True)])
    )


def accuracy(found: dict[str, int], fitted: dict[str, int], truth: dict[str, str], scored: list[str]) -> float:
    """The two factions are matched to the two sides by their fitted members."""
    sides, ids = sorted(set(truth.values())), sorted(set(fitted.values()))
    if np.mean([sides[ids.index(fitted[name])] == truth[name] for name in fitted if name in truth]) < 0.5:
        sides.reverse()
    return balanced_accuracy_score([truth[name] for name in scored], [sides[ids.index(found[name])] for name in scored])


def draw(graph: factiongraph.Graph, corpus: Path, seed: int) -> list[float]:
    tables = [pl.read_csv(file, infer_schema=False) for file in sorted(corpus.glob("*.csv.gz"), reverse=True)]
    messages, truth = tables[0], dict(pl.read_csv(corpus / "truth.csv", infer_schema=False).rows())
    held = messages["author"].drop_nulls().unique().sort().sample(fraction=0.2, seed=seed)
    theirs = pl.any_horizontal(pl.col("^(author|source|target)$").is_in(held.implode())).fill_null(False)
    graph.analyze(*(table.filter(~theirs) for table in tables), methods="factions", k=2)
    before, agree = factions(graph), agreement(graph)

    late = [table.filter(theirs) for table in tables]
    answers = {answer.name: answer.faction for answer in graph.lookup(file=late)}
    active = late[0].group_by("author").len().filter(pl.col("len") >= 3)["author"].to_list()
    scored = [name for name in active if answers[name] is not None and name in truth]
    graph.analyze(*late, methods="factions", k=2)
    after = factions(graph)
    return [
        agree,
        float(np.mean([answers[name] is not None for name in active])),
        accuracy(answers, before, truth, scored),
        accuracy(after, after, truth, scored),
        float(np.mean([after.get(name) == faction for name, faction in before.items()])),
        agreement(graph),
    ]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("corpora", type=Path)
    options.add_argument("--draws", type=int, default=3)
    given, means = options.parse_args(), []
    print(f"{'':<22}" + "".join(f"{column:>12}" for column in COLUMNS))
    for name in CORPORA:
        for seed in range(given.draws):
            with tempfile.TemporaryDirectory() as scratch, factiongraph.open(scratch) as graph:
                try:
                    means.append(draw(graph, given.corpora / name, seed))
                finally:
                    graph.stop()
            print(f"{name:<20}{seed:<2}" + "".join(f"{figure:12.3f}" for figure in means[-1]), flush=True)
    print(f"{'mean':<22}" + "".join(f"{figure:12.3f}" for figure in np.mean(means, axis=0)))


if __name__ == "__main__":
    main()
