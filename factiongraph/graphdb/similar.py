"""Writing SIMILAR_TO. Relationships are dear, so only those that changed are written."""

import polars as pl

from ..records import COMMIT_ROWS
from . import export
from .lease import Writer

_STORED = "UNWIND row[1] AS other MATCH (a)-[r:SIMILAR_TO]->(b) WHERE b.id = other[0]"
_NEW = "UNWIND row[1] AS other MATCH (b:Citizen {id: other[0]}) CREATE (a)-[:SIMILAR_TO {score: other[1]}]->(b)"


def replace(writer: Writer, similar: pl.DataFrame) -> None:
    """`similar` has `source`, `target` and `score`."""
    columns = {"target": ("other.id", pl.String), "score": ("r.score", pl.Float64)}
    old = export.around(writer.db, "Citizen", "-[r:SIMILAR_TO]->", "", **columns).rename({"id": "source"})
    ends = ["source", "target"]
    kept = similar.join(old, on=ends, how="semi")
    changes = {
        f"{_STORED} DELETE r": old.join(similar, on=ends, how="anti"),
        f"{_STORED} SET r.score = other[1]": kept.join(old, on=similar.columns, how="anti"),
        _NEW: similar.join(old, on=ends, how="anti"),
    }
    for cypher, rows in changes.items():
        for part in rows.sort(ends).iter_slices(2 * COMMIT_ROWS):
            each = part.rows_by_key("source").items()
            writer.run(f"UNWIND $rows AS row MATCH (a:Citizen {{id: row[0]}}) {cypher}", rows=list(each))
