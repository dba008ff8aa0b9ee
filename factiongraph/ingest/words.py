"""Counting stems in messages."""

import re
from collections import Counter

import numpy as np
import polars as pl
from scipy import sparse

from ..progress import Advance
from ..records import Words
from . import language
from .text import prose

MIN_SHARE = 0.001
MIN_MESSAGES = 2
MAX_STEMS = 6000  # the call-response matrix is stems × stems

_WORDS = prose(pl.first()).str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}]+")
# Thai, Lao, kana and Han
_UNSPACED = re.compile(
    r"[\u0e00-\u0eff\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff]"
)
_CHUNK = 20_000


def count_words(texts: pl.Series, languages: pl.Series, advance: Advance = lambda _: None) -> Words:
    """Count the stems that at least 0.1% of the messages hold."""
    every = count_all(texts, languages, advance)
    messages = np.bincount(every.counts.indices, minlength=len(every.stems))
    common = np.flatnonzero(messages >= max(MIN_MESSAGES, MIN_SHARE * texts.count()))
    kept = np.sort(common[np.argsort(-messages[common], kind="stable")[:MAX_STEMS]])
    counts = every.counts[:, kept]
    counts.sort_indices()
    spoken = languages.value_counts(name="n").sort("n", languages.name, descending=True)[:, 0].to_list()
    return Words(counts, [every.stems[i] for i in kept], [every.spellings[i] for i in kept], spoken)


def count_all(texts: pl.Series, languages: pl.Series, advance: Advance = lambda _: None) -> Words:
    """Count every stem. They are sorted, and each is shown as its commonest spelling.

    All but finding the words is done once for each distinct word.
    """
    codes, distinct, parts = languages.to_list(), dict[tuple[str, str], int](), []
    for start in range(0, len(texts), _CHUNK):
        chunk, own = texts.slice(start, _CHUNK), np.array(codes[start : start + _CHUNK])
        lengths, tokens = _tokens(chunk)
        words, rows = tokens.unique(), np.repeat(np.arange(len(chunk)), lengths)
        numbers, spelt = tokens.cast(pl.Enum(words)).to_physical().to_numpy(), words.to_list()
        columns = np.zeros(len(rows), np.int32)
        for code in dict.fromkeys(codes[start : start + _CHUNK]):
            spoken = (own == code)[rows]
            used, column = np.flatnonzero(np.bincount(numbers[spoken])), np.zeros(len(spelt), np.int32)
            column[used] = [distinct.setdefault((code, spelt[number]), len(distinct)) for number in used.tolist()]
            columns[spoken] = column[numbers[spoken]]
        parts.append(_ones(rows, columns, (len(chunk), len(distinct))))
        advance(len(chunk))
    for matrix in parts[:-1]:
        matrix.resize((matrix.shape[0], len(distinct)))
    if len(parts) != 1:
        parts = [sparse.vstack(parts or [sparse.csr_array((0, 0), dtype=np.float32)], format="csr")]
    return _by_stem(parts[0], list(distinct))


def _tokens(texts: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """How many words each text has, and all the words in a row."""
    words = texts.to_frame().select(_WORDS)[:, 0]
    return words.list.len().to_numpy(), words.explode().drop_nulls()


def _by_stem(counts: sparse.csr_array, words: list[tuple[str, str]]) -> Words:
    """From counts of each (language, word), without stop words."""
    totals, found = np.bincount(counts.indices, counts.data, len(words)).astype(int).tolist(), []
    uses: Counter[tuple[str, str]] = Counter()
    for code in {code for code, _ in words}:
        stop = language.stop_words(code)
        kept = [
            (n, part)
            for n, (own, word) in enumerate(words)
            if own == code and word not in stop
            for part in _parts(word)
        ]
        for (number, part), stem in zip(kept, language.stemmer(code)([part for _, part in kept]), strict=True):
            found.append((number, stem))
            uses[stem, part] -= totals[number]
    shown: dict[str, str] = {}
    for stem, _, spelling in sorted((stem, fewer, spelling) for (stem, spelling), fewer in uses.items()):
        shown.setdefault(stem, spelling)
    column = dict(zip(shown, range(len(shown)), strict=True))
    rows, columns = np.array([n for n, _ in found], np.int32), np.array([column[stem] for _, stem in found], np.int32)
    return Words(counts @ _ones(rows, columns, (len(words), len(shown))), list(shown), list(shown.values()), [])


def _parts(word: str) -> list[str]:
    """Where no space parts words, pairs of characters stand in for them."""
    if not word.isascii() and _UNSPACED.search(word):
        return [word[i : i + 2] for i in range(len(word) - 1)]
    return [word] if len(word) <= 40 else []


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns)), shape=shape)
