"""Analysing some walls, or a stretch of time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
import polars as pl

from ..analytics.subset import narrow
from ..errors import InputError, TooLittleData
from ..ingest.dates import read_dates
from ..results import Corpus

_PERIODS = {  # how it is written → what completes its first day, and its length
    r"\d{4}": ("-01-01", "1y"),
    r"\d{4}-\d\d": ("-01", "1mo"),
    r"[^\W\d]+ \d{4}": ("", "1mo"),
    r"\d{8}|[^:]*[^\d:][^:]*": ("", "1d"),
}


@dataclass(frozen=True)
class Slice:
    walls: tuple[str, ...] = ()
    since: int | None = None  # milliseconds since 1970
    before: int | None = None
    save_as: str | None = None

    @classmethod
    def of(
        cls, walls: str | Sequence[str], since: Any, until: Any, save_as: str | None, date_order: str | None
    ) -> Self:
        """Both ends count: `until` a day, month or year runs to its end."""
        if save_as is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", save_as):
            raise InputError("--save-as takes up to 40 letters, digits and underscores, beginning with a letter.")
        start = None if since is None else _period(since, "--since", date_order)[0]
        end = None if until is None else _period(until, "--until", date_order)[1]
        if start is not None and end is not None and start >= end:
            raise InputError("--since must come before --until.")
        return cls((walls,) if isinstance(walls, str) else tuple(walls), start, end, save_as)

    @property
    def whole(self) -> bool:
        return not self.walls and self.since is None and self.before is None

    def __str__(self) -> str:
        parts = [f"wall {', '.join(self.walls)}"] * bool(self.walls)
        parts += [
            f"{word} {_shown(at)}" for word, at in (("from", self.since), ("before", self.before)) if at is not None
        ]
        return ", ".join(parts) or "all"

    def cut(self, corpus: Corpus) -> Corpus:
        if self.whole:
            return corpus
        kept, time = np.ones(len(corpus.messages), bool), corpus.messages["created_at"]
        if self.walls:
            walls = [row for name in self.walls for row in _wall_rows(corpus, name)]
            kept &= corpus.threads["wall"].is_in(walls).gather(corpus.messages["thread"]).to_numpy()
        if self.since is not None:
            kept &= (time >= self.since).fill_null(False).to_numpy()
        if self.before is not None:
            kept &= (time < self.before).fill_null(False).to_numpy()
        if not kept.any():
            dated = time.drop_nulls().sort()
            span = f"run from {_shown(dated[0])} to {_shown(dated[-1])}" if len(dated) else "have no dates"
            raise TooLittleData(f"No message is in the slice ({self}). The stored messages {span}.")
        return narrow(corpus, kept)


def _period(given: Any, option: str, date_order: str | None) -> tuple[int, int]:
    """The first moment of what is given, and the first after it."""
    text = str(given).strip()
    tail, length = next((period for form, period in _PERIODS.items() if re.fullmatch(form, text)), ("", "1ms"))
    start = read_dates(pl.Series(option, [text + tail]), "The slice", date_order)
    if start[0] is None:
        raise InputError(f"{option} takes a date like 2024-05-31, 2024-05 or 2024-05-31T18:00, not {text!r}.")
    return start[0], start.cast(pl.Datetime("ms")).dt.offset_by(length).dt.epoch("ms")[0]


def _shown(moment: int) -> str:
    return f"{datetime.fromtimestamp(moment / 1000, UTC):%Y-%m-%d %H:%M} UTC"


def _wall_rows(corpus: Corpus, name: str) -> list[int]:
    walls = corpus.walls
    for fits in (walls["id"] == name, walls["name"] == name, walls["name"].str.to_lowercase() == name.lower()):
        if fits.any():
            return fits.arg_true().to_list()
    listed = ", ".join(walls["name"].head(20)) + ", …" * (len(walls) > 20)
    raise InputError(
        f"No wall is called {name!r}. " + (f"The walls are: {listed}." if len(walls) else "The graph has none.")
    )
