"""Loading tables that have been read and checked."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..graphdb import citizens, imports, load, threads
from ..graphdb.connection import Transaction
from ..graphdb.lease import Writer, count_changes
from ..graphdb.load import Stored
from ..ingest import copies
from ..ingest.facts import FactTable
from ..ingest.ledger import copy_rejects
from ..ingest.links import LinkTable
from ..ingest.matcher import EntityMatcher
from ..ingest.messages import MessageTable
from ..ingest.tables import Import
from ..progress import Advance, Progress
from ..records import COMMIT_ROWS, Account, Batch, Link, Version, batches
from ..spread import ahead
from . import facts, messages, placing, privacy
from .models import Models


def load_all(
    writer: Writer, items: list[Import], models: Models, progress: Progress, *, place: bool = True
) -> list[Account]:
    """With `place`, each import's new citizens and threads are placed with the stored models."""
    for item in items:
        first = item.tables[0].account
        screens = privacy.screens(writer.db)
        for screen in screens:
            for table in item.tables:
                table.screen(screen)
        touched = _load(writer, item, models, progress)
        facts.bring_to(writer, touched.citizens)
        if item.rejects:
            folder = writer.db.location.workspace.rejects(create=True)
            first.rejects = str(folder / f"{first.id}.csv")
            # An erasure could not find the rows of a graph on the user's own server, in whatever folder this is.
            copy_rejects(item.rejects, Path(first.rejects), with_rows=not (screens or writer.db.location.uri))
        if place:
            first.placed = placing.place(writer, models, touched, progress)
        skipped = Counter[str]()
        for reason, rows in (each for table in item.tables for each in table.account.skipped.items()):
            skipped[reason.partition(":")[0]] += rows  # what follows a colon may quote the row
        writer.commit(partial(imports.finish, id=first.id, skipped=skipped))
    return [table.account for item in items for table in item.tables]


def _load(writer: Writer, item: Import, models: Models, progress: Progress) -> placing.Touched:
    """Whatever can refuse the first table does so before anything is written."""
    touched, kinds = placing.Touched(), " and ".join(table.account.kind for table in item.tables)
    for table in item.tables:
        account = table.account
        known = _already_stored(writer, table) if isinstance(table, MessageTable) else set()
        rows = facts.match(writer.db, table) if isinstance(table, FactTable) else []
        about = {"file": account.file, "source": account.source, "format": account.format, "kind": kinds}
        hashes = {"sha256": item.sha256, "fileHashes": item.file_hashes or None}
        writer.commit(partial(imports.record, id=account.id, properties=about | hashes))
        with progress.step(f"Loading {account.kind}", account.read) as advance:
            if isinstance(table, FactTable):
                facts.load(writer, account, rows)
            elif isinstance(table, LinkTable):
                touched.citizens += _load_links(writer, table, advance)
            else:
                touched = _load_messages(writer, table, known, models.matcher(writer.db), advance)
    return touched


def _already_stored(writer: Writer, table: MessageTable) -> set[str]:
    """The table's ids that are stored. One that is stored with another author or thread stops the import."""
    known: set[str] = set()
    if not load.holds_messages(writer.db):
        return known
    for rows in table.outline:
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
                    f"{table.ledger.where(clashes['line'][0])}: the id {clashes['id'][0]!r} is already stored "
                    f"with another {what}, so the ids of two files clash. Nothing of this file was loaded.\n"
                    "Give it ids of its own with --source NAME, or a study of its own with --workspace FOLDER."
                )
        known.update(stored["id"])
    return known


def _load_messages(
    writer: Writer, table: MessageTable, known: set[str], matcher: EntityMatcher, advance: Advance
) -> placing.Touched:
    outline = table.outline
    repeated = set(outline.gather(lambda part: part.filter("repeated").select("id"))["id"])
    met: set[tuple[str, str, str]] = set()
    for batch, found in ahead(
        (batch, messages.references(batch.messages, matcher)) for batch in table.batches(most=COMMIT_ROWS)
    ):
        batch.citizens = [citizen for citizen in batch.citizens if citizen not in met]
        met.update(batch.citizens)
        _load_batch(writer, table.account, batch, known, matcher, found)
        known.update(repeated.intersection(message.id for message in batch.messages))
        advance(len(batch.messages))
    settled = messages.settle_threads(writer)
    tops = outline.gather(lambda part: part.filter(pl.col("parent").is_null()).select("thread").unique())
    for part in batches(tops["thread"].unique().to_list()):
        if guessed := threads.guessed(writer.db, part):
            writer.commit(partial(threads.relabel, ids=guessed))
    authors = [person.id for person in table.authors()]
    return placing.Touched(list(dict.fromkeys(authors)), lambda: (part["id"].to_list() for part in outline), settled)


def _load_batch(
    writer: Writer, account: Account, batch: Batch, known: set[str], matcher: EntityMatcher, found: messages.References
) -> None:
    """`found` is what the batch's messages refer to, which holds if all of them are new."""
    repeated = list({message.id for message in batch.messages} & known)
    stored = load.stored_messages(writer.db, repeated) if repeated else {}
    latest, fresh, astray = dict(stored), {}, []
    for copy in batch.messages:
        if copy.id not in latest and copy.id not in fresh:
            fresh[copy.id] = copy
            account.added += 1
            continue
        before = latest.get(copy.id) or Stored(fresh[copy.id], [Version([account.id], fresh[copy.id].unplaced())])
        versions = copies.distinct([*before.versions, Version([account.id], copy.unplaced())])
        merged = copies.merge(versions, before.message, copy)
        latest[copy.id] = Stored(merged, versions)
        account.present += merged == before.message
        account.updated += merged != before.message
        if merged.thread != copy.thread:
            astray.append(copy.thread)
    created = [latest[id].message if id in latest else message for id, message in fresh.items()]
    revised = [(stored.get(id), now) for id, now in latest.items()]
    write = messages.writing(created, revised, matcher, account.id, None if revised else found)

    def work(tx: Transaction) -> None:
        citizens.write(tx, batch.citizens, account.id)
        write(tx)
        if astray:  # what these rows say of their thread is put there, and follows them when it is settled
            threads.create(tx, astray)
            threads.unsettle(tx, astray)
        threads.add_claims(tx, [(account.id, claim) for claim in batch.claims])

    writer.commit(work)


def _load_links(writer: Writer, table: LinkTable, advance: Advance) -> list[str]:
    """Returns the citizens that it touched."""
    account, everyone = table.account, set[str]()

    def work(tx: Transaction, ends: Sequence[tuple[str, str, str]], links: list[Link]) -> dict[str, int]:
        if table.between == "Wall":
            citizens.write_walls(tx, ends)
        else:
            citizens.write(tx, ends, account.id)
        if not links:
            citizens.enrol(tx, [id for id, _, _ in ends], account.id)
        rows = citizens.write_links(tx, links, account.id, table.between)
        count_changes(tx, min(len(links), rows.get("added", 0) + rows.get("updated", 0)))
        return rows

    for ends, links in table.batches():
        rows = writer.commit(partial(work, ends=ends, links=links))
        account.added += rows.get("added", 0)
        account.updated += rows.get("updated", 0)
        account.present += rows.get("present", 0)
        everyone.update(person.id for person in ends if table.between == "Citizen")
        advance(sum(rows.values()))
    return sorted(everyone)
