"""All that a report shows, read from the graph."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ..analytics import positions
from ..errors import TooLittleData
from ..graphdb import fits, imports, schema, summaries
from ..graphdb.connection import Database
from ..methods import METHODS
from ..results import CurrentFit
from . import status
from .library import Rows, ask


@dataclass
class Overview:
    """The first of `found` that has groups leads. `answers` has the library's rows, by question."""

    found: list[CurrentFit]
    answers: dict[str, Rows]
    points: Rows  # x, y, group, activity and id of the citizens on the map
    entities: dict[str, int]  # name → how many citizens mention it, for the groups' names and the commonest
    skipped: Counter[str]
    imports: int
    changed: int  # messages and links since the leading run
    unlabelled: int
    names: dict[str, str] = field(repr=False)  # citizens', by id
    nicknames: list[str] = field(repr=False)  # words and entities that are what some citizen is called

    @property
    def lead(self) -> CurrentFit:
        return next((each for each in self.found if each.groups), self.found[0])

    def of(self, method: str) -> CurrentFit | None:
        return next((each for each in self.found if each.method == method), None)

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        whole = self.answers["overview"][0]
        return whole["first"] and (whole["first"], whole["last"])


def read(db: Database) -> Overview:
    return schema.consistent(db, lambda: _read(db))


def current(db: Database) -> list[CurrentFit]:
    about, runs = {fit["method"]: fit for fit in fits.about(db, current=True)}, {r["id"]: r for r in fits.runs(db)}
    return [
        CurrentFit(
            name,
            fit["on"],
            runs[fit["run"]],
            summaries.groups(db, method.summary),
            {label: summaries.companions(db, label) for label in method.companions},
            **fits.contents(db, fit["id"], "settings", "diagnostics"),
        )
        for name, method in METHODS.items()
        if (fit := about.get(name))
    ]


def _read(db: Database) -> Overview:
    if not (found := current(db)):
        raise TooLittleData("There are no findings to show yet. Run: factiongraph analyze")
    lead = next((each for each in found if each.groups), found[0])
    label = {"label": lead.label}
    questions: dict[str, dict[str, Any]] = {
        **{name: {} for name in ("overview", "gaps", "who-answers-whom", "concentration")},
        **dict.fromkeys(("factions-by-wall", "leaders", "central-conversations", "sites-by-faction"), label),
        "faction-share-over-time": label | {"unit": "day"},
        "entities-by-faction": {"limit": 40},
        "contested-threads": {"limit": 8},
    }
    with ThreadPoolExecutor(1) as pool:  # the server answers while the map is laid out
        asked = {name: pool.submit(partial(ask, db, name, **given)) for name, given in questions.items()}
        citizens = summaries.citizens(db, lead.run.get("actors") or "Citizen", lead.label)
        points = _points(db, lead, citizens) if lead.on == "Citizen" else []
        answers = {name: rows.result() for name, rows in asked.items()}
    loaded = imports.listing(db)
    named = [name for each in found for group in each.groups for name in group["names"]]
    nodes = [node for each in found for own in (each.groups, *each.companions.values()) for node in own]
    return Overview(
        found,
        answers,
        points,
        summaries.entity_authors(db, named),
        sum((Counter(json.loads(item.get("skipped", "{}"))) for item in loaded), Counter()),
        len(loaded),
        next(run["changed"] for run in status.status(db)["runs"] if run["method"] == lead.method),
        citizens["group"].null_count() if lead.on == "Citizen" else 0,
        dict(citizens.select("id", "name").iter_rows()),
        summaries.nicknames(db) + [word for node in nodes for word in node.get("nicknames", ())],
    )


def _points(db: Database, lead: CurrentFit, citizens: pl.DataFrame) -> Rows:
    ids, described = fits.positions(db, f"{lead.run['id']}:{lead.method}")
    if described is None or not len(drawn := np.flatnonzero(~np.isnan(described).any(axis=1))):
        return []
    x, y = positions.layout(described[drawn].astype(np.float64), lead.run["seed"]).T
    places = pl.DataFrame({"id": [ids[row] for row in drawn], "x": x, "y": y})
    return places.join(citizens.drop("name").drop_nulls("group"), on="id", maintain_order="left").to_dicts()
