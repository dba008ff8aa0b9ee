"""From a fit to the few arrays that judge someone new."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...results import Replies
from .. import linalg
from . import ties
from .attendance import Attendance
from .evidence import Evidence
from .frozen import FrozenFactions, Observed, moments, rooms
from .odds import WORD_WEIGHT, Calibration
from .refine import Solution, prior


def freeze(evidence: Evidence, solution: Solution, calibration: Calibration, seen: Observed) -> FrozenFactions:
    R, replies, attendance = solution.memberships, seen.replies, seen.attendance
    kinds = {name: kind for name, kind in {**evidence.ties, "openings": evidence.openings}.items() if kind is not None}
    arrays: dict[str, Any] = {"kinds": list(kinds), "echoes": evidence.echoes, "prior": prior(evidence, R)}
    for name, kind in kinds.items():
        if isinstance(kind, Attendance):
            assert attendance is not None
            rates = np.zeros((attendance.shape[1], R.shape[1]), np.float32)
            rates[linalg.is_shared(attendance)] = np.log(kind.rates(R)[0])
            arrays["threads.rates"] = rates
            continue
        arrays[f"{name}.mixing"] = kind.mixing(R)
        if kind.directed:
            arrays[f"{name}.unit"] = kind.unit
            for way, axis in (("to", 0), ("from", 1)):
                arrays[f"{name}.{way}"] = kind.observed.sum(axis=axis) @ R / kind.observed.sum()
        elif replies:
            arrays["replies.rooms"], arrays["replies.present"] = _present(replies, R)
    if evidence.words:
        weights, offsets = (WORD_WEIGHT * part for part in evidence.words.model(R))
        if solution.likeness is not None:  # finding a newcomer's neighbours would take all of the similarity graph
            more_weights, more_offsets = evidence.words.imitation(solution.likeness)
            weights, offsets = weights + more_weights, offsets + more_offsets
            calibration = replace(calibration, temperature=calibration.temperature / solution.shrink)
        arrays["words.rarity"] = evidence.words.rarity.astype(np.float32)
        arrays["words.weights"], arrays["words.offsets"] = weights.astype(np.float32), offsets
    arrays["calibration"] = asdict(calibration)
    return FrozenFactions(arrays)


def _present(replies: Replies, R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When each slice of a thread starts, and the factions' shares of its replies. A last row has those of all."""
    peer = np.flatnonzero(~replies.to_opening)
    peer = peer[np.argsort(replies.thread[peer], kind="stable")]
    thread, time = replies.thread[peer], replies.times()[peer]
    first = np.unique(ties.slices(thread), return_index=True)[1]
    opens_thread = np.r_[True, np.diff(thread[first]) > 0]
    starts = np.unique(moments(thread[first], np.where(opens_thread, 0, time[first])))
    ends = R[replies.source[peer]] + R[replies.target[peer]]
    everyone = ends.mean(axis=0) / 2
    present = np.vstack([linalg.membership(rooms(starts, thread, time), len(starts)) @ ends + everyone, everyone])
    return starts, (present / present.sum(axis=1, keepdims=True)).astype(np.float32)
