"""The settings of an analysis. The command line makes an option of each."""

from dataclasses import dataclass, field
from typing import Any


def _setting(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Settings:
    k: int | None = _setting(None, "The number of groups. By default each method chooses.")
    seed: int = _setting(0, "The seed of every random choice.")
    keyword_score: str = _setting("log-odds", "How keywords are ranked: log-odds, or ratio (the paper's Φ).")

    kc: int | None = _setting(None, "pairgraphtext: clusters of citizens, if not k.")
    kp: int | None = _setting(None, "pairgraphtext: clusters of threads, if not k.")
    text_weight: float = _setting(1.0, "pairgraphtext: 0 ignores text, 1 balances it, inf uses text alone.")
    weighting: str = _setting("scaled", "pairgraphtext: how words are weighted: scaled, plain or tfidf.")
    alpha: float = _setting(0.05, "pairgraphtext: the share of call-response pairs that is kept.")
    call_response: str = _setting("learned", "pairgraphtext: the call-response matrix: learned, ones or identity.")
    comments_only: bool = _setting(False, "pairgraphtext: count only citizens' comments, as the paper does.")

    system: str = _setting("linglink", "similarity: link, ling, linglink, or a sum such as cocit+lingcocit.")
    algorithm: str = _setting("newman", "similarity: newman, louvain or leiden.")
    names: int = _setting(1000, "similarity: F, how many of the commonest names are compared.")
    dimensions: int = _setting(50, "similarity: R, the dimensions that names are reduced to.")
    neighbours: int = _setting(100, "similarity: K, the neighbours that each citizen keeps; 0 keeps all.")
