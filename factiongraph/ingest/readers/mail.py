"""E-mail: mbox files, pipermail's monthly archives, and single messages."""

import email
import email.errors
import email.header
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import mktime_tz, parseaddr, parsedate_tz

from .. import identity, letters
from ..files import limits
from ..files.file import File
from ..markup import from_html
from .base import Item, Reader, Row

_SEPARATOR = re.compile(rb"From \S.* \d\d?:\d\d(?::\d\d)? .*\d{4}.*\s*$|From (?:- |MAILER-DAEMON)")
_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){3,}")
_ID = re.compile(r"<([^<>]+)>")
_LIST = re.compile(r"\[([^\]\s]{2,40})\]")
_AFFIXES = re.compile(r"(?i)^(?:\s*(?:re|fwd?|aw|sv)(?:\[\d+\])?\s*:)+")


class Mail(Reader):
    name, source = "mbox", "mail"
    fields = (
        "id = Message-ID; parent_id = In-Reply-To, else References; author = From; wall = List-Id, else [tag]; "
        "created_at = Date; title = Subject; text = the body"
    )

    def __init__(self) -> None:
        super().__init__()
        self._senders: dict[str, str] = {}  # by the message's id

    def recognises(self, file: File) -> bool:
        if file.kind != "text":
            return False
        first, _, rest = file.start.partition("\n")
        headers = _HEADERS.match(rest if first.startswith("From ") else file.start)
        named = set(re.findall(r"(?m)^[\w-]+(?=:)", headers[0].lower())) if headers else set()
        return "from" in named and (first.startswith("From ") or "message-id" in named)

    def records(self, file: File) -> Iterator[bytes]:
        lines: list[bytes] = []
        size, file.ledger.line = 0, 1
        for number, line in enumerate(file.lines(undecoded=True), 1):
            if line.startswith((b"From ", b"\xef\xbb\xbfFrom ")) and _SEPARATOR.match(line[line.index(b"F") : 999]):
                yield from filter(bytes.strip, [b"".join(lines)])
                lines, size, file.ledger.line = [], 0, number
            else:
                lines.append(line[1:] if line.startswith(b">From ") else line)
                if (size := size + len(line)) > limits.PARTS:
                    limits.check_record(f"{file.name}, line {file.ledger.line}", size, len(lines))
        yield from filter(bytes.strip, [b"".join(lines)])

    def rows(self, record: bytes) -> Iterator[Item]:
        try:
            message = email.message_from_bytes(record.lstrip())
            body = self._body(message)
        except RecursionError:
            raise ValueError("its parts are nested too deeply") from None
        headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}

        def header(name: str) -> str:
            return self._header(headers.get(name, ""))

        name, address = _sender(header("from"))
        if not (address or name):
            raise KeyError("From")
        if via := re.match(r"'?(.+?)'? via \S", name):  # the list has put its own address in place of the sender's
            own = (_sender(header(key))[1] for key in ("x-original-from", "x-mailfrom", "reply-to", "cc"))
            name, address = via[1], next((other for other in own if other and other != address), via[1])
        id = next(iter(_ID.findall(header("message-id"))), header("message-id"))
        if id and self._senders.setdefault(id, address) != address:
            id += address  # some mail programs give many messages one id
        answered, references = _ID.findall(header("in-reply-to")), _ID.findall(header("references"))
        parent = ([other for other in references if other in answered] or answered or references or [""])[-1]
        subject = header("subject")
        tag = _LIST.search(subject)
        wall = next(iter(_ID.findall(header("list-id"))), tag and tag[1])
        yield Row(
            _hidden(id),
            parent_id=_hidden(parent),
            author=letters.without_addresses(name, address).replace(letters.ADDRESS, "") or address,
            author_id=address if identity.is_address(address) else _hidden(address),
            wall=wall and wall.lower(),
            wall_name=wall,
            created_at=_time(header("date")),
            text=letters.own_words(body, address),
            title=letters.without_addresses(_AFFIXES.sub("", subject.replace(tag[0], "") if tag else subject), address),
        )

    def shown(self, record: bytes) -> str:
        return letters.without_addresses(record[:2000].decode(errors="replace"), "")

    def _body(self, message: Message) -> str:
        parts = [part for part in message.walk() if part.get_content_maintype() == "text" and not part.get_filename()]
        for kind in ("plain", "html"):
            if part := next((part for part in parts if part.get_content_subtype() == kind), None):
                text = self._decoded(part.get_payload(decode=True), part.get_content_charset())  # type: ignore[arg-type]
                return text if kind == "plain" else from_html(text) or ""
        return ""

    def _header(self, raw: str) -> str:
        text = raw if raw.isascii() else self._decoded(raw.encode("ascii", "surrogateescape"), None)
        return " ".join(re.sub(r"(?:=\?[^?\s]+\?[BbQq]\?[^?]*\?=\s*?)+(?!\s*=\?)", self._encoded_words, text).split())

    def _encoded_words(self, found: re.Match[str]) -> str:
        try:
            parts = email.header.decode_header(found[0])
        except email.errors.HeaderParseError:
            return found[0]
        return "".join(part if isinstance(part, str) else self._decoded(part, charset) for part, charset in parts)

    def _decoded(self, content: bytes | None, charset: str | None) -> str:
        return self.file.decoded(content or b"", charset)


def _sender(header: str) -> tuple[str, str]:
    """The name and the address. Pipermail writes `ann at example.org (Ann Lee)`, in the list's language."""
    if hidden := re.match(
        rf'([^\s<"]+) (?:\w{{1,5}}|{letters.SCRAMBLED_AT}) ([^\s<]+[.@][^\s>.]+)(?: \((.*)\))?$', header
    ):
        return hidden[3] or "", f"{hidden[1]}@{hidden[2]}".lower()
    name, address = parseaddr(re.sub(r"<([^\s<]+)(?: \w{1,5} |\(a\))(\S+)>", r"<\1@\2>", header))
    if "@" not in address and (anywhere := identity.ONE_ADDRESS.search(header)):
        return identity.name_of(header), anywhere[0].lower()
    return (name, address.lower()) if "@" in address else (header, header.lower())


def _time(header: str) -> str:
    """Mail has names of its own for zones, such as CST. What is no mail date is left to the usual rules."""
    with suppress(ValueError, OverflowError):
        if (parts := parsedate_tz(header)) and parts[9] is not None:
            return datetime.fromtimestamp(mktime_tz(parts), UTC).isoformat()
    return re.sub(r"\s*\(.*\)$", "", header)


def _hidden(id: str) -> str | None:
    """Ids hold addresses, and the names and numbers of machines."""
    return f"#{identity.digest(id)}" if id else None
