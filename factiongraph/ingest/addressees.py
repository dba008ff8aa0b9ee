"""Whom a message speaks to, where its text alone would not tell."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

import polars as pl

from . import identity
from .outline import Outline
from .references import squeezed

_MARKED = r"(?:\B@|^\+)[^\n@]{1,100}"
_WORDS, _SHORTEST = 5, 3


class Addressees:
    """With `loose`, a mention may be a name with spaces, one without its spaces, or the start of one."""

    def __init__(self, outline: Outline, loose: bool) -> None:
        self._outline, self._loose = outline, loose

    def of(self, rows: pl.DataFrame) -> list[list[str] | None]:
        found: list[list[str] | None] = [None] * len(rows)
        # Where the parent is here, the reply already says who is answered.
        said = rows.select("parent", "answers").with_row_index().drop_nulls("answers")
        for row, _, answered in said.filter(~self._outline.holds(said["parent"])).iter_rows():
            if person := identity.person(answered, ""):
                found[row] = [self._names.get(person.id[1:], person.name)]
        if self._loose:
            marked = rows.select("thread", pl.col("text").str.extract_all(_MARKED)).with_row_index()
            for row, thread, mentions in marked.filter(pl.col("text").list.len() > 0).iter_rows():
                names = filter(None, (self._meant(thread, mention) for mention in mentions))
                found[row] = list(dict.fromkeys([*(found[row] or ()), *names])) or None
        return found

    def _meant(self, thread: str, mention: str) -> str | None:
        """The longest name in the thread that the mention spells; else the only one that it begins."""
        people, words = self._people.get(thread, []), re.findall(r"[^\s,:;!?]+", mention)[:_WORDS]
        for count in range(len(words), 0, -1):
            key = squeezed("".join(words[:count]))
            place = bisect_left(people, (key, ""))
            near = [name for form, name in people[place : place + 2] if form.startswith(key)]
            if key and near and people[place][0] == key:
                return near[0]
            if count == 1 and len(key) >= _SHORTEST and len(set(near)) == 1:
                return near[0]
        return None

    @cached_property
    def _names(self) -> dict[str, str]:
        """By the source's own id, where that is not the name."""
        native = pl.col("author").str.splitn(":", 2).struct[1]
        differing = self._outline.parts.gather(
            lambda part: part.select(native, "name").filter(pl.nth(0) != pl.col("name")).unique()
        )
        return dict(differing.sort("name", descending=True).iter_rows())

    @cached_property
    def _people(self) -> dict[str, list[tuple[str, str]]]:
        """For each thread, the squeezed forms of its authors' names and ids, each with the name."""
        found = defaultdict(set)
        for part in self._outline.parts:
            for thread, id, name in part.select("thread", "author", "name").drop_nulls().unique().iter_rows():
                found[thread].add((squeezed(name), name))
                if not (native := id.partition(":")[2]).isdigit() and len(native) < 24:
                    found[thread].add((squeezed(native), name))
        return {thread: sorted(forms) for thread, forms in found.items()}
