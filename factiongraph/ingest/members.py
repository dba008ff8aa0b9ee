"""A table that gives a class for some citizens, by name or id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from ..errors import InputError
from . import files, identity
from .cells import whole_ids
from .columns import first_of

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
    file = "the table" if hasattr(given, "columns") else Path(given).name

    def refuse(reason: str, line: int) -> NoReturn:
        raise InputError(f"{file}, line {line}: {reason}. Mend that row.")

    if hasattr(given, "columns"):
        table = pl.concat(files.read_frame(given))
    else:
        table = pl.concat(files.read_file(Path(given).expanduser(), encoding, refuse, _named_columns))
    header = table.drop(files.LINE).columns
    who, label = first_of(header, _WHO), first_of(header, _CLASS)
    if len(header) == 2 and (who or label):
        who, label = who or next(c for c in header if c != label), label or next(c for c in header if c != who)
    if not (who and label):
        raise InputError(f"{file} needs the columns author and label. Its columns are: {', '.join(header[:20])}.")
    table = table.drop_nulls([who, label])
    classes: dict[str, str] = {}
    for line, name, value in zip(
        table[files.LINE], whole_ids(table[who], table[files.LINE], file, who), table[label], strict=True
    ):
        if classes.setdefault(name, value) != value:
            refuse(f"{name!r} is both {classes[name]!r} and {value!r}", line)
    if not classes:
        raise InputError(f"{file} is empty below its header. It needs at least one row.")
    return Members(file, classes)


def _named_columns(header: Sequence[str]) -> int:
    return sum(first_of(header, usual) is not None for usual in (_WHO, _CLASS))
