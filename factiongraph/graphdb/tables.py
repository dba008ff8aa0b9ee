"""The graph as plain tables, with whatever properties its nodes have."""

import json
import re
from typing import Any

import polars as pl

from ..methods import DEFAULTS, METHODS
from . import export
from .connection import Database
from .values import plain

_BOOKKEEPING = {
    *("handle", "factionAnswer", "importNames", "importLists", "importClaims", "imports", "names", "quotedFrom"),
    *("awaitsParent", "threadInferred", "inferred", "unsettled", "addressed", "parentId", "createdAt", "editedAt"),
}
_FIRST = (
    "id",
    "name",
    "title",
    "faction",
    "factionName",
    "factionConfidence",
    *(method.label for method in METHODS.values()),
)
_GROUPS = {
    method.plural if method.default else re.sub("(?<=.)(?=[A-Z])", "-", label).lower() + "s": label
    for method in METHODS.values()
    for label in (method.summary, *method.companions)
}
_WALL = "[(n)-[:ON_WALL]->(w) | w.name][0]"
_JOINED = {  # a table's label, and the columns that are no property of its nodes
    "citizens": ("Citizen", {}),
    "threads": ("Thread", {"wall": _WALL, "messages": "COUNT { (n)<-[:IN_THREAD]-() }"}),
    "messages": (
        "Message",
        {
            "thread_id": "[(n)-[:IN_THREAD]->(t) | t.id][0]",
            "parent_id": "n.parentId",
            "author_id": "[(c)-[:WROTE]->(n) | c.id][0]",
            "created_at": "n.createdAt.epochMillis",
            "edited_at": "n.editedAt.epochMillis",
        },
    ),
    "walls": ("Wall", {}),
    "entities": ("Entity", {}),
}
NAMES = (*_JOINED, *_GROUPS, "mentions")


def held(db: Database) -> list[str]:
    """The tables, less those of methods that are no default and were not run."""
    usual = [METHODS[name].summary for name in DEFAULTS]
    absent = [n for n, label in _GROUPS.items() if label not in usual and not db.read(f"MATCH (g:{label}) RETURN 1")]
    return [name for name in NAMES if name not in absent]


def table(db: Database, name: str) -> pl.DataFrame:
    if name == "mentions":
        return export.pairs(db, "Entity", "<-[:MENTIONS]-").select(message="other", entity="id")
    label, joined = _JOINED.get(name) or (_GROUPS[name], {})
    keys = db.column(f"MATCH (n:{label}) UNWIND keys(n) AS key RETURN collect(DISTINCT key)")
    hidden = set() if name in _GROUPS else _BOOKKEEPING
    own = sorted(set(keys) - hidden - {"id", *joined}, key=lambda key: ([*_FIRST, key].index(key), key))
    cells = ", ".join(["n.id", *joined.values()])
    body = f"WITH [{cells}] + [key IN $keys | n[key]]"
    if name in _GROUPS:  # which are few, and whose ids are numbers
        rows = db.column(f"MATCH (n:{label}) WITH n ORDER BY n.id {body} AS row RETURN collect(row)", keys=own)
    else:
        rows = [row for page in export.pages(db, label, body, keys=own) for row in page]
    names = ["id", *joined, *own]
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    frame = pl.DataFrame([_column(name, cells) for name, cells in zip(names, columns, strict=True)])
    times = [column for column in ("created_at", "edited_at") if column in joined]
    return frame.with_columns(pl.col(times).cast(pl.Int64).cast(pl.Datetime("ms", "UTC")))


def _column(name: str, cells: Any) -> pl.Series:
    """A property may hold anything. Where its values are not all of one plain type, they become text."""
    kinds = set(map(type, cells)) - {type(None)}
    for allowed, dtype in (({str}, pl.String), ({int}, pl.Int64), ({int, float}, pl.Float64), ({bool}, pl.Boolean)):
        if kinds <= allowed:
            return pl.Series(name, cells, dtype, strict=False)
    return pl.Series(name, [None if cell is None else _text(plain(cell)) for cell in cells], pl.String)


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else str(value)
