"""What the faction model found, and how far to trust it, in plain sentences."""

import numpy as np

from ..analytics.factions.detection import LEAST_EFFECT, LEAST_Z
from ..analytics.factions.model import FactionModel

UNSTABLE = 0.6  # Hennig's (2007) mark for the mean Jaccard index

_SOURCES = {"openings": "answers to opening posts", "threads": "the threads attended"}
_TESTS = {
    "hostile": "answering opponents",
    "friendly": "keeping to allies",
    "attendance": "keeping to separate threads",
}


def remarks_on(model: FactionModel, ids: np.ndarray) -> list[str]:
    if not model.n_clusters_:
        return [
            f"There are no clear factions. {_why_none(model)}",
            "None were written; --k N splits the citizens anyway.",
        ]
    if model.grounds_.sign:
        sentences = [_basis(model)]
    else:
        sentences = [f"These factions are weak: unasked, there would be no clear factions. {_why_none(model)}"]
    shares = sorted(model.shares_.items(), key=lambda item: -item[1])
    if len(shown := [f"{_SOURCES.get(name, name)} {share:.0%}" for name, share in shares if share >= 0.005]) > 1:
        sentences.append(f"The evidence for members' sides: {', '.join(shown)}.")
    if model.candidates_:
        near = [c for c in model.candidates_ if c.k <= 2 * model.n_clusters_][-6:]
        scores = ", ".join(f"{c.k}: {c.score:.3f}{'' if c.usable else ' (one is a mere handful)'}" for c in near)
        sentences.append(
            f"The number of factions best predicts held-out ties for its cost ({scores}); --k sets another."
        )
    if len(shaky := ids[np.flatnonzero(model.stability_ < UNSTABLE)]):
        which = ", ".join(map(str, shaky))
        sentences.append(f"Do not trust faction{'s' * (len(shaky) > 1)} {which}: stability is under {UNSTABLE}.")
    if kept := int(model.kept_.sum()):
        sentences.append(f"{kept:,} stay in their earlier faction, because the evidence for moving them is slight.")
    return sentences


def _basis(model: FactionModel) -> str:
    basis = model.grounds_.basis
    test = model.grounds_.tests[basis]
    proof = f"(held-out test: z = {test.z:.1f}, effect {test.effect:.2f})"
    if basis == "attendance":
        return (
            f"Members keep to their own faction's threads {proof}. That can mean separate interests as well as sides."
        )
    kind = "replies" if basis == "hostile" else max(model.crossing_, key=lambda name: model.shares_[name])
    observed, chance = model.crossing_[kind]
    if basis == "hostile":
        habit = "mostly answer the other side" if observed > 0.5 else "seek out the other side"
        return f"Members {habit}: {observed:.0%} of replies cross factions, where chance gives {chance:.0%} {proof}."
    habit = "mostly keep to" if observed < 0.5 else "favour"
    within = f"{1 - observed:.0%} of {kind} stay within a faction, where chance gives {1 - chance:.0%}"
    return f"Members {habit} their own side: {within} {proof}."


def _why_none(model: FactionModel) -> str:
    grounds = model.grounds_
    if roles := grounds.roles:
        return (
            f"There are roles, not sides, like askers and answerers: a group of {roles.askers:,} opens "
            f"{roles.threads_opened:.0%} of the threads, writes {roles.answers_given:.0%} of the replies in "
            f"other people's, and receives {roles.one_way:.0%} of the replies between it and the rest."
        )
    if grounds.basis == "outliers":
        return "Only a handful of citizens stand apart from the rest."
    if not grounds.tests:
        return "There are no replies, links or shared threads to test, and words alone cannot tell a side from a topic."
    if (crowds := grounds.tests.get("attendance")) and crowds.passes:
        return "People gather in different threads, but where they meet, they answer each other like anyone else."
    tests = "; ".join(
        f"{_TESTS[name]}, z = {test.z:.1f} and effect {test.effect:.2f}" for name, test in grounds.tests.items()
    )
    return f"No split holds up on held-out ties ({tests}). Sides take z {LEAST_Z:g} and effect {LEAST_EFFECT:g}."
