"""Loading tables that have been read and checked."""

from functools import partial

import polars as pl

from ..errors import InputError
from ..graphdb import entities, load, repair, schema
from ..graphdb.connection import Transaction
from ..graphdb.lease import Writer
from ..ingest import copies, text, threads
from ..ingest.files import BATCH_ROWS
from ..ingest.links import LinkTable
from ..ingest.matcher import EntityMatcher
from ..ingest.messages import MessageTable
from ..ingest.tables import Import
from ..progress import Progress
from ..records import Account, Batch, Message


def load_all(writer: Writer, imports: list[Import], progress: Progress) -> list[Account]:
    for item in imports:
        table, account = item.table, item.table.account
        known = _already_stored(writer, table) if isinstance(table, MessageTable) else set()
        about = {"file": account.file, "sha256": item.sha256, "source": item.source, "kind": account.kind}
        writer.commit(partial(load.record_import, id=account.id, properties=about))
        with progress.step(f"Loading {account.kind}", account.read) as advance:
            if isinstance(table, LinkTable):
                for citizens, links in table.batches():
                    advance(_load_links(writer, account, citizens, links))
            else:
                matcher = EntityMatcher(entities.stored(writer.db))
                for batch in table.batches():
                    _load_messages(writer, account, batch, known, matcher)
                    advance(len(batch.messages))
                _repair_threads(writer, table)
        writer.commit(partial(load.finish_import, id=account.id))
    schema.index_text(writer.db)
    return [item.table.account for item in imports]


def _already_stored(writer: Writer, table: MessageTable) -> set[str]:
    """The table's ids that are stored. One that is stored with another author or thread stops the import."""
    known: set[str] = set()
    if not load.holds_messages(writer.db):
        return known
    for rows in table.outline.iter_slices(BATCH_ROWS):
        stored = pl.DataFrame(
            load.stored_places(writer.db, rows["id"].unique().to_list()),
            schema=dict.fromkeys(("id", "stored_author", "stored_thread"), pl.String),
            orient="row",
        )
        both = rows.join(stored, on="id", maintain_order="left")
        for what, clashes in {
            "author": both.filter(pl.col("author") != pl.col("stored_author")),
            "thread": both.filter(~pl.col("inferred"), pl.col("thread") != pl.col("stored_thread")),
        }.items():
            if len(clashes):
                raise InputError(
                    f"{table.account.file}, line {clashes['line'][0]}: the id {clashes['id'][0]!r} is already stored "
                    f"with another {what}, so the ids of two files clash. Nothing of this file was loaded.\n"
                    "Give it ids of its own with --source NAME, or a study of its own with --workspace FOLDER."
                )
        known.update(stored["id"])
    return known


def _load_messages(writer: Writer, account: Account, batch: Batch, known: set[str], matcher: EntityMatcher) -> None:
    repeated = list({message.id for message in batch.messages} & known)
    stored = load.stored_messages(writer.db, repeated) if repeated else {}
    latest = dict(stored)
    for message in batch.messages:
        before = latest.get(message.id)
        latest[message.id] = after = copies.merge(before, message) if before else message
        account.added += before is None
        account.present += before == after
        account.updated += before not in (None, after)
    known.update(latest)
    changed: list[Message] = [message for id, message in latest.items() if stored.get(id) != message]

    ids = [message.id for message in changed]
    texts = pl.Series([message.text for message in changed], dtype=pl.String)
    sources = pl.Series(ids, dtype=pl.String).str.extract("^([^:]*)")
    found = {"sites": text.sites(texts), "handles": text.handles(texts, sources), "entities": matcher.mentions(texts)}
    references = {kind: [(ids[row], target) for row, target in pairs] for kind, pairs in found.items()}
    write = Batch(changed, batch.citizens, batch.threads)
    writer.commit(lambda tx: load.write_messages(tx, write, stored, references, account.id), data=bool(changed))


def _repair_threads(writer: Writer, table: MessageTable) -> None:
    touched = set(table.outline["thread"].unique())
    while misplaced := repair.misplaced(writer.db):
        chains = pl.DataFrame({"id": list(misplaced), "parent": list(misplaced.values())})
        ends = threads.settle(chains.with_columns(thread=pl.lit(None, pl.String)))
        moves = ends.filter(pl.col("id") != pl.col("thread")).select("id", "thread").rows()
        writer.commit(partial(repair.move, moves=moves), data=True)
        touched.update(ends["thread"])
    if wrong := repair.mislabelled(writer.db, list(touched)):
        for start in range(0, len(wrong), BATCH_ROWS):
            writer.commit(partial(repair.relabel, ids=wrong[start : start + BATCH_ROWS]), data=True)


def _load_links(
    writer: Writer,
    account: Account,
    citizens: list[tuple[str, str, str]],
    links: list[tuple[str, str, str, float, int]],
) -> int:
    def work(tx: Transaction) -> dict[str, int]:
        load.write_citizens(tx, citizens)
        return load.write_links(tx, links, account.id)

    rows = writer.commit(work, data=True)
    account.added += rows.get("added", 0)
    account.updated += rows.get("updated", 0)
    account.present += rows.get("present", 0)
    return sum(rows.values())
