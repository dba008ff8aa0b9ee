"""Counting stems in messages."""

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

_UNSPACED = r"[\p{Thai}\p{Lao}\p{Hiragana}\p{Katakana}\p{Han}]"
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
    """Count every stem. They are sorted, and each is shown as its commonest spelling."""
    counts, spellings, stems = _count_spellings(texts, languages, advance)
    uses = np.bincount(counts.indices, counts.data, len(stems))
    shown: dict[str, str] = {}
    for stem, _, spelling in sorted(zip(stems, (-uses).tolist(), spellings, strict=True)):
        shown.setdefault(stem, spelling)
    column = dict(zip(shown, range(len(shown)), strict=True))
    to_stems = _ones(
        np.arange(len(stems)), np.array([column[stem] for stem in stems], np.int32), (len(stems), len(shown))
    )
    return Words(counts @ to_stems, list(shown), list(shown.values()), [])


def _count_spellings(
    texts: pl.Series, languages: pl.Series, advance: Advance
) -> tuple[sparse.csr_array, list[str], list[str]]:
    """Messages × spellings, with each spelling's stem. Each distinct word is stemmed once."""
    columns: dict[str, dict[str, int]] = {code: {} for code in languages.unique()}
    spellings: list[str] = []
    stems: list[str] = []
    parts = []
    table = pl.DataFrame({"text": texts, "language": languages})
    for chunk in table.iter_slices(_CHUNK):
        rows, places = [], []
        for (code,), part in chunk.with_row_index("row").partition_by("language", as_dict=True).items():
            tokens = _tokens(part, code)
            known = columns[code]
            distinct = tokens["word"].unique().to_list()
            fresh = sorted(word for word in distinct if word not in known)
            known.update(zip(fresh, range(len(spellings), len(spellings) + len(fresh)), strict=True))
            spellings += fresh
            stems += language.stemmer(code)(fresh)
            rows.append(tokens["row"].to_numpy())
            place = tokens["word"].replace_strict(distinct, [known[word] for word in distinct], return_dtype=pl.Int32)
            places.append(place.cast(pl.Int32).to_numpy())
        parts.append(_ones(np.concatenate(rows), np.concatenate(places), (len(chunk), len(spellings))))
        advance(len(chunk))
    for matrix in parts:
        matrix.resize((matrix.shape[0], len(spellings)))
    return sparse.vstack(parts or [sparse.csr_array((0, 0), dtype=np.float32)], format="csr"), spellings, stems


def _tokens(messages: pl.DataFrame, code: str) -> pl.DataFrame:
    words = prose(pl.col("text")).str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}]+")
    every = messages.lazy().select("row", word=words).explode("word").drop_nulls()
    tokens = every.filter(~pl.col("word").is_in(list(language.stop_words(code)))).collect()
    unspaced = tokens["word"].str.contains(_UNSPACED)
    if unspaced.any():  # where no space parts words, pairs of characters stand in for them
        pairs = [(row, run[i : i + 2]) for row, run in tokens.filter(unspaced).rows() for i in range(len(run) - 1)]
        tokens = pl.concat([tokens.filter(~unspaced), pl.DataFrame(pairs, schema=tokens.schema, orient="row")])
    return tokens.filter(pl.col("word").str.len_chars() <= 40)


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns)), shape=shape)
