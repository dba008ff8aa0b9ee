"""Find who sides with whom, and over what, in online discussions. Start with `factiongraph.open()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DatabaseError, DownloadError, FactionGraphError, InputError, TooLittleData

if TYPE_CHECKING:
    from .analytics.matrices import Matrices
    from .analytics.pairgraphtext import PairGraphText
    from .analytics.similarity import SimilarityGraph
    from .api import Graph, open
    from .findings import Findings
    from .settings import Settings

# Imported on first use, so that a command loads only the libraries that it needs.
_MODULES = {
    "Findings": ".findings",
    "Graph": ".api",
    "Matrices": ".analytics.matrices",
    "PairGraphText": ".analytics.pairgraphtext",
    "Settings": ".settings",
    "SimilarityGraph": ".analytics.similarity",
    "open": ".api",
}
__all__ = [
    "DatabaseError",
    "DownloadError",
    "FactionGraphError",
    "Findings",
    "Graph",
    "InputError",
    "Matrices",
    "PairGraphText",
    "Settings",
    "SimilarityGraph",
    "TooLittleData",
    "open",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'factiongraph' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
