"""What each method reads from the matrices: the same for a fit as for someone who is placed with it later."""

from typing import Any

import polars as pl
from scipy import sparse

from ..analytics import linalg
from ..analytics.matrices import Matrices
from ..results import Corpus


def texts(corpus: Corpus) -> pl.Series:
    if not corpus.threads["title"].count():
        return corpus.messages["text"]
    titles = corpus.messages.select(pl.when("post").then(corpus.threads["title"].gather(corpus.messages["thread"])))
    return with_titles(corpus.messages["text"], titles[:, 0])


def with_titles(texts: pl.Series, titles: pl.Series) -> pl.Series:
    """A thread's title counts among the words of its opening post, once."""
    apart = pl.when(~pl.lit(texts).str.starts_with(pl.lit(titles)).fill_null(False)).then(titles)
    return pl.select(pl.concat_str(apart, texts, separator="\n", ignore_nulls=True).replace("", None))[:, 0]


def for_factions(matrices: Matrices) -> dict[str, Any]:
    """The arguments of `FactionModel.fit`. Names and cited sites count as words."""
    return {
        "ties": {kind: ties for kind, ties in matrices.ties.items() if kind != "reply"},
        "replies": matrices.replies,
        "words": sparse.hstack([matrices.X, matrices.N, matrices.cited], format="csr"),
        "attendance": matrices.A,
    }


def word_ids(matrices: Matrices) -> list[str]:
    """What the columns of those words are. No stem holds a colon."""
    return [*matrices.stems, *(f"name:{id}" for id in matrices.entities), *(f"site:{id}" for id in matrices.sites)]


def tie_graph(matrices: Matrices) -> sparse.csr_array:
    """What pairGraphText reads in place of A, where threads do not tell citizens apart."""
    return linalg.damped(matrices.all_ties())


def for_communities(matrices: Matrices, parts: list[str]) -> dict[str, tuple[sparse.csr_array, str]]:
    """For these parts of the similarity graph, each matrix that it reads, and which list of ids its columns are."""
    ties = matrices.all_ties()
    offered = {
        "Citizen.cocit": ("cocit", sparse.csr_array(ties.T), "citizens"),
        "Citizen.coref": ("coref", ties, "citizens"),
        "coref.threads": ("coref", matrices.A, "threads"),
        "coref.sites": ("coref", matrices.cited, "sites"),
        "lingcoref": ("lingcoref", matrices.N, "entities"),
        "lingcocit": ("lingcocit", matrices.N_received, "entities"),
    }
    return {name: (matrix, columns) for name, (part, matrix, columns) in offered.items() if part in parts}
