"""The threads that citizens write in, as evidence of their faction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .. import linalg
from .ties import Ties, split_entries

_PRIOR = 2.0  # visits' worth of the whole crowd that each thread's audience is smoothed with


@dataclass
class Attendance:
    """Each faction spreads its visits over the threads in its own proportions."""

    visits: sparse.csr_array  # citizens × threads, log-damped
    taught_by: Attendance | None = None

    @cached_property
    def degree(self) -> np.ndarray:
        return self.visits.sum(axis=1)

    @cached_property
    def _squares(self) -> sparse.csr_array:
        return self.visits.power(2)

    def rates(self, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Threads × factions: each faction's share of the audience over its share of all visits; and the audience."""
        audience = self.visits.T @ R
        share = (audience.sum(axis=0) + 1) / (audience.sum() + R.shape[1])
        audience = audience + _PRIOR * share
        return audience / audience.sum(axis=1, keepdims=True) / share, audience

    def scores(self, R: np.ndarray) -> np.ndarray:
        rates, audience = (self.taught_by or self).rates(R)
        scores = self.visits @ np.log(rates)
        if self.taught_by is None:  # take out, to first order, each citizen's own part in their threads' audience
            squares = self._squares
            scores -= R * (squares @ (1 / audience)) - squares @ (1 / audience.sum(axis=1, keepdims=True))
        return scores

    def gain(self, R: np.ndarray) -> tuple[float, float]:
        rates, visits = (self.taught_by or self).rates(R)[0], self.visits.tocoo()
        return float(visits.data @ np.log((R[visits.row] * rates[visits.col]).sum(axis=1))), float(visits.data.sum())

    def among(self, members: np.ndarray) -> Attendance:
        return Attendance(self.visits[members])

    def split(self, colours: np.ndarray, folds: int, fold: int) -> tuple[Attendance, Attendance]:
        kept, held = split_entries(self.visits, colours, folds, fold)
        rest = Attendance(kept)
        return rest, Attendance(held, taught_by=rest)

    def as_ties(self) -> Ties:
        """Undirected ties among citizens and then threads."""
        citizens, threads = self.visits.shape
        square = sparse.block_array([[None, self.visits], [sparse.csr_array((threads, citizens)), None]], format="csr")
        return Ties.joined([Ties.given(linalg.with_data(square, np.expm1(square.data)))])
