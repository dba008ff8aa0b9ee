"""A whole graph as parts of plain data, and back into an empty database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..records import COMMIT_ROWS, batches
from . import schema
from .connection import Database
from .values import flatten, revive

_MOST_RELATIONSHIPS = 50_000  # in one part
_OF_THE_MOMENT = ("writer", "lastCommit")  # properties of the marker


class Nodes(NamedTuple):
    """Nodes with the same labels and keys. Their `numbers` mean nothing outside one dump."""

    labels: list[str]
    keys: list[str]
    timed: list[str]  # those keys whose values are zoned times, as text
    numbers: list[int]
    rows: list[list[Any]]


class Relationships(NamedTuple):
    type: str
    starts: list[int]
    ends: list[int]
    properties: list[dict[str, Any]]


# The driver takes longer over one zoned time than over all the rest of a message, so they travel as text.
_NODES = """UNWIND $numbers AS number MATCH (n) WHERE id(n) = number
WITH number, labels(n) AS labels, keys(n) AS keys, properties(n) AS own
WITH number, labels, keys, own, [key IN keys WHERE own[key] IS :: ZONED DATETIME] AS timed
RETURN labels, keys, timed, collect(number),
    collect([key IN keys | CASE WHEN key IN timed THEN toString(own[key]) ELSE own[key] END])"""
_RELATIONSHIPS = """UNWIND $numbers AS number MATCH (a)-[r]->(b) WHERE id(a) = number
RETURN type(r), collect(number), collect(id(b)), collect(properties(r))"""


def numbers(db: Database) -> np.ndarray:
    """Of every node in a workspace; on a user's own server, of those under our labels."""
    labels = ":" + "|".join(schema.KEYED) if db.location.uri else ""
    cypher = f"MATCH (n{labels}) WHERE NOT (n:FactionGraph AND n.id = 'lease') RETURN collect(id(n))"
    return np.unique(np.array(db.column(cypher), np.int64))


def nodes(db: Database, wanted: np.ndarray) -> Iterator[list[Nodes]]:
    for part in batches(wanted.tolist(), COMMIT_ROWS):
        groups = []
        for labels, keys, timed, own, rows in db.read(_NODES, numbers=part):
            kept = [n for n, key in enumerate(keys) if key not in _OF_THE_MOMENT or "FactionGraph" not in labels]
            plain = [[flatten(row[n]) for n in kept] for row in rows]
            groups.append(Nodes(labels, [keys[n] for n in kept], timed, own, plain))
        yield groups


def relationships(db: Database, wanted: np.ndarray) -> Iterator[list[Relationships]]:
    """Those with both ends among the `wanted`."""
    for part in batches(wanted.tolist(), COMMIT_ROWS):
        groups = []
        for kind, starts, ends, properties in db.read(_RELATIONSHIPS, numbers=part):
            inside = np.flatnonzero(wanted[np.searchsorted(wanted, ends).clip(max=len(wanted) - 1)] == ends).tolist()
            for own in batches(inside, _MOST_RELATIONSHIPS):
                plain = [{key: flatten(value) for key, value in properties[n].items()} for n in own]
                groups.append(Relationships(kind, [starts[n] for n in own], [ends[n] for n in own], plain))
        yield groups


def definitions(db: Database) -> list[str]:
    """The statements that make the constraints and indexes; on a user's own server, ours."""
    rows = db.read("SHOW CONSTRAINTS YIELD name, createStatement") + db.read(
        """SHOW INDEXES YIELD name, createStatement, type, owningConstraint
        WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN name, createStatement"""
    )
    return [statement for name, statement in rows if not db.location.uri or schema.is_ours(name)]


def size(db: Database) -> tuple[int, int]:
    """The nodes and relationships of a database."""
    return tuple(db.read("RETURN COUNT { () }, COUNT { ()-->() }")[0])


class Loader:
    """Give it all the nodes first."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._made: dict[int, int] = {}

    def nodes(self, groups: Iterable[Nodes]) -> None:
        cypher = """UNWIND $rows AS row CREATE (n:$($labels)) SET n = row[0]
            FOREACH (place IN range(1, size($timed)) | SET n[$timed[place - 1]] = datetime(row[place]))
            RETURN collect(id(n))"""
        for labels, keys, timed, own, values in groups:
            rows = []
            for row in values:
                properties = dict(zip(keys, map(revive, row), strict=True))
                rows.append([properties, *[properties.pop(key) for key in timed]])
            self._made.update(zip(own, self._run(cypher, labels=labels, timed=timed, rows=rows)[0][0], strict=True))

    def relationships(self, groups: Iterable[Relationships]) -> None:
        cypher = """UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0]
            UNWIND row[1] AS link MATCH (b) WHERE id(b) = link[0] CREATE (a)-[r:$($type)]->(b) SET r = link[1]"""
        for kind, starts, ends, properties in groups:
            rows = defaultdict(list)
            for start, end, own in zip(starts, ends, properties, strict=True):
                rows[self._made[start]].append([self._made[end], {key: revive(value) for key, value in own.items()}])
            self._run(cypher, type=kind, rows=list(rows.items()))

    def _run(self, cypher: str, **parameters: Any) -> list[Any]:
        return self._db.transact(lambda tx: tx.run(cypher, parameters).values())
