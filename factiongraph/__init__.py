"""Find who sides with whom, and over what, in online discussions. Start with `factiongraph.open()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    ClusterError,
    DatabaseError,
    DownloadError,
    FactionGraphError,
    InputError,
    MissingKey,
    NotConverged,
    NotFound,
    TooLittleData,
)

if TYPE_CHECKING:
    from .analytics.factions.model import FactionModel
    from .analytics.fiedler import FiedlerSplit
    from .analytics.matrices import Matrices
    from .analytics.pairgraphtext import PairGraphText
    from .analytics.similarity import SimilarityGraph
    from .analytics.stbm.model import TopicBlockModel
    from .analytics.text import TextClustering
    from .api import Graph, open
    from .findings import Findings
    from .ingest.markup import from_html, from_markdown
    from .ingest.readers.base import Reader, Row, Tie
    from .jobs.lookup import Answer
    from .results import Replies
    from .settings import Settings

# Imported on first use, so that a command loads only the libraries that it needs.
_MODULES = {
    "Answer": ".jobs.lookup",
    "FactionModel": ".analytics.factions.model",
    "FiedlerSplit": ".analytics.fiedler",
    "TextClustering": ".analytics.text",
    "TopicBlockModel": ".analytics.stbm.model",
    "Findings": ".findings",
    "Graph": ".api",
    "Matrices": ".analytics.matrices",
    "PairGraphText": ".analytics.pairgraphtext",
    "Reader": ".ingest.readers.base",
    "Replies": ".results",
    "Row": ".ingest.readers.base",
    "Settings": ".settings",
    "SimilarityGraph": ".analytics.similarity",
    "Tie": ".ingest.readers.base",
    "from_html": ".ingest.markup",
    "from_markdown": ".ingest.markup",
    "open": ".api",
}
__all__ = [
    "Answer",
    "ClusterError",
    "DatabaseError",
    "DownloadError",
    "FactionGraphError",
    "FactionModel",
    "FiedlerSplit",
    "Findings",
    "Graph",
    "InputError",
    "Matrices",
    "MissingKey",
    "NotConverged",
    "NotFound",
    "PairGraphText",
    "Reader",
    "Replies",
    "Row",
    "Settings",
    "SimilarityGraph",
    "TextClustering",
    "Tie",
    "TooLittleData",
    "TopicBlockModel",
    "from_html",
    "from_markdown",
    "open",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'factiongraph' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
