"""Which side is someone on, and why? This module stays light: a stored citizen's answer needs no model."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from json import JSONDecodeError
from typing import Any

lazy from rapidfuzz import fuzz, process

from ..errors import DatabaseError, InputError, NotFound, TooLittleData
from ..graphdb import directory, fits
from ..graphdb.connection import Database, met_a_write
from ..graphdb.directory import Match
from ..results import Verdict
from ..tabular import Tabular
from . import privacy

TOO_LITTLE = (
    "Too little evidence. It takes a reply or link to or from someone who was in the last run, or a few words that "
    "this study's citizens use. More of their messages would help, with the ids of those that they answer."
)
NO_FACTIONS = "The last run found no clear factions. More data would help; analyze --k N insists on a split."
_NOT_STORED = "For someone who is not stored, give their messages or text."
_PATIENCE = 120  # seconds for which a run that is being published may keep a lookup waiting
_SUGGESTED = 100  # unknown names in one request that get suggestions


@dataclass
class Answer:
    """`faction` is None where it declines, and `reasons` then says what would help."""

    name: str
    faction: int | None = None
    factionName: str | None = None
    confidence: float | None = None
    reasons: list[str] = field(default_factory=list)
    run: str = ""
    id: str | None = None  # None for a name that nobody has
    basis: str | None = None  # fitted, known, placed, or for someone who is not stored, unstored
    asked: str = ""  # the name as it was given


class Answers(Tabular, list[Answer]):
    def _rows(self) -> list[dict[str, Any]]:
        return [vars(answer) for answer in self]


class Torn(Exception):
    """What was read belongs to two runs, since one was being published."""


Reading = Callable[[], list[Answer]]


def within_one_run(readings: Sequence[Reading]) -> list[Answer]:
    """Reads are not snapshots. Each stored answer says which run it is from, so a mixture shows, and is read again."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            answers = [answer for read in readings for answer in read()]
            if len({answer.run for answer in answers}) <= 1:
                return answers
        except Torn, JSONDecodeError:
            pass
        except DatabaseError as error:
            if not met_a_write(error):
                raise
        time.sleep(0.05)
    raise DatabaseError("The citizens' labels are not those of the current run. Run: factiongraph analyze")


def only_source(marker: dict[str, Any], *, any_will_do: bool = False) -> str:
    sources = marker.get("sources") or ["default"]
    if "default" in sources:
        return "default"
    if len(sources) > 1 and not any_will_do:
        raise InputError(f"The graph has the sources {', '.join(sorted(sources))}. Say which is meant with --source.")
    return min(sources)


def current_fit(db: Database, state: directory.State) -> dict[str, Any]:
    if len(state.fits) == 1:
        if state.fits[0]["actors"] == "Wall":
            raise TooLittleData("The last run grouped walls, not citizens. Query their labels, or analyze again.")
        return state.fits[0]
    if state.fits or any(fit["method"] == "factions" and not fit["savedAs"] for fit in fits.about(db)):
        raise Torn
    raise TooLittleData("There are no factions to look anyone up in yet. Run: factiongraph analyze")


def finding(db: Database, marker: dict[str, Any], names: Sequence[str], source: str | None) -> Reading:
    """An answer for each citizen who goes by one of the names, and one without an id for each unknown name."""
    forms = privacy.forms(db, names, source, marker)

    def read() -> list[Answer]:
        state, found = directory.state_and_citizens(db, forms)
        fit, answers = current_fit(db, state), []
        unknown = [name for name in forms if not found[name]]
        near = near_names(db, unknown[:_SUGGESTED]) if unknown else {}
        for name in names:
            answers += [_of_citizen(fit, citizen, name) for citizen in found[name]]
            if not found[name]:
                reason = str(not_found(name, near.get(name, [])))
                answers.append(Answer(name, reasons=[reason], run=fit["run"], asked=name))
        return answers

    return read


def _of_citizen(fit: Mapping[str, Any], citizen: Match, asked: str) -> Answer:
    return answer(fit, Verdict.load(citizen.answer) if citizen.answer else None, citizen.name, citizen.id, asked)


def answer(fit: Mapping[str, Any], verdict: Verdict | None, name: str, id: str, asked: str) -> Answer:
    if verdict is None:
        return Answer(
            name, reasons=[TOO_LITTLE if fit["groupIds"] else NO_FACTIONS], run=fit["run"], id=id, asked=asked
        )
    if verdict.run != fit["number"]:
        raise Torn
    called = fit["groupNames"][fit["groupIds"].index(verdict.faction)]
    return Answer(
        name, verdict.faction, called, verdict.confidence, verdict.reasons, fit["run"], id, verdict.basis, asked
    )


def near_names(db: Database, typed: Sequence[str]) -> dict[str, list[str]]:
    lengths = [len(name) for name in typed]
    names = sorted(set(directory.names(db, min(lengths) // 2, 2 * max(lengths) + 6)))
    return {
        name: [
            near
            for near, _, _ in process.extract(name, names, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=65)
        ]
        for name in typed
    }


def not_found(name: str, near: list[str], otherwise: str = _NOT_STORED) -> NotFound:
    hint = f"Did you mean {', '.join(near)}?" if near else otherwise
    return NotFound(f"No citizen is called {name[:200]!r}. {hint}")
