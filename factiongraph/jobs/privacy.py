"""The graph's key, and what it is used for: pseudonyms, and keeping out those who were erased."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from .. import keys
from ..errors import InputError, MissingKey
from ..graphdb import citizens, erasures, imports, schema
from ..graphdb.connection import Database
from ..graphdb.lease import Writer
from ..ingest import identity
from ..ingest.screens import Erasures, Pseudonyms, Screen
from ..keys import Key

_marks: dict[tuple[str, str], frozenset[str]] = {}  # those last read, by the key's fingerprint and the latest erasure


def find_key(db: Database, state: dict[str, Any]) -> Key | None:
    """The key that this graph was made with, if it has one and it is at hand."""
    fingerprint = state.get("keyFingerprint")
    secret = fingerprint and keys.read_secret(db.location.key_file(fingerprint))
    return Key(secret) if secret and Key(secret).fingerprint == fingerprint else None


def require_key(db: Database, state: dict[str, Any]) -> Key:
    if key := find_key(db, state):
        return key
    file = db.location.key_file(state["keyFingerprint"])
    why = "has pseudonyms" if state.get("pseudonyms") else "keeps erased people out"
    raise MissingKey(
        f"This graph {why} by a key, and {file} {'holds another' if file.exists() else 'is missing'}. "
        "Put the key back there, or set FACTIONGRAPH_KEY_FILE to where it is."
    )


def make_key(writer: Writer) -> Key:
    """The graph's key. If it has none yet, one that the user has put in place, or else a new one."""
    state, location = schema.marker(writer.db), writer.db.location
    if "keyFingerprint" in state:
        return require_key(writer.db, state)
    key = Key(keys.new_secret())
    file = location.key_file(key.fingerprint)
    if given := keys.read_secret(file):
        if len(given) < 32:
            raise InputError(f"The key in {file} is too short to be safe. It needs 32 or more random characters.")
        key = Key(given)
    else:
        location.keep_secret(file, key.secret)
    writer.run(f"MATCH {schema.MARKER} SET marker.keyFingerprint = $print", print=key.fingerprint)
    return key


def use_pseudonyms(writer: Writer) -> Key:
    state = schema.marker(writer.db)
    if not state.get("pseudonyms") and (imports.listing(writer.db) or state.get("lastErasure")):
        raise InputError(
            f"{writer.db.location} already holds real names. Pseudonyms need a new graph: give another --workspace."
        )
    key = make_key(writer)
    writer.run(f"MATCH {schema.MARKER} SET marker.pseudonyms = true")
    return key


def screens(db: Database, state: dict[str, Any] | None = None, *, storing: bool = True) -> list[Screen]:
    """What new rows must pass through, in order. Rows that are not to be stored can do without the key."""
    state = schema.marker(db) if state is None else state
    if not (state.get("pseudonyms") or state.get("lastErasure")):
        return []
    if not (key := require_key(db, state) if storing else find_key(db, state)):
        return []
    hidden = [Pseudonyms(key, partial(citizens.handles, db) if storing else list)] if state.get("pseudonyms") else []
    return [*hidden, *erased(db, state)]


def erased(db: Database, state: dict[str, Any] | None = None) -> list[Erasures]:
    """The screen of erasures, if there were any and the key is at hand."""
    state = schema.marker(db) if state is None else state
    if not (latest := state.get("lastErasure")) or not (key := find_key(db, state)):
        return []
    if (marks := _marks.get((key.fingerprint, latest))) is None:
        _marks.clear()
        _marks[key.fingerprint, latest] = marks = frozenset(erasures.marks(db))
    return [Erasures(key, marks)]


def forms(
    db: Database, typed: Sequence[str], source: str | None = None, state: dict[str, Any] | None = None
) -> dict[str, list[str]]:
    """What each name or id that a user gives may be stored as. With the key at hand, that includes its pseudonyms."""
    state = schema.marker(db) if state is None else state
    key = find_key(db, state) if state.get("pseudonyms") else None
    found = {}
    for who in typed:
        each = identity.forms(who)
        if key:
            hidden = Pseudonyms(key, list)
            wholes = [hidden.citizen(form) for form in each if form.partition(":")[0] in state.get("sources", ())]
            each += [*wholes, *map(key.pseudonym, each), *(hidden.swap("", form) for form in each)]
        found[who] = list(dict.fromkeys(f"{source}:{form}" if source and ":" not in form else form for form in each))
    return found


def storable(who: str, each: list[str], state: dict[str, Any]) -> list[str]:
    """Those forms of a name that may be kept in the graph: no address, and no real name beside pseudonyms."""
    real = identity.forms(who) if state.get("pseudonyms") else []
    return [form for form in each if not identity.is_address(form) and not {form, form.partition(":")[2]} & set(real)]
