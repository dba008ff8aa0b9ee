"""HTML and Markdown as plain text. A link keeps its address, and a quotation becomes a [quote] block."""

import html
import re
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pyromark
from lxml import etree

from .files import limits

_BLOCKS = frozenset("p div pre ul ol dl table hr h1 h2 h3 h4 h5 h6 section article main figure details".split())  # noqa: SIM905
_BREAKS = {"br": "\n", "li": "\n", "tr": "\n", "dt": "\n", "dd": "\n", "td": " ", "th": " "}
_UNSEEN = frozenset(("script", "style", "title", "template", "noscript", "svg", "select", "button", "textarea"))
_AROUND_A_PAGE = _UNSEEN | {"nav", "header", "footer", "aside"}
_ONLY_A_LABEL = re.compile(r"\b(mention|hashtag|anchor)\b")
_SPACE = re.compile(r"\n(?:\s*\n\s+|\s+\n)")  # more than one empty line
_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TABLES)
_MARKS = re.compile(r"[*_`~\\>&#\]|]")
_SURE_MARKS = ("*", "`", "~~", "\\", "](", "]:", "|", ">")
_OTHER_MARKS = re.compile(r"[&#_](?:(?<=&)#?\w+;|(?<=\n#)|(?<=\W_))")
_QUOTE_TAGS = re.compile(r"(?i)\[/?quote[^\]]*\]")
_ANGLE = re.compile(r"<(https?://[^\s<>]+>)?")
_STAND_IN = "\ufdd0"  # for <, which opens no tag in what forums call Markdown


class Page(NamedTuple):
    text: str
    title: str
    links: list[str]  # all of them, also those in menus and sidebars
    meta: dict[str, str]  # by name or property, with the addresses "canonical" and "base"


def from_html(markup: str | None, mentions: Mapping[str, str] | None = None) -> str | None:
    """`mentions` has the text that is to stand for a link to each of some addresses."""
    if not markup or "<" not in markup:
        return markup and html.unescape(markup)
    return _parser.parse(markup, _UNSEEN, mentions or {}, _outside).text


def from_html_if_any(text: str | None) -> str | None:
    """For a field that some tools save as HTML and others as it was typed, where "a<b" and "&copy=1" are no markup."""
    return from_html(text) if text and re.search(r"<br ?/?>|</\w+>|&(?:#x?\w+|quot|amp|lt|gt);", text) else text


def from_markdown(markup: str | None) -> str | None:
    """It may come with its &, < and > escaped, as Reddit's does."""
    if not markup or not _MARKS.search(markup):
        return markup
    markup = unescaped(markup)
    if not any(mark in markup for mark in _SURE_MARKS) and not _OTHER_MARKS.search(f"\n{markup}"):
        return markup
    markup = markup.encode(errors="replace").decode().replace(">!", "").replace("!<", "")
    if "<" in markup:
        markup = _ANGLE.sub(lambda found: found[0] if found[1] else _STAND_IN, markup)
    return (from_html(_MARKDOWN.html(markup)) or "").replace(_STAND_IN, "<")


def from_page(markup: str, keeps: Callable[[str], bool]) -> Page:
    """A whole page, without what surrounds its content. `keeps` says which links' addresses stay in the text."""
    return _parser.parse(markup, _AROUND_A_PAGE, {}, keeps)


