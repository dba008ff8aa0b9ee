"""What a new fit takes over from the one before: its groups' ids and given names."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ..analytics import lasting
from ..graphdb import fits
from ..graphdb.connection import Database
from ..methods import METHODS


@dataclass
class Lineage:
    labels: dict[str, pl.DataFrame] = field(default_factory=dict)  # node label → id, label
    names: dict[int, str] = field(default_factory=dict)  # those that the analyst gave
    unused: int = 0  # no group has ever had this id, or a higher
    steady: bool = False  # whether this is that fit again, on more data

    def before(self, node: str, rows: pl.DataFrame) -> np.ndarray:
        """Each row's label in the earlier fit, or -1."""
        if node not in self.labels:
            return np.full(len(rows), -1)
        joined = rows.select("id").join(self.labels[node], on="id", how="left", maintain_order="left")
        return joined["label"].fill_null(-1).to_numpy()

    def ids(self, node: str, rows: pl.DataFrame, labels: np.ndarray) -> np.ndarray:
        """The id for each label. A last entry, -1, is for the label -1."""
        return np.append(lasting.number(self.before(node, rows), labels, self.unused), -1)

    def after(self, groups: list[dict[str, Any]]) -> int:
        return max([self.unused, *(group["id"] + 1 for group in groups)])


def read(db: Database, method: str, settings: str, saved_as: str | None, whole: bool) -> Lineage:
    """A slice takes its ids from the main labels, so that the two can be compared; failing that, from its last run."""
    history = [fit for fit in fits.about(db) if fit["method"] == method]
    main = [fit for fit in history if not fit["savedAs"]]
    history = main or [fit for fit in history if fit["savedAs"] == saved_as]
    if not history:
        return Lineage()
    unused = history[-1]["unusedId"]
    # A run that found no groups hands on those before it, unless it began afresh.
    last = next((fit for fit in reversed(history) if fit["groupIds"] or not fit["unusedId"]), history[-1])
    names = {id: name for id, name in zip(last["groupIds"], last["groupNames"], strict=True) if id in last["namedIds"]}
    steady = whole and not saved_as and last is history[-1] and last["runSettings"] == settings
    return Lineage(labels_of(db, last), names, unused, steady)


def labels_of(db: Database, fit: dict[str, Any]) -> dict[str, pl.DataFrame]:
    results, label = fits.labels(db, fit), METHODS[fit["method"]].label
    return {
        node: pl.DataFrame(
            {"id": pl.Series(results[f"{node}.id"], dtype=pl.String), "label": results[f"{node}.{label}"]}
        ).with_columns(pl.col("label").fill_nan(None).cast(pl.Int64))
        for node in fits.GROUPED
        if f"{node}.id" in results
    }
