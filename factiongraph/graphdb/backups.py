"""The backup file: a ZIP archive of a description in JSON, and a dump's parts in MessagePack."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from ..errors import DatabaseError, InputError
from ..progress import Progress
from ..records import COMMIT_ROWS
from ..spread import ahead
from . import dump, holdings, schema
from .connection import Database

LAYOUT = 1
_ABOUT, _SIGN = "factiongraph.json", b"factiongraph backup"
_DAMAGE = (zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, EOFError, KeyError, OSError, ValueError, RuntimeError)
_PARTS: dict[str, Any] = {
    "nodes": (dump.nodes, list[dump.Nodes]),
    "relationships": (dump.relationships, list[dump.Relationships]),
}


@dataclass(frozen=True)
class Contents:
    """What a backup says of itself."""

    layout: int
    format: int  # of the graph
    version: str  # of the program that wrote it
    at: datetime
    counts: dict[str, int]
    key_fingerprint: str | None
    definitions: list[str]
    nodes: int
    relationships: int


def write(db: Database, file: Path, progress: Progress) -> Contents:
    """The caller keeps writers out. Only its owner can read the file, which gets its name once it has been checked."""
    if file.exists() and not (file.is_file() and _is_backup(file)):
        raise InputError(f"{file} exists and is no backup, so it was left as it is. Give another name.")
    marker, wanted, related = schema.marker(db), dump.numbers(db), 0
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{file.name}.", suffix=".partial", dir=file.parent) as scratch:
        fresh = Path(scratch, file.name)
        fresh.touch(mode=0o600)
        with fresh.open("wb") as stream, progress.step("Writing the backup", 2 * len(wanted)) as advance:
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = _SIGN
                for name, (read, _) in _PARTS.items():
                    for number, groups in enumerate(ahead(read(db, wanted))):
                        archive.writestr(f"{name}/{number:06}", msgspec.msgpack.encode(groups))
                        related += sum(len(g.starts) for g in groups if isinstance(g, dump.Relationships))
                        advance(COMMIT_ROWS)
                contents = Contents(
                    LAYOUT,
                    marker["format"],
                    metadata.version("factiongraph"),
                    datetime.now(UTC).replace(microsecond=0),
                    holdings.counts(db),
                    marker.get("keyFingerprint"),
                    dump.definitions(db),
                    len(wanted),
                    related,
                )
                archive.writestr(_ABOUT, msgspec.json.encode(contents))
            stream.flush()
            os.fsync(stream.fileno())
        changed = schema.marker(db)["revision"] != marker["revision"]
        if changed or (not db.location.uri and dump.size(db) != (len(wanted) + 1, related)):  # one is the lease
            raise DatabaseError("Another program changed the graph during the backup, so none was kept. Run it again.")
        check(fresh, progress)
        fresh.replace(file)
    return contents


def check(file: Path, progress: Progress) -> Contents:
    """Read all of it, against its checksums and its own counts."""
    with _opened(file) as archive, progress.step("Checking the backup"):
        about = msgspec.json.decode(archive.read(_ABOUT))
        if about["layout"] > LAYOUT or about["format"] > schema.FORMAT:
            raise InputError(
                f"{file} is in a newer format, from factiongraph {about['version']}. Upgrade factiongraph."
            )
        contents = msgspec.convert(about, Contents)
        nodes = sum(len(group.rows) for groups in _parts(archive, "nodes") for group in groups)
        related = sum(len(group.starts) for groups in _parts(archive, "relationships") for group in groups)
        if (nodes, related) != (contents.nodes, contents.relationships):
            raise zipfile.BadZipFile("parts are missing")
    return contents


def load(file: Path, contents: Contents, db: Database, progress: Progress) -> None:
    """Fill an empty database from a backup that has been checked."""
    loader, before = dump.Loader(db), dump.size(db)
    with _opened(file) as archive, progress.step("Loading the backup", len(archive.namelist()) - 1) as advance:
        for name, add in (("nodes", loader.nodes), ("relationships", loader.relationships)):
            for groups in ahead(_parts(archive, name)):
                add(groups)
                advance(1)
    with progress.step("Indexing"):
        schema.create(db, contents.definitions)
    if dump.size(db) != (before[0] + contents.nodes, before[1] + contents.relationships):
        raise DatabaseError(f"The graph from {file} did not come out whole, so nothing was replaced.")


def _is_backup(file: Path) -> bool:
    """An empty file will do too."""
    if not zipfile.is_zipfile(file):
        return not file.stat().st_size
    with zipfile.ZipFile(file) as archive:
        return archive.comment == _SIGN


def _parts(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    for member in archive.namelist():
        if member.startswith(f"{name}/"):
            yield msgspec.msgpack.decode(archive.read(member), type=_PARTS[name][1])


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        stream = file.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{file} is cut short, damaged, or no factiongraph backup. Nothing was changed. Use another copy."
        ) from error
