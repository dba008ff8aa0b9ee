"""Which language each message is in, and that language's stop words and stems."""

import runpy
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import Stemmer
lazy from py3langid import langid

from .text import prose

_SAMPLE = 400
_SPACY_CODES = {"no": "nb"}
_MINORITY = 0.1  # a language with less of the text is read as the main one


def identify(texts: pl.Series) -> pl.Series:
    """A language code for each text. Single messages are judged only among the corpus's own languages."""
    written = texts.drop_nulls()
    sample = _openings(written.gather(np.linspace(0, len(written) - 1, min(_SAMPLE, len(written))).astype(int)))
    if not sample:
        return pl.repeat("en", len(texts), eager=True)
    identifier = _identifier()
    main = identifier.classify(" ".join(sample)[:60_000])[0]
    letters: Counter[str] = Counter()
    for text in sample:
        letters[identifier.classify(text)[0] if len(text) >= 60 else main] += len(text)
    languages = [code for code, count in letters.most_common() if count >= _MINORITY * letters.total()] or [main]
    return choose(texts, languages)


def choose(texts: pl.Series, languages: list[str]) -> pl.Series:
    """For each text, the likeliest of these languages, the first of which is the main one."""
    if len(languages) == 1:
        return pl.Series([languages[0]] * len(texts), dtype=pl.String)

    # Stop words settle most messages at a fraction of the classifier's cost.
    words = texts.str.head(300).str.to_lowercase().str.extract_all(r"\p{L}+")
    hits = [words.list.eval(pl.element().is_in(list(stop_words(code)))).list.sum().fill_null(0) for code in languages]
    votes = np.column_stack([column.to_numpy() for column in hits]).astype(int)
    chosen, ranked = np.array(languages, "U8")[votes.argmax(axis=1)], np.sort(votes, axis=1)
    unclear = np.flatnonzero(ranked[:, -1] - ranked[:, -2] < 2)
    for row, text in zip(unclear, _openings(texts.gather(unclear)), strict=True):
        chosen[row] = _identifier(*languages).classify(text)[0] if text.strip() else languages[0]
    return pl.Series(chosen)


@lru_cache(1)
def _identifier(*languages: str) -> Any:
    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
    if languages:
        identifier.set_languages(languages)
    return identifier


def _openings(texts: pl.Series) -> list[str]:
    return texts.to_frame().select(prose(pl.first().str.head(400)).str.head(300).str.to_lowercase())[:, 0].to_list()


@cache
def stop_words(language: str) -> frozenset[str]:
    """spaCy's list, read on its own: importing spaCy and a language's tokeniser would take seconds."""
    folder = Path(str(metadata.distribution("spacy").locate_file(f"spacy/lang/{_SPACY_CODES.get(language, language)}")))
    listed = runpy.run_path(str(folder / "stop_words.py"))["STOP_WORDS"] if (folder / "stop_words.py").exists() else ()
    # Words are cut at apostrophes, so "don't" and "qu'il" leave these behind.
    remains = {"en": "don doesn didn isn aren wasn weren won wouldn couldn shouldn hasn haven hadn ain"}.get(
        language, ""
    )
    return frozenset({word.strip("'’") for word in listed} | {*remains.split(), "http", "https", "www", "amp"})


def stemmer(language: str) -> Callable[[list[str]], list[str]]:
    """Snowball's stemmer. Words of a language that has none stay whole."""
    try:
        return Stemmer.Stemmer(language, 0).stemWords  # its cache only costs time where each word comes once
    except KeyError:
        return list
