"""A table of facts about citizens: a column that says who, and any others."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from ..errors import InputError
from ..methods import BY_LABEL
from ..records import EXTRA_PREFIX, Account, Scalar
from . import extras, identity
from .cells import whole_ids
from .columns import NotATable, first_of, plain
from .files.frames import LINE
from .ledger import Ledger
from .options import DEFAULT_SOURCE, Options
from .screens import ANY, Screen

WHO = (
    "author",
    "citizen",
    "username",
    "user",
    "handle",
    "screenname",
    "member",
    "authorid",
    "userid",
    "name",
    "id",
    "node",
)
_OURS = re.compile(
    r"id|name|handle|importNames|importLists|messageCount|pagerank|participation|withinDegree|tieWeight|attentionRatio|favouriteWall"
    rf"|previousFaction|(.*_)?({'|'.join(BY_LABEL)})([A-Z].*)?|\d.*"
)


def who_column(header: Sequence[str], given: dict[str, str] | None = None) -> str | None:
    wanted = [plain(column) for field, column in (given or {}).items() if field in ("author", "author_id")]
    return first_of(header, (*wanted, *WHO))


class FactTable:
    """A column becomes a property of its own name, with a prefix where that could be one of ours."""

    def __init__(self, batches: Iterable[pl.DataFrame], options: Options, ledger: Ledger, account: Account) -> None:
        table, self.account = pl.concat(batches, how="diagonal"), account
        self.source = None if options.source == DEFAULT_SOURCE else options.source
        header = table.drop(LINE).columns
        who = who_column(header, dict(options.columns))
        if not who or len(header) < 2:
            raise NotATable(
                f"{account.file} needs a column of authors and at least one other. Its columns are: "
                f"{', '.join(header[:20])}.\nSay which holds the authors with --map author=COLUMN."
            )
        self.columns = {"author": who}
        names = {}
        for column, name in extras.properties(column for column in header if column != who).items():
            if name is None:
                account.notes.append(f"Left out as IP addresses or secrets: {column}.")
            else:
                bare = name.removeprefix(EXTRA_PREFIX)
                names[column] = name if _OURS.fullmatch(bare) or bare.startswith(EXTRA_PREFIX) else bare
        account.notes.append(f"Stored as the citizen properties {', '.join(names.values())}.")
        account.read += len(table)
        self.rows: dict[str, dict[str, Scalar]] = {}
        self.lines: dict[str, int] = {}
        cells = pl.DataFrame([table[LINE], *(extras.scrubbed(table[column]) for column in names)])
        for name, (line, *values) in zip(
            whole_ids(table[who], table[LINE], ledger, who), cells.iter_rows(), strict=True
        ):
            facts = {
                key: extras.typed(cell) for key, cell in zip(names.values(), values, strict=True) if cell is not None
            }
            self._add(name, ledger.locate(line)[1], facts)

    def _add(self, who: str | None, line: int, facts: dict[str, Scalar]) -> None:
        if not who or not identity.person(who, ""):
            return self.account.skip("no author", line)
        self.account.present += who in self.rows
        held = self.rows.setdefault(who, {})
        self.lines.setdefault(who, line)
        for key, value in facts.items():
            if held.setdefault(key, value) != value:
                raise InputError(
                    f"{self.account.file}, line {line}: the {key} of {who!r} is both {held[key]!r} and {value!r}. "
                    "Keep one row for each citizen."
                )

    def screen(self, screen: Screen) -> None:
        """Pass the rows through `screen`. Who each is about is left for the caller to look up."""
        source = self.source or ANY
        screen.meet((person for who in self.rows if (person := identity.person(who, source))), ())
        self.rows = {who: screen.cells(source, facts) for who, facts in self.rows.items()}
