"""Looking up people by messages that are not stored, and storing nothing."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..errors import InputError, TooLittleData
from ..graphdb import directory
from ..graphdb.connection import Database
from ..graphdb.context import Said
from ..ingest import copies
from ..ingest.identity import Person
from ..ingest.screens import Screen
from ..records import Batch, Link, Message, Version
from ..results import Verdict
from . import excerpt, lookup, placing, privacy
from .lookup import Answer
from .models import Models

Part = tuple[Batch, list[Link]]


def parts_of(tables: Sequence[Any]) -> Iterator[Part]:
    """What messages tables and links tables hold."""
    for table in tables:
        for batch in table.batches() if table.account.kind != "facts" else ():
            yield (batch, []) if isinstance(batch, Batch) else (Batch([], batch[0], []), batch[1])


def judging(db: Database, marker: dict[str, Any], models: Models, parts: Iterable[Part]) -> lookup.Reading:
    """An answer for each author and each end of a link. Whoever already has a faction in the graph gets that one."""
    said, given = _gather(parts, privacy.screens(db, marker, storing=False))
    if not given:
        raise InputError("There is nobody to look up: no row has an author, other than deleted or erased ones.")

    def answers() -> list[Answer]:
        """The model in hand is nearly always the current one. The one query that it needs also says whether it is."""
        model = models.latest("factions") or models.get(db, lookup.current_fit(db, directory.state(db)))
        seen = excerpt.build(db, said, model, list(said.names))
        fit = lookup.current_fit(db, seen.near.state)
        if models.get(db, fit) is not model:
            return answers()
        verdicts = {id: Verdict.load(answer) for id, answer in seen.near.answers.items()}
        if fit["groupIds"] and (new := [id for id in said.names if id not in verdicts]):
            if not model.can_place:
                raise TooLittleData("The last run stored no model for newcomers. Run once more: factiongraph analyze")
            found = placing.judge(model, seen, new, "unstored")
            verdicts |= {id: verdict for id, verdict in zip(new, found, strict=True) if verdict}
        return [lookup.answer(fit, verdicts.get(id), name, id, name) for id, name in given.items()]

    return answers


def _gather(parts: Iterable[Part], screens: list[Screen]) -> tuple[Said, dict[str, str]]:
    """What was said, in the graph's terms, and each person's name as it was given."""
    messages: dict[str, Message] = {}
    said, given = Said([], [], {}, set(), {}), dict[str, str]()
    for batch, links in parts:
        ids: dict[str, str] = {}
        for row in batch.citizens:
            person: Person | None = Person(*row)
            for screen in screens:
                person = person and screen.person(person)
            if person:
                ids[row[0]], said.names[person.id], given[person.id] = person.id, person.name, row[1]
        said.links += [Link(ids[a], ids[b], kind, weight) for a, b, kind, weight, *_ in links if a in ids and b in ids]
        for screen in screens:
            batch = screen.batch(batch)
        for copy in batch.messages:
            if earlier := messages.get(copy.id):
                copy = copies.merge([Version([], each.unplaced()) for each in (earlier, copy)], earlier, copy)
            messages[copy.id] = copy
        said.titles |= {claim.thread: claim.title for claim in batch.claims if claim.title}
    said.messages = list(messages.values())
    said.posts = {message.id for message in said.messages if message.opens}
    return said, given
