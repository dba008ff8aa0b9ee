"""What a reviewer will ask of a run's groups: do they only repeat the walls, hold up, and beat chance?"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import sentences
from ..analytics import positions
from ..analytics.factions.variants import Variant
from ..analytics.nicknames import are_nicknames
from ..analytics.scores import agreement, kept_together
from ..methods import METHODS
from ..results import Result
from ..settings import Settings
from . import methods
from .study import Study


def add(results: dict[str, Result], study: Study, settings: Settings, *, quick: bool) -> None:
    """Put the checks among each result's diagnostics and remarks. `quick` leaves out those that fit anything again."""
    mapped = False
    for result in (results[method] for method in METHODS if method in results):
        labels = result.properties[result.on][result.label].fill_null(-1).to_numpy()
        found: dict[str, Any] = {"remarks": list(result.remarks)}
        _mark_nicknames([*result.groups, *(node for nodes in result.companions.values() for node in nodes)], study)
        if not quick and (slow_checks := getattr(methods.module(result.method), "slow_checks", None)):
            found |= slow_checks(study, settings, labels)
        if result.groups and result.on == "Citizen":
            found["repeatsWalls"] = _repeats_walls(labels, study.favourite_wall)
            if not mapped and result.leanings is not None:
                result.model["Citizen.position"], mapped = (
                    _positions(study, result.leanings, labels, settings.seed),
                    True,
                )
        result.diagnostics |= found
        result.remarks += sentences.checks(result.label, result.diagnostics)


def _mark_nicknames(groups: list[dict[str, Any]], study: Study) -> None:
    """List those of each group's keywords that are what some citizen is called, for the report to leave out."""
    groups = [group for group in groups if "keywords" in group or "threadKeywords" in group]
    column = {word: number for number, word in enumerate(study.words.spellings)}
    own = [[*group.get("keywords", ()), *group.get("threadKeywords", ())] for group in groups]
    words = sorted({word for keywords in own for word in keywords})
    marked = are_nicknames(study.corpus, study.words.counts[:, [column[word] for word in words]])
    nicknames = {word for word, is_one in zip(words, marked, strict=True) if is_one}
    for group, keywords in zip(groups, own, strict=True):
        group["nicknames"] = sorted(nicknames.intersection(keywords))


def _repeats_walls(labels: np.ndarray, walls: np.ndarray) -> dict[str, float] | None:
    """`guessed` is the share whose group is the commonest on their favourite wall; `blind`, the largest's share."""
    both = (labels >= 0) & (walls >= 0)
    if len(np.unique(walls[both])) < 2:
        return None
    score = agreement(labels[both], walls[both])
    blind = np.bincount(labels[both]).max() / both.sum()
    return {"ami": round(score.ami, 3), "guessed": round(score.purity, 3), "blind": round(float(blind), 3)}


def compared(labels: np.ndarray, variants: Iterable[Variant]) -> list[dict[str, Any]]:
    """How well the groups hold together in each refit."""
    rows = []
    for setting, value, other in variants:
        if (both := (labels >= 0) & (other >= 0)).any():
            ours, theirs = labels[both], other[both]
            kept = kept_together(theirs, ours) if 1 < len(set(theirs)) < len(set(ours)) else kept_together(ours, theirs)
            ami = agreement(ours, theirs).ami
            rows.append({"setting": setting, "value": value, "ami": round(ami, 3), "kept": round(kept, 3)})
    return rows


def _positions(study: Study, leanings: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))[: positions.MOST_DRAWN]
    blocks = [study.ties + study.ties.T, study.matrices.A, study.matrices.X]
    return positions.describe(blocks, leanings, np.sort(drawn), seed)
