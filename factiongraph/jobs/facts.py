"""Loading a table about citizens. Nothing here reaches the methods, which read only messages and links."""

from functools import partial
from typing import Any

from ..errors import InputError
from ..graphdb import directory, facts, schema
from ..graphdb.connection import Database, Transaction
from ..graphdb.lease import Writer
from ..ingest.facts import FactTable
from ..records import Account, batches
from . import privacy

Row = tuple[str | None, list[str], dict[str, Any]]


def match(db: Database, table: FactTable) -> list[Row]:
    """Each row with its citizen, if they are in the graph. A name that fits two is an error."""
    state = schema.marker(db)
    forms = privacy.forms(db, list(table.rows), table.source, state)
    found, rows = directory.find(db, forms), []
    erased = privacy.erased(db, state)
    for who, values in table.rows.items():
        if not found[who] and any(screen.bars(form) for screen in erased for form in forms[who]):
            table.account.skip("about someone who was erased", table.lines[who])
            continue
        if len(found[who]) > 1:
            raise InputError(
                f"{table.account.file}: {who!r} could be {found[who][0].id} or {found[who][1].id}. "
                "Give the whole id, or name the source with --source."
            )
        rows.append((found[who][0].id if found[who] else None, privacy.storable(who, forms[who], state), values))
    return rows


def load(writer: Writer, account: Account, rows: list[Row]) -> None:
    writer.commit(partial(facts.add, import_id=account.id, rows=rows))
    account.added += len(rows)
    if absent := sum(id is None for id, _, _ in rows):
        account.notes.append(
            f"{absent:,} are of people who are not in the graph. They get their facts when they arrive."
        )


def bring_to(writer: Writer, citizens: list[str]) -> None:
    """Give citizens who may be new the facts that were waiting for them."""
    if not citizens or not facts.any_held(writer.db):
        return
    found = directory.find(writer.db, facts.waiting(writer.db))
    arrived = [(row, matches[0].id) for row, matches in found.items() if len(matches) == 1]

    def work(tx: Transaction) -> None:
        facts.bind(tx, arrived)
        for part in batches([*citizens, *(id for _, id in arrived)]):
            facts.apply(tx, part)

    writer.commit(work)
