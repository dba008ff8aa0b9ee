"""Asking the library's questions."""

from collections.abc import Mapping
from typing import Any

from ..graphdb import load, query, schema
from ..graphdb.connection import Database
from ..queries import Question, catalogue

Rows = list[dict[str, Any]]


def run(
    db: Database, question: Question, given: Mapping[str, Any], seconds: float | None = None
) -> tuple[list[str], list[list[Any]]]:
    values = question.values(given)
    if "db.index.fulltext" in question.text:
        if not load.holds_messages(db):
            return [], []
        schema.await_text_index(db)
    return query.run(db, question.cypher, values, seconds=seconds)


def ask(db: Database, question: str, seconds: float | None = None, /, **given: Any) -> Rows:
    columns, rows = run(db, catalogue()[question], given, seconds)
    return [dict(zip(columns, row, strict=True)) for row in rows]
