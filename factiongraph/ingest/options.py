"""What a user can say about a file."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..errors import InputError
from .columns import FIELDS

DEFAULT_SOURCE = "default"


@dataclass(frozen=True)
class Options:
    source: str | None = None  # by default, the platform or site that the file is from
    columns: Mapping[str, str] = field(default_factory=dict)  # field → column; an empty column means none
    encoding: str | None = None
    date_order: str | None = None
    reader: str | None = None  # by default, the one that recognises the file
    facts: bool = False  # the tables are about citizens
    usual_source: Callable[[], str] = lambda: DEFAULT_SOURCE  # for a file that does not say where it is from

    def __post_init__(self) -> None:
        if self.source is not None and (not 0 < len(self.source) <= 100 or ":" in self.source):
            raise InputError("--source must be a name of 1 to 100 characters without a colon.")
        if unknown := sorted(set(self.columns) - set(FIELDS)):
            raise InputError(f"--map does not know the field {unknown[0]!r}. The fields are {', '.join(FIELDS)}.")
        if self.columns and self.reader not in (None, "table"):
            raise InputError("--map is for plain tables. Leave out either it or --reader.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order must be dmy or mdy, not {self.date_order!r}.")
        if self.encoding:
            known_encoding(self.encoding, f"--encoding {self.encoding}")


def known_encoding(name: str, what: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except LookupError, ValueError:
        raise InputError(f"{what} is unknown. Try --encoding cp1252, latin-1 or utf-16.") from None
    return codecs.lookup(name).name
