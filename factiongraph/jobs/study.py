"""What the methods work on: the stored corpus with its words and matrices."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics import attention, matrices
from ..analytics.linalg import membership, off_diagonal
from ..analytics.matrices import Matrices
from ..analytics.measures import pagerank
from ..analytics.nicknames import are_nicknames
from ..graphdb import export, schema
from ..graphdb.connection import Database
from ..graphdb.lease import Writer
from ..ingest import language, words
from ..progress import Progress
from ..results import Corpus, Words
from ..settings import Settings
from . import features, names
from .cache import Cache
from .lineage import Lineage
from .slices import Slice


@dataclass
class Study:
    corpus: Corpus
    words: Words
    matrices: Matrices
    comments: sparse.csr_array  # citizens × threads, without opening posts
    favourite_wall: np.ndarray
    attention_ratio: np.ndarray
    known: dict[int, str] = field(default_factory=dict)  # citizen's row → the side that the analyst gave
    lineages: defaultdict[str, Lineage] = field(default_factory=lambda: defaultdict(Lineage))  # by method
    cache: Cache = field(default_factory=Cache)
    number: int = 0  # of the run that this is for
    fitted: dict[tuple[Any, Settings], Any] = field(default_factory=dict)

    def forget(self, fit: Callable[..., Any]) -> None:
        """Let go of what a fit that runs `once` gave."""
        self.fitted = {key: model for key, model in self.fitted.items() if key[0] is not fit}

    def reading(self) -> dict[str, Any]:
        """What a stored model needs to read new messages as these were read."""
        entities = self.corpus.entities
        return {"languages": self.words.languages or ["en"], "aliases": entities.select("id", "aliases").rows()}

    def ties_by_kind(self) -> dict[str, sparse.csr_array]:
        """Replies, mentions and links. Here a comment that names no parent is a reply to the opening post."""
        messages, size, ties = self.corpus.messages, len(self.corpus.citizens), self.matrices.ties
        flat = messages.filter(pl.col("parent") < 0, ~pl.col("orphan"), ~pl.col("post"))
        opener = self.matrices.replies.opener[flat["thread"].to_numpy()]
        answers = off_diagonal(membership(flat["author"].to_numpy(), size) @ membership(opener, size).T)
        return ties | {"reply": answers + ties["reply"] if "reply" in ties else answers}

    @cached_property
    def ties(self) -> sparse.csr_array:
        first, *others = self.ties_by_kind().values()
        return sum(others, first)

    @cached_property
    def nicknames(self) -> np.ndarray:
        """For each entity, whether it is what some citizen is called."""
        return are_nicknames(self.corpus, self.corpus.mentions)

    def measures(self) -> dict[str, pl.DataFrame]:
        """The properties that every citizen and entity gets, whatever the method."""
        corpus, author = self.corpus, self.corpus.messages["author"].to_numpy()
        citizens = corpus.citizens.select(
            "id",
            messageCount=pl.Series(np.bincount(author[author >= 0], minlength=len(corpus.citizens))),
            attentionRatio=pl.Series(self.attention_ratio).fill_nan(None).round(6),
            favouriteWall=corpus.walls["name"].extend_constant(None, 1).gather(self.favourite_wall),
            pagerank=pl.Series(pagerank(self.ties)).round_sig_figs(6),
            tieWeight=pl.Series(self.ties.sum(axis=0) + self.ties.sum(axis=1), dtype=pl.Float64).round(3),
        )
        authors = np.bincount(self.matrices.N.indices, minlength=len(corpus.entities))
        return {
            "Citizen": citizens,
            "Entity": corpus.entities.select("id", authorCount=authors, isNickname=self.nicknames),
        }


def once[T](fit: Callable[[Study, Settings], T]) -> Callable[[Study, Settings], T]:
    """Keep a fitted estimator with its study, so that one method can build on another's."""

    def remembered(study: Study, settings: Settings) -> T:
        if (remembered, settings) not in study.fitted:
            study.fitted[remembered, settings] = fit(study, settings)
        return study.fitted[remembered, settings]

    return remembered


def read(
    db: Database,
    progress: Progress,
    *,
    writer: Writer | None = None,
    learn: bool = True,
    comments_only: bool = False,
    seed: int = 0,
    part: Slice | None = None,
) -> Study:
    """Export the graph, or a `part` of it. A `writer` uses the cache, and may first `learn` the names anew."""
    with progress.step("Exporting the graph"):
        corpus = schema.consistent(db, lambda: export.corpus(db))
    if part:
        part.cut(corpus)  # a mistake in it shows before the slow steps
    state, languages = schema.marker(db), None
    if writer and learn and state.get("namesRevision") != state["dataRevision"]:
        languages = language.identify(corpus.messages["text"])
        names.refresh(writer, corpus.messages, languages, progress)
        corpus.entities, corpus.mentions = export.mentions(db, corpus.messages)
    if part and not part.whole:
        corpus, languages = part.cut(corpus), None
    cache = Cache.of(db.location) if not part or part.whole else Cache()
    with progress.step("Counting words", len(corpus.messages)) as advance:
        texts = features.texts(corpus)

        def count() -> dict[str, Any]:
            spoken = language.identify(corpus.messages["text"]) if languages is None else languages
            return vars(words.count_words(texts, spoken, advance))

        counted = Words(**cache.remember("words", [texts, corpus.messages["text"]], count) if writer else count())
    corpus.messages = corpus.messages.drop("text")
    with progress.step("Building matrices"):
        return replace(of(corpus, counted, comments_only, seed), cache=cache)


def of(corpus: Corpus, counted: Words, comments_only: bool = False, seed: int = 0) -> Study:
    messages = corpus.messages
    built = matrices.build(corpus, counted, comments_only=comments_only)
    author, post = messages["author"].to_numpy(), messages["post"].to_numpy()
    in_thread = membership(messages["thread"].to_numpy(), len(corpus.threads)).T
    comments = membership(np.where(post, -1, author), len(corpus.citizens)) @ in_thread
    # Someone who only opens threads is judged by those.
    commenter = np.append(comments.sum(axis=1) > 0, False)
    counts = membership(np.where(post & commenter[author], -1, author), len(corpus.citizens)) @ in_thread
    favourite, ratio = attention.attention(counts @ built.thread_walls, built.citizens, seed)
    return Study(corpus, counted, built, comments, favourite, ratio)
