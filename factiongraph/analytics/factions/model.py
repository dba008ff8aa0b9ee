"""The faction model as an estimator."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from ...errors import InputError, TooLittleData
from ...results import Replies
from .. import lasting, linalg
from . import assessment, grounds
from .evidence import Evidence
from .freezing import freeze
from .frozen import Observed
from .known import steer
from .likeness import polish
from .odds import Calibration
from .refine import ROUNDS, Solution, extend, refine, search, terms
from .ties import Ties
from .variants import Variant, refits
from .words import Words

_SURE = 0.9
_MOVE = 1.5  # the odds that it takes to move someone out of their earlier faction


class FactionModel(ClusterMixin, BaseEstimator):
    """Find sides from ties and words together, whether their members seek out friends or opponents.

    Parameters
    ----------
    n_clusters : int, optional
        The number of factions. By default it is chosen from the data, and is 0 where no sides are found.
    random_state : int, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Numbered by size. -1 for a citizen without evidence, and for everyone if there are no clear factions.
    n_clusters_ : int
    confidence_ : ndarray of float
        The calibrated probability of each label; NaN where it is -1.
    probabilities_ : ndarray of shape (citizens, n_clusters_)
    stability_ : ndarray of shape (n_clusters_,)
        Each faction's mean best Jaccard index over refits on resampled evidence.
    grounds_ : Grounds
        What the split rests on (`basis`), with the `tests` that were made and any `roles` that were found.
    candidates_ : list of Candidate
        The held-out evidence for each number of factions that was tried.
    known_labels_ : dict
        The label that each class in `known` was given.
    mixing_ : dict of ndarray
        For each kind of tie, ties between each pair of factions as a multiple of chance.
    crossing_ : dict of (float, float)
        For each kind of tie, the share that joins different factions, and the share that chance would give.
    shares_ : dict of float
        How much each kind of evidence moves the log-odds, as a share of all.

    Examples
    --------
    >>> ties = np.kron(np.eye(2), np.ones((3, 3)))
    >>> FactionModel(2).fit(ties).labels_
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(self, n_clusters: int | None = None, *, random_state: int = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(
        self,
        ties: Any = None,
        y: None = None,
        *,
        replies: Replies | None = None,
        words: Any = None,
        attendance: Any = None,
        known: Mapping[int, Any] | None = None,
        starts: Sequence[np.ndarray] = (),
        similarity: Any = None,
        earlier: np.ndarray | None = None,
    ) -> Self:
        """Fit to whichever evidence there is. Each matrix has a row for every citizen.

        `ties` is a square, directed matrix, or a dict of one for each kind. `words` counts words or any other
        features, and `attendance` messages in threads. `known` gives some rows' classes, which are held fixed.
        `starts` are labellings from other methods; those with the right number of groups are tried too.
        `similarity` is a square graph of who is alike, which refines friendly sides that it agrees with.
        `earlier` has the labels from a fit to less data, or -1. Nobody leaves theirs on a near toss-up.
        """
        self.check_settings()
        seed, classes = self.random_state, sorted(set((known or {}).values()), key=str)
        if self.n_clusters and len(classes) > self.n_clusters:
            raise InputError(f"The known members have {len(classes)} sides, more than the {self.n_clusters} asked for.")
        evidence, seen = self._evidence(
            ties, replies, words, attendance, {r: classes.index(c) for r, c in (known or {}).items()}
        )
        self.grounds_, evidence = grounds.establish(evidence, replies, seen.attendance, seed)
        k = self.n_clusters or (max(2, len(classes)) if classes else None)
        if k and (not (evidence.ties or evidence.words) or evidence.present.sum() < k):
            raise TooLittleData(f"Finding factions takes {k} or more citizens with ties, shared threads or words.")

        sign = self.grounds_.sign
        self.candidates_: list[assessment.Candidate] = []
        if not (k or sign):
            return self._none_found(evidence.size)
        members = evidence.core()
        core = evidence.among(members)
        self._core = members, core
        kept, held = core.split(5, np.random.default_rng(seed), words=not sign)
        if k:
            trial = search(kept, k, sign, seed)
        else:
            self.candidates_, trials = assessment.choose_number(kept, held, sign, seed)
            chosen = assessment.best(self.candidates_)
            if not chosen.usable:
                self.grounds_.basis = "outliers"
                return self._none_found(evidence.size)
            k, trial = chosen.k, [trials[chosen.k]]
        self.calibration_ = assessment.calibrate(trial[0], held) if trial else Calibration(1, 1)

        solutions = steer(core, k, sign, seed, [np.asarray(labels)[members] for labels in starts])
        solution, rounds = solutions[0], ROUNDS
        if not sign and len(np.unique(solution.labels[core.present])) < 2:
            # With nothing to find, refining ends with everyone in one group. But a split was asked for.
            solution = (search(core, k, 1, seed, rounds=(rounds := 1)) or solutions)[0]
        own_start = next((found.start for found in solutions if found.start != "another method"), "")
        stability = assessment.stability(core, np.where(core.present, solution.labels, -1), k, sign, own_start, seed)
        if core is not evidence:
            R = extend(evidence, members, solution.memberships, sign != 0)
            solution = refine(evidence, R, solution.start, sign != 0, rounds=rounds)
        if sign > 0 and similarity is not None:
            solution = polish(evidence, solution, linalg.as_counts(similarity, "similarity", evidence.size, np.float32))
        self.frozen_ = freeze(evidence, solution, self.calibration_, seen)
        self.judgement_ = self.frozen_.judge(solution.memberships * evidence.present[:, None], seen)
        self._found(evidence, solution, stability, classes, earlier)
        return self

    def variants(self) -> Iterator[Variant]:
        """The setting, its value and the labels for each of a few refits. In a large study, the core's only."""
        members, core = self._core
        for setting, value, found in refits(core, self.n_clusters_, self.grounds_.sign, self.random_state):
            labels = np.full(len(self.labels_), -1)
            labels[members] = found
            yield setting, value, labels

    def check_settings(self) -> None:
        if self.n_clusters is not None and self.n_clusters < 2:
            raise InputError(f"The number of factions must be 2 or more, not {self.n_clusters}.")

    def _evidence(
        self, ties: Any, replies: Replies | None, words: Any, attendance: Any, known: dict[int, int]
    ) -> tuple[Evidence, Observed]:
        kinds = (
            {} if ties is None else ties if isinstance(ties, Mapping) and not hasattr(ties, "shape") else {"link": ties}
        )
        sizes = [np.shape(matrix)[0] for matrix in (*kinds.values(), words, attendance) if matrix is not None]
        size = sizes[0] if sizes else 0 if replies is None else replies.citizens()
        kinds = {name: linalg.as_counts(matrix, "ties", size) for name, matrix in kinds.items()}
        if any(matrix.shape[1] != size for matrix in kinds.values()):
            raise InputError("ties must be square.")
        if (replies is not None and replies.citizens() > size) or not all(0 <= row < size for row in known):
            raise InputError(f"replies and known must name rows from 0 to {size - 1}.")
        counts = None if words is None else linalg.as_counts(words, "words", size, np.float32)
        reduced = Words.of(counts, self.random_state) if counts is not None and counts.nnz else None
        fixed = np.full(size, -1)
        fixed[list(known)] = list(known.values())
        kinds = {name: linalg.off_diagonal(matrix) for name, matrix in kinds.items()}
        evidence = grounds.gather(size, kinds, replies, reduced if reduced and reduced.basis.shape[1] else None, fixed)
        visits = None if attendance is None else linalg.as_counts(attendance, "attendance", size)
        return evidence, Observed(kinds, replies, counts, visits)

    def _none_found(self, size: int) -> Self:
        self.labels_, self.n_clusters_, self.confidence_ = np.full(size, -1), 0, np.full(size, np.nan)
        self.probabilities_, self.stability_ = np.zeros((size, 0)), np.zeros(0)
        self.known_labels_: dict[Any, int] = {}
        self.mixing_: dict[str, np.ndarray] = {}
        self.crossing_: dict[str, tuple[float, float]] = {}
        self.shares_: dict[str, float] = {}
        return self

    def _found(
        self,
        evidence: Evidence,
        solution: Solution,
        stability: np.ndarray,
        classes: list[Any],
        earlier: np.ndarray | None,
    ) -> None:
        known, R = evidence.known, solution.memberships
        probabilities = self.calibration_.probabilities(solution.log_odds)
        # The frozen model has the last word, so that it gives a fitted citizen and their double the same answer.
        judged = self.judgement_.labels
        overruled = (judged >= 0) & (judged != solution.labels)
        if solution.likeness is not None:  # it lacks the similarity graph, so it must not undo what that made sure
            overruled &= probabilities.max(axis=1) < _SURE
        probabilities[overruled] = (self.judgement_.probabilities[overruled] + 1 / R.shape[1]) / 2
        given = known >= 0
        sides = known[given]
        probabilities[given] = np.eye(R.shape[1])[sides]
        likeliest = np.where(given, known, np.where(overruled, judged, solution.labels))
        raw = likeliest = np.where(evidence.present, likeliest, -1)
        if earlier is not None:
            was = np.asarray(earlier)[:, None]
            home = (was >= 0) & (was == lasting.match(was[:, 0], raw, R.shape[1]))
            stays = (raw >= 0) & (_MOVE * (probabilities * home).sum(axis=1) > probabilities.max(axis=1))
            raw = np.where(stays, home.argmax(axis=1), raw)
        self.kept_ = raw != likeliest
        self.labels_ = linalg.by_size(raw)
        self.n_clusters_ = int(self.labels_.max()) + 1
        order = np.array([raw[np.argmax(self.labels_ == label)] for label in range(self.n_clusters_)])
        self.probabilities_, self.stability_, self.start_ = probabilities[:, order], stability[order], solution.start
        self.confidence_ = np.where(raw >= 0, probabilities[np.arange(len(raw)), raw], np.nan)
        self.known_labels_ = {name: order.tolist().index(number) for number, name in enumerate(classes)}

        self.memberships_, self.columns_ = R[:, order], order
        self.frozen_.arrays["prior"][np.setdiff1d(np.arange(R.shape[1]), order)] = -1e3  # nobody joins an empty faction
        hard = linalg.membership(self.labels_).T.toarray()
        ties = {name: kind for name, kind in evidence.ties.items() if isinstance(kind, Ties)}
        self.mixing_ = {name: kind.mixing(hard) for name, kind in ties.items()}
        self.crossing_ = {name: kind.crossing(hard) for name, kind in ties.items()}
        pull = {
            name: np.ptp(part, axis=1).clip(0, 5).sum() for name, part in terms(evidence, R).items() if name != "prior"
        }
        self.shares_ = {name: float(amount / max(sum(pull.values()), 1e-9)) for name, amount in pull.items()}
