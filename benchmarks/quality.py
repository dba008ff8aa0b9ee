"""How well each method finds known sides, beside three alternatives; then generated cases whose truth is planted.

    python benchmarks/quality.py [CORPORA] [--workspaces FOLDER] [--seeds N] [--plot FILE]

CORPORA, by default FACTIONGRAPH_TEST_DATA, has a folder for each corpus, with its tables and a truth.csv.
Every labelled author in the graph is scored, and the unassigned count as one more group.
"""

import argparse
import itertools
import os
import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import igraph
import numpy as np
import planted
import planted_other
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans, SpectralCoclustering
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.cluster import contingency_matrix

import factiongraph
from factiongraph import InputError, Settings
from factiongraph.analytics.factions import likeness, refine
from factiongraph.analytics.scores import Agreement, agreement
from factiongraph.ingest.members import read_members
from factiongraph.jobs import study
from factiongraph.jobs.methods import factions, fiedler, pairgraphtext, similarity, stbm
from factiongraph.jobs.methods import text as words
from factiongraph.progress import Progress


@dataclass
class Labelled:
    study: study.Study
    rows: np.ndarray
    classes: np.ndarray

    @classmethod
    def load(cls, corpus: Path, workspace: Path) -> Labelled:
        with factiongraph.open(workspace) as graph:
            try:
                if not graph.location.workspace.exists:
                    graph.analyze(corpus, methods="pairgraphtext")
                data = study.read(graph._db(), Progress())
            finally:
                graph.stop()
        truth = read_members(corpus / "truth.csv").match(data.matrices.citizens, data.corpus.citizens["name"].to_list())
        return cls(data, np.array(list(truth)), np.array(list(truth.values())))

    @property
    def k(self) -> int:
        return len(set(self.classes))

    def score(self, labels: np.ndarray) -> Agreement:
        return agreement(self.classes, labels[self.rows])


def leiden(data: study.Study, settings: Settings) -> np.ndarray:
    ties = data.matrices.all_ties()
    edges = (ties + ties.T).tocoo()
    upper = edges.row < edges.col
    random.seed(settings.seed)
    graph = igraph.Graph(ties.shape[0], np.c_[edges.row, edges.col][upper].tolist())
    return np.array(graph.community_leiden("modularity", edges.data[upper].tolist(), n_iterations=10).membership)


def tfidf_k_means(data: study.Study, settings: Settings) -> np.ndarray | None:
    if not data.matrices.X.nnz:
        return None
    points = TfidfTransformer(sublinear_tf=True).fit_transform(data.matrices.X)
    return KMeans(settings.k, n_init=10, random_state=settings.seed).fit_predict(points)


def coclustering(data: study.Study, settings: Settings) -> np.ndarray:
    """On citizens × threads where threads are shared, else citizens × words, else the ties."""
    m = data.matrices
    matrix = m.A if m.A.nnz > m.A.shape[1] else m.X if m.X.nnz else m.all_ties() + m.all_ties().T
    rows, labels = np.flatnonzero(matrix.sum(axis=1)), np.full(matrix.shape[0], -1)
    model = SpectralCoclustering(settings.k, random_state=settings.seed)
    labels[rows] = model.fit(matrix[rows][:, np.flatnonzero(matrix.sum(axis=0))].astype(float)).row_labels_
    return labels


METHODS = {
    "factions": lambda data, settings: factions.fit(data, settings).labels_,
    "factions, no k": lambda data, settings: factions.fit(data, replace(settings, k=None)).labels_,
    "pairGraphText": lambda data, settings: pairgraphtext.fit(data, settings).row_labels_,
    "similarity": lambda data, settings: similarity.fit(data, settings).labels_,
    "Leiden on ties": leiden,
    "TF-IDF, k-means": tfidf_k_means,
    "co-clustering": coclustering,
}


def other(module, **changes):
    def labels(data: study.Study, settings: Settings) -> np.ndarray | None:
        try:
            result = module.run(data, replace(settings, **changes))
        except InputError:
            return None
        return result.properties["Citizen"][result.label].fill_null(-1).to_numpy()

    return labels


OTHERS = {
    "stbm": other(stbm, topics=5),
    "fiedler": other(fiedler),
    "fiedler, sweep": other(fiedler, cut="sweep"),
    "fiedler, plain": other(fiedler, laplacian="plain"),
    "text": other(words),
    "text, tenth": other(words, vocabulary="tenth"),
    "text, lda": other(words, vocabulary="lda"),
    "text, agglomerative": other(words, route="agglomerative"),
}


def compare(corpora: dict[str, Labelled], seeds: int, methods: dict) -> None:
    print(
        f"\nAMI at seed 0 (its range over {seeds} seeds) / purity, with k at the true number. Leiden chooses its own.\n"
    )
    print("| Corpus | " + " | ".join(methods) + " |\n" + "|---" * (len(methods) + 1) + "|")
    means = defaultdict(list)
    for name, corpus in corpora.items():
        cells = []
        for method, fit in methods.items():
            found = [fit(corpus.study, Settings(k=corpus.k, seed=seed)) for seed in range(seeds)]
            if found[0] is None:
                cells.append("no input")
                continue
            scores = [corpus.score(labels) for labels in found]
            amis = [score.ami for score in scores]
            means[method].append(amis[0])
            chosen = f", k = {found[0].max() + 1}" if method == "factions, no k" else ""
            cells.append(f"{amis[0]:.3f} ({min(amis):.2f} to {max(amis):.2f}) / {scores[0].purity:.2f}{chosen}")
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    print("| mean | " + " | ".join(f"{np.mean(means[method]):.3f}" for method in methods) + " |")


