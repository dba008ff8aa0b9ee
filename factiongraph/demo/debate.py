"""A seeded debate with planted sides and issues, at any size."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import InputError
from . import phrases

PAPER_SIZE = 594_685  # comments in the pairGraphText paper's study, by 92,226 citizens in 3,239 threads
SMALLEST, LARGEST = 500, 6_000_000

_ON_OWN_ISSUE = 0.85
_ANSWERS_POST = 0.25
_ANSWERS_OPPONENT = 0.8
_START = 1_767_225_600  # 2026-01-01
_CHUNK = 200_000


@dataclass
class Debate:
    """Messages in order of thread and time, as row numbers, and what was planted in each citizen and thread."""

    author: np.ndarray
    thread: np.ndarray
    parent: np.ndarray  # -1 for an opening post
    side: np.ndarray
    issue: np.ndarray
    thread_issue: np.ndarray


def plan(size: int, rng: np.random.Generator) -> Debate:
    """Who writes where and answers whom. Activity is uneven, and has the paper's proportions at the paper's size."""
    if not SMALLEST <= size <= LARGEST:
        raise InputError(f"The size must be from {SMALLEST:,} to {LARGEST:,} comments, not {size:,}.")
    citizens = round(size * 92_226 / PAPER_SIZE * min(1, (size / PAPER_SIZE) ** 0.12))
    threads = max(40, round(size * 3239 / PAPER_SIZE))
    issues = len(phrases.SUBJECTS)
    side, issue = rng.integers(2, size=citizens), rng.integers(issues, size=citizens)
    thread_issue = np.arange(threads) % issues

    activity, appeal = rng.lognormal(0, 1.3, citizens), rng.lognormal(0, 0.8, threads)
    author = np.r_[np.arange(citizens), rng.choice(citizens, size - citizens, p=activity / activity.sum())]
    topic = np.where(rng.random(size) < _ON_OWN_ISSUE, issue[author], rng.integers(issues, size=size))
    thread, openers = np.empty(size, int), np.empty(threads, int)
    for one in range(issues):
        about = np.flatnonzero(thread_issue == one)
        thread[topic == one] = rng.choice(about, (topic == one).sum(), p=appeal[about] / appeal[about].sum())
        openers[about] = rng.choice(np.flatnonzero(issue == one), len(about))
    author, thread = np.r_[openers, author], np.r_[np.arange(threads), thread]
    order = np.lexsort((np.r_[np.zeros(threads), 1 + rng.random(size)], thread))
    author, thread = author[order], thread[order]

    # A reply goes to one of the last few messages in the thread from the side that it seeks.
    rows = np.arange(len(author))
    post = np.searchsorted(thread, thread)
    sought = np.where(rng.random(len(rows)) < _ANSWERS_OPPONENT, 1 - side[author], side[author])
    parent = post.copy()
    for one in range(2):
        theirs = np.r_[-1, np.flatnonzero(side[author] == one)]
        recent = theirs[(np.searchsorted(theirs, rows) - rng.geometric(0.3, len(rows))).clip(0)]
        parent = np.where(sought == one, np.maximum(recent, post), parent)
    parent = np.where(rng.random(len(rows)) < _ANSWERS_POST, post, parent)
    return Debate(author, thread, np.where(rows == post, -1, parent), side, issue, thread_issue)


def write(folder: Path, size: int, seed: int = 0, filler: pl.Series | None = None) -> Path:
    """Write messages.csv, and the planted sides.csv and issues.csv. Texts from `filler` are added at random."""
    rng = np.random.default_rng(seed)
    debate = plan(size, rng)
    folder.mkdir(parents=True, exist_ok=True)
    handles = _numbered("user", np.arange(len(debate.side)))
    planted = {
        "sides": pl.Series(phrases.SIDES)[debate.side],
        "issues": pl.Series(list(phrases.SUBJECTS))[debate.issue],
    }
    for name, labels in planted.items():
        pl.DataFrame({"author": handles, "label": labels}).write_csv(folder / f"{name}.csv")
    post = np.searchsorted(debate.thread, debate.thread)
    opened = _START + np.sort(rng.integers(90 * 86_400, size=len(debate.thread_issue)))
    with (folder / "messages.csv").open("wb") as file:
        for start in range(0, len(post), _CHUNK):
            rows = np.arange(start, min(start + _CHUNK, len(post)))
            thread = debate.thread[rows]
            text = _texts(debate.side[debate.author[rows]], debate.thread_issue[thread], rng)
            if filler is not None:
                text = text + " " + filler[rng.integers(len(filler), size=len(rows))]
            table = {
                "id": _numbered("m", rows),
                "thread_id": _numbered("m", post[rows]),
                "parent_id": _numbered("m", debate.parent[rows]),
                "author": handles[debate.author[rows]],
                "wall": pl.Series(phrases.WALLS)[thread % len(phrases.WALLS)],
                "created_at": pl.from_epoch(pl.Series(opened[thread] + 240 * (rows - post[rows]))),
                "text": text,
            }
            pl.DataFrame(table).write_csv(file, include_header=start == 0, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    return folder / "messages.csv"


def _numbered(prefix: str, numbers: np.ndarray) -> pl.Series:
    return prefix + pl.Series(numbers).replace(-1, None).cast(pl.String).str.zfill(5)


def _texts(side: np.ndarray, issue: np.ndarray, rng: np.random.Generator) -> pl.Series:
    def say(choices: list[list[str]], group: np.ndarray, chance: float) -> pl.Series:
        """A sentence from each message's group of `choices`, or nothing."""
        pick = group * len(choices[0]) + rng.integers(len(choices[0]), size=len(group))
        return pl.Series([f"{c} " for one in choices for c in one] + [""])[
            np.where(rng.random(len(group)) < chance, pick, -1)
        ]

    def mostly(group: np.ndarray) -> np.ndarray:
        return np.where(rng.random(len(group)) < 0.9, group, 1 - group)

    remarks = [
        [r.format(*pair) for r in phrases.REMARKS for pair in permutations(s, 2)] for s in phrases.SUBJECTS.values()
    ]
    citations = [[c.format(name) for c in phrases.CITATIONS for name in names] for names in phrases.ORGANISATIONS]
    text = say(remarks, issue, 1) + say([list(verdicts) for verdicts in phrases.VERDICTS], mostly(side), 0.5)
    text += say(citations, mostly(side), 0.5)
    text += say([[f"See https://{site}/plan" for site in sites] for sites in phrases.SITES], side, 0.05)
    return text.str.strip_chars()
