"""Taking an import back, so that the graph is as if it had never been loaded."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..errors import InputError
from ..graphdb import citizens, entities, facts, imports, load, threads
from ..graphdb.connection import Database, Transaction
from ..graphdb.lease import Writer, count_changes
from ..graphdb.load import Stored
from ..ingest import copies, identity
from ..ingest.matcher import EntityMatcher
from ..progress import Progress
from ..records import BATCH_ROWS, batches
from . import messages, placing
from .cache import Cache
from .models import Models


@dataclass
class Undone:
    """Rows that only this import had are `removed`. Others are `restored` to what other imports say, or `kept`."""

    id: str
    file: str
    kind: str
    rows: Counter[str] = field(default_factory=lambda: Counter(removed=0, restored=0, kept=0))
    citizens: int = 0

    def __str__(self) -> str:
        return (
            f"Took back {self.id}, {self.file}: {self.rows['removed']:,} {self.kind} and {self.citizens:,} citizens "
            f"removed, {self.rows['restored']:,} {self.kind} restored to an earlier copy, and {self.rows['kept']:,} "
            "kept because another import has them too."
        )


def undo(writer: Writer, which: str, models: Models, progress: Progress) -> Undone:
    """Every step can be repeated, and the import's record goes last, so repeating an interrupted undo completes it."""
    db, record = writer.db, _named(writer.db, which)
    done = Undone(record["id"], record["file"], record["kind"])
    Cache.of(db.location).clear()
    writer.commit(partial(imports.begin_undo, id=done.id))
    ids, matcher = imports.messages(db, done.id), models.matcher(db)
    with progress.step("Taking back", len(ids) or None) as advance:
        for part in batches(ids):
            _take_back(writer, done, list(load.stored_messages(db, part).values()), matcher)
            advance(len(part))
        for part in batches(threads.claimed_by(db, done.id)):
            writer.commit(partial(_disclaim, ids=part, import_id=done.id))
        messages.settle_threads(writer)
        while "links" in done.kind and (links := writer.commit(partial(_unlink, import_id=done.id))):
            done.rows.update(links)
        writer.commit(partial(citizens.strike_off, import_id=done.id))
        writer.commit(threads.delete_bare_walls)
        if "facts" in done.kind:
            done.rows["removed"] += len(writer.commit(partial(facts.take_back, import_id=done.id)))
        while gone := writer.commit(partial(citizens.delete_silent, limit=BATCH_ROWS)):
            done.citizens += gone
        names = [_renamed(id, claims) for id, claims in citizens.other_names(db, done.id).items()]
        for rows in batches(names):
            writer.commit(partial(citizens.rename, rows=rows))
        writer.commit(entities.delete_unmentioned)
    placing.place(writer, models, None, progress)
    (db.location.workspace.rejects() / f"{done.id}.csv").unlink(missing_ok=True)
    writer.commit(partial(imports.delete, id=done.id))
    return done


def _named(db: Database, which: str) -> dict[str, Any]:
    """By its id, or by its file's name if only one import has that."""
    held, file = imports.listing(db), which.replace("\\", "/").rpartition("/")[2]
    found = [item for item in held if item["id"] == which] or [item for item in held if item["file"] == file]
    if len(found) == 1:
        return found[0]
    listed = "".join(f"\n  {i['id']}  {i['file']}, {i['at']:%Y-%m-%d %H:%M} UTC" for i in (found or held)[-10:])
    if found:
        raise InputError(f"{len(found)} imports are of a file called {file}. Give the id of one:{listed}")
    raise InputError(
        f"There is no import {which!r}. " + (f"The latest are:{listed}" if held else "Nothing was loaded.")
    )


def _take_back(writer: Writer, done: Undone, stored: list[Stored], matcher: EntityMatcher) -> None:
    gone, revised = [], []
    for old in stored:
        if versions := copies.without(old.versions, done.id):
            new = Stored(copies.merge(versions, old.message), versions)
            revised.append((old, new))
            done.rows["kept" if new.message == old.message else "restored"] += 1
        else:
            gone.append(old.message)
    done.rows["removed"] += len(gone)
    write, ids = messages.writing([], list(revised), matcher, None), [message.id for message in gone]

    def work(tx: Transaction) -> None:
        write(tx)
        leaving = set(ids)  # a reply that loses its parent is in a thread named after that parent, as when first read
        threads.move(tx, [move for move in threads.inferred_replies(tx, ids) if move[0] not in leaving])
        threads.unsettle(tx, (message.thread for message in gone))
        load.delete_messages(tx, ids)
        count_changes(tx, len(ids))

    writer.commit(work)


def _disclaim(tx: Transaction, ids: list[str], import_id: str) -> None:
    threads.revise(tx, ids, lambda claims: [claim for claim in claims if claim[0] != import_id])
    threads.unsettle(tx, ids)


def _unlink(tx: Transaction, import_id: str) -> dict[str, int]:
    links = citizens.take_back_links(tx, import_id, 5 * BATCH_ROWS)
    count_changes(tx, links.get("removed", 0) + links.get("restored", 0))
    return links


def _renamed(id: str, claims: list[str]) -> tuple[str, str, str, list[str] | None]:
    source, _, native = id.partition(":")
    name = min((claim.partition(" ")[2] for claim in claims), default=native)
    return id, name, identity.handle_of(name, source), claims or None
