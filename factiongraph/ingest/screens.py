"""What stands between the files and the graph where people are to be hidden: pseudonyms, and erasures."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial

from ..keys import Key
from ..records import Batch, Claim, Message, Scalar
from . import identity, references
from .identity import Person

ERASED = "[erased]"
ANY = ""  # the source of a table that names none, and so may be about any
_ABOUT_PEOPLE = re.compile(
    r"(?i)author|user|screen_?name|(display|full|real|first|last|nick|sur|from|to)_?name|handle|account|mention|profile"
    r"|avatar|e_?mail|sender|recipient|owner|editor|moderator|poster|speaker|(^|_)(names?|by|from|to|cc)(_|$)"
)
_MEASURE = re.compile(r"(?i)count|karma|score|followers|following|friends|verified|(^|_)(n|num|is|has|age|at)(_|$)")
_ITEM = re.compile(r"[^,;|\[\]\"'{}\n]+")


class Screen(ABC):
    """Every id carries its source, and a name is always judged within one."""

    @abstractmethod
    def swap(self, source: str, name: str) -> str | None:
        """What stands in place of a name, or None to leave it."""

    @abstractmethod
    def knows(self, source: str, name: str) -> bool:
        """Whether this is someone to hide even where nothing marks it as a name."""

    @abstractmethod
    def citizen(self, id: str) -> str | None:
        """A citizen's id in the graph; None to keep them out."""

    @abstractmethod
    def name(self, person: Person) -> str: ...

    @abstractmethod
    def id(self, id: str) -> str:
        """The id of a message, thread or wall in the graph."""

    def meet(self, people: Iterable[Person], messages: Iterable[tuple[str, str | None]]) -> None:  # noqa: B027
        """Learn a whole table's people, and its (message id, author) pairs, before any batch of it."""

    def admits(self, id: str, author: str | None) -> bool:
        return author is None or self.citizen(author) is not None

    def person(self, person: Person) -> Person | None:
        id, name = self.citizen(person.id), self.name(person)
        return Person(id, name, identity.handle_of(name, _source(id))) if id else None

    def batch(self, batch: Batch) -> Batch:
        messages = [message for message in batch.messages if self.admits(message.id, message.author)]
        threads = {message.thread for message in messages}
        return Batch(
            [self.message(message) for message in messages],
            [hidden for row in batch.citizens if (hidden := self.person(Person(*row)))],
            [self.claim(claim) for claim in batch.claims if claim.thread in threads],
        )

    def message(self, message: Message) -> Message:
        source, names = _source(message.id), message.quoted_from
        return message._replace(
            id=self.id(message.id),
            thread=message.thread and self.id(message.thread),
            parent=message.parent and self.id(message.parent),
            author=message.author and self.citizen(message.author),
            text=self.text(source, message.text),
            quoted=self.text(source, message.quoted),
            extra=self.cells(source, message.extra),
            quoted_from=names
            and [re.sub(r"[^\t]+", lambda n: self.swap(source, n[0]) or n[0], line) for line in names],
            addressed=message.addressed and [self.swap(source, name) or name for name in message.addressed],
        )

    def claim(self, claim: Claim) -> Claim:
        source, wall = _source(claim.thread), claim.wall and self.id(claim.wall)
        return claim._replace(
            thread=self.id(claim.thread),
            anchor=claim.anchor and self.id(claim.anchor),
            title=self.text(source, claim.title),
            wall=wall,
            wall_name=wall.partition(":")[2] if wall and wall != claim.wall else claim.wall_name,
        )

    def text(self, source: str, text: str | None) -> str | None:
        return text and references.rewrite(text, partial(self.swap, source), partial(self.knows, source))

    def cells(self, source: str, cells: dict[str, Scalar]) -> dict[str, Scalar]:
        return {column: self._cell(source, column, cell) for column, cell in cells.items()}

    def _cell(self, source: str, column: str, cell: Scalar) -> Scalar:
        swap, knows, personal = partial(self.swap, source), partial(self.knows, source), _about_people(column)
        if not isinstance(cell, str):
            return (swap(str(cell)) or cell) if personal and isinstance(cell, int) else cell
        if cell.lower() in ("true", "false"):
            return cell

        def item(found: re.Match[str]) -> str:
            name = found[0].strip()
            hidden = name and (personal or knows(name)) and swap(name)
            if hidden:
                return found[0].replace(name, hidden)
            return references.swap_words(references.rewrite(found[0], swap, knows), swap, knows)

        return (knows(cell) and swap(cell)) or _ITEM.sub(item, cell)