def known_members(corpora: dict[str, Labelled], seeds: int) -> None:
    print("\nChange in the others' AMI from five known members a side, for each draw:")
    for name, corpus in corpora.items():
        settings, changes = Settings(k=corpus.k), []
        free = factions.fit(corpus.study, settings).labels_
        for rng in map(np.random.default_rng, range(seeds)):
            sides = (np.flatnonzero(corpus.classes == side) for side in sorted(set(corpus.classes)))
            given = np.concatenate([rng.permutation(side)[:5] for side in sides])
            known = dict(zip(corpus.rows[given].tolist(), corpus.classes[given], strict=True))
            others = replace(corpus, rows=np.delete(corpus.rows, given), classes=np.delete(corpus.classes, given))
            steered = factions.fit(replace(corpus.study, known=known), settings).labels_
            changes.append(others.score(steered).ami - others.score(free).ami)
        print(f"  {name:<18}" + "".join(f"{change:+8.3f}" for change in changes), flush=True)


def transfer(corpora: dict[str, Labelled]) -> None:
    """The weights were chosen on these corpora. This says how much that flatters them."""
    grid = list(itertools.product((0.5, 0.8, 1.2), (8.0, np.inf), (0.0, 3.0)))
    scores = np.zeros((len(grid), len(corpora)))
    for row, (weight, saturation, alike) in enumerate(grid):
        weights = mock.patch.multiple(refine, WORD_WEIGHT=weight, SATURATION=saturation)
        with weights, mock.patch.object(likeness, "WEIGHT", alike):
            scores[row] = [c.score(factions.fit(c.study, Settings(k=c.k)).labels_).ami for c in corpora.values()]
    held_out = [scores[np.delete(scores, one, axis=1).mean(axis=1).argmax(), one] for one in range(len(corpora))]
    print(
        f"\nMean AMI with the weights of words, links and likeness chosen on the other corpora: {np.mean(held_out):.3f}"
    )


def reliability(corpora: dict[str, Labelled], plot: Path | None) -> None:
    """A member is right if their faction, matched one to one with the classes, is their class."""
    points = {}
    for name, corpus in corpora.items():
        model = factions.fit(corpus.study, Settings(k=corpus.k))
        placed = model.labels_[corpus.rows] >= 0
        found, true = (
            np.unique(v[placed], return_inverse=True)[1] for v in (model.labels_[corpus.rows], corpus.classes)
        )
        match = dict(zip(*linear_sum_assignment(contingency_matrix(found, true), maximize=True), strict=True))
        right = np.array([match.get(one) == other for one, other in zip(found, true, strict=True)])
        points[name] = np.c_[model.confidence_[corpus.rows][placed], right]
    two_sided = np.vstack([points[name] for name, corpus in corpora.items() if corpus.k == 2])
    curves = {"all with two sides": _binned(two_sided), "all": _binned(np.vstack(list(points.values())))}
    print("\nStated confidence → share right:")
    for name, curve in curves.items():
        print(f"  {name:<20}" + "  ".join(f"{stated:.2f} → {right:.2f}" for stated, right in curve))
    if plot:
        from matplotlib.figure import Figure

        figure = Figure((7.5, 4.6), layout="constrained")
        axes = figure.add_subplot(xlabel="Stated confidence", ylabel="Share on their labelled side")
        axes.plot([0.3, 1], [0.3, 1], ":", color="grey", label="perfect calibration")
        colours = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#8C6D31", "#7F7F7F")
        for (name, values), colour, mark in zip(points.items(), itertools.cycle(colours), itertools.cycle("osD^v<>P")):
            axes.plot(*_binned(values).T, marker=mark, markersize=4, linewidth=1, color=colour, label=name)
        axes.plot(*curves["all with two sides"].T, color="black", linewidth=2.5, label="all with two sides")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center", frameon=False)
        figure.savefig(plot, dpi=110)


def _binned(points: np.ndarray) -> np.ndarray:
    """Mean confidence and accuracy in each band of confidence that has 20 members or more."""
    band = np.digitize(points[:, 0], [0.6, 0.7, 0.8, 0.9, 0.97])
    return np.array([points[band == one].mean(axis=0) for one in range(6) if (band == one).sum() >= 20])


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("corpora", nargs="?", type=Path, default=os.environ.get("FACTIONGRAPH_TEST_DATA"))
    options.add_argument("--workspaces", type=Path, help="keep the loaded corpora here, and use them again")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--plot", type=Path, help="save the plot of accuracy against confidence")
    given = options.parse_args()
    texts = None
    if given.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            folders = sorted(truth.parent for truth in given.corpora.glob("*/truth.csv"))
            corpora = {f.name: Labelled.load(f, (given.workspaces or Path(scratch)) / f.name) for f in folders}
        compare(corpora, given.seeds, METHODS)
        compare(corpora, given.seeds, OTHERS)
        reliability(corpora, given.plot)
        known_members(corpora, given.seeds)
        transfer(corpora)
        texts = max((corpus.study.words.counts for corpus in corpora.values()), key=lambda counts: counts.nnz)
    planted.report(texts)
    planted_other.report()


if __name__ == "__main__":
    main()
