"""spaCy's reading of a sample of the messages: which spans it takes for names, and of what kind."""

import importlib.util
from functools import cache
from typing import Any

import polars as pl
lazy import spacy

from .. import spread
from ..downloads import conda_package
from ..progress import Progress
from .sampling import LONGEST_READ
from .text import prose

MODELS = {"en": "en_core_web", "fr": "fr_core_news", "de": "de_core_news", "es": "es_core_news"}
_FETCHED_SIZE = {"fr": "md", "es": "md"}  # conda-forge has no small model for these
_KINDS = {"PERSON": "person", "PER": "person", "ORG": "organisation", "WORK_OF_ART": "work", "MISC": "misc"}
_PLACES = ("GPE", "LOC", "NORP", "FAC")

_TASK = 100_000  # characters given to a worker at a time


def readable(texts: pl.Series) -> pl.Series:
    """What spaCy is shown: no links, and no run of symbols long enough to stall its tokeniser."""
    shown = prose(pl.first().str.head(LONGEST_READ)).str.replace_all(r"\S{60,}", " ").str.replace_all(r"[^\S\n]+", " ")
    return texts.to_frame().select(shown)[:, 0]


def tag(texts: pl.Series, languages: pl.Series, progress: Progress) -> list[list[str]]:
    """For each text, its names as `kind:spelling`."""
    table = pl.DataFrame({"text": readable(texts), "language": languages}).with_row_index("row")
    for code in () if spread.is_remote() else languages.unique().sort():
        find_model(code, progress)  # once, before the workers look for it
    size = pl.col("text").str.len_chars().cast(pl.Int64)
    tasks = table.with_columns(task=size.cum_sum().over("language") // _TASK).partition_by("language", "task")
    workers = min(8, max(1, len(tasks) // 2))  # loading a model takes as long as a task
    found: list[list[str]] = [[] for _ in range(len(table))]
    with progress.step("Reading names with spaCy", len(table)) as advance:
        results = spread.each(
            _tag, ((task["language"][0], task["text"].to_list()) for task in tasks), processes=workers
        )
        for task, result in zip(tasks, results, strict=True):
            for row, names in zip(task["row"], result, strict=True):
                found[row] = names
            advance(len(task))
    return found


def find_model(language: str, progress: Progress) -> str:
    """The name of an installed model for the language, or else the folder of a fetched one."""
    family = MODELS.get(language, "xx_ent_wiki")
    for size in ("sm", "md", "lg"):
        if importlib.util.find_spec(f"{family}_{size}"):
            return f"{family}_{size}"
    name = f"{family}_{_FETCHED_SIZE.get(language, 'sm')}"
    package = conda_package(f"spacy-model-{name}", "3.8", progress)
    return str(next((package / "site-packages" / name).glob("*/config.cfg")).parent)


@cache
def _load(language: str) -> Any:
    unused = ["tok2vec", "tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer"]
    return spacy.load(find_model(language, Progress()), exclude=unused)  # the recogniser has a tok2vec of its own


def _tag(task: tuple[str, list[str]]) -> list[list[str]]:
    language, texts = task
    return [
        [
            f"{_KINDS.get(span.label_, 'place')}:{span.text}"
            for span in document.ents
            if (span.label_ in _KINDS or span.label_ in _PLACES) and len(span.text) <= 80
        ]
        for document in _load(language).pipe(texts, batch_size=128)
    ]
