"""What a message's text holds besides its author's words: quotations, links and @mentions."""

import re
from collections.abc import Sequence

import polars as pl

from ..records import Message
from . import identity, references
from .references import HANDLE, squeezed

LINK = r"(?i)\b(?:https?://|www\.)[^\s<>\"]+"
_LINKS = pl.first().str.extract_all(LINK).list.join(" ")
_HANDLES = pl.first().str.replace_all(LINK, " ").str.extract_all(HANDLE).list.join(" ")
_HOST = re.compile(r"(?:https?://)?(?:[^/@]*@)?(?:www\d?\.)?((?:[\w-]+\.)+\w+)")
_QUOTE = r"(?im)^[ \t]*(?:>|&gt;)+[ \t]*(?:[ \t\p{L}\"“«'*\[].*)?$\n?|\[quote[^\]]*\](?s:.*?)\[/quote\]"
_QUOTE_MARKS = re.compile(r"(?i)^[ \t]*(?:>|&gt;)+|\[/?quote[^\]]*\]")


def may_quote(text: str) -> bool:
    """If not, `split_quotes` would leave the text as it is."""
    return ">" in text or "[" in text or "&" in text


def split_quotes(cells: pl.Series) -> pl.DataFrame:
    """The author's own `text`, the passages that they have `quoted`, and whom those are `quoted_from`.

    A deletion marker is no text.
    """
    cell = pl.when(~pl.first().str.contains(r"(?i)^\[(deleted|removed)\]$")).then(pl.first())
    split = cells.to_frame().select(
        text=cell.str.replace_all(_QUOTE, "").str.strip_chars().replace("", None), passages=cell.str.extract_all(_QUOTE)
    )
    quoted: list[str | None] = [None] * len(cells)
    sources: list[list[str] | None] = [None] * len(cells)
    if len(rows := (split["passages"].list.len() > 0).arg_true()):
        introduced = cells.gather(rows).str.extract_all(rf"(?m:^{references.SAYS}[ \t]*\n\s*?)?(?:{_QUOTE})").to_list()
        for row, passages, whole in zip(rows, split["passages"].gather(rows).to_list(), introduced, strict=True):
            quoted[row], sources[row] = _quotation(passages, whole)
    return split.select(
        "text", quoted=pl.Series(quoted, dtype=pl.String), quoted_from=pl.Series(sources, dtype=pl.List(pl.String))
    )


def _quotation(passages: list[str], introduced: list[str]) -> tuple[str | None, list[str] | None]:
    """Lines that start with > keep the source of those before them, as in a reply to an e-mail."""
    bare, sources, names = [_QUOTE_MARKS.sub("", passage).strip() for passage in passages], [], list[str]()
    for passage, whole, words in zip(
        passages, introduced if len(introduced) == len(bare) else passages, bare, strict=True
    ):
        names = references.attributions(whole) or ([] if passage.startswith("[") else names)
        sources += ["\t".join(names) for line in words.split("\n") if line.strip()]
    return "\n".join(bare).strip() or None, sources if any(sources) else None


def prose(text: pl.Expr) -> pl.Expr:
    """Text without links, addresses and @mentions."""
    text = text.fill_null("")
    for pattern in (LINK, HANDLE, identity.ADDRESS):  # apart they are many times faster than as one pattern
        text = text.str.replace_all(pattern, " ")
    return text


def sites(texts: pl.Series) -> list[tuple[int, str]]:
    """(row, domain) for each site that a text links to."""
    hosts = ((row, _HOST.match(link.lower())) for row, link in _found(texts, _LINKS))
    return list(dict.fromkeys((row, host[1]) for row, host in hosts if host and len(host[1].encode()) < 254))


def handles(messages: Sequence[Message], texts: pl.Series) -> list[tuple[int, str]]:
    """(row, handle) for each @mention, each person whom a quotation is ascribed to, and others who are addressed."""
    mentions = _found(texts, _HANDLES)
    found = [(row, mention.rpartition("u/")[2].rstrip(".-")) for row, mention in mentions]
    found = [(row, name) for row, name in found if not _begins_any(name, messages[row].addressed)]
    for row, message in enumerate(messages):
        if message.addressed:
            found += [(row, name) for name in message.addressed]
        if message.quoted_from:
            found += [(row, name) for line in message.quoted_from for name in line.split("\t") if name]
    return list(
        dict.fromkeys((row, identity.handle_of(name, messages[row].id.partition(":")[0])) for row, name in found)
    )


def _begins_any(mention: str, names: list[str] | None) -> bool:
    """Whether this is only the start of a name, as @Ann is in @Ann Lee."""
    return bool(names) and any(squeezed(name).startswith(squeezed(mention)) for name in names or ())


def _found(texts: pl.Series, hits: pl.Expr) -> list[tuple[int, str]]:
    return [(row, hit) for row, found in enumerate(apply(texts, hits)) if found for hit in found.split()]


def apply(texts: pl.Series, expression: pl.Expr) -> list[str]:
    """The expression's value for each text. For a few texts, it is the number of calls to polars that takes time."""
    return texts.to_frame().select(expression).to_series().to_list()
