"""Taking citizens out of what will be passed around: also where a keyword or a name in the text is one of theirs."""

import re
from dataclasses import replace
from typing import Any

from ..ingest.references import squeezed
from ..results import CurrentFit
from .overview import Overview

OFTEN, VERY_OFTEN = 5, 25  # citizens who mention a name; and one that is part of a citizen's name
_PERSONAL = ("leaders", "central-conversations", "contested-threads")


def without_citizens(overview: Overview) -> Overview:
    """A wall's name stays even if it is a citizen's too, as a politician's page is."""
    answers, fitted = overview.answers, overview.of("pairgraphtext")
    walls = [row["wall"] for row in answers["factions-by-wall"]] + (
        fitted.diagnostics.get("walls", []) if fitted else []
    )
    public = {wall for wall in walls if not _is_own_page(wall)}
    names = {name.lstrip("@").partition("@")[0] for name in overview.names.values() if name and name not in public}
    whole = {form for name in names for form in (squeezed(name), re.sub(r"\d", "", squeezed(name)))}
    of_walls = {squeezed(part) for wall in public for part in (wall, *re.split(r"[\s-]", wall))}
    whole |= set(map(squeezed, overview.nicknames)) - of_walls
    parts = {part.casefold() for name in names for part in re.findall(r"[^\W\d_]{2,}", name)}

    def word(text: str) -> bool:
        return squeezed(text) not in whole

    def entity(name: str) -> bool:
        authors = overview.entities.get(name, 0)
        least = VERY_OFTEN if parts.issuperset(re.findall(r"[^\W\d_]{2,}", name.casefold())) else OFTEN
        return authors >= least and word(name) and all(word(part) or authors >= VERY_OFTEN for part in name.split())

    def worded(own: dict[str, Any]) -> dict[str, Any]:
        kept = {key: list(filter(word, own.get(key, ()))) for key in ("keywords", "threadKeywords")}
        name = own["name"] if own.get("named") else ", ".join(kept["keywords"][:3]) or f"group {own['id']}"
        return own | kept | {"name": name, "nicknames": []}

    def group(own: dict[str, Any]) -> dict[str, Any]:
        return worded(own) | {"names": list(filter(entity, own["names"])), "walls": list(map(_wall, own["walls"]))}

    def found(each: CurrentFit) -> CurrentFit:
        changed = {"callResponse": [], "walls": list(map(_wall, each.diagnostics.get("walls", ())))}
        companions = {label: list(map(worded, nodes)) for label, nodes in each.companions.items()}
        groups = list(map(group, each.groups))
        return replace(each, groups=groups, companions=companions, diagnostics=each.diagnostics | changed)

    kept = {
        "entities-by-faction": [row for row in answers["entities-by-faction"] if entity(row["name"])],
        "sites-by-faction": [row for row in answers["sites-by-faction"] if _is_public_site(row, answers, whole)],
        "factions-by-wall": [row | {"wall": _wall(row["wall"])} for row in answers["factions-by-wall"]],
    }
    return replace(
        overview,
        found=list(map(found, overview.found)),
        answers=answers | kept | {name: [] for name in _PERSONAL},
        points=[point | {"id": None} for point in overview.points],
        entities={name: authors for name, authors in overview.entities.items() if entity(name)},
        names={},
        nicknames=[],
    )


def _is_public_site(row: dict[str, Any], answers: dict[str, list[dict[str, Any]]], names: set[str]) -> bool:
    authors = sum(other["authors"] for other in answers["sites-by-faction"] if other["site"] == row["site"])
    return authors >= OFTEN and not names & {squeezed(row["site"]), squeezed(row["site"].partition(".")[0])}


def _is_own_page(wall: str) -> bool:
    """Reddit gives each account a wall."""
    return wall.startswith(("u_", "u/", "/u/"))


def _wall(name: str) -> str:
    return "a user's own page" if _is_own_page(name) else name
