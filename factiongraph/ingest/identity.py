"""Ids and names. All of them are made here, and none holds an e-mail address."""

import hashlib

import polars as pl

ADDRESS = r"[\w.%+'-]+@[\w-]+(?:\.[\w-]+)*\.\p{L}{2,}"
_LONGEST = 200
_NOBODY = r"(?i)^(\[(deleted|removed|anonymous|unknown)\]|<deleted>|deleted|deleted user|anonymous)$"


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def ids(native: pl.Series, source: str) -> pl.Series:
    """`source:native id`, hashed where the native id is overlong or holds an e-mail address."""
    hidden = ((native.str.len_bytes() > _LONGEST) | _holds_address(native)).arg_true()
    if len(hidden):
        native = native.clone().scatter(hidden, ["#" + digest(value) for value in native.gather(hidden)])
    return (f"{source}:" + native).alias(native.name)


def names(spelt: pl.Series) -> pl.Series:
    """Names as the source spells them, less any address: `Ann <a@b.org>` is `Ann`, and `a@b.org` is `a`."""
    name = pl.col(spelt.name)
    without = name.str.replace_all(rf"[<(]?{ADDRESS}[>)]?", "").str.strip_chars(' "()').replace("", None)
    cut = pl.coalesce(without, name.str.extract(r"([^<\s]+?)@"))
    return spelt.to_frame().select(pl.when(_holds_address(spelt)).then(cut).otherwise(name).str.head(_LONGEST))[:, 0]


def citizens(spelt: pl.Series, source: str, native: pl.Series | None = None) -> pl.DataFrame:
    """The `id`, `name` and `handle` of each row's author; null where that is deleted or anonymous."""
    key = spelt if native is None else native.fill_null(spelt)
    rows = pl.DataFrame({"key": key, "spelt": spelt.fill_null(key)})
    address = pl.col("key").str.extract(f"({ADDRESS})").str.to_lowercase()
    placeholder = pl.col("spelt").str.contains(_NOBODY) & pl.col("key").is_in(["0", "-1"])
    rows = rows.with_columns(
        key=pl.when(_holds_address(key)).then(address).otherwise("key"),
        somebody=~(pl.col("key").str.contains(_NOBODY) | placeholder),
    ).select(pl.when("somebody").then(pl.col("key", "spelt")))
    name = names(rows["spelt"])
    return pl.DataFrame({"id": ids(rows["key"], source), "name": name, "handle": handles(name, source)})


def handles(name: pl.Series, source: str | pl.Series) -> pl.Series:
    """What an @mention of this name is matched by."""
    return source + ":" + name.str.strip_chars_start("@").str.to_lowercase().str.head(_LONGEST)


def _holds_address(value: pl.Series) -> pl.Series:
    return value.str.contains(ADDRESS) & ~value.str.starts_with("@")  # @ann@host.org is a handle
