"""The last result of each slow step, kept in the workspace under a hash of all that it was made from."""

import hashlib
import shutil
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..graphdb.archive import pack, unpack
from ..graphdb.connection import Location

_MAKERS = ("factiongraph", "numpy", "polars", "PyStemmer", "scikit-learn", "scipy", "spacy")


@dataclass
class Cache:
    folder: Path | None = None  # without one, nothing is kept

    @classmethod
    def of(cls, location: Location) -> Cache:
        return cls(None if location.uri else location.workspace.home / "cache")

    def remember(self, step: str, inputs: Iterable[Any], work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """A cache that cannot be read or written only costs time."""
        if not self.folder:
            return work()
        file = self.folder / f"{step}-{_digest([*map(metadata.version, _MAKERS), *inputs])}"
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile):
            return unpack(file.read_bytes())
        made = work()
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            for old in self.folder.glob(f"{step}-*"):
                old.unlink()
            file.write_bytes(pack(made, compressed=False))
        return made

    def clear(self) -> None:
        if self.folder and self.folder.exists():
            shutil.rmtree(self.folder)


def _digest(inputs: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for given in inputs:
        if isinstance(given, pl.Series):
            given = given.hash().to_numpy()
        for part in (given.shape, given.indptr, given.indices, given.data) if sparse.issparse(given) else (given,):
            digest.update(
                hashlib.sha256(
                    np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
                ).digest()
            )
    return digest.hexdigest()[:32]
