"""The current stored models, read once and kept until a new run replaces them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..graphdb import entities, fits
from ..graphdb.connection import Database
from ..ingest.matcher import EntityMatcher
from ..methods import METHODS
from ..records import Entity


@dataclass
class Model:
    """One fit's model. It never changes, so all that is worked out from it belongs to one run."""

    method: str
    number: int  # of its run
    arrays: dict[str, Any]
    results: dict[str, Any]
    _places: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def can_place(self) -> bool:
        return "ids" in self.arrays

    @cached_property
    def labels(self) -> np.ndarray:
        """Each fitted citizen's label, and a last -1 for everyone else."""
        return np.append(np.nan_to_num(self.results[f"Citizen.{METHODS[self.method].label}"], nan=-1).astype(int), -1)

    @cached_property
    def matcher(self) -> EntityMatcher:
        return EntityMatcher([Entity(id, id, "", aliases) for id, aliases in self.arrays.get("aliases", ())])

    def places(self, kind: str, ids: Sequence[str]) -> np.ndarray:
        """Where each id stands in the model's list of that kind, or -1."""
        if kind not in self._places:
            own = self.results["Citizen.id"] if kind == "citizens" else self.arrays[kind]
            self._places[kind] = dict(zip(own, range(len(own)), strict=True))
        find = self._places[kind].get
        return np.array([find(id, -1) for id in ids], np.int64)

    def rows(self, array: Any, kind: str, ids: Sequence[str]) -> Any:
        """The rows of one of the model's arrays for these ids; zeros for those that it does not know."""
        places = self.places(kind, ids)
        known = np.flatnonzero(places >= 0)
        picks = sparse.csr_array((np.ones(len(known), np.float32), (known, places[known])), (len(ids), array.shape[0]))
        return picks @ array

    def columns(self, matrix: sparse.csr_array, kind: str, ids: Sequence[str]) -> sparse.csr_array:
        """A matrix whose columns are these ids, with the model's columns instead."""
        places = self.places(kind, ids)[matrix.indices]
        known = places >= 0
        starts = np.r_[0, np.cumsum(known)][matrix.indptr]
        return sparse.csr_array((matrix.data[known], places[known], starts), (matrix.shape[0], len(self.arrays[kind])))


class Models:
    def __init__(self) -> None:
        self._held: dict[str, tuple[tuple[str, int | None], Model]] = {}
        self._matcher: tuple[Any, EntityMatcher] | None = None
        self._lock = threading.Lock()

    def matcher(self, db: Database) -> EntityMatcher:
        """For the entities that the graph now holds."""
        version = entities.version(db)
        if not self._matcher or self._matcher[0] != version:
            self._matcher = version, EntityMatcher(entities.stored(db))
        return self._matcher[1]

    def latest(self, method: str) -> Model | None:
        """The model that was last read, which a new run may have replaced since."""
        return self._held[method][1] if method in self._held else None

    def get(self, db: Database, fit: dict[str, Any]) -> Model:
        """`fit` says which: its `id`, `revision`, `method` and `number`."""
        version, method = (fit["id"], fit["revision"]), fit["method"]
        with self._lock:
            if method not in self._held or self._held[method][0] != version:
                arrays = fits.contents(db, fit["id"], "model")["model"]
                self._held[method] = version, Model(method, fit["number"], arrays, fits.labels(db, fit))
            return self._held[method][1]
