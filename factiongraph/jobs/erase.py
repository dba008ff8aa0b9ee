"""Erasing a person. What others wrote passes through the same screen that keeps them out of later imports."""

import json
import re
from dataclasses import dataclass, field

from ..errors import InputError
from ..graphdb import directory, entities, erasures, export, facts, fits, load, schema, threads
from ..graphdb.connection import Database, Transaction
from ..graphdb.lease import Writer, count_changes
from ..graphdb.load import Stored
from ..ingest import copies, identity, references
from ..ingest.ledger import copy_rejects
from ..ingest.matcher import EntityMatcher
from ..ingest.names import fold
from ..ingest.screens import ANY, Erasures
from ..keys import Key, new_secret
from ..progress import Progress
from ..records import Version, batches
from . import lookup, messages, placing, privacy
from .cache import Cache
from .models import Models
from .traces import Traces

_LEAST_QUOTE = 20  # characters; a shorter line could be in someone's message by chance


@dataclass
class Erasure:
    """What erasing someone removes."""

    id: str
    name: str
    messages: int
    links: int
    rewritten: int  # others' messages that mention, quote or name them
    runs: int
    prose: list[str] = field(repr=False)  # the ids of others' messages that still hold the name, as ordinary words
    done: bool = False

    def __str__(self) -> str:
        lines = [
            f"{'Erased' if self.done else 'This will erase'} {self.name} ({self.id}):",
            f"  {self.messages:,} of their messages, and {self.links:,} links",
            f"  mentions, quotations and columns that name them, in {self.rewritten:,} messages by others",
            f"  their labels, facts, and rows in {self.runs:,} stored runs",
        ]
        if self.prose:
            some = ", ".join(self.prose[:5]) + ", …" * (len(self.prose) > 5)
            lines.append(f"The name stays where it is running prose, in {len(self.prose):,} messages by others: {some}")
        return "\n".join(lines)


