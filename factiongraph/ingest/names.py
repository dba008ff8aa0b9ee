"""From the spans that spaCy tagged to a list of entities, each with the spellings to look for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from ..records import Entity
from .matcher import Matcher

_TAGGED_SHARE = 0.3  # a spelling that spaCy takes for a name less often is an ordinary word
_RIVAL_SHARE = 0.05  # a rarer bearer of a surname is more likely a slip of the writer or of spaCy
_TITLES = frozenset(
    re.findall(
        r"\w+",
        "mr mrs ms miss dr prof sir sen senator rep representative president gov governor secretary speaker chairman "
        "congressman congresswoman judge m mme mlle monsieur messieurs madame herr frau sr sra senor senora",
    )
)


@dataclass
class _Name:
    """The spellings that differ only in case, accents and punctuation."""

    tagged: Counter[str] = field(default_factory=Counter)  # spelling → times tagged
    kinds: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)  # spelling → times it stands in the sample

    @property
    def kind(self) -> str:
        return _commonest(self.kinds)


def learn(tags: Iterable[str], texts: pl.Series, stop_words: frozenset[str]) -> list[Entity]:
    """Entities from the `kind:spelling` tags that spaCy gave to `texts`."""
    no_names = _TITLES | {fold(word) for word in stop_words}
    share = lower_case_share(texts)
    ordinary = {word for word, lower in share.items() if lower > 0.6} | no_names
    names: defaultdict[str, _Name] = defaultdict(_Name)
    for tag, count in sorted(Counter(tags).items()):
        kind, _, span = tag.partition(":")
        spelling = _trim(span, kind, ordinary)
        if len(key := fold(spelling)) > 1 and key not in no_names and not key.replace(" ", "").isdigit():
            if kind == "misc":  # these models file works with nationalities and events; titles are the longer ones
                kind = "work" if " " in key and spelling.split()[-1].istitle() else "place"
            names[key].tagged[spelling] += count
            names[key].kinds[kind] += count
    _count_hits(names, texts)
    kept = {key: name for key, name in names.items() if _is_name(key, name, ordinary)}
    merged = _merge_people(kept, ordinary)
    wanted = {*merged, *merged.values()}
    return _entities({key: name for key, name in kept.items() if key in wanted or not _stray(key, kept, share)}, merged)


def fold(spelling: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", spelling.casefold()) if not "\u0300" <= c <= "\u036f")
    return " ".join(re.findall(r"[^\W_]+", letters))


def lower_case_share(texts: pl.Series) -> dict[str, float]:
    """How often each word is written in lower case. In a corpus without capitals, that tells nothing."""
    words = texts.str.extract_all(r"\p{L}+").explode().drop_nulls().to_frame("word")
    lower = pl.col("word").str.contains(r"^\p{Ll}")
    if not len(words) or words.select(lower.mean()).item() > 0.99:
        return {}
    shares = words.group_by(pl.col("word").str.to_lowercase().alias("key")).agg(lower.mean(), pl.len())
    return {fold(word): share for word, share, _ in shares.sort("len", "key").rows()}


def _stray(key: str, names: dict[str, _Name], share: dict[str, float]) -> bool:
    """Whether this is only a well-known name with a word beside it, as in "Vote Smith"."""
    words = key.split()
    for word, rest in ((words[0], words[1:]), (words[-1], words[:-1])):
        known = names.get(" ".join(word for word in rest if word not in _TITLES))
        common = known and names[key].tagged.total() <= _RIVAL_SHARE * known.tagged.total()
        if known and common and known.kinds["person"] and share.get(word, 0) > 0.3:
            return True
    return False


def _trim(span: str, kind: str, ordinary: set[str]) -> str:
    """Drop what spaCy often takes in with a name: an article, a title, a possessive, a neighbouring word."""
    span = re.sub(r"['’]s$", "", span.strip().split("\n")[0])
    words = re.sub(r"^(?:\W+|[dlDL]['’])+|[^\w.]+$|(?<=\w\w)\.+$", "", span).split()
    if kind == "person":
        while len(words) > 1 and (fold(words[0]) in _TITLES or not fold(words[0])):
            del words[0]
        while len(words) > 2 and fold(words[0]) in ordinary:
            del words[0]
    while len(words) > 1 and (words[0].lower() == "the" or (words[0].islower() and fold(words[0]) in ordinary)):
        del words[0]
    while len(words) > 1 and words[-1].islower() and kind == "person" and fold(words[-1]) in ordinary:
        del words[-1]
    return " ".join(words)


def _count_hits(names: dict[str, _Name], texts: pl.Series) -> None:
    spellings = [
        (key, spelling)
        for key, name in names.items()
        for spelling in dict.fromkeys(f(s) for s in name.tagged for f in (str, str.title, str.upper, str.lower))
    ]
    for _, number in Matcher([spelling for _, spelling in spellings]).find(texts):
        key, spelling = spellings[number]
        names[key].hits[spelling] += 1


def _is_name(key: str, name: _Name, ordinary: set[str]) -> bool:
    """Whether anything is left of the name, once spellings that are mostly ordinary words are gone."""
    lower = sum(count for spelling, count in name.hits.items() if spelling.islower())
    capitalised = name.hits.total() - lower
    tagged_lower = sum(count for spelling, count in name.tagged.items() if spelling.islower())
    often_a_word = lower > capitalised / 3 > 0 and tagged_lower < 0.2 * lower
    if often_a_word or all(word in ordinary for word in key.split()):
        if name.kind == "person" and " " not in key:  # spaCy takes many a sentence's first word for a person
            return False
        # "Apple" beside "apple": each spelling must earn its place.
        name.hits = Counter(
            {s: n for s, n in name.hits.items() if not s.islower() and name.tagged[s] >= max(2, 2 * _TAGGED_SHARE * n)}
        )
        return bool(name.hits)
    return name.tagged.total() >= _TAGGED_SHARE * (capitalised or lower)


def _bearers(names: dict[str, _Name]) -> dict[str, Counter[str]]:
    """Surname → the full names that end in it, with how often each was tagged."""
    full = {
        key: (words, name.tagged.total())
        for key, name in names.items()
        if name.kind == "person"
        and 1 < len(words := key.split()) <= 4
        and len(words[0]) > 2
        and "".join(words).isalpha()
    }
    leads: Counter[str] = Counter()  # how much more often a word begins a full name than ends one
    for words, count in full.values():
        leads[words[0]] += count
        leads[words[-1]] -= count
    bearers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, (words, count) in full.items():
        # Two surnames in a row are no full name, and a first name is no surname.
        if leads[words[0]] >= 0:
            for start in range(1, len(words)):
                if start < len(words) - 1 or leads[words[-1]] < 0:
                    bearers[" ".join(words[start:])][key] = count
    return bearers


def _merge_people(names: dict[str, _Name], ordinary: set[str]) -> dict[str, str]:
    """Variant → the full name that it belongs to."""
    merged = {}
    for key, name in names.items():
        words = key.split()
        short = " ".join(word for word in words if len(word) > 1)  # without middle initials
        if name.kind == "person" and len(words[0]) > 1 and short != key and " " in short and short in names:
            merged[key] = short
    bearers = _bearers(names)
    for key, name in names.items():
        surname = re.sub(r"^(\w )+", "", key)
        people: Counter[str] = Counter()
        for full, count in bearers.get(surname, {}).items():
            if surname == key or full[0] == key[0]:
                people[merged.get(full, full)] += count
        if key in merged or surname in ordinary or not people or not _spoken_for(name, people.total()):
            continue
        main = _commonest(people)
        if people[main] == 1 and main.split()[0] in ordinary:  # more likely a stray word than a first name
            continue
        if all(people[full] < _RIVAL_SHARE * people[main] for full in people if full != main):
            merged[key] = main
        elif name.kind == "place":
            name.kinds = Counter(["person"])
    return merged


def _spoken_for(bare: _Name, full: int) -> bool:
    """Whether full names are common enough to speak for a bare one, which may also be a country or a firm."""
    uses = bare.hits.total()
    if bare.kind == "person":
        return uses <= 10 or full >= max(2, _RIVAL_SHARE * uses)
    return full >= uses / 2 or (bare.kinds["person"] > 1 and full >= 2 * _RIVAL_SHARE * uses)


def _entities(names: dict[str, _Name], merged: dict[str, str]) -> list[Entity]:
    aliases: defaultdict[str, set[str]] = defaultdict(set)
    for key, name in names.items():
        while key in merged:
            key = merged[key]
        aliases[key] |= set(name.hits)
    return [
        Entity(key, _commonest(names[key].tagged), names[key].kind, sorted(spellings))
        for key, spellings in sorted(aliases.items())
        if spellings and names[key].kind != "place"
    ]


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda key: (-counts[key], key))
