"""How far the labels in the graph agree with each other, with the walls, and with known classes."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..analytics.scores import agreement
from ..errors import InputError
from ..graphdb import fits, holdings
from ..graphdb.connection import Database
from ..ingest.members import Members
from ..methods import METHODS
from ..tabular import Tabular
from . import privacy

Labels = dict[str, Any]  # citizen's id → label, for those who have one


@dataclass
class Concordance(Tabular):
    """A row for each label: its `groups` and `citizens`, and its AMI with each label, `walls` and `truth`."""

    rows: list[dict[str, Any]]
    remarks: list[str]

    def _rows(self) -> list[dict[str, Any]]:
        return self.rows

    def _caption(self) -> str:
        return " ".join(self.remarks)


def concordance(db: Database, truth: Members | None, properties: list[str]) -> Concordance:
    """With no `properties`, each method's current and saved labels."""
    history = sorted(fits.about(db), key=lambda fit: (bool(fit["savedAs"]), list(METHODS).index(fit["method"])))
    nodes = {
        f"{fit['savedAs']}_" * bool(fit["savedAs"]) + METHODS[fit["method"]].label: fit["on"]
        for fit in history
        if fit["current"] or fit["savedAs"]
    }
    labels = {name: _labels(db, nodes.get(name, "Citizen"), name) for name in properties or nodes}
    if absent := [name for name in properties if not labels[name]]:
        raise InputError(f"No citizen has the property {absent[0]!r}. Run analyze first, or name another.")
    if not (labels := {name: own for name, own in labels.items() if own}):
        raise InputError("The graph has no labels of citizens yet. Run analyze first.")

    pairs = {frozenset(pair): _ami(*(labels[name] for name in pair)) for pair in combinations(labels, 2)}
    walls, classes = _labels(db, "Citizen", "favouriteWall"), _classes(db, truth) if truth else {}
    rows = []
    for name, own in labels.items():
        row = {"label": name, "groups": len(set(own.values())), "citizens": len(own)}
        row |= {
            f"{other} AMI" if other in (*row, "walls", "truth") else other: pairs.get(frozenset((name, other)), 1.0)
            for other in labels
        }
        row["walls"] = _ami(own, walls) if len(set(walls.values())) > 1 else None
        rows.append(row | ({"truth": _ami({id: own.get(id) for id in classes}, classes)} if truth else {}))

    remarks = ["Each figure is an AMI over the citizens who have both labels: 1 is the same grouping, and 0 is chance."]
    remarks.append("A citizen's wall is their favourite." if len(set(walls.values())) > 1 else "No walls differ.")
    if truth:
        remarks.append(f"Against the truth, {len(classes):,} are scored, and those without a label are one more group.")
    remarks += [
        f"{name} is a label of {nodes[name].lower()}s: a citizen counts for the one that most of their messages have."
        for name in labels
        if nodes.get(name, "Citizen") != "Citizen"
    ]
    return Concordance(rows, remarks)


def _labels(db: Database, node: str, name: str) -> Labels:
    if node != "Citizen":
        return {id: label for id, label, _ in sorted(holdings.label_of_messages(db, node, name), key=lambda r: r[::-1])}
    labels = {id: value for id, _, value in holdings.citizen_property(db, name) if value is not None}
    if any(isinstance(value, list) for value in labels.values()):
        raise InputError(f"{name} holds lists, so it is no label.")
    return labels


def _classes(db: Database, truth: Members) -> Labels:
    truth.forms = privacy.forms(db, list(truth.classes))
    ids, names, _ = map(list, zip(*holdings.citizen_property(db, "id"), strict=True))
    return {ids[row]: own for row, own in truth.match(ids, names).items()}


def _ami(one: Labels, other: Labels) -> float | None:
    both = sorted(one.keys() & other.keys())
    return round(agreement([one[id] for id in both], [other[id] for id in both]).ami, 4) + 0.0 if both else None
