"""A table that gives a class for some citizens, by name or id."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from ..errors import InputError
from . import identity
from .cells import whole_ids
from .columns import first_of
from .files.finding import Finder
from .files.frames import LINE
from .ledger import Ledger
from .options import Options

_WHO = ("author", "citizen", "name", "user", "username", "member", "authorid", "userid", "id", "node")
_CLASS = ("label", "side", "class", "truth", "faction", "group", "party")


@dataclass
class Members:
    file: str
    classes: dict[str, str]
    forms: Mapping[str, Sequence[str]] | None = None  # what each name may be stored as, where there are pseudonyms

    def __len__(self) -> int:
        return len(self.classes)

    def match(self, ids: Sequence[str], names: Sequence[str]) -> dict[int, str]:
        """Row → class for the citizens that the table lists: by whole id, else by id within a source, else by name."""
        whole = {id: [row] for row, id in enumerate(ids)}
        native, named = defaultdict(list), defaultdict(list)
        for row, (id, name) in enumerate(zip(ids, names, strict=True)):
            native[id.partition(":")[2]].append(row)
            named[name].append(row)
        found: dict[int, str] = {}
        for who, label in self.classes.items():
            forms = self.forms[who] if self.forms else identity.forms(who)
            rows = next((index[form] for index in (whole, native, named) for form in forms if form in index), [])
            if len(rows) > 1:
                raise InputError(f"{self.file}: {who!r} could be {ids[rows[0]]} or {ids[rows[1]]}. Give the whole id.")
            found |= dict.fromkeys(rows, label)
        if not found:
            raise InputError(f"Nobody in {self.file} is in the graph. Its names must be authors, such as {names[0]!r}.")
        return dict(sorted(found.items()))


def read_members(given: Any, encoding: str | None = None) -> Members:
    """From a file or DataFrame with a column of citizens and one of classes, or from a mapping."""
    if isinstance(given, dict):
        given = pl.DataFrame({"author": list(map(str, given)), "label": list(map(str, given.values()))})
    with tempfile.TemporaryDirectory(prefix="factiongraph-", ignore_cleanup_errors=True) as scratch:
        name, files = Finder(Path(scratch), Options(encoding=encoding).encoding).files(given)
        file, ledger = "the table" if hasattr(given, "columns") else name, Ledger(name)
        if len(found := list(files)) != 1:
            raise InputError(f"{name} holds {len(found)} files or sheets. Give one table of authors and labels.")
        found[0].ledger, found[0].fields_in = ledger, _named_columns
        table = pl.concat(found[0].table())

    def refuse(reason: str, line: int) -> NoReturn:
        raise InputError(f"{file}, line {line}: {reason}. Mend that row.")

    for reason, line in ledger.account.first_skipped.items():
        refuse(reason, line)
    header = table.drop(LINE).columns
    who, label = first_of(header, _WHO), first_of(header, _CLASS)
    if len(header) == 2 and (who or label):
        who, label = who or next(c for c in header if c != label), label or next(c for c in header if c != who)
    if not (who and label):
        raise InputError(f"{file} needs the columns author and label. Its columns are: {', '.join(header[:20])}.")
    table = table.drop_nulls([who, label])
    classes: dict[str, str] = {}
    for line, name, value in zip(
        table[LINE], whole_ids(table[who], table[LINE], ledger, who), table[label], strict=True
    ):
        if classes.setdefault(name, value) != value:
            refuse(f"{name!r} is both {classes[name]!r} and {value!r}", line)
    if not classes:
        raise InputError(f"{file} is empty below its header. It needs at least one row.")
    return Members(file, classes)


def _named_columns(header: Sequence[str]) -> int:
    return sum(first_of(header, usual) is not None for usual in (_WHO, _CLASS))
