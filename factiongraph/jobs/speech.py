"""How each faction speaks of one entity: the words that it uses around the name more than the others do."""

import re

import numpy as np
import polars as pl

from ..analytics import keywords
from ..analytics.linalg import binary, membership
from ..graphdb import summaries
from ..graphdb.connection import Database
from ..ingest import language, words

_MENTIONS, _AROUND, _SHOWN = 3000, 150, 12


def around(db: Database, entity: str) -> dict[int, list[str]]:
    """By faction. A word must be used by two citizens."""
    if not (rows := summaries.mentions(db, entity, _MENTIONS)):
        return {}
    name = re.compile("|".join(map(re.escape, sorted(rows[0][3] or [entity], key=len, reverse=True))), re.IGNORECASE)
    texts = pl.Series([name.sub(" ", passage(text or "", name, _AROUND)) for _, _, text, _ in rows])
    counted = words.count_all(texts, language.identify(texts))
    _, first, author = np.unique([row[0] for row in rows], return_index=True, return_inverse=True)
    factions, labels = np.unique([rows[row][1] for row in first], return_inverse=True)
    used = membership(author) @ binary(counted.counts)
    shared = np.flatnonzero(binary(used).sum(axis=0) > 1)
    best = keywords.top(used[:, shared], labels, _SHOWN) if len(shared) else []
    return {int(id): [counted.spellings[n] for n in shared[own]] for id, own in zip(factions, best, strict=False)}


def passage(text: str, sought: re.Pattern[str], around: int) -> str:
    """The part of a text around the first match, in whole words."""
    start, end = found.span() if (found := sought.search(text)) else (0, around)
    before, after = text[max(0, start - around) : start], text[end : end + around]
    before = "… " + before.partition(" ")[2] if start > around else before
    after = after.rpartition(" ")[0] + " …" if end + around < len(text) else after
    return before + text[start:end] + after
