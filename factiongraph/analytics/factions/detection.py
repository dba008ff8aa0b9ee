"""Are there sides at all? Each test fits a split without some pairs, and sees whether those pairs bear it out."""

from dataclasses import dataclass

import numpy as np

from .ties import Ties

LEAST_Z = 5.0  # the folds share most of their data, so with nothing planted z spreads wider than a standard normal
LEAST_EFFECT = 0.14
_FOLDS = 10


@dataclass
class Trial:
    """Both figures are positive where the held-out ties go the way that was looked for."""

    z: float
    effect: float  # the share of all departures from chance that go the split's way, less those against

    @property
    def passes(self) -> bool:
        return self.z >= LEAST_Z and self.effect >= LEAST_EFFECT


def held_out_test(ties: Ties, sign: int, seed: int) -> Trial:
    """For friendly sides (`sign` 1) or hostile ones (-1), in undirected ties."""
    rng, size = np.random.default_rng(seed), len(ties.degree)
    colours = rng.permutation(size) % _FOLDS
    agreement = 0.0
    for fold in range(_FOLDS):
        kept, held = ties.split(colours, _FOLDS, fold)
        sides = np.sign(kept.contrasts(sign, 1, seed, tolerance=2e-2).round(9))
        agreement += sign * float((sides * held.surplus(sides)).sum()) / 2

    # Σ(O − E)² over all pairs, by random probes; Σ|O − E| is twice its positive part, since O and E have one total.
    squares = (ties.surplus(rng.choice([-1.0, 1.0], (size, 16))) ** 2).sum() / 16 / 2
    pairs = ties.observed.tocoo()
    sample = rng.permutation(pairs.nnz)[:5000]
    expected = ties.left[pairs.row[sample]].multiply(ties.right[pairs.col[sample]]).sum(axis=1)
    departures = (pairs.data[sample] - expected).clip(0).sum() * pairs.nnz / max(1, len(sample))
    if departures < 1e-3 * pairs.data.sum() or not pairs.nnz:
        return Trial(0.0, 0.0)
    return Trial(agreement / float(np.sqrt(squares)), agreement / float(departures))
