"""What a user can say about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import InputError
from .columns import FIELDS


@dataclass(frozen=True)
class Options:
    source: str = "default"
    columns: Mapping[str, str] = field(default_factory=dict)  # field → column; an empty column means none
    encoding: str | None = None
    date_order: str | None = None
    facts: bool = False  # the tables are about citizens

    def __post_init__(self) -> None:
        if not 0 < len(self.source) <= 100 or ":" in self.source:
            raise InputError("--source must be a name of 1 to 100 characters without a colon.")
        if unknown := sorted(set(self.columns) - set(FIELDS)):
            raise InputError(f"--map does not know the field {unknown[0]!r}. The fields are {', '.join(FIELDS)}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order must be dmy or mdy, not {self.date_order!r}.")
