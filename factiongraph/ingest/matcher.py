"""Finding known names in any amount of text."""

from collections.abc import Iterator, Sequence

import polars as pl
from ahocorasick_rs import AhoCorasick, MatchKind

from ..records import Entity
from .text import apply, prose

GAP = r"[^\p{L}\p{M}\p{N}]+"
# Each word gets a space of its own on either side, so that neighbouring names do not overlap.
_SPACED = " " + prose(pl.first()).str.replace_all(GAP, "  ").str.strip_chars() + " "


class Matcher:
    """Matches whole words, case and all, whatever punctuation stands between them. The longest spelling wins."""

    def __init__(self, spellings: Sequence[str]) -> None:
        patterns = apply(pl.Series(spellings, dtype=pl.String), _SPACED)
        self._automaton = AhoCorasick(patterns, matchkind=MatchKind.LeftmostLongest, store_patterns=False)

    def find(self, texts: pl.Series) -> Iterator[tuple[int, int]]:
        """(row, number of the spelling) for each hit."""
        for start in range(0, len(texts), 20_000):
            for row, text in enumerate(apply(texts.slice(start, 20_000), _SPACED), start):
                for spelling, _, _ in self._automaton.find_matches_as_indexes(text):
                    yield row, spelling


class EntityMatcher:
    def __init__(self, entities: Sequence[Entity]) -> None:
        self._owners = [entity.id for entity in entities for _ in entity.aliases]
        self._matcher = Matcher([alias for entity in entities for alias in entity.aliases])

    def mentions(self, texts: pl.Series) -> list[tuple[int, str]]:
        """Distinct (row, entity id) pairs."""
        hits = self._matcher.find(texts) if self._owners else ()
        return list(dict.fromkeys((row, self._owners[spelling]) for row, spelling in hits))
