"""The places where text points at a person, as opposed to merely speaking of them: mentions, links, attributions."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from .identity import ONE_ADDRESS

Swap = Callable[[str], str | None]  # a name → what stands in its place, or None to leave it
Knows = Callable[[str], bool]  # whether a name is that of someone to be hidden

# Both Python and polars read these.
HANDLE = r"\B@\w[\w.-]*(?:@[\w.-]+)?|(?:^|[\s(\[*])/?u/[\w-]{3,}"
SAYS = (
    r"[ \t]*(?:(?:On|Le|Am|El) .{6,100}?(?:,|\d|[AP]M) +(?:[AP]M,? +)?)?"
    r"\"?(?P<who>[^\s:<>\"]{2,60}(?: [^\s:<>\",a-z\d][^\s:<>\"]*){0,2})\"?"
    r"(?: <[^>\n]*>)? (?:wrote|said|writes|a écrit|schrieb|escribió) ?:"
)
_SAYS = re.compile(rf"^(?:[ \t]*>)*{SAYS}", re.MULTILINE)
_QUOTES = re.compile(
    r"(?im)(?:\[quote(?: +(?:author|name|user))? *= *[\"']?|^[ \t>]*Originally posted by +)"
    r"(?P<who>[^\]\n;,\"]{1,60}?)(?=[\];,\"]|'[\] ]| +\w+=|:?[ \t]*$)"
)
_PRONOUNS = frozenset({"he", "she", "they", "you", "we", "it", "someone", "who", "op"})
_MENTION = re.compile(r"(?P<mark>(?<!\w)@|(?<![\w/])/?u/(?=[\w-]{3}))(?P<who>\w[\w.-]*(?:@[\w.-]+)?)")
_MORE_WORDS = re.compile(r"( [\w.'-]*\w)?( [\w.'-]*\w)?")
_LINK = re.compile(r"(?<![^\s<>\"()\[\]])(?:(?P<head>[^\s<>\"()\[\]/]*+)/|www\.)[^\s<>\"()\[\]]*+")
_PROFILE = re.compile(
    r"(?i)(?P<lead>/(?:u|users?|profiles?|people|members?|author|channel)/(?:\d+/(?=\w))?|/~|^at://|linkedin\.com/in/"
    r"|(?<![\w-])(?:(?:twitter|x|facebook|fb|instagram|github|gitlab|disqus)\.com|t\.me|twitch\.tv)/(?:by/|#!/)?"
    r"|[?&](?:u|user|username|author|screen_name)=|/(?:user|submitted|threads|profile\.php)\?id=)"
    r"(?P<who>(?!profile\.php)[\w%][\w%.@:+-]*(?<![.:]))"
)
_WORD = re.compile(r"\w(?:[\w.-]*\w)?")
_PART = re.compile(r"[^\W_]+")
_UNMISTAKABLE = re.compile(
    r"(?<![\w.-])(?=[\w.-]{8})(?=[\w.-]{0,60}?[\d_])(?=[\w.-]{0,60}?[^\W\d_])(?P<who>\w(?:[\w.-]*\w)?)"
)
_MOST_PARTS = 4


def rewrite(text: str, swap: Swap, knows: Knows) -> str:
    """Offer `swap` each name that the text points at, and each known one that could be no word, such as ann_1984."""

    def swapped(found: re.Match[str]) -> str:
        return _put(found, swap(unquote(found["who"])))

    def if_known(found: re.Match[str]) -> str:
        return swapped(found) if knows(found["who"]) else found[0]

    def link(found: re.Match[str]) -> str:
        if found["head"] and not re.search(r"\w\.\w\w|:$", found["head"]):  # such as and/or
            return found[0]
        return swap_words(_PROFILE.sub(swapped, found[0]) if not found[0].startswith("/u/") else found[0], swap, knows)

    if "@" in text or "u/" in text:
        text = _mentions(text, swap, knows)
        text = ONE_ADDRESS.sub(lambda found: "[address]" if _is_address(found) and swap(found[0]) else found[0], text)
    if "/" in text or "www." in text:
        text = _LINK.sub(link, text)
    if ":" in text:
        text = _SAYS.sub(if_known, text)
    if "[" in text or "osted by" in text:
        text = _QUOTES.sub(swapped, text)
    return _UNMISTAKABLE.sub(if_known, text)


def swap_words(text: str, swap: Swap, knows: Knows) -> str:
    """Swap each known name that stands as a word, if it could hardly be an ordinary one."""

    def word(found: re.Match[str]) -> str:
        """A name may be a few parts of a longer word, as in reply-to-ann-lee."""
        whole, pieces, done = found[0], [], 0
        parts = [part.span() for part in _PART.finditer(whole)]
        spans = ((start, end) for n, (start, _) in enumerate(parts) for _, end in reversed(parts[n : n + _MOST_PARTS]))
        for start, end in ((0, len(whole)), *spans):
            if start >= done and distinctive(name := whole[start:end]) and knows(name):
                pieces += [whole[done:start], swap(name) or name]
                done = end
        return "".join(pieces) + whole[done:]

    return _WORD.sub(word, text)


def distinctive(name: str) -> bool:
    return not name.isdigit() and len(name) >= (7 if name.isalpha() else 4)


def squeezed(name: str) -> str:
    return "".join(_PART.findall(name)).casefold()


def attributions(passage: str) -> list[str]:
    """Whom a quotation, with the line above it, is ascribed to."""
    names = [found["who"].strip().lstrip("@") for pattern in (_QUOTES, _SAYS) for found in pattern.finditer(passage)]
    return [name for name in dict.fromkeys(names) if name and name.lower() not in _PRONOUNS]


def _mentions(text: str, swap: Swap, knows: Knows) -> str:
    """A mention runs on over a name's further words where that is someone known, as in @Ann Lee."""
    parts, done = [], 0
    for found in _MENTION.finditer(text):
        start = found.start("who")
        end = start + len(found["who"].rstrip(".-"))
        if found["mark"] == "@" and (more := _MORE_WORDS.match(text, end)):
            end = next((stop for stop in (more.end(2), more.end(1)) if stop > 0 and knows(text[start:stop])), end)
        if start >= done and (name := swap(text[start:end])):
            parts += [text[done:start], name]
            done = end
    return "".join(parts) + text[done:]


def _is_address(found: re.Match[str]) -> bool:
    return found.string[found.start() - 1 : found.start()] != "@"


def _put(found: re.Match[str], name: str | None) -> str:
    start, end = (place - found.start() for place in found.span("who"))
    return found[0] if name is None else found[0][:start] + name + found[0][end:]
