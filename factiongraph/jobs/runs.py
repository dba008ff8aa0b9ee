"""Listing runs, comparing two of them, and naming groups."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ..analytics import lasting
from ..errors import InputError, require_choice
from ..graphdb import fits, holdings
from ..graphdb.connection import Database
from ..graphdb.lease import Writer
from ..methods import BY_LABEL, METHODS
from ..tabular import Tabular
from . import lineage

_LONGEST_NAME = 100


@dataclass
class Comparison(Tabular):
    """How one method's groups differ between two runs. Counts are of citizens who have a label."""

    label: str
    old: str
    new: str
    stayed: int
    moved: int
    arrived: int  # labelled in the new run only
    left: int
    # For each group: id, name, was (its size), size, and of that how many stayed, joined from another, and arrived.
    groups: list[dict[str, Any]]
    splits: dict[int, list[int]]  # old group → the new ones that are mostly made of it
    merges: dict[int, list[int]]  # new group → the old ones that mostly went into it
    movers: list[dict[str, Any]] = field(repr=False)  # id, name, from, to

    def _rows(self) -> list[dict[str, Any]]:
        return self.groups

    def _caption(self) -> str:
        return f"{self.label}, from run {self.old} to {self.new}: {self.stayed:,} stayed and {self.moved:,} moved"


def listing(db: Database) -> list[dict[str, Any]]:
    groups = {fit["run"]: len(fit["groupIds"]) for fit in fits.about(db) if fit["method"] == "factions"}
    shown = ("number", "id", "at", "scope", "savedAs", "methods", "current", "citizens", "messages", "links")
    return [{name: run.get(name) for name in shown} | {"factions": groups.get(run["id"])} for run in fits.runs(db)]


def compare(db: Database, old: str | int, new: str | int | None, methods: list[str]) -> list[Comparison]:
    """Without `new`, each method's current run."""
    for method in methods:
        require_choice("method", method, tuple(METHODS))
    history = fits.about(db)
    before = _fits_of(history, old)
    after = {fit["method"]: fit for fit in history if fit["current"]} if new is None else _fits_of(history, new)
    before, after = ({name: fit for name, fit in run.items() if fit["on"] == "Citizen"} for run in (before, after))
    if not (shared := [method for method in methods or METHODS if method in before and method in after]):
        raise InputError(
            f"Those runs have no method in common{' of those asked for' * bool(methods)} that groups citizens. "
            "See: factiongraph runs"
        )
    names = {id: name for id, name, _ in holdings.citizen_property(db, "id")}
    return [_compare(db, before[method], after[method], names) for method in shared]


def _fits_of(history: list[dict[str, Any]], run: str | int) -> dict[str, dict[str, Any]]:
    """A run is known by its number, its id, or the name that it was last saved as."""
    found = [fit["run"] for fit in history if str(run) in (str(fit["number"]), fit["run"], fit["savedAs"])]
    if not found:
        raise InputError(f"There is no run {run!r}. See the list: factiongraph runs")
    return {fit["method"]: fit for fit in history if fit["run"] == found[-1]}


def _compare(db: Database, old: dict[str, Any], new: dict[str, Any], names: dict[str, str]) -> Comparison:
    earlier, later = (lineage.labels_of(db, fit)["Citizen"].drop_nulls() for fit in (old, new))
    rows = earlier.join(later, on="id", how="full", coalesce=True).fill_null(-1).sort("id")
    was, now = rows["label"].to_numpy(), rows["label_right"].to_numpy()
    # Runs that began afresh number their groups anew, so groups are matched by their members here too.
    carries = np.append(lasting.match(was, now, int(now.max(initial=-1)) + 1), -1)
    both = (was >= 0) & (now >= 0)
    stayed = both & (carries[now] == was)
    groups = [
        {
            "id": id,
            "name": name,
            "was": int((was == carries[id]).sum()) if id < len(carries) - 1 and carries[id] >= 0 else 0,
            "size": int((members := now == id).sum()),
            "stayed": int((members & stayed).sum()),
            "joined": int((members & both & ~stayed).sum()),
            "arrived": int((members & (was < 0)).sum()),
        }
        for id, name in zip(new["groupIds"], new["groupNames"], strict=True)
    ]
    movers = [
        {"id": id, "name": names.get(id), "from": source, "to": target}
        for id, source, target in rows.filter(both & ~stayed).iter_rows()
    ]
    return Comparison(
        METHODS[new["method"]].label,
        old["run"],
        new["run"],
        int(stayed.sum()),
        len(movers),
        int(((was < 0) & (now >= 0)).sum()),
        int(((was >= 0) & (now < 0)).sum()),
        groups,
        _mostly_from(was[both], now[both]),
        _mostly_from(now[both], was[both]),
        movers,
    )


def _mostly_from(source: np.ndarray, target: np.ndarray) -> dict[int, list[int]]:
    """Each source group that makes up most of two or more target groups, with those."""
    flows = pl.DataFrame({"source": source, "target": target}).group_by("source", "target").len()
    main = flows.filter(2 * pl.col("len") > pl.col("len").sum().over("target")).sort("source", "target")
    return {
        id: parts
        for id, parts in main.group_by("source", maintain_order=True).agg("target").iter_rows()
        if len(parts) > 1
    }


def rename(writer: Writer, label: str, group: int | str, name: str) -> str:
    """`group` is an id or a name. Returns the name that it had."""
    require_choice("kind of group", label, tuple(BY_LABEL))
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A name has from 1 to {_LONGEST_NAME} characters.")
    fit = next((fit for fit in fits.about(writer.db, current=True) if METHODS[fit["method"]].label == label), None)
    if not fit or not fit["groupIds"]:
        raise InputError(f"The graph has no {label} to name. Run analyze first.")
    groups = dict(zip(fit["groupIds"], fit["groupNames"], strict=True))
    found = [id for id in groups if str(id) == str(group)] or [id for id in groups if groups[id] == group]
    if len(found) != 1:
        listed = "".join(f"\n  {id}  {called}" for id, called in list(groups.items())[:20])
        raise InputError(f"There is no one {label} {group!r}. Give one of these ids:{listed}")
    if other := [id for id in groups if groups[id] == name and id != found[0]]:
        raise InputError(f"The {label} {other[0]} is already called {name!r}. Rename that one first.")
    writer.commit(partial(fits.rename, fit=fit, summary=BY_LABEL[label].summary, id=found[0], name=name))
    return groups[found[0]]
