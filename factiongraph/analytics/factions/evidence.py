"""Everything that the faction model may weigh, and the parts of it that are held out or searched."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .attendance import Attendance
from .ties import Ties
from .words import Words

_CORE_TIES = 100_000
_CORE_WRITERS = 10_000


@dataclass
class Evidence:
    size: int
    ties: dict[str, Ties | Attendance]
    words: Words | None
    known: np.ndarray  # each citizen's given faction, or -1
    openings: Ties | None = None  # answers to opening posts, which refine a split but never suggest one
    echoes: list[str] = field(default_factory=list)  # kinds of tie that were left out for repeating the replies

    @cached_property
    def graph(self) -> Ties | None:
        """All ties, without direction. With attendance, the threads follow the citizens as further rows."""
        kinds = [kind.as_ties() if isinstance(kind, Attendance) else kind for kind in self.ties.values()]
        return Ties.joined(kinds) if kinds else None

    @cached_property
    def degree(self) -> np.ndarray:
        return sum((kind.degree for kind in self.ties.values()), np.zeros(self.size))

    @cached_property
    def present(self) -> np.ndarray:
        """Who has any evidence."""
        present = (self.degree > 0) | (self.known >= 0)
        return (
            present
            | (self.words.writes if self.words else False)
            | (self.openings.degree > 0 if self.openings else False)
        )

    def core(self) -> np.ndarray:
        """The best-connected citizens, as many as keep a search quick. In most studies that is everyone."""
        activity = self.degree if self.ties or not self.words else np.diff(self.words.tfidf.indptr)
        rank = np.argsort(np.lexsort((-activity, self.known < 0)))
        joins = [np.zeros(0, int)]  # for each tie, the rank at which both its ends are in
        for kind in self.ties.values():
            if isinstance(kind, Attendance):
                joins.append(rank[kind.visits.tocoo().row])
            else:
                pairs = kind.observed.tocoo()
                joins.append(np.maximum(rank[pairs.row], rank[pairs.col])[kind.directed | (pairs.row < pairs.col)])
        ordered = np.sort(np.concatenate(joins))
        enough = ordered[_CORE_TIES] if len(ordered) > _CORE_TIES else max(_CORE_WRITERS, ordered.max(initial=0))
        return np.flatnonzero(rank <= enough)

    def label_free(self) -> Evidence:
        return replace(self, known=np.full(self.size, -1))

    def among(self, members: np.ndarray) -> Evidence:
        if len(members) == self.size:
            return self
        return Evidence(
            len(members),
            {name: kind.among(members) for name, kind in self.ties.items()},
            self.words and self.words.among(members),
            self.known[members],
            self.openings and self.openings.among(members),
        )

    def split(self, folds: int, rng: np.random.Generator, *, words: bool) -> tuple[Evidence, Evidence]:
        """Without one random fold of the pairs and, if `words`, of the vocabulary; and that fold alone."""
        colours = rng.integers(folds, size=self.size)
        parts = {name: kind.split(colours, folds, 0) for name, kind in self.ties.items()}
        kept_words, held_words = self.words.split(folds, 0, rng) if self.words and words else (self.words, None)
        openings = self.openings and self.openings.split(colours, folds, 0)[0]
        return (
            replace(self, ties={name: part[0] for name, part in parts.items()}, words=kept_words, openings=openings),
            replace(self, ties={name: part[1] for name, part in parts.items()}, words=held_words, openings=None),
        )
