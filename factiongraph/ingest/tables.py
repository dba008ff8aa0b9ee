"""From what a user gives to tables that are ready to load."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError
from ..progress import Advance, Progress
from . import columns, parents, recognition
from .facts import FactTable
from .files.file import File
from .files.frames import LINE
from .ledger import Ledger
from .links import LinkTable
from .messages import MessageTable
from .options import Options
from .pace import rare_collections
from .recognition import Group
from .staging import Table, stage


@dataclass
class Import:
    """One file, or several that belong together. The accounts of its tables share one id."""

    tables: list[Table]
    sha256: str
    rejects: Path | None
    file_hashes: list[str] = field(default_factory=list)  # of the files as they were given, where those are others


def read_all(inputs: Sequence[Any], options: Options, scratch: Path, progress: Progress) -> list[Import]:
    """Read and check every input. In a folder, a file that holds no messages or links is passed over with a notice."""
    imports: list[Import] = []
    archives: dict[Path, Import] = {}
    for group in recognition.groups(inputs, options, scratch, progress):
        try:
            imports.append(_read(group, options, Path(tempfile.mkdtemp(dir=scratch)), progress))
        except columns.NotATable as error:
            if not group.among_others:
                raise
            progress.notice(f"Skipped {group.name}: {error}")
            continue
        archives |= {file.archive: imports[-1] for file in group.files if file.archive}
    for archive, last in archives.items():  # an archive is dealt with once the last of it is loaded
        last.file_hashes.append(file_hash(archive))
    if not imports:
        raise InputError(f"{inputs[0]} holds no messages or links. Name one file to see what it lacks.")
    return imports


def _read(group: Group, options: Options, scratch: Path, progress: Progress) -> Import:
    ledger, files = Ledger(group.name, scratch / "rejects.csv"), group.files
    account = ledger.account
    account.source = options.source or group.source or options.usual_source()
    with progress.step(f"Reading {account.file}") as advance, rare_collections():
        if group.reader:
            account.format = group.reader.name
            tables = stage(group.reader(), files, ledger, options, scratch, advance)
        else:
            tables = [_plain(files[0], ledger, options, scratch, advance)]
    ledger.flush()
    read = sum(table.account.read - table.account.skipped.total() for table in tables)
    if not read and not any(isinstance(table, LinkTable) and table.alone for table in tables):
        if not account.read:
            lack = "holds no messages or links" if group.reader else "is empty below its header"
            raise columns.NotATable(f"{account.file} {lack}. It needs at least one row.")
        unusable = columns.NotATable if group.reader else InputError
        raise unusable(f"{account}\nNo row can be loaded. Mend the rows, or check the columns with --map.")
    hashes = [_content_hash(file) for file in files]
    sha256 = hashes[0] if len(files) == 1 else hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()
    how = account.format if group.reader else {"facts": account.columns["author"]} if options.facts else account.columns
    sheets = [file.sheet for file in files if file.sheet]
    reading = json.dumps([sha256, account.source, how, *sheets], sort_keys=True)
    for table in tables:
        table.account.id = hashlib.sha256(reading.encode()).hexdigest()[:10]
    rejects = ledger.rejects if ledger.rejects and ledger.rejects.exists() else None
    return Import(tables, sha256, rejects, hashes if len(files) > 1 else [])


def _plain(file: File, ledger: Ledger, options: Options, scratch: Path, advance: Advance) -> Table:
    file.ledger, account = ledger, ledger.account

    def counted(cells: pl.DataFrame) -> pl.DataFrame:
        advance(len(cells))
        return cells

    batches: Iterator[pl.DataFrame] = map(counted, file.table())
    first = next(batches)
    if options.facts:
        account.kind = "facts"
        facts = FactTable(chain([first], batches), options, ledger, account)
        account.columns = facts.columns
        return facts
    account.columns = mapping = columns.require(account.file, first.drop(LINE).columns, options.columns)
    table: MessageTable | LinkTable
    if "source" in mapping:
        account.kind, table = "links", LinkTable(ledger, account, mapping)
    else:
        if "parent_id" in mapping and "parent_id" not in options.columns and (doubt := parents.doubt(first, mapping)):
            column = mapping.pop("parent_id")
            mapping |= {"answers": column} if doubt.people else {}
            account.notes.append(f"{doubt.note} To insist, add --map parent_id={column}")
        table = MessageTable(ledger, mapping, scratch)
    table.add(first)
    for cells in batches:
        table.add(cells)
    table.finish() if isinstance(table, LinkTable) else table.finish(options.date_order)
    return table


def _content_hash(file: File) -> str:
    if file.path:
        return file_hash(file.path)
    content = hashlib.sha256()
    for cells in file.table():
        content.update(cells.write_csv().encode())
    return content.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
