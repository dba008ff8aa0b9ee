"""XML, a record at a time. Namespaces are ignored, since their addresses change with a format's version."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ...errors import InputError
from ..options import known_encoding
from . import limits
from .file import File

Element = Any

_ROOT = re.compile(r"(?is)(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\])?>\s*)*+<(?:[\w.-]+:)?([\w.-]+)")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding=[\"']([\w.-]+)")
# XML forbids control characters, and exports hold them all the same.
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_ESCAPED_CONTROL = re.compile(rb"&#(?:x0*(?:[0-8BCEFbcef]|1[0-9A-Fa-f]|[Ff]{3}[EFef])|0*(?:[0-8]|1[124-9]|2\d|3[01]));")
_CHUNK = 1 << 16


def root_of(start: str) -> str:
    return found[1] if (found := _ROOT.match(start)) else ""


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2]


def children(element: Element) -> dict[str, Element]:
    """The first child of each name."""
    return {tag(child): child for child in reversed(element)}


def texts(element: Element | None) -> dict[str, str]:
    """The text of the first child of each name."""
    return {} if element is None else {tag(child): (child.text or "").strip() for child in reversed(element)}


class XmlFile(File):
    kind = "xml"

    def __init__(self, name: str, path: Path, encoding: str | None, root: str) -> None:
        super().__init__(name, path, encoding)
        self.root = root

    @property
    def encoding(self) -> str:
        declared = _ENCODING.match(self.head)
        if not declared or self.given_encoding or declared[1].lower() == b"utf-16":
            return super().encoding
        return known_encoding(declared[1].decode(), f"{self.name} declares an encoding that")

    def elements(self, *tags: str) -> Iterator[Element]:
        """Each whole element with one of these names, unless it is the child of another. It lasts until the next."""
        if "<!ENTITY" in self.start:
            raise InputError(f"{self.name} defines XML entities, which can expand without limit. Remove its DOCTYPE.")
        parser = etree.XMLPullParser(
            tag=[f"{{*}}{name}" for name in tags],
            **dict.fromkeys(("recover", "huge_tree", "remove_comments", "remove_pis"), True),
            resolve_entities=False,
        )
        size = parts = 0
        for chunk in self._chunks():
            size, parts = size + len(chunk), parts + chunk.count(b"<")
            limits.check_record(f"{self.name}, after line {self.ledger.line}", size, tags=parts)
            parser.feed(chunk) if chunk else parser.close()
            self._check(parser)
            for _, element in parser.read_events():
                parent = element.getparent()
                if parent is not None and tag(parent) not in tags:
                    self.ledger.line, size, parts = element.sourceline, 0, 0
                    yield element
                    element.clear()
                    del parent[: parent.index(element)]

    def _chunks(self) -> Iterator[bytes]:
        """As UTF-8, and an empty one last."""
        with self.text() as text:
            chunk = _DECLARATION.sub("", text.read(_CHUNK) + text.readline(_CHUNK))
            while chunk:
                yield _ESCAPED_CONTROL.sub(b"", chunk.encode().translate(None, _CONTROLS)) or b" "
                chunk = text.read(_CHUNK) + text.readline(_CHUNK)
        yield b""

    def _check(self, parser: Any) -> None:
        """The parser goes on after any error, but only lesser ones, such as an undeclared prefix, lose nothing."""
        for error in parser.feed_error_log.filter_from_fatals():
            where = f"{self.name}, line {error.line}"
            if "depth" in error.message:
                raise limits.past_limit(where, "its nesting", limits.XML_DEPTH, "levels")
            raise InputError(
                f"{where}: the XML is damaged or cut short ({error.message}). Mend it, or export it again."
            )
