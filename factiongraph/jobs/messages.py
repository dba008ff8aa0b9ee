"""Writing messages with all that follows from them. Ingest, undo and erasure all come through here."""

from collections.abc import Callable
from functools import partial

import polars as pl

from ..graphdb import load, threads
from ..graphdb.connection import Transaction
from ..graphdb.lease import Writer, count_changes
from ..graphdb.load import Stored
from ..ingest import text
from ..ingest.matcher import EntityMatcher
from ..ingest.threads import settle
from ..records import Message, batches

References = dict[str, list[tuple[str, str]]]  # kind → (message id, target id)


def references(messages: list[Message], matcher: EntityMatcher) -> References:
    texts = pl.Series([message.text for message in messages], dtype=pl.String)
    found = {"sites": text.sites(texts), "handles": text.handles(messages, texts), "entities": matcher.mentions(texts)}
    return {kind: [(messages[row].id, target) for row, target in pairs] for kind, pairs in found.items()}


def writing(
    fresh: list[Message],
    revised: list[tuple[Stored | None, Stored]],
    matcher: EntityMatcher,
    import_id: str | None,
    found: References | None = None,
) -> Callable[[Transaction], None]:
    """The work of creating the `fresh` messages, and of making each (old, new) of `revised` new. Authors must exist."""
    changed = [(old.message, new.message) for old, new in revised if old and old.message != new.message]
    written = fresh + [new for _, new in changed]
    targets = found or references(written, matcher)

    def work(tx: Transaction) -> None:
        threads.create(tx, (message.thread for message in written))
        astray = load.write_messages(tx, fresh, changed, import_id)
        threads.unsettle(tx, astray + [new.thread for _, new in changed if new.parent is None and not new.opens])
        load.write_references(tx, targets)
        load.write_versions(tx, [new for old, new in revised if old != new])
        count_changes(tx, len(written))

    return work


def settle_threads(writer: Writer) -> list[str]:
    """Move each message whose thread was inferred to where its parent now is. Returns the threads that were touched."""
    if not (unsettled := threads.unsettled(writer.db)):
        return []
    rows = [row for part in batches(unsettled) for row in threads.inferred_in(writer.db, part)]
    now = pl.DataFrame(rows, dict.fromkeys(("id", "parent", "now", "parents"), pl.String), orient="row")
    top = ~pl.col("parent").is_in(now["id"].implode()).fill_null(False)
    due = settle(now.with_columns(thread=pl.when(top).then(pl.coalesce("parents", "now"))))
    for part in batches(due.filter(pl.col("thread") != pl.col("now")).select("id", "thread").rows()):
        writer.commit(partial(threads.move, moves=part))
    parts = batches(threads.unsettled(writer.db))
    touched = [id for part in parts for id in writer.commit(partial(threads.finish, ids=part))]
    writer.commit(threads.delete_bare_walls)
    return touched
