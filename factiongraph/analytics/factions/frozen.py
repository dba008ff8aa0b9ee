"""A fitted faction model, frozen, for judging people against those who were fitted: one more E-step, for them alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...results import Replies
from .. import linalg
from ..matrices import to_openings
from .odds import SATURATION, Calibration
from .words import tfidf

LEAST_WORDS = 3  # with fewer known words and nothing else, a guess is no better than the factions' sizes
_AT_ONCE = 2_000_000  # entries, which bounds the memory
_FEW_WORDS = 10  # a text with this many known words counts for half: scaled to length 1, it would seem too clear


@dataclass
class Term:
    """One kind of evidence, entry by entry. Entry i adds `weight[i] * scores[pick[i]]` to the log-odds of `row[i]`."""

    row: np.ndarray
    column: np.ndarray  # the partner, thread or word
    weight: np.ndarray
    scores: np.ndarray
    pick: np.ndarray
    base: np.ndarray | float = 0.0  # added once for each row that has an entry

    def total(self, size: int) -> np.ndarray:
        sums = np.zeros((self.scores.shape[1], size))
        for part in self._parts():
            for own, scores in zip(sums, self.scores.T, strict=True):
                own += np.bincount(self.row[part], self.weight[part] * scores[self.pick[part]], size)
        present = self.entries(size).clip(0, 1)[:, None]
        base = self.base * present
        return sums.T + base

    def entries(self, size: int) -> np.ndarray:
        return sum((np.bincount(self.row[part], minlength=size) for part in self._parts()), np.zeros(size, int))

    def _parts(self) -> list[slice]:
        return [slice(start, start + _AT_ONCE) for start in range(0, len(self.row), _AT_ONCE)]


@dataclass
class Judgement:
    labels: np.ndarray  # -1 where there is too little evidence
    probabilities: np.ndarray
    terms: dict[str, Term]
    totals: dict[str, np.ndarray]  # each term's part of the log-odds


@dataclass
class Observed:
    """The evidence as it was given, with a row for each citizen."""

    ties: dict[str, sparse.csr_array]
    replies: Replies | None
    words: sparse.csr_array | None
    attendance: sparse.csr_array | None


@dataclass
class FrozenFactions:
    """`arrays` is all that it needs, and has no row for any citizen. `freezing.freeze` makes them."""

    arrays: dict[str, Any]

    def judge(self, R: np.ndarray, seen: Observed, threads: np.ndarray | None = None) -> Judgement:
        """Judge every row of a graph that may be far smaller than the fitted one.

        `R` has the rows' fitted memberships, and zeros for the others, ties to whom say nothing. The words have the
        fitted columns. `threads` gives the fitted number of each of this graph's threads, or -1.
        """
        model, size, replies, terms = self.arrays, len(R), seen.replies, {}

        def fitted(thread: np.ndarray) -> np.ndarray:
            return thread if threads is None else threads[thread]

        directed = {f"{name} ties": counts for name, counts in seen.ties.items()}
        if replies is not None:
            if "replies" in model["kinds"]:
                echoes = [seen.ties[name].tocoo() for name in model["echoes"] if name in seen.ties]
                terms["replies"] = self._replies(R, replies, fitted(replies.thread), echoes)
            if replies.to_opening.any():
                directed["openings"] = to_openings(replies, size)
        for name in model["kinds"]:
            if name in directed:
                terms |= self._directed(R, name, directed[name].tocoo())
        if "threads" in model["kinds"] and seen.attendance is not None:
            visits, rates = seen.attendance.tocoo(), model["threads.rates"]
            thread = fitted(visits.col)
            telling = (thread >= 0) & rates[thread].any(axis=1)
            weight = np.log1p(visits.data[telling])
            terms["threads"] = Term(visits.row[telling], visits.col[telling], weight, rates, thread[telling])
        if "words.weights" in model and seen.words is not None:
            known = np.diff(seen.words.indptr)
            used = linalg.scale(tfidf(seen.words, model["words.rarity"]), known / (known + _FEW_WORDS)).tocoo()
            terms["words"] = Term(
                used.row, used.col, used.data, model["words.weights"], used.col, model["words.offsets"]
            )

        totals = {name: term.total(size) for name, term in terms.items()}
        log_odds = sum(totals.values(), np.tile(model["prior"], (size, 1)))
        enough = np.zeros(size, bool)
        for name, term in terms.items():
            enough |= term.entries(size) >= (LEAST_WORDS if name == "words" else 1)
        probabilities = Calibration(**model["calibration"]).probabilities(log_odds)
        return Judgement(np.where(enough, log_odds.argmax(axis=1), -1), probabilities, terms, totals)

    def _replies(self, R: np.ndarray, replies: Replies, threads: np.ndarray, echoes: list[sparse.coo_array]) -> Term:
        """Whom someone met, against who was there to meet. A new thread counts as having everyone in it.

        A link of a kind that stands for replies counts as one, where the reply itself is not to be seen.
        """
        model, peer, size = self.arrays, ~replies.to_opening, len(R)
        room = rooms(model["replies.rooms"], threads, replies.times())
        source, target, place = (
            replies.source[peer],
            replies.target[peer],
            np.where(room < 0, -2 - replies.thread, room)[peer],
        )
        if echoes:
            linked = np.concatenate([links.row.astype(np.int64) * size + links.col for links in echoes])
            one, other = np.divmod(np.setdiff1d(linked, replies.source.astype(np.int64) * size + replies.target), size)
            source, target, place = np.r_[source, one], np.r_[target, other], np.r_[place, np.full(len(one), -1)]
        row, other = np.r_[source, target], np.r_[target, source]
        kept = R.sum(axis=1)[other] > 0
        (row, other, place), counts = linalg.distinct(row[kept], other[kept], np.tile(place, 2)[kept])
        mixing = model["replies.mixing"]
        scores = R[other] @ np.log(mixing).T - model["replies.present"][place.clip(-1)] @ (mixing - 1).T
        return Term(row, other, np.log1p(counts), scores, np.arange(len(row)))

    def _directed(self, R: np.ndarray, name: str, counts: sparse.coo_array) -> dict[str, Term]:
        model, terms = self.arrays, {}
        weight, mixing = np.log1p(counts.data / model[f"{name}.unit"]), model[f"{name}.mixing"]
        degree = np.bincount(np.r_[counts.row, counts.col], np.tile(weight, 2), len(R))
        damping = 1 + degree / SATURATION * ("words.weights" in model)
        for way, row, other, rates in (
            ("to", counts.row, counts.col, mixing.T),
            ("from", counts.col, counts.row, mixing),
        ):
            kept = R.sum(axis=1)[other] > 0
            row, other = row[kept], other[kept]
            scores = R @ np.log(rates) - model[f"{name}.{way}"] @ (rates - 1)
            terms[f"{name} {way}"] = Term(row, other, weight[kept] / damping[row], scores, other)
        return terms


def moments(thread: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Numbers that sort by thread and then by the second."""
    return (thread.astype(np.int64) << 33) + (time // 1000).clip(0, 2**33 - 1)


def rooms(starts: np.ndarray, thread: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The slice of its thread that each time falls in, given the `moments` at which they start; else -1."""
    room = np.searchsorted(starts, moments(thread, time), side="right") - 1
    return np.where(np.append(starts >> 33, -2)[room] == thread, room, -1)
