"""From the paths and DataFrames that a user gives to tables that are ready to load."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError
from ..progress import Progress
from ..records import Account
from . import columns, files
from .facts import FactTable, who_column
from .links import LinkTable
from .messages import MessageTable
from .options import Options


@dataclass
class Import:
    table: MessageTable | LinkTable | FactTable
    sha256: str
    source: str


def read_all(inputs: Sequence[Any], options: Options, scratch: Path, progress: Progress) -> list[Import]:
    """Read and check every input. A file in a folder that is no table is passed over with a notice."""
    imports = []
    for given in inputs:
        if hasattr(given, "columns"):
            imports.append(_read(given, options, scratch, progress))
        elif not isinstance(given, str | os.PathLike):
            raise InputError(f"Give a path or a DataFrame to ingest, not a {type(given).__name__}.")
        elif not (path := Path(given).expanduser()).is_dir():
            imports.append(_read(path, options, scratch, progress))
        else:
            before = len(imports)
            for file in _files(path):
                try:
                    imports.append(_read(file, options, scratch, progress))
                except columns.NotATable:
                    progress.notice(f"Skipped {file.name}: it holds no messages table or links table.")
            if len(imports) == before:
                raise InputError(f"{path} holds no messages table or links table. Name one file to see what it lacks.")
    return imports


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _files(path) if path.is_dir() else [path]


def _read(given: Any, options: Options, scratch: Path, progress: Progress) -> Import:
    account = Account(given.name if isinstance(given, Path) else "DataFrame", "messages")

    def skip(reason: str, line: int) -> None:
        account.read += 1
        account.skip(reason, line)

    def fields_in(header: Sequence[str]) -> int:
        if options.facts:
            return 2 * (len(header) > 1 and who_column(header, dict(options.columns)) is not None)
        return len(columns.recognise(header, options.columns))

    if isinstance(given, Path) and given.exists() and not given.is_file():
        raise columns.NotATable(f"{given} is not a regular file. Save the table to a file first.")
    if isinstance(given, Path):
        batches = files.read_file(given, options.encoding, skip, fields_in)
    else:
        batches = files.read_frame(given)
    content = hashlib.sha256()
    with progress.step(f"Reading {account.file}") as advance:

        def counted(cells: pl.DataFrame) -> pl.DataFrame:
            advance(len(cells))
            if not isinstance(given, Path):
                content.update(cells.write_csv().encode())
            return cells

        first = next(batches)
        mapping = (
            {} if options.facts else columns.require(account.file, first.drop(files.LINE).columns, options.columns)
        )
        batches = map(counted, chain([first], batches))
        table: MessageTable | LinkTable | FactTable
        if options.facts:
            account.kind = "facts"
            table = FactTable(batches, options, account)
            mapping = {"facts": table.columns["author"]}
        elif "source" in mapping:
            account.kind = "links"
            table = LinkTable(batches, mapping, options, account)
        else:
            table = MessageTable(batches, mapping, options, account, Path(tempfile.mkdtemp(dir=scratch)))
    if not account.read:
        raise columns.NotATable(f"{account.file} is empty below its header. It needs at least one row.")
    if account.read == account.skipped.total():
        raise InputError(f"{account}\nNo row can be loaded. Mend the rows, or check the columns with --map.")
    if isinstance(given, Path):
        with given.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256")
    reading = json.dumps([content.hexdigest(), options.source, mapping], sort_keys=True)
    account.id = hashlib.sha256(reading.encode()).hexdigest()[:10]
    return Import(table, content.hexdigest(), options.source)
