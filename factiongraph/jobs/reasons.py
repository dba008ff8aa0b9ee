"""Why the faction model gave someone their label, in short sentences: the terms of its sum, the weightiest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, pairwise, starmap

import numpy as np

from ..analytics import linalg
from ..analytics.factions.frozen import FrozenFactions, Judgement, Term
from ..analytics.matrices import Matrices
from ..results import Corpus

type Reason = tuple[int, float, str]  # whose it is, its weight either way, and the sentence

_AT_ONCE = 20_000  # citizens, which bounds the memory
_PHRASES = {
    "replies": "replies to or from",
    "openings to": "answered opening posts by",
    "openings from": "opened threads that were answered by",
    "address ties to": "mentioned",
    "address ties from": "was mentioned by",
    "link ties to": "links to",
    "link ties from": "links from",
    "threads": "wrote in the threads",
    "words": "words such as",
}


@dataclass
class Legend:
    """What the rows and columns of a judgement are called."""

    corpus: Corpus
    matrices: Matrices
    factions: np.ndarray  # each citizen's, as ids
    words: Sequence[str]


def explain(
    frozen: FrozenFactions, judgement: Judgement, columns: np.ndarray, legend: Legend
) -> Iterator[dict[int, list[str]]]:
    """Row → reasons, a block of rows at a time, where `columns`, the place of their faction in the model, is not -1.

    A reason's weight is what it adds to the log-odds of that faction against the next likeliest.
    """
    everyone, wanted = np.arange(len(columns)), columns >= 0
    others = judgement.probabilities.copy()
    others[everyone, columns] = -1
    rivals, temperature = others.argmax(axis=1), frozen.arrays["calibration"]["temperature"]
    people = [
        f"{name} (faction {id})"
        for name, id in zip(legend.corpus.citizens["name"], legend.factions.tolist(), strict=True)
    ]
    threads = [id.partition(":")[2] for id in legend.matrices.threads]
    blocks = [range(len(columns))[start : start + _AT_ONCE] for start in range(0, len(columns), _AT_ONCE)]

    def sentences(name: str, term: Term) -> Iterator[list[Reason]]:
        totals = judgement.totals[name]
        weights = (totals[everyone, columns] - totals[everyone, rivals]) / temperature
        called = legend.words if name == "words" else threads if name == "threads" else people
        phrase = _PHRASES.get(name) or name.replace(" ties ", " links ")
        aside = "; people here seek out opponents" if name == "replies" and _hostile(frozen) else ""
        way, most = np.sign(weights), 5 if name == "words" else 3
        for entries in _by_block(term, blocks):
            found = []
            for row, strongest, more in _strongest(
                term, entries[wanted[term.row[entries]]], columns, rivals, way, most
            ):
                listed = ", ".join([called[column] for column in strongest])
                rest, weight = f" and {more:,} more" if more and name != "words" else "", weights.item(row)
                sentence = f"{'For' if weight >= 0 else 'Against'} ({weight:+.2f}): {phrase} {listed}{rest}{aside}"
                found.append((row, abs(weight), sentence))
            yield found

    kinds = [*starmap(sentences, judgement.terms.items()), _whereabouts(legend, wanted, threads, blocks)]
    for block, *found in zip(blocks, *kinds, strict=True):
        weighed: dict[int, list[tuple[float, str]]] = {row: [] for row in compress(block, wanted[block.start :])}
        for row, weight, sentence in chain(*found):
            weighed[row].append((-weight, sentence))
        yield {row: [sentence for _, sentence in sorted(own)] for row, own in weighed.items()}


def _hostile(frozen: FrozenFactions) -> bool:
    return bool(np.diag(frozen.arrays["replies.mixing"]).mean() < 1)


def _by_block(term: Term, blocks: list[range]) -> Iterator[np.ndarray]:
    order = np.argsort(term.row, kind="stable")
    return iter(np.split(order, np.searchsorted(term.row[order], [block.stop for block in blocks]))[:-1])


def _strongest(
    term: Term, wanted: np.ndarray, columns: np.ndarray, rivals: np.ndarray, way: np.ndarray, most: int
) -> list[tuple[int, list[int], int]]:
    """For each row, the partners, threads or words that pull hardest the `way` of its whole term; and how many more."""
    row, pick = term.row[wanted], term.pick[wanted]
    pulls = term.weight[wanted] * way[row] * (term.scores[pick, columns[row]] - term.scores[pick, rivals[row]])
    cells = linalg.summed(pulls, row, term.column[wanted], len(columns))
    counts = np.diff(cells.indptr)
    row = np.repeat(np.arange(len(counts)), counts)
    order = np.argsort(row - cells.data / (2.001 * np.abs(cells.data).max(initial=1e-9)), kind="stable")
    rank = np.arange(len(row)) - cells.indptr[row]
    shown = (rank < most) & ((cells.data[order] > 0) | (rank == 0))
    rows, starts = np.unique(row[shown], return_index=True)
    named = cells.indices[order[shown]].tolist()
    spans = pairwise([*starts.tolist(), len(named)])
    return [
        (r, named[a:b], n - b + a) for r, (a, b), n in zip(rows.tolist(), spans, counts[rows].tolist(), strict=True)
    ]


def _whereabouts(legend: Legend, wanted: np.ndarray, threads: list[str], blocks: list[range]) -> Iterator[list[Reason]]:
    """These weigh nothing, and come last."""
    A = legend.matrices.A
    counts, written = np.diff(A.indptr), A.sum(axis=1).astype(int)
    rows = np.flatnonzero(wanted & (counts > 0))
    usual = A.indices[np.lexsort((-A.data, np.repeat(np.arange(len(counts)), counts)))[A.indptr[rows]]]
    walls = [*(f" on {name}" for name in legend.corpus.walls["name"]), ""]
    table = np.column_stack([rows, written[rows], counts[rows], usual, legend.corpus.threads["wall"].to_numpy()[usual]])
    for block in blocks:
        yield [
            (row, -1, f"Wrote {_count(n, visited)} the thread {threads[t]}{walls[w]}")
            for row, n, visited, t, w in table[(rows >= block.start) & (rows < block.stop)].tolist()
            if w >= 0 or not threads[t].startswith("#")  # with a made-up id and no wall, it is nowhere in particular
        ]


def _count(messages: int, threads: int) -> str:
    written = f"{messages:,} message{'s' * (messages > 1)} in"
    return f"{written} {threads:,} threads, most in" if threads > 1 else written
