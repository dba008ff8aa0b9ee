"""The faction model on generated cases. Part of quality.py, and runs alone without any corpus."""

from collections import Counter

import numpy as np
from scipy import sparse
from simulations import HELP_SITES, NOTHING_PLANTED, PLANTED, paper_simulation

from factiongraph import FactionModel, PairGraphText
from factiongraph.analytics.scores import agreement

FIRST_SEED = 200  # the thresholds were tried on lower ones


def report(texts: sparse.csr_array | None = None) -> None:
    print(f"\nGenerated forums, with no option and {'generated' if texts is None else 'real'} text dealt at random:")
    for title, forums, runs in (
        ("nothing planted", NOTHING_PLANTED, 20),
        ("help site", HELP_SITES, 10),
        ("sides", PLANTED, 5),
    ):
        for name, forum in forums.items():
            verdicts, scores = Counter(), []
            for seed in range(FIRST_SEED, FIRST_SEED + runs):
                evidence, side = forum.generate(seed, None if forum.topics else texts)
                model = FactionModel().fit(**evidence)
                verdicts[f"{model.grounds_.basis}, {model.n_clusters_} factions"] += 1
                scores.append(agreement(side, model.labels_).ami)
            ami = f"; AMI {np.mean(scores):.2f}, lowest {min(scores):.2f}" if forums is PLANTED else ""
            print(
                f"  {title}: {name}: {'; '.join(f'{n} × {what}' for what, n in verdicts.most_common())}{ami}",
                flush=True,
            )

    print("\nThe simulation in section 6.3.2 of the pairGraphText paper: share right over 3 data sets, with k = 2\n")
    signals = (0.016, 0.04, 0.1, 0.4, 1.6, 10, 1000)
    print("| Signal in | Method | " + " | ".join(map(str, signals)) + " |\n" + "|---" * (len(signals) + 2) + "|")
    for case, (graph, text) in {"both": (1, 1), "graph": (1, 0), "text": (0, 1)}.items():
        shares = np.mean([[_right(graph * s, text * s, seed) for s in signals] for seed in range(3)], axis=0)
        for method, row in zip(("pairGraphText", "factions"), shares.T, strict=True):
            print(f"| {case} | {method} | " + " | ".join(f"{share:.3f}" for share in row) + " |", flush=True)


def _right(graph_signal: float, text_signal: float, seed: int) -> list[float]:
    links, words, blocks = paper_simulation(graph_signal, text_signal, FIRST_SEED + seed)
    first = PairGraphText(2).fit(links, words).row_labels_
    second = FactionModel(2).fit(links, words=words, starts=[first]).labels_
    return [max(np.mean(labels == blocks), np.mean(labels == 1 - blocks)) for labels in (first, second)]


if __name__ == "__main__":
    report()
