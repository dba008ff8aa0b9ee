"""Scoring a label in the graph against classes that the user knows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..analytics.scores import agreement
from ..errors import InputError
from ..graphdb import holdings
from ..graphdb.connection import Database
from ..ingest.members import Members
from ..methods import BY_LABEL
from ..tabular import Tabular
from . import privacy


@dataclass
class Evaluation(Tabular):
    """Citizens without the property count as one more group, None in `confusion`."""

    property: str
    ami: float
    purity: float
    scored: int
    unassigned: int
    not_in_graph: int
    confusion: dict[Any, dict[str, int]]

    def _rows(self) -> list[dict[str, Any]]:
        return [{self.property: group, **counts} for group, counts in self.confusion.items()]

    def _caption(self) -> str:
        return f"{self.property}: AMI {self.ami:.3f}, purity {self.purity:.3f}, over {self.scored:,} citizens"


def from_property(db: Database, name: str) -> Members:
    """The classes that a citizen property holds, such as one of the analyst's facts."""
    classes = {id: str(value) for id, _, value in holdings.citizen_property(db, name) if value is not None}
    if not classes:
        raise InputError(f"No citizen has the property {name!r}. Load it with: factiongraph ingest --facts FILE")
    return Members(f"the property {name}", classes, {id: [id] for id in classes})


def evaluate(db: Database, truth: Members, properties: list[str]) -> list[Evaluation]:
    """With no `properties`, score each method's label that the graph holds."""
    evaluations = []
    truth.forms = truth.forms or privacy.forms(db, list(truth.classes))
    for name in properties or BY_LABEL:
        rows = holdings.citizen_property(db, name)
        if any(isinstance(value, list) for _, _, value in rows):
            raise InputError(f"{name} holds lists, so it is no label.")
        if any(value is not None for _, _, value in rows):
            classes = truth.match([id for id, _, _ in rows], [spelt for _, spelt, _ in rows])
            found = [rows[row][2] for row in classes]
            score = agreement(list(classes.values()), found)
            missing = max(0, len(truth) - len(found))
            evaluations.append(
                Evaluation(name, score.ami, score.purity, len(found), Counter(found)[None], missing, score.confusion)
            )
        elif properties:
            raise InputError(f"No citizen has the property {name!r}. Run analyze first, or name another.")
    if not evaluations:
        raise InputError("The graph has no labels yet. Run analyze first.")
    return evaluations
