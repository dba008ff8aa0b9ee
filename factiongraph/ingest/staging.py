"""What a reader gives becomes the same tables that a plain file does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..progress import Advance
from ..records import Account
from . import identity, running
from .facts import FactTable
from .files import frames
from .files.file import File
from .ledger import Ledger
from .links import LinkTable
from .messages import MessageTable
from .options import Options
from .readers.base import Member, Reader
from .running import ROW, TIE

Table = MessageTable | LinkTable | FactTable


def stage(
    reader: Reader, files: Sequence[File], ledger: Ledger, options: Options, scratch: Path, advance: Advance
) -> list[Table]:
    """A table for each of messages, links and facts that the files hold."""
    account = ledger.account

    def another(kind: str) -> Account:
        return Account(account.file, kind, format=account.format, source=account.source)

    messages = MessageTable(ledger, {name: name for name in ROW}, scratch, loose_mentions=reader.loose_mentions)
    links = LinkTable(ledger, another("links"), {name: name for name in TIE}, reader.links_join)
    members: list[tuple[int, Member]] = []
    for rows, ties in running.batches(reader, files, ledger, members, scratch):
        if len(rows):
            messages.add(rows)
        if len(ties):
            links.add(ties)
        advance(len(rows) + len(ties))
    any_messages = bool(messages.outline)
    tables: list[Table] = []
    if any_messages:
        messages.finish(options.date_order)
        tables.append(messages)
    else:  # what was skipped is counted with the links
        account.read += links.account.read
        account.kind, links.account = "links", account
    listed = [
        (place, person, member.facts)
        for place, member in members
        if (person := identity.person(frames.cell(member.name), account.source, frames.cell(member.id)))
    ]
    if links.account.read or listed:
        authors = messages.authors() if any_messages else []
        links.add(running.frame([], [], TIE))
        links.finish(authors, [person for _, person, _ in listed], closed=reader.closed)
        tables += [links] * bool(links.account.read or links.alone)
    if known := [(place, {"\0who": person.id, **facts}) for place, person, facts in listed if facts]:
        about = replace(options, source=account.source, columns={"author": "\0who"})
        places, facts = zip(*known, strict=True)
        tables.append(FactTable([frames.of_columns(places, running.columns(facts))], about, ledger, another("facts")))
    account.notes += [f"{gap}: {count:,}." for gap, count in ledger.gaps.items() if count]
    return tables
