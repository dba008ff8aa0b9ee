"""The analyst's library: one .cypher file a question.

A file is plain Cypher, so that it pastes into Neo4j Browser. It opens with comments: the question, any notes, a line
`Topic: …`, and for each parameter a line `$name (type): meaning`. In the query, `/* $name */ 20` is a parameter and
its default.
"""

import difflib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from ..errors import InputError

TOPICS = ("What is here", "Who", "About what", "Conflict")

_NAME = re.compile(r"[A-Za-z][\w-]*(\.cypher)?")
_DECLARED = re.compile(r"\$(\w+) \((\w+)\): (.*)")
_USED = re.compile(r'/\* \$(\w+) \*/ ("[^"]*"|[\w.]+)')
_TYPES: dict[str, Any] = {
    "integer": int,
    "number": float,
    "text": str,
    "date": lambda v: date.fromisoformat(v).isoformat(),
}
_LIKE = {"integer": "a whole number, 0 or more", "number": "a number", "date": "a date like 2024-01-31"}


class Parameter(NamedTuple):
    name: str
    type: str
    default: Any
    meaning: str

    def read(self, given: Any) -> Any:
        if given is None or (given == "" and self.type != "text"):
            return self.default
        try:
            value = _TYPES[self.type](str(given))
            if self.type in ("integer", "number") and not (math.isfinite(value) and 0 <= value < 2**31):
                raise ValueError
        except ValueError, OverflowError:
            raise InputError(f"The parameter {self.name} must be {_LIKE[self.type]}, not {given!r}.") from None
        return value


@dataclass(frozen=True)
class Question:
    name: str
    asks: str
    notes: str
    topic: str
    parameters: dict[str, Parameter]
    text: str  # the whole file

    @property
    def cypher(self) -> str:
        """With `$name` for each parameter."""
        return _USED.sub(r"$\1", self.text)

    def values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        for name in set(given) - set(self.parameters):
            has = f"Its parameters are {', '.join(self.parameters)}." if self.parameters else "It takes none."
            raise InputError(f"The query {self.name} has no parameter {name!r}. {has}")
        return {name: parameter.read(given.get(name)) for name, parameter in self.parameters.items()}

    def filled(self, given: Mapping[str, Any]) -> str:
        """The file with these values in place of its defaults, to paste."""
        values = self.values(given)
        return _USED.sub(lambda used: f"/* ${used[1]} */ {_literal(values[used[1]])}", self.text)


@cache
def catalogue() -> dict[str, Question]:
    """By topic, and then by name."""
    found = (_read(f.name[:-7], f.read_text("utf-8")) for f in files(__name__).iterdir() if f.name.endswith(".cypher"))
    return {q.name: q for q in sorted(found, key=lambda q: (TOPICS.index(q.topic), q.name != "overview", q.name))}


def named(text: str) -> Question | None:
    """None if the text is more than one word, and so is Cypher."""
    if not _NAME.fullmatch(text := text.strip()):
        return None
    name = text.lower().removesuffix(".cypher").replace("_", "-")
    if name not in catalogue():
        near = [own for own in catalogue() if name in own] or difflib.get_close_matches(name, catalogue(), 3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise InputError(f"The library has no query {text!r}.{hint} To list them: factiongraph query")
    return catalogue()[name]


def _read(name: str, text: str) -> Question:
    asks, *comments = (line[3:] for line in text.splitlines() if line.startswith("// "))
    defaults = {used[1]: json.loads(used[2]) for used in _USED.finditer(text)}
    declared = [found for line in comments if (found := _DECLARED.fullmatch(line))]
    topic = next(line.removeprefix("Topic: ") for line in comments if line.startswith("Topic: "))
    notes = " ".join(line for line in comments if not line.startswith(("$", "Topic: ")))
    return Question(
        name, asks, notes, topic, {d[1]: Parameter(d[1], d[2], defaults[d[1]], d[3]) for d in declared}, text
    )


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
