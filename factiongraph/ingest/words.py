"""Counting stems in messages."""

import itertools
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy import sparse

from .. import spread
from ..progress import Advance
from ..results import Words
from . import language
from .text import apply, prose

MIN_SHARE = 0.001
MIN_MESSAGES = 2
MAX_STEMS = 6000  # the call-response matrix is stems × stems

_WORDS = prose(pl.first()).str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}]+").list.join(" ")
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
    columns, parts = itertools.count(), []
    known: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(columns.__next__))
    chunks = ((texts.slice(start, _CHUNK), languages.slice(start, _CHUNK)) for start in range(0, len(texts), _CHUNK))
    for own, used, starts in spread.each(_tokens, chunks, threads=2):
        numbers = np.zeros(sum(map(len, own.values())), np.int32)
        for code, words in own.items():
            numbers[list(words.values())] = list(map(known[code].__getitem__, words))
        parts.append((numbers[used], starts))
        advance(len(starts) - 1)
    size = next(columns)
    to_stems, shown = _stems(known, sum((np.bincount(used, minlength=size) for used, _ in parts), np.zeros(size, int)))
    counts = [
        sparse.csr_array((np.ones(len(used), np.float32), used, starts), (len(starts) - 1, size)) @ to_stems
        for used, starts in parts or [(np.zeros(0, np.int32), np.zeros(1, np.int32))]
    ]
    return Words(counts[0] if len(counts) == 1 else sparse.vstack(counts, "csr"), list(shown), list(shown.values()), [])


def _tokens(chunk: tuple[pl.Series, pl.Series]) -> tuple[dict[str, dict[str, int]], np.ndarray, np.ndarray]:
    """A number for each word of each language, the numbers of the words as they come, and where each text starts."""
    codes, numbers, used, starts = chunk[1].to_list(), itertools.count(), array("i"), [0]
    known: dict[str, defaultdict[str, int]] = {code: defaultdict(numbers.__next__) for code in dict.fromkeys(codes)}
    for code, words in zip(codes, apply(chunk[0], _WORDS), strict=True):
        used.extend(map(known[code].__getitem__, words.split()))
        starts.append(len(used))
    return {code: dict(words) for code, words in known.items()}, np.asarray(used), np.array(starts, np.int32)


def _stems(known: Mapping[str, Mapping[str, int]], totals: np.ndarray) -> tuple[sparse.csr_array, dict[str, str]]:
    """Distinct words × stems, without stop words; and each stem's commonest spelling."""
    rows, stems, uses = [], [], Counter[tuple[str, str]]()
    for code, words in known.items():
        stop = language.stop_words(code)
        kept = [(row, part) for word, row in words.items() if word not in stop for part in _parts(word)]
        own, parts = [row for row, _ in kept], [part for _, part in kept]
        found = language.stemmer(code)(parts)
        for key, total in zip(zip(found, parts, strict=True), totals[own].tolist(), strict=True):
            uses[key] = uses.get(key, 0) - total
        rows += own
        stems += found
    shown: dict[str, str] = {}
    for stem, _, spelling in sorted((stem, fewer, spelling) for (stem, spelling), fewer in uses.items()):
        shown.setdefault(stem, spelling)
    column = dict(zip(shown, range(len(shown)), strict=True))
    where = np.array(rows, np.int32), np.array([column[stem] for stem in stems], np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), where), (len(totals), len(shown))), shown


def _parts(word: str) -> list[str]:
    """Where no space parts words, pairs of characters stand in for them."""
    if not word.isascii() and _UNSPACED.search(word):
        return [word[i : i + 2] for i in range(len(word) - 1)]
    return [word] if len(word) <= 40 else []