class Pseudonyms(Screen):
    """The same name has the same pseudonym on any day, whatever its case."""

    def __init__(self, key: Key, stored_handles: Callable[[], Iterable[str]]) -> None:
        self._key, self._stored_handles = key, stored_handles
        self._met: set[str] = set()
        self._pseudonym = lru_cache(100_000)(key.pseudonym)

    @cached_property
    def _stored(self) -> frozenset[str]:
        handles = list(self._stored_handles())
        return frozenset([*handles, *(handle[handle.index(":") :] for handle in handles)])

    def swap(self, source: str, name: str) -> str:
        return self._pseudonym(name.lstrip("@").lower())

    def knows(self, source: str, name: str) -> bool:
        handle = f"{source}:{self.swap(source, name)}"
        return handle in self._met or handle in self._stored

    def meet(self, people: Iterable[Person], messages: Iterable[tuple[str, str | None]]) -> None:
        self._met.update(f"{_source(person.id)}:{self.name(person)}" for person in people)

    def message(self, message: Message) -> Message:
        source = _source(message.id)
        for line in (*(message.quoted_from or ()), *(message.addressed or ())):
            self._met.update(f"{source}:{self.swap(source, name)}" for name in line.split("\t"))
        return super().message(message)

    def citizen(self, id: str) -> str:
        source, _, native = id.partition(":")
        return f"{source}:{self._pseudonym(native)}"

    def name(self, person: Person) -> str:
        return self.swap("", person.name)

    def id(self, id: str) -> str:
        source, _, native = id.partition(":")
        if native.startswith("#"):  # an open hash, made from the author among other things
            return f"{source}:#{self._key.digest('id', native)}"
        if "/" not in native and "@" not in native:
            return id
        return f"{source}:{references.rewrite(native, partial(self.swap, source), lambda _: False)}"


class Erasures(Screen):
    """Keeps out whoever was erased. All it has of them is the keyed hashes that `mark` makes."""

    def __init__(self, key: Key, marks: frozenset[str] = frozenset()) -> None:
        self._key, self._stored = key, marks
        self.marks: set[str] = set()  # those added since
        self._digest = lru_cache(100_000)(key.digest)

    def mark(self, kind: str, value: str) -> None:
        """`kind` is citizen, author (a handle as someone's id), name, message, title, quote or id."""
        self.marks.add(self._digest(kind, value))

    def has(self, kind: str, value: str) -> bool:
        digest = self._digest(kind, value)
        return digest in self._stored or digest in self.marks

    def knows(self, source: str, name: str) -> bool:
        address = "@" in name and identity.person(name, source)
        if address and address.id.startswith(f"{source}:#"):  # an address is known by its hash, as in an id
            name = address.id.partition(":")[2]
        return self.has("name", identity.handle_of(name, source))

    def bars(self, who: str) -> bool:
        """Whether this name or id, with or without its source, is theirs."""
        source, _, name = who.partition(":")
        return self.knows(ANY, who) or self.knows(source, name)

    def swap(self, source: str, name: str) -> str | None:
        return ERASED if self.knows(source, name) else None

    def meet(self, people: Iterable[Person], messages: Iterable[tuple[str, str | None]]) -> None:
        for id, author in messages:
            if author and not self.citizen(author):
                self.mark("message", id)

    def admits(self, id: str, author: str | None) -> bool:
        return super().admits(id, author) and not self.has("message", id)

    def citizen(self, id: str) -> str | None:
        source, _, native = id.partition(":")
        return None if self.has("citizen", id) or self.has("author", identity.handle_of(native, source)) else id

    def name(self, person: Person) -> str:
        return person.name

    def id(self, id: str) -> str:
        return f"{_source(id)}:#{self._digest('new id', id)}" if self.has("id", id) else id

    def message(self, message: Message) -> Message:
        message = super().message(self._unquoted(message) if message.quoted else message)
        return message._replace(addressed=[name for name in message.addressed or () if name != ERASED] or None)

    def claim(self, claim: Claim) -> Claim:
        theirs = self.has("title", claim.thread) or self.has("message", claim.thread)
        return super().claim(claim._replace(title=None) if theirs else claim)

    def _unquoted(self, message: Message) -> Message:
        """A quoted line goes if it is ascribed to them, was found in their messages, or stands in a reply to one."""
        source, lines = _source(message.id), [line for line in (message.quoted or "").split("\n") if line.strip()]
        answers_them = bool(message.parent and self.has("message", message.parent))
        kept = [
            (line, names)
            for line, names in zip(lines, message.quoted_from or [""] * len(lines), strict=True)
            if not (any(self.knows(source, name) for name in names.split("\t")) if names else answers_them)
            and not self.has("quote", line.strip())
        ]
        if len(kept) == len(lines):
            return message
        ascribed = [names for _, names in kept]
        return message._replace(
            quoted="\n".join(line for line, _ in kept) or None, quoted_from=ascribed if any(ascribed) else None
        )


def _source(id: str) -> str:
    return id.partition(":")[0]


@lru_cache
def _about_people(column: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)
    return bool(_ABOUT_PEOPLE.search(words)) and not _MEASURE.search(re.sub("(?i)account", "", words))
