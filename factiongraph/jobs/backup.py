"""Backing a graph up, and putting a backup in the place of a workspace's graph."""

import shutil
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from .. import keys
from ..errors import DatabaseError, InputError
from ..findings import describe
from ..graphdb import backups, erasures, export, holdings, imports, lease, migrate, schema, server
from ..graphdb.connection import Database, Location
from ..graphdb.workspace import Workspace
from ..ingest.screens import Erasures
from ..progress import Progress
from . import privacy
lazy from .erase import erase
lazy from .models import Models


@dataclass
class Backup:
    """A backup that was written or restored."""

    file: Path
    at: datetime
    counts: dict[str, int]
    restored: bool = False
    notes: list[str] = field(default_factory=list)  # on the key, on erasures, and on the graph that was replaced

    def __str__(self) -> str:
        done = (
            f"Restored the backup of {self.at:%Y-%m-%d %H:%M} UTC"
            if self.restored
            else f"Wrote and checked {self.file}"
        )
        return "\n".join([f"{done}: {describe(self.counts)}.", *self.notes])


def back_up(db: Database, file: Path, progress: Progress) -> Backup:
    """The graph stays in the format that it has."""
    if not (schema.marker(db) and any(holdings.counts(db).values())):
        raise InputError(f"{db.location} holds nothing to back up. Check the folder, or give --workspace.")
    with lease.writing(db, "a backup", progress):
        contents = backups.write(db, file, progress)
    made = Backup(file, contents.at, contents.counts)
    if fingerprint := contents.key_fingerprint:
        made.notes.append(f"The key is not in it. Keep a copy of {db.location.key_file(fingerprint)} in another place.")
    return made


def restore(location: Location, file: Path, progress: Progress) -> Backup:
    """The new graph is built by a server of its own, and the old one is set aside only when that has gone well."""
    workspace, contents = location.managed(), backups.check(file, progress)
    done = Backup(file, contents.at, contents.counts, restored=True)
    scratch = Workspace(workspace.folder / "neo4j.restoring")
    with workspace.lock("restore.lock"):
        _discard(scratch)
        try:
            with scratch.lock():
                if workspace.exists:  # so that the user's other programs can still log in
                    shutil.copy2(workspace.password_file, scratch.password_file)
                scratch.create()
                if (secrets := location.secret_file("key").parent).exists():
                    shutil.copytree(secrets, scratch.folder / secrets.name)
            server.start(scratch, progress, idle_minutes=0.5)
            with closing(Database(Location(scratch, database="neo4j"), progress)) as new:
                backups.load(file, contents, new, progress)
                if workspace.exists:
                    done.notes += _keep_erasures(location, new, progress)
                done.counts = holdings.counts(new)
            server.stop(scratch)
            shutil.copy2(scratch.password_file, scratch.home)
            earlier = workspace.replaced()
            with workspace.lock():
                server.stop(workspace)
                if workspace.restored.exists():  # from a restore that was killed at its last step
                    workspace.restored.rename(scratch.restored)
                scratch.home.rename(workspace.restored)
                workspace.create()
        finally:
            _discard(scratch)
    server.start(workspace, progress)
    for aside in sorted(set(workspace.replaced()) - set(earlier)):
        done.notes.append(
            f"The graph that was here is now the workspace {aside}. Delete it when you no longer need it."
        )
    if fingerprint := contents.key_fingerprint:
        secret = keys.read_secret(place := location.key_file(fingerprint))
        if not secret or keys.Key(secret).fingerprint != fingerprint:
            done.notes.append(f"This graph has a key, and takes nothing in without it. Put your copy at {place}.")
    return done


def _keep_erasures(location: Location, new: Database, progress: Progress) -> list[str]:
    """Whoever was erased from this study since the backup is erased from it too. Returns what to tell the user."""
    try:
        with closing(Database(location, progress)) as old:
            state = schema.check(old)
            shared = {item["id"] for item in imports.listing(old)} & {item["id"] for item in imports.listing(new)}
            marks, key = set(erasures.marks(old)) - set(erasures.marks(new)), privacy.find_key(old, state)
    except DatabaseError:
        return ["The graph that was here could not be read. If you erased anyone since the backup, erase them again."]
    if not (marks and shared):
        return []
    if not key or schema.marker(new).get("keyFingerprint", key.fingerprint) != key.fingerprint:
        return ["People were erased since the backup, with a key that is not at hand. Erase them again."]
    screen = Erasures(key, frozenset(marks))
    known = (
        id for label in ("Citizen", "Handle") for id in export.named(new, label)["id"] if screen.has("citizen", id)
    )
    people = sorted(set(known))
    with lease.writing(new, "a restore", progress) as writer:
        migrate.upgrade(writer, progress)
        privacy.make_key(writer)
        for person in people:
            erase(writer, person, None, Models(), progress)
        writer.commit(lambda tx: erasures.remember(tx, marks))
    return [f"Those erased since the backup stay erased; it held {len(people):,} of them."]


def _discard(scratch: Workspace) -> None:
    server.stop(scratch, patience=0)
    shutil.rmtree(scratch.folder, ignore_errors=True)
