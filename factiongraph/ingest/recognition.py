"""Which reader each file is for, and which files are read together."""

import tempfile
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..progress import Progress
from . import columns, readers
from .facts import who_column
from .files.file import File
from .files.finding import Finder
from .options import Options
from .readers.base import MISSHAPEN, Reader

_MOST_NAMED = 5


@dataclass
class Group:
    """A plain table has no `reader`, and is alone in its group."""

    reader: type[Reader] | None
    source: str | None
    files: list[File]
    among_others: bool  # whether it was only found in a folder, archive or workbook

    @property
    def name(self) -> str:
        names = [file.name for file in self.files]
        return " + ".join(names) if len(names) <= 3 else f"{names[0]} + {len(names) - 1:,} more"


def groups(inputs: Sequence[Any], options: Options, scratch: Path, progress: Progress) -> list[Group]:
    """In the order of their first files."""
    found: dict[Any, Group] = {}
    strangers: list[tuple[File, bool]] = []
    finder, empty = Finder(scratch, options.encoding), []
    for given in inputs:
        name, files = finder.files(given)
        first, any_known = list(islice(files, 2)), False
        several = len(first) != 1 or (not hasattr(given, "columns") and Path(given).expanduser().is_dir())
        for file in chain(first, files):
            file.fields_in = lambda header: _fields_in(header, options)
            reader = _reader_of(file, options)
            if reader or _is_table(file, options):
                kind, source, _ = key = _set_of(reader, file) if reader else (None, None, id(file))
                group = found.setdefault(key, Group(kind, source, [], several))
                group.files.append(file)
                any_known = True
            else:
                strangers.append((file, several or (len(inputs) > 1 and _is_empty_page(file))))
            file.release()
        empty += [name] * (several and not any_known)
    companions = {name for group in found.values() if group.reader for name in group.reader.companions}
    skipped = [file.name for file, several in strangers if several and file.name not in companions]
    for name in skipped[:_MOST_NAMED]:
        progress.notice(f"Skipped {name}: it holds no messages or links.")
    if len(skipped) > _MOST_NAMED:
        progress.notice(f"Skipped {len(skipped) - _MOST_NAMED:,} more such files.")
    if empty:
        raise InputError(f"{empty[0]} holds no messages or links. Name one file to see what it lacks.")
    # Reading one of these as a table says what it lacks.
    named = [Group(None, None, [file], False) for file, several in strangers if not several]
    return [group for group in named if group.name not in companions] + list(found.values())


def together(paths: Sequence[Path], options: Options) -> list[list[Path]]:
    """These files in the sets that are read as one. One that cannot be read is alone."""
    sets: dict[Any, list[Path]] = {}
    homes: dict[tuple[Path, str], Any] = {}  # the set that a companion, by its folder and name, belongs to
    for path in paths:
        key: Any = path
        with (
            tempfile.TemporaryDirectory(prefix="factiongraph-", ignore_cleanup_errors=True) as scratch,
            suppress(InputError),
        ):
            for file in islice(Finder(Path(scratch), options.encoding).files(path)[1], 1):
                if not file.archive and (reader := _reader_of(file, options)):
                    key = _set_of(reader, file)
                    homes |= {(path.parent, name): key for name in reader.companions}
        sets.setdefault(key, []).append(path)
    for path in paths:
        if path in sets and (home := homes.get((path.parent, path.name))):
            sets[home] += sets.pop(path)
    return list(sets.values())


def _reader_of(file: File, options: Options) -> Reader | None:
    if options.facts or options.columns or options.reader == "table":
        return None
    if options.reader:
        return readers.named(options.reader)()
    for kind in readers.known():
        try:
            if (reader := kind()).recognises(file):
                return reader
        except InputError:
            raise
        except MISSHAPEN:  # it is not of that format
            continue
    return None


def _set_of(reader: Reader, file: File) -> tuple[type[Reader] | None, str | None, Hashable]:
    with reader.refusing(lambda: file.name):
        return type(reader), reader.source_of(file), reader.scope_of(file)


def _is_empty_page(file: File) -> bool:
    """The last page that an API gives often has only empty lists."""
    lists = ([value for value in record.values() if isinstance(value, list)] for record in file.sample)
    return file.kind == "json" and len(file.sample) <= 1 and all(own and not any(own) for own in lists)


def _is_table(file: File, options: Options) -> bool:
    return bool(_fields_in(file.header, options))


def _fields_in(header: Sequence[str], options: Options) -> int:
    """How many of the wanted fields a line names, were it the header."""
    if options.facts:
        return 2 * (len(header) > 1 and who_column(header, dict(options.columns)) is not None)
    return len(columns.recognise(header, options.columns))
