"""Find who sides with whom, and over what, in online discussions. Start with `factiongraph.open()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DatabaseError, DownloadError, FactionGraphError, InputError, MissingKey, NotFound, TooLittleData

if TYPE_CHECKING:
    from .analytics.factions.model import FactionModel
    from .analytics.matrices import Matrices
    from .analytics.pairgraphtext import PairGraphText
    from .analytics.similarity import SimilarityGraph
    from .api import Graph, open
    from .findings import Findings
    from .jobs.lookup import Answer
    from .records import Replies
    from .settings import Settings

# Imported on first use, so that a command loads only the libraries that it needs.
_MODULES = {
    "Answer": ".jobs.lookup",
    "FactionModel": ".analytics.factions.model",
    "Findings": ".findings",
    "Graph": ".api",
    "Matrices": ".analytics.matrices",
    "PairGraphText": ".analytics.pairgraphtext",
    "Replies": ".records",
    "Settings": ".settings",
    "SimilarityGraph": ".analytics.similarity",
    "open": ".api",
}
__all__ = [
    "Answer",
    "DatabaseError",
    "DownloadError",
    "FactionGraphError",
    "FactionModel",
    "Findings",
    "Graph",
    "InputError",
    "Matrices",
    "MissingKey",
    "NotFound",
    "PairGraphText",
    "Replies",
    "Settings",
    "SimilarityGraph",
    "TooLittleData",
    "open",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'factiongraph' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
