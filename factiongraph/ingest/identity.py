"""Ids and names. All of them are made here, and none holds an e-mail or IP address."""

import hashlib
import re
import unicodedata
from typing import NamedTuple

ADDRESS = r"[\w.%+'-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}"
ONE_ADDRESS = re.compile(rf"(?<![\w.%+'-]){ADDRESS}")  # the look-behind keeps Python's search linear
_HEX = "[0-9A-Fa-f]{1,4}"
IP_ADDRESS = rf"(?:[12]?\d?\d\.){{3}}[12]?\d?\d|(?:{_HEX}:){{7}}{_HEX}|(?:{_HEX}:){{2,6}}(?::{_HEX}){{1,5}}"
_ONE_IP_ADDRESS = re.compile(IP_ADDRESS)
LONGEST = 200
PLAIN = r"^[A-Za-z0-9_][A-Za-z0-9_ -]{0,99}$"  # a name that is its own id, unless it is nobody's
NOBODY = r"(?i:\[(deleted|removed|anonymous|unknown|redacted)\]|<deleted>|deleted|deleted user|anonymous)|REDACTED"
_NOBODY = re.compile(NOBODY)


class Person(NamedTuple):
    id: str
    name: str
    handle: str


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def id_of(native: str, source: str) -> str:
    """`source:native id`, hashed where the native id is overlong or holds an e-mail address."""
    hidden = len(native.encode()) > LONGEST or _address_in(native)
    return f"{source}:#{digest(native)}" if hidden else f"{source}:{native}"


def name_of(spelt: str) -> str:
    """A name as the source spells it, less any address: `Ann <a@b.org>` is `Ann`, and `a@b.org` is `a`."""
    if address := _address_in(spelt):
        spelt = re.sub(r"[<(]?\0[>)]?", "", ONE_ADDRESS.sub("\0", spelt)).strip(' "()') or address.partition("@")[0]
    return spelt[:LONGEST]


def handle_of(name: str, source: str) -> str:
    """What an @mention of this name is matched by."""
    return f"{source}:{name.lstrip('@').lower()[:LONGEST]}"


def person(spelt: str | None, source: str, native: str | None = None) -> Person | None:
    """The citizen who is meant; None for a deleted or anonymous author."""
    key, spelt = native or spelt, spelt or native
    if not key or not spelt or _NOBODY.fullmatch(key) or (key in ("0", "-1") and _NOBODY.fullmatch(spelt)):
        return None
    key, spelt = _without_ip(key), _without_ip(spelt)
    name = name_of(spelt)
    return Person(id_of(_address_in(key).lower() or key, source), name, handle_of(name, source))


def forms(typed: str) -> list[str]:
    """What a citizen's id or name may be stored as, when a user calls them this."""
    typed = unicodedata.normalize("NFC", typed).strip()
    found = person(typed, "")
    bare = re.sub(r"^(@|/?u/)", "", typed)
    return [form[: 2 * LONGEST] for form in dict.fromkeys((typed, found.id[1:] if found else typed, bare))]


def is_address(value: str) -> bool:
    return bool(_address_in(value) or _ONE_IP_ADDRESS.fullmatch(value))


def _without_ip(value: str) -> str:
    """Wikis sign a visitor's words with their IP address."""
    return f"#{digest(value.lower())}" if value[0] <= "f" and _ONE_IP_ADDRESS.fullmatch(value) else value


def _address_in(value: str) -> str:
    found = "@" in value and not value.startswith("@") and ONE_ADDRESS.search(value)  # @ann@host.org is a handle
    return found[0] if found else ""
