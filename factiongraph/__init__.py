"""Find who sides with whom, and over what, in online discussions. Start with `factiongraph.open()`."""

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
lazy from .analytics.factions.model import FactionModel
lazy from .analytics.fiedler import FiedlerSplit
lazy from .analytics.matrices import Matrices
lazy from .analytics.pairgraphtext import PairGraphText
lazy from .analytics.similarity import SimilarityGraph
lazy from .analytics.stbm.model import TopicBlockModel
lazy from .analytics.text import TextClustering
lazy from .api import Graph, open
lazy from .findings import Findings
lazy from .ingest.markup import from_html, from_markdown
lazy from .ingest.readers.base import Reader, Row, Tie
lazy from .jobs.lookup import Answer
lazy from .results import Replies
lazy from .settings import Settings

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
