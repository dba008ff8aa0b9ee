"""What a message's text holds besides its author's words: quotations, links and @mentions."""

import polars as pl

from . import identity

LINK = r"(?i)\b(?:https?://|www\.)[^\s<>\"]+"
HANDLE = r"\B@\w[\w.-]*(?:@[\w.-]+)?"
_QUOTE = r"(?im)^[ \t]*(?:>|&gt;)+[ \t]*(?:[ \t\p{L}\"“«'*\[].*)?$\n?|\[quote[^\]]*\](?s:.*?)\[/quote\]"
_QUOTE_MARKS = r"(?i)^[ \t]*(?:>|&gt;)+|\[/?quote[^\]]*\]"


def split_quotes(cell: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The author's own text, and the passages that they quote. A deletion marker is no text."""
    cell = pl.when(~cell.str.contains(r"(?i)^\[(deleted|removed)\]$")).then(cell)
    passages = cell.str.extract_all(_QUOTE).list.eval(pl.element().str.replace_all(_QUOTE_MARKS, "").str.strip_chars())
    text, quoted = cell.str.replace_all(_QUOTE, ""), passages.list.join("\n")
    return text.str.strip_chars().replace("", None), quoted.str.strip_chars().replace("", None)


def prose(text: pl.Expr) -> pl.Expr:
    """Text without links, addresses and @mentions."""
    text = text.fill_null("")
    for pattern in (LINK, HANDLE, identity.ADDRESS):  # apart they are many times faster than as one pattern
        text = text.str.replace_all(pattern, " ")
    return text


def sites(texts: pl.Series) -> list[tuple[int, str]]:
    """(row, domain) for each site that a text links to."""
    links = _found(texts, LINK)
    host = links["found"].str.to_lowercase().str.extract(r"^(?:https?://)?(?:[^/@]*@)?(?:www\d?\.)?((?:[\w-]+\.)+\w+)")
    return links.with_columns(found=host).filter(host.str.len_bytes() < 254).unique(maintain_order=True).rows()


def handles(texts: pl.Series, sources: pl.Series) -> list[tuple[int, str]]:
    """(row, handle) for each @mention."""
    found = _found(texts.str.replace_all(LINK, " "), HANDLE)
    handle = identity.handles(found["found"].str.strip_chars_end(".-"), sources.gather(found["row"]))
    return found.with_columns(found=handle).unique(maintain_order=True).rows()


def _found(texts: pl.Series, pattern: str) -> pl.DataFrame:
    return pl.DataFrame({"found": texts.str.extract_all(pattern)}).with_row_index("row").explode("found").drop_nulls()