def unescaped(text: str) -> str:
    """Only the three escapes that platforms add, so that an address with &copy= in it stays whole."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def quotation(text: str | None, name: str | None = None) -> str:
    inner = _QUOTE_TAGS.sub(" ", text or "").strip()
    return f"[quote{f'={name}' if name else ''}]{inner}[/quote]" if inner else ""


def joined(*parts: str | None) -> str:
    """A title, a body and a link as one text. A marker that stands for a deleted body is left out."""
    return "\n\n".join(part for part in parts if part and part.strip() not in ("[deleted]", "[removed]"))


def _outside(address: str) -> bool:
    return address.startswith(("http://", "https://", "//"))


class _Text:
    """Takes the parser's events. There is no tree, so neither depth nor unclosed tags matter."""

    def begin(self, unseen: frozenset[str], mentions: Mapping[str, str], keeps: Callable[[str], bool]) -> None:
        self._unseen, self._mentions, self._keeps = unseen, mentions, keeps
        self._parts: list[str] = []
        self._open: list[tuple[str, int, str | None] | None] = []  # what to do at each open element's end
        self._quoted: str | None = None  # whom the next quotation is ascribed to
        self._links: list[str] = []
        self._meta: dict[str, str] = {}

    def data(self, text: str) -> None:
        self._parts.append(text)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        parts, action, value = self._parts, None, None
        classes = attributes.get("class", "") if attributes else ""
        if tag == "a":
            if value := attributes.get("href", "").strip():
                self._links.append(value)
                action = "label" if classes and _ONLY_A_LABEL.search(classes) else "link"
                action = "hide" if classes == "lightbox" else action  # a picture's file name and size
        elif tag == "blockquote":
            action, value, self._quoted = "quote", self._quoted, None
        elif tag == "aside" and "onebox" in classes:  # Discourse's preview of a link is not the author's words
            action, value = "preview", str(len(self._links))
        elif tag == "aside" and "quote" in classes:
            self._quoted = attributes.get("data-username", "")
        elif tag in self._unseen or (
            classes == "title" and self._quoted is not None
        ):  # the heading of such a quotation
            action = "title" if tag == "title" else "hide"
        elif tag in _BLOCKS:
            parts.append("\n\n")
            action = "block"
        elif tag in _BREAKS:
            parts.append(_BREAKS[tag])
        elif tag in ("meta", "link", "base"):
            key = attributes.get("property") or attributes.get("name") or attributes.get("rel") or tag
            self._meta.setdefault(key.lower(), attributes.get("content") or attributes.get("href") or "")
        self._open.append((action, len(parts), value) if action else None)
        if len(self._open) > limits.DEPTH:
            raise ValueError(f"markup nested past the limit of {limits.DEPTH:,} levels")

    def end(self, tag: str) -> None:
        if not self._open or not (opened := self._open.pop()):
            return
        (action, start, value), parts = opened, self._parts
        if action == "block":
            parts.append("\n\n")
            return
        inner = "".join(parts[start:])
        del parts[start:]
        if action == "quote":
            parts.append(f"\n\n{quotation(inner, value)}")
        elif action == "title":
            self._meta.setdefault("<title>", " ".join(inner.split()))
        elif action == "preview":
            parts.append(f"\n\n{''.join(self._links[int(value or 0) :][:1])}\n\n")
        elif action != "hide" and value:
            parts.append(self._mentions.get(value) or (_linked(inner, value) if self._shows(action, value) else inner))

    def close(self) -> Page:
        while self._open:
            self.end("")
        text = _SPACE.sub("\n\n", "".join(self._parts)).replace("[/quote]\n\n", "[/quote]").strip()
        return Page(text, self._meta.get("<title>", ""), self._links, self._meta)

    def _shows(self, action: str, address: str) -> bool:
        return action == "link" and self._keeps(address)


def _linked(label: str, address: str) -> str:
    """A label that only repeats the address, whole or cut short, gives way to it."""
    address = f"https:{address}" if address.startswith("//") else address
    stem = label.strip().rstrip(".…").removeprefix("https://").removeprefix("http://")
    return address if not stem or (stem in address and "." in stem) else f"{label} ({address})"


class _Parser(threading.local):
    def __init__(self) -> None:
        self._text = _Text()
        self._parser = etree.HTMLParser(target=self._text, huge_tree=True, encoding="utf-8")

    def parse(
        self, markup: str, unseen: frozenset[str], mentions: Mapping[str, str], keeps: Callable[[str], bool]
    ) -> Page:
        self._text.begin(unseen, mentions, keeps)
        self._parser.feed(markup.encode(errors="replace"))
        return self._parser.close()


_parser = _Parser()
