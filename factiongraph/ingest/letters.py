"""What an e-mail holds besides its author's words: earlier mail, signatures, footers and addresses."""

import re

from . import identity
from .markup import quotation
from .references import SAYS

ADDRESS = "[address]"
SCRAMBLED_AT = r"@end\|ng \|rom"  # in the archives of R's lists
_DISGUISED = re.compile(
    r"(?<=<)[\w.%+'-]++ \w{1,5} [\w-]++(?:\.[\w-]++)+(?= ?>)"
    rf"|(?<![^\s<])[^\s<]++ {SCRAMBLED_AT} [^\s>]+"
    r"|(?<![\w.%+'-])[\w.%+'-]++\(a\)[\w-]++(?:\.[\w-]++)+"
)
_FOOTER = re.compile(r"(?m)^(?:-- ?|_{20,}|-+ next part -+|-----BEGIN PGP SIGNATURE-----)[ \t]*$")
_PGP = re.compile(r"\A-----BEGIN PGP SIGNED MESSAGE-----\n(?:.+\n)*\n")
_EARLIER = re.compile(
    r"(?im)^[ \t]*(?:-{2,} ?(?:original message|forwarded (?:message|by)|message d'origine|ursprüngliche nachricht).*"
    r"|(?:_{20,}\n+)?from: .+\n(?:(?:sent|date|to|subject): .*\n){2})"
)
_MARKS = re.compile(r"(?m)^[ \t]*(?:[A-Z]\w{0,15}> |>|(?=From: .*\[address\]))[> \t]*")
_SAYS = re.compile(
    r"(?m)^(?!>)((?:On .{6,150}\n)?.{0,200}(?:wrote|writes|a écrit|schrieb[^\n:]{0,100}|escribió) ?:)[ \t]*\n(\s*>)?"
)
_SPELT_OUT = re.compile(r"(?<![\w.%+'-])([\w.%+'-]++) at (?!www\.)((?:[\w-]++\.)+[^\W\d_]{2,}+)(?![./]?[\w/])")
_PROSE = re.compile(r"(?i)looks?|looking|available|found|it|is|are|me|us|here|page|site|online|up|work|\w+(ed|ing)")


def own_words(body: str, sender: str) -> str:
    """Earlier mail stays, marked as quotation. The signature and the list's footer go."""
    body = _PGP.sub("", without_addresses(body.replace("\r\n", "\n"), sender))
    earlier = ""
    if found := _EARLIER.search(body):
        body, earlier = body[: found.start()], _FOOTER.split(body[found.start() :].lstrip("_\n"), 1)[0]
    body = _MARKS.sub("> ", _FOOTER.split(body, 1)[0])
    if re.search("wrote|writes|écrit|schrieb|escribió", body):
        body = _SAYS.sub(_introduced, body)
    return body + (f"\n{quotation(earlier)}" if earlier else "")


def without_addresses(text: str, sender: str) -> str:
    """Archives spell them with " at ", as prose may too: "a page at example.org"."""

    def spelt_out(found: re.Match[str]) -> str:
        is_prose = _PROSE.fullmatch(found[1]) and found.string[found.start() - 1 : found.start()] not in ("<", ":", "(")
        return found[0] if is_prose and f"{found[1]}@{found[2]}".lower() != sender else ADDRESS

    text = _DISGUISED.sub(ADDRESS, text) if re.search(r"<|\(a\)|@end", text) else text
    text = _SPELT_OUT.sub(spelt_out, text) if " at " in text else text
    return identity.ONE_ADDRESS.sub(ADDRESS, text) if "@" in text else text


def _introduced(found: re.Match[str]) -> str:
    """The line that says who wrote a quotation is part of it."""
    line = " ".join(found[1].split())
    sure = ADDRESS in line or (re.match(r"(On|Le|Am|El|At) ", line) and re.search(r"\d", line))
    return f"> {line}\n{found[2] or ''}" if sure or (found[2] and re.match(SAYS, line)) else found[0]
