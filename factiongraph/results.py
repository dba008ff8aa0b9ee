"""The typed records that pass from the database through the methods to the report."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

lazy import msgspec

from .methods import METHODS

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from scipy import sparse


@dataclass
class Corpus:
    """Everything that the methods may see, each table sorted by id.

    A column that points at another table holds row numbers, and -1 for none.
    """

    citizens: pl.DataFrame  # id, name
    walls: pl.DataFrame  # id, name
    threads: pl.DataFrame  # id, title, wall
    messages: pl.DataFrame  # id, author, thread, parent, orphan (its parent is missing), post, created_at, text
    entities: pl.DataFrame  # id, name, aliases
    mentions: sparse.csr_array  # messages × entities
    addresses: sparse.csr_array  # messages × citizens
    outside: pl.DataFrame  # id: cited sites, and @handles that are no citizen's
    citations: sparse.csr_array  # messages × outside
    links: dict[str, sparse.csr_array]  # kind → citizens × citizens
    actors: str = "Citizen"  # or "Wall", where walls that link to each other stand in for citizens
    wall_links: sparse.csr_array | None = None  # walls × walls, where there are such links beside citizens


@dataclass
class Words:
    """How often each message uses each stem."""

    counts: sparse.csr_array  # messages × stems
    stems: list[str]
    spellings: list[str]  # each stem's commonest spelling
    languages: list[str]


@dataclass
class Replies:
    """Who answered whom, in order of time, as row numbers. Nobody answers themselves."""

    source: np.ndarray
    target: np.ndarray
    thread: np.ndarray
    to_opening: np.ndarray  # true where the message answered is the thread's opening post
    opener: np.ndarray  # for each thread, the citizen who opened it, or -1
    time: np.ndarray | None = None  # milliseconds since 1970; 0 where unknown

    def times(self) -> np.ndarray:
        return 0 * self.thread if self.time is None else self.time

    def citizens(self) -> int:
        """The least number of rows that holds everyone named."""
        return 1 + int(max(column.max(initial=-1) for column in (self.source, self.target, self.opener)))


class Verdict(NamedTuple):
    """Someone's faction with its reasons. It is stored whole in one property, so that no reader sees half of it."""

    run: int  # the number of the run whose model gave it
    faction: int
    confidence: float
    basis: str
    reasons: list[str]

    def dump(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def load(cls, text: str) -> Verdict:
        return cls(*json.loads(text))


@dataclass
class Result:
    """What one method found, ready to be published."""

    method: str
    on: str  # the key in `properties` of the nodes that it groups
    units: str  # what its groups are made of, in the plural
    total: int  # of those units, in a group or not
    properties: dict[str, pl.DataFrame]  # node label → id and a column a property
    groups: list[dict[str, Any]]  # the properties of each summary node
    ids: np.ndarray  # the id of each of the estimator's labels, and a last -1
    unused_id: int  # no group of this method has had this id, or a higher
    remarks: list[str]  # how the groups were found, and who is in none, in plain sentences
    settings: dict[str, Any] = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    leanings: np.ndarray | None = None  # a few numbers for each unit that draw a group together on the map
    joined: bool = False  # whether MEMBER_OF joins citizens to the summary nodes
    similar: pl.DataFrame | None = None  # source, target, score
    tallies: dict[str, pl.DataFrame] = field(default_factory=dict)  # like `properties`, but kept only while current
    edges: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # type → from, to, properties between groups
    companions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # label → the properties of each node

    @property
    def label(self) -> str:
        return METHODS[self.method].label


@dataclass
class CurrentFit:
    """One method's current fit, as it is read back."""

    method: str
    on: str
    run: dict[str, Any]
    groups: list[dict[str, Any]]  # the largest first
    companions: dict[str, list[dict[str, Any]]]
    settings: dict[str, Any]
    diagnostics: dict[str, Any]

    @property
    def label(self) -> str:
        return METHODS[self.method].label

    @property
    def units(self) -> str:
        return self.groups[0]["of"] if self.groups else f"{(self.run.get('actors') or 'Citizen').lower()}s"


class Exhibit(NamedTuple):
    """Something for the report: a `table` of `heads` and `rows`, or a chart of `views.charts` with its arguments.

    Where `data` has `groups`, which are ids, the chart gets their looks instead.
    """

    name: str
    title: str
    caption: str
    chart: str
    data: dict[str, Any]
