"""The settings of an analysis. The command line makes an option of each."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError
from .methods import DEFAULTS


def _setting(default: Any, help: str, *methods: str) -> Any:
    return field(default=default, metadata={"help": f"{', '.join(methods)}: {help}".lstrip(": "), "methods": methods})


_PAIRS, _ALIKE = "pairgraphtext", "similarity"


@dataclass(frozen=True)
class Settings:
    k: int | None = _setting(None, "The number of groups. By default each method chooses.")
    seed: int = _setting(0, "The seed of every random choice.")
    keyword_score: str = _setting("log-odds", "How keywords are ranked: log-odds, or ratio (the paper's Φ).")

    kc: int | None = _setting(None, "clusters of citizens, if not k.", _PAIRS)
    kp: int | None = _setting(None, "clusters of threads, if not k.", _PAIRS)
    text_weight: float = _setting(1.0, "0 ignores text, 1 balances it, inf uses text alone.", _PAIRS)
    weighting: str = _setting("scaled", "how words are weighted: scaled, plain or tfidf.", _PAIRS)
    alpha: float = _setting(0.05, "the share of call-response pairs that is kept.", _PAIRS)
    call_response: str = _setting("learned", "the call-response matrix: learned, ones or identity.", _PAIRS)
    comments_only: bool = _setting(False, "count only citizens' comments, as the paper does.", _PAIRS)

    system: str = _setting("linglink", "link, ling, linglink, or a sum such as cocit+lingcocit.", _ALIKE)
    algorithm: str = _setting("newman", "newman, louvain or leiden.", _ALIKE)
    names: int = _setting(1000, "F, how many of the commonest names are compared.", _ALIKE)
    dimensions: int = _setting(50, "R, the dimensions that names are reduced to.", _ALIKE)
    neighbours: int = _setting(100, "K, the neighbours that each citizen keeps; 0 keeps all.", _ALIKE)

    topics: int | None = _setting(None, "the number of topics. stbm chooses; the lda vocabulary has 5.", "stbm", "text")
    grain: str = _setting(
        "citizen", "group each citizen or wall; text also thread or citizen-in-thread.", "fiedler", "text"
    )
    laplacian: str = _setting("regularised", "regularised or plain.", "fiedler")
    cut: str = _setting("sign", "at the vector's sign, or by a sweep for the lowest conductance.", "fiedler")
    vocabulary: str = _setting("all", "all words, the commonest tenth, or lda.", "text")
    topic_words: int = _setting(30, "the words of each topic in the lda vocabulary.", "text")
    words: str = _setting("tfidf", "how words are weighted: tfidf or counts.", "text")
    route: str = _setting("kmeans", "kmeans on principal components, or agglomerative.", "text")
    components: int = _setting(50, "the number of principal components.", "text")
    min_size: int | None = _setting(None, "the least size of a cluster. By default 1% of the documents.", "text")

    def of(self, methods: Collection[str]) -> dict[str, Any]:
        """The settings that a run of these methods records. Setting one that only another would read is an error."""
        own = {name: getattr(self, name) for name in read_by([*DEFAULTS, *methods])}
        for setting in fields(self):
            if setting.name not in own and getattr(self, setting.name) != setting.default:
                add = " or ".join(f"--method {name}" for name in setting.metadata["methods"])
                raise InputError(f"--{setting.name.replace('_', '-')} is for a method that is not run. Add {add}.")
        return own


def read_by(methods: Collection[str]) -> list[str]:
    """The names of the settings that bear on any of these methods."""
    return [s.name for s in fields(Settings) if not s.metadata["methods"] or set(methods) & set(s.metadata["methods"])]
