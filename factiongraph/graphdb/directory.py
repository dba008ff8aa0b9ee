"""Finding citizens by what a user calls them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .connection import Database
from .fits import ABOUT
from .schema import MARKER

Forms = Mapping[str, Sequence[str]]

STATE = f"""OPTIONAL MATCH {MARKER} RETURN coalesce(properties(marker), {{}}),
    COLLECT {{ MATCH (f:Fit {{current: true}})-[:PART_OF]->(r) WHERE f.method = 'factions' RETURN {ABOUT} }}"""
# A citizen with a basis but no answer is being rewritten. The basis is no JSON, which tells the reader to try again.
ANSWER = "coalesce(c.factionAnswer, c.factionBasis)"
_FIND = """COLLECT {
    UNWIND $forms AS form
    UNWIND CASE WHEN form CONTAINS ':' THEN [''] ELSE [] END + [source IN marker.sources | source + ':'] AS lead
    WITH form, lead, [source IN marker.sources WHERE lead + form STARTS WITH source + ':'][0] + ':' AS source
    WITH form, lead, source, substring(lead + form, size(source)) AS bare WHERE source IS NOT NULL
    CALL (source, bare, lead) {
        MATCH (c:Citizen {id: source + bare}) RETURN c, CASE lead WHEN '' THEN 0 ELSE 1 END AS closeness
        UNION ALL
        MATCH (c:Citizen {handle: source + toLower(bare)})
        RETURN c, CASE c.name WHEN bare THEN 2 ELSE 3 END AS closeness
    }
    RETURN [form, closeness, c.id, c.name, %s]
}"""


class Match(NamedTuple):
    id: str
    name: str
    answer: str | None  # what a lookup says of them, as it is stored


class State(NamedTuple):
    marker: dict[str, Any]
    fits: list[dict[str, Any]]  # the current one of the faction model; while a run is being published, none or two


def find(db: Database, forms: Forms) -> dict[str, list[Match]]:
    """For each key, the citizens who have one of its forms as their id or name."""
    return state_and_citizens(db, forms)[1]


def state(db: Database) -> State:
    return State(*db.read(STATE)[0])


def state_and_citizens(db: Database, forms: Forms) -> tuple[State, dict[str, list[Match]]]:
    ((marker, fits, rows),) = db.read(
        f"{STATE}, {_FIND % ANSWER}", forms=list({f for each in forms.values() for f in each})
    )
    return State(marker, fits), _choose(forms, rows)


def _choose(forms: Forms, rows: list[list]) -> dict[str, list[Match]]:
    """A whole id means one citizen. Else each source gives its closest: by id, by name, or by name in another case."""
    matches: dict[str, list[tuple[int, Match]]] = {}
    for form, closeness, *citizen in rows:
        matches.setdefault(form, []).append((closeness, Match(*citizen)))
    chosen = {}
    for key, each in forms.items():
        found = sorted((match for form in each for match in matches.get(form, ())), key=lambda match: match[0])
        best: dict[str, int] = {}
        kept = (
            citizen
            for closeness, citizen in found
            if closeness == best.setdefault(citizen.id.partition(":")[0], closeness) and (found[0][0] or not closeness)
        )
        chosen[key] = list({citizen.id: citizen for citizen in sorted(kept, key=lambda citizen: citizen.id)}.values())
    return chosen


def names(db: Database, shortest: int, longest: int) -> list[str]:
    """The names of about this length."""
    cypher = (
        "MATCH (c:Citizen) WHERE c.name IS NOT NULL AND $shortest <= size(c.name) <= $longest RETURN collect(c.name)"
    )
    return db.column(cypher, shortest=shortest, longest=longest)