class Plan:
    """All that is to change, worked out without changing anything."""

    def __init__(self, db: Database, who: str, source: str | None, key: Key | None = None) -> None:
        self.id = _one_person(db, who, source)
        source, _, native = self.id.partition(":")
        self._own = own = erasures.about(db, self.id)
        self.names = list(dict.fromkeys(name.lstrip("@").lower() for name in [*own["names"], native]))
        # A number that is only their id would be found in every count and date.
        self.words = [name for name in self.names if name == self.names[0] or not name.isdigit()]
        self.screen = screen = Erasures(key or Key(new_secret()))
        self._mark_person(db, source)
        named = re.compile("|".join(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])" for name in self.words), re.IGNORECASE)
        for id in (*own["messages"], *own["opened"]):
            if any(not found.isdigit() for found in named.findall(id.partition(":")[2])):
                screen.mark("id", id)

        near = sorted(
            set(erasures.messages_near(db, self.names, own["messages"], own["threads"])) - set(own["messages"])
        )
        others = [stored for part in batches(near) for stored in load.stored_messages(db, part).values()]
        self._mark_quotations(db, others)
        screened = [(old, self._screened(old)) for old in others]
        self.revised = [(old, new) for old, new in screened if old != new]
        left = (new.message for _, new in screened if screen.knows(new.message.id.partition(":")[0], self.names[0]))
        prose = [message.id for message in left if named.search(f"{message.text or ''}\n{message.quoted or ''}")]
        name = (own["names"] or [native])[0]
        self.summary = Erasure(
            self.id, name, len(own["messages"]), own["links"], len(self.revised), len(fits.runs(db)), prose
        )

    def _mark_person(self, db: Database, home: str) -> None:
        """Their name is theirs in every source where nobody else bears it."""
        screen = self.screen
        screen.mark("citizen", self.id)
        walls = export.named(db, "Wall")["id"]
        for source in (ANY, *schema.marker(db).get("sources", ())):
            for handle in (identity.handle_of(name, source) for name in self.names):
                alone = set(erasures.bearers(db, handle)) <= {self.id}
                if alone or source == home:
                    screen.mark("name", handle)
                if alone and source == home:
                    screen.mark("author", handle)
        for wall in walls:
            source, _, native = wall.partition(":")
            if not native.isdigit() and screen.knows(source, re.sub(r"^/?u[/_]", "", native)):
                screen.mark("id", wall)
        for id in self._own["messages"]:
            screen.mark("message", id)
        for id in self._own["opened"]:
            screen.mark("title", id)

    def _mark_quotations(self, db: Database, others: list[Stored]) -> None:
        """Lines quoted in their threads that are word for word theirs."""
        theirs = (s for part in batches(self._own["messages"]) for s in load.stored_messages(db, part).values())
        written: dict[str, str] = {}
        for message, versions in theirs:
            texts = "".join(" ".join((version.copy.text or "").split()) + "\n" for version in versions)
            written[message.thread] = written.get(message.thread, "") + texts
        for message, versions in others:
            for line in (line.strip() for version in versions for line in (version.copy.quoted or "").split("\n")):
                if len(line) >= _LEAST_QUOTE and " ".join(line.split()) in written.get(message.thread, ""):
                    self.screen.mark("quote", line)

    def _screened(self, stored: Stored) -> Stored:
        versions = copies.distinct(Version(ids, self.screen.message(copy)) for ids, copy in stored.versions)
        return Stored(copies.merge(versions, self.screen.message(stored.message)), versions)

    def carry_out(self, writer: Writer) -> None:
        """The citizen goes last, so that repeating an interrupted erasure completes it."""
        db, own, screen = writer.db, self._own, self.screen
        languages = {code for run in fits.runs(db) for code in run.get("languages", ())}
        traces = Traces(self.words, languages, screen.id)
        traces.clear_runs(writer, self.id, own["messages"])

        held = entities.stored(db)
        theirs = {entity.id for entity in held if is_entity(self.words, entity.id, entity.aliases)}
        matcher = EntityMatcher([entity for entity in held if entity.id not in theirs])
        write = messages.writing([], list(self.revised), matcher, None)
        claimed = sorted({*own["threads"], *erasures.threads_near(db, self.names)})
        rows = erasures.facts_near(db, self.id, self.names)

        def work(tx: Transaction) -> None:
            erasures.remember(tx, screen.marks)
            threads.revise(
                tx, claimed, lambda claims: [(by, screen.claim(c)._replace(thread=c.thread)) for by, c in claims]
            )
            threads.unsettle(tx, own["threads"])
            erasures.rename_threads(tx, [(id, screen.id(id)) for id in claimed if screen.id(id) != id])
            write(tx)
            load.delete_messages(tx, own["messages"])
            self._clear_facts(tx, rows)
            erasures.delete(tx, self.id, list(theirs))
            erasures.forget_messages(tx, own["messages"])
            traces.clear_summaries(tx)
            entities.delete_unmentioned(tx)
            threads.delete_bare_walls(tx)
            count_changes(tx, len(own["messages"]) + own["links"])

        writer.commit(work)

    def _clear_facts(self, tx: Transaction, rows: list[list]) -> None:
        changed = []
        for row, citizen, awaits, values in rows:
            source = citizen.partition(":")[0] if citizen else ANY
            about_them = citizen == self.id or any(self.screen.bars(form) for form in awaits)
            cells = json.dumps(self.screen.cells(source, json.loads(values)), ensure_ascii=False)
            changed.append((row, None if about_them else cells))
        erasures.rewrite_facts(tx, changed)
        facts.apply(tx, (citizen for _, citizen, _, _ in rows if citizen))


def is_entity(names: list[str], id: str, aliases: list[str]) -> bool:
    """Whether an entity is one of the names or, if that could hardly be anything else, holds it."""
    spelt = [f" {fold(spelling)} " for spelling in (id, *aliases)]
    return any(
        f" {fold(name)} " in spelling if references.distinctive(name) else f" {fold(name)} " == spelt[0]
        for name in names
        for spelling in spelt
    )


def erase(writer: Writer, who: str, source: str | None, models: Models, progress: Progress) -> Erasure:
    with progress.step("Erasing"):
        person = _one_person(writer.db, who, source)
        plan = Plan(writer.db, person, None, privacy.make_key(writer))
        for rejects in () if writer.db.location.uri else writer.db.location.workspace.rejects().glob("*.csv"):
            copy_rejects(rejects, rejects, with_rows=False)
        Cache.of(writer.db.location).clear()
        plan.carry_out(writer)
        messages.settle_threads(writer)
    placing.place(writer, models, None, progress)
    plan.summary.done = True
    return plan.summary


def _one_person(db: Database, who: str, source: str | None) -> str:
    """A citizen's id or, for someone who is only mentioned, their handle."""
    forms = privacy.forms(db, [who], source)
    found = [citizen.id for citizen in directory.find(db, forms)[who]] or erasures.mentioned(db, forms[who])
    if not found:
        raise lookup.not_found(who, lookup.near_names(db, [who])[who], "Nothing was erased.")
    if len(found) > 1:
        raise InputError(f"{who!r} could be {' or '.join(found[:10])}. Give the whole id. Nothing was erased.")
    return found[0]
