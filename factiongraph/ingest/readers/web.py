"""Saved web pages and WARC files. A site is a citizen, its pages are its messages, and its hyperlinks are its ties."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urldefrag, urljoin, urlsplit

from warcio.archiveiterator import ArchiveIterator

from ..files import limits
from ..files.file import File
from ..markup import from_page, joined
from .base import Item, Reader, Row, Tie

_ROOTS = ("html", "head", "body", "title", "meta")
_SAVED_FROM = re.compile(r"(?:saved from url=\(\d+\)|SingleFile\s+url: )(https?://\S+)|<!-- Mirrored from (\S+)")
_CHARSET = re.compile(r"(?i)charset\s*=\s*[\"']?([\w.:-]+)")
_HOST = re.compile(r"(?i)(?:[a-z\d-]+\.)+(?!(?:html?|php|aspx?|tar|zip|gz|old|bak)$)[a-z]{2,}")


class Saved(NamedTuple):
    content: bytes
    address: str | None = None
    content_type: str = ""
    fetched: str | None = None


class Pages(Reader):
    name, closed = "web", True
    fields = "id = the page's address; author = its site; created_at = article:published_time; text = title + body"

    def recognises(self, file: File) -> bool:
        is_page = file.root.lower() in _ROOTS or (bool(file.root) and file.name.lower().endswith((".html", ".htm")))
        return is_page or file.start[:15].lower().startswith(("warc/", "<!doctype html"))

    def records(self, file: File) -> Iterator[Saved]:
        file.ledger.line = 1
        is_warc = file.start.startswith("WARC/")
        with file.stream() as stream:
            if not is_warc:
                yield Saved(self._whole(stream))
                return
            for file.ledger.line, record in enumerate(ArchiveIterator(stream), 1):
                http, warc = record.http_headers, record.rec_headers
                kind = (http or warc).get_header("Content-Type") or ""
                if record.rec_type not in ("response", "resource"):
                    continue
                if "html" not in kind.lower() or (http and http.get_statuscode() != "200"):
                    self.ledger.skip("a picture, a redirect or anything else that is no page")
                    continue
                content = self._whole(record.content_stream())
                if record.raw_stream.read() == b"" and getattr(record.raw_stream, "limit", 0):
                    raise EOFError(f"record {file.ledger.line} is not whole")
                yield Saved(content, warc.get_header("WARC-Target-URI").strip("<>"), kind, warc.get_header("WARC-Date"))

    def rows(self, saved: Saved) -> Iterator[Item]:
        declared = _CHARSET.search(f"{saved.content_type} {saved.content[:2000].decode('latin-1')}")
        markup = self.file.decoded(saved.content, declared and declared[1])
        address = saved.address or self._stated_address(markup)
        if not address:
            meta = from_page(markup, lambda _: False).meta
            own = (meta.get(key, "") for key in ("canonical", "og:url", "base"))
            address = next(filter(_site, own), None) or self._folder_address()
        if not address or not (site := _site(address)):
            self.ledger.skip("a page that names no address, and is in no folder named for its site")
            return
        page = from_page(markup, lambda link: _site(link) not in (None, site))
        id = re.sub(r"^\w+://(?:www\d?\.)?|/(?:index\.html?)?$", "", urldefrag(address)[0])
        at = page.meta.get("article:published_time") or saved.fetched
        yield Row(id, id, author=site, created_at=at, text=joined(page.title, page.text), title=page.title)
        for target in dict.fromkeys(self._target(link, page.meta.get("base")) for link in page.links):
            if target and target != site:
                yield Tie(site, target, "hyperlink", id=id)

    def shown(self, saved: Saved) -> Any:
        return saved.address

    def _whole(self, stream: Any) -> bytes:
        content = stream.read(limits.RECORD + 1)
        limits.check_record(f"{self.file.name}, record {self.ledger.line}", len(content), tags=content.count(b"<"))
        return content

    def _stated_address(self, markup: str) -> str | None:
        """What the saving program noted, or else the path below a folder that is named for a host, as wget makes."""
        if noted := _SAVED_FROM.search(markup[:4000]):
            return noted[1] or f"http://{noted[2]}"
        parts = self.file.within.parts
        hosts = [place for place, name in enumerate(parts[:-1]) if _HOST.fullmatch(name)]
        place = next((place for place in hosts if place), 0)  # the folder that was given may be one site, or hold many
        return "http://" + "/".join(parts[place:]) if hosts else None

    def _folder_address(self) -> str | None:
        parts = self.file.within.parts
        return "http://" + "/".join([parts[1].replace(" ", "-"), *parts[2:]]) if len(parts) > 2 else None

    def _target(self, link: str, base: str | None) -> str | None:
        """In a mirror, a link may lead to another site's folder."""
        if link.startswith("../") and not self.file.start.startswith("WARC/"):
            here = self.file.within.parts[:-1]
            there = posixpath.normpath("/".join([*here, link])).split("/")
            left = next((new for old, new in zip(here, there[:-1], strict=False) if old != new), None)
            return left and _site(f"//{left.replace(' ', '-')}")
        return _site(urljoin(base, link) if base and _site(base) and "[" not in link else link)


def _site(address: str) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("", "http", "https") and parts.hostname:
            return re.sub(r"^www\d?\.", "", parts.hostname)
    return None
