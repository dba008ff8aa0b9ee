"""What an ingest would do, worked out without a database."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from ..findings import describe
from ..records import Account
from .links import LinkTable
from .messages import MessageTable
from .staging import Table

_ROWS, _CHARACTERS = 5, 200


@dataclass
class Preview:
    """The `account` has the format, source, columns, counts and notes. `rows` are a few, as they would be stored."""

    account: Account
    rows: list[dict[str, Any]]

    def __str__(self) -> str:
        account = self.account
        lines = [
            f"{account.file}: {account.read:,} {account.kind} read, {account.skipped.total():,} skipped.",
            f"Format   {account.format}",
            f"Source   {account.source}",
            *[f"Holds    {describe(account.counts)}"] * bool(account.counts),
            *(
                f"{'' if n else 'Columns':<9}{field} = {column}"
                for n, (field, column) in enumerate(account.columns.items())
            ),
        ]
        return "\n  ".join([*lines, *account.remarks()])


def preview(table: Table) -> Preview:
    rows: list[dict[str, Any]]
    if isinstance(table, MessageTable):
        batch = next(table.batches(in_order=True))
        names = {id: name for id, name, _ in batch.citizens}
        rows = [
            {
                "id": message.id,
                "thread": message.thread,
                "parent": message.parent,
                "author": names.get(message.author or ""),
                "created_at": None if message.created_at is None else _time(message.created_at),
                "text": message.text and message.text[:_CHARACTERS],
            }
            for message in islice({message.id: message for message in batch.messages}.values(), _ROWS)
        ]
    elif isinstance(table, LinkTable):
        rows = (
            table.links.head(_ROWS)
            .select(source="source_name", target="target_name", kind="kind", weight="weight")
            .to_dicts()
        )
    else:
        keys = dict.fromkeys(key for facts in islice(table.rows.values(), _ROWS) for key in facts)
        rows = [{"citizen": who, **keys, **facts} for who, facts in islice(table.rows.items(), _ROWS)]
    return Preview(table.account, rows)


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
