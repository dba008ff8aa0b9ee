"""The topic block model on planted talk, and the Fiedler vector beside NetworkX's. Part of quality.py; runs alone."""

import multiprocessing
import time

import networkx as nx
import numpy as np
from measure import verdict
from simulations import TALK, heavy_tailed, planted_talk
from sklearn.metrics import adjusted_rand_score

from factiongraph import FiedlerSplit, TopicBlockModel

FIRST_SEED = 200  # the search was tried on lower ones
PATIENCE = 30  # seconds for each of NetworkX's solvers


def block_models() -> None:
    print("\nThe topic block model, choosing its numbers, on 100 citizens: ten runs of each case")
    for title, text in {"50 words a tie": {}, "12 of 2,000": {"length": 12, "vocabulary": 2000, "stray": 0.4}}.items():
        for case, (density, topic) in TALK.items():
            scores, right, rising = [], 0, True
            for seed in range(FIRST_SEED, FIRST_SEED + 10):
                pairs, words, group = planted_talk(case, seed, **text)
                model = TopicBlockModel().fit(pairs, words, len(group))
                scores.append(adjusted_rand_score(group, model.labels_))
                right += model.mixtures_.shape[1:] == (len(density), topic.max() + 1)
                rising &= (np.diff(model.bounds_) >= 0).all()
            ari = f"ARI {np.mean(scores):.2f}, lowest {min(scores):.2f}"
            print(f"  {title}: {case}: {ari}; both numbers right in {right}; bound never fell: {rising}", flush=True)


def _networkx(graph: nx.Graph, method: str, normalized: bool) -> float:
    began = time.perf_counter()
    nx.fiedler_vector(graph, method=method, normalized=normalized, tol=1e-7, seed=0)
    return time.perf_counter() - began


def fiedler() -> None:
    print("\nThe Fiedler vector of 36,000 nodes and 290,000 links, with heavy-tailed degrees")
    ties, times = heavy_tailed(36_000, 290_000, FIRST_SEED), []
    graph = nx.from_scipy_sparse_array(ties)
    for method in ("lobpcg", "lanczos", "tracemin_pcg", "tracemin_lu"):
        for normalized in (False, True):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                try:
                    times.append(pool.apply_async(_networkx, (graph, method, normalized)).get(PATIENCE))
                    took = f"{times[-1]:.2f} s"
                except multiprocessing.TimeoutError:
                    took = f"over {PATIENCE} s"
            print(f"  NetworkX, {method}{', normalised' * normalized}: {took}", flush=True)
    for laplacian in ("regularised", "plain"):
        began = time.perf_counter()
        FiedlerSplit(laplacian=laplacian).fit(ties)
        verdict(laplacian, time.perf_counter() - began, round(min(2, min(times, default=PATIENCE) / 2), 2), "s")


def report() -> None:
    block_models()
    fiedler()


if __name__ == "__main__":
    report()
