"""What a split into factions could rest on in this data, if anything."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from ...results import Replies
from .. import linalg
from ..matrices import to_openings
from . import roles
from .attendance import Attendance
from .detection import LEAST_Z, Trial, held_out_test
from .evidence import Evidence
from .roles import Roles
from .ties import Ties
from .words import Words

_SCARCE = 0.25  # ties are scarce if fewer than this share of those who share threads have one
_APART = 0.05  # two crowds hardly meet if no more than this share of visits is to the other's threads


@dataclass
class Grounds:
    """`basis` is "hostile", "friendly" or "attendance" for sides, and else "roles", "outliers" or "none"."""

    basis: str
    tests: dict[str, Trial] = field(default_factory=dict)
    roles: Roles | None = None

    @property
    def sign(self) -> int:
        return {"hostile": -1, "friendly": 1, "attendance": 1}.get(self.basis, 0)


def gather(
    size: int, ties: dict[str, sparse.csr_array], replies: Replies | None, words: Words | None, known: np.ndarray
) -> Evidence:
    """Replies, and each other kind of tie unless it mostly repeats an earlier one."""
    evidence = Evidence(size, {}, words, known)
    covered = sparse.csr_array((size, size))
    if replies is not None and len(replies.source):
        covered = sparse.csr_array((np.ones(len(replies.source)), (replies.source, replies.target)), (size, size))
        evidence.ties |= _among_peers(replies, size)
        if replies.to_opening.any():
            evidence.openings = Ties.given(to_openings(replies, size))
    evidence.echoes = [name for name, counts in ties.items() if _repeats(counts, covered)]
    for name, counts in sorted(ties.items(), key=lambda kind: -kind[1].nnz):
        if not _repeats(counts, covered):
            evidence.ties[f"{name} ties"] = Ties.given(counts)
            covered = covered + counts
    return evidence


def _repeats(counts: sparse.csr_array, earlier: sparse.csr_array) -> bool:
    return counts.multiply(earlier).nnz >= 0.8 * counts.nnz


def _among_peers(replies: Replies, size: int) -> dict[str, Ties | Attendance]:
    if not (peer := ~replies.to_opening).any():
        return {}
    ties = Ties.replies(replies.source[peer], replies.target[peer], replies.thread[peer], size)
    return {"replies": ties} if ties.observed.nnz else {}


def establish(
    evidence: Evidence, replies: Replies | None, attendance: sparse.csr_array | None, seed: int
) -> tuple[Grounds, Evidence]:
    """Test the ties, and where they say nothing, attendance. Also returns the evidence that the fit should use."""
    found = None
    if replies:
        found, among_rest = roles.set_aside(replies, evidence.size)
        if found:  # there may still be sides among those who answer
            others = {name: kind for name, kind in evidence.ties.items() if name != "replies"}
            evidence = replace(evidence, ties=_among_peers(among_rest, evidence.size) | others)
    members = evidence.core()
    core, tests = evidence.among(members), {}
    if isinstance(peers := core.ties.get("replies"), Ties):
        tests["hostile"] = held_out_test(peers, -1, seed)
        if replies and tests["hostile"].passes:
            side = np.zeros(evidence.size)
            side[members] = peers.contrasts(-1, 1, seed)[:, 0]
            split = roles.in_split(replies, side)
            return Grounds("roles" if split else "hostile", tests, split), evidence
    if core.graph is not None:
        tests["friendly"] = held_out_test(core.graph, 1, seed)
        if tests["friendly"].passes:
            return Grounds("friendly", tests), evidence
    if found:
        return Grounds("roles", tests, found), evidence

    if attendance is not None:
        shared = linalg.shared_columns(attendance)
        if shared.shape[1] > 1:
            visits = Attendance(linalg.with_data(shared, np.log1p(shared.data)))
            crowds = replace(evidence, ties={"threads": visits}, openings=None)
            core = crowds.among(crowds.core())
            assert core.graph is not None
            tests["attendance"] = test = held_out_test(core.graph, 1, seed)
            scarce = np.mean(evidence.degree[visits.degree > 0] > 0) < _SCARCE
            if test.passes and (scarce or _camps(core.graph, core.words, seed)):
                return Grounds("attendance", tests), crowds
            if scarce:
                evidence = crowds
    return Grounds("none", tests), evidence


def _camps(visits: Ties, words: Words | None, seed: int) -> bool:
    """Whether there are two crowds that hardly meet, and that words tell apart too."""
    side = np.sign(visits.contrasts(1, 1, seed))
    if words is None or visits.crossing(np.hstack([side > 0, side < 0]).astype(float))[0] > _APART:
        return False
    side = side[: len(words.writes)]
    agreement = words.predictions(side)[0] * (side - side.mean())
    return bool(agreement.sum() > LEAST_Z * np.linalg.norm(agreement))
