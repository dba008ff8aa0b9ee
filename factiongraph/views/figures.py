"""Which charts an overview gives, each with its title and a line on how to read it."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from .. import sentences
from ..jobs.methods import module
from ..jobs.overview import Overview
from ..jobs.remarks import UNSTABLE
from ..results import CurrentFit, Exhibit
from . import charts
from .palette import GREY, NEUTRAL, Look, Palette

Link = Callable[..., str | None]  # takes a kind of page and its parameters

_MOST = 12  # rows or columns of a chart
_SCORES = {"ei": "E-I index", "adaptiveEi": "Adaptive E-I", "controversy": "Walk controversy"}
_UNITS = (("day", "D", 90), ("week", "W", 500), ("month", "M", 2500), ("quarter", "Q", 7500), ("year", "Y", np.inf))


@dataclass
class Figure:
    name: str
    title: str
    caption: str
    svg: str

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()

    def _repr_svg_(self) -> str:
        return self.svg


def figures(overview: Overview, link: Link) -> dict[str, Figure]:
    """Those for which there is something to show."""
    palette = Palette(overview.lead.label, overview.lead.groups)
    drawn = [*_map(overview, palette, link)]
    for draw in (_answers, _walls, _entities, _sites, _timeline, _trust, _clusters):
        drawn += draw(overview, palette)
    for each in overview.found:
        drawn += [_drawn(exhibit, each) for exhibit in exhibits(each) if exhibit.chart != "table"]
    return {figure.name: figure for figure in drawn}


def exhibits(found: CurrentFit) -> list[Exhibit]:
    own = getattr(module(found.method), "exhibits", None)
    return list(own(found)) if own else []


def _drawn(exhibit: Exhibit, found: CurrentFit) -> Figure:
    data, palette = dict(exhibit.data), Palette(found.label, found.groups)
    if "groups" in data:
        data["looks"] = [palette[id] for id in data.pop("groups")]
    return Figure(exhibit.name, exhibit.title, exhibit.caption, getattr(charts, exhibit.chart)(**data))


def _map(overview: Overview, palette: Palette, link: Link) -> Iterator[Figure]:
    if not (points := overview.points):
        return
    labelled = sum(group["size"] for group in overview.lead.groups)
    units = overview.lead.units
    who = f"a {units[:-1]}" if len(points) >= labelled else f"one of {len(points):,} {units} drawn at random"
    evidence = "ties, threads and words" if overview.lead.run["messages"] else "ties"
    links = [point["id"] and link("citizen", id=point["id"]) for point in points]
    caption = (
        f"Each mark is {who}, larger if more active. Neighbours are alike in their {evidence}, and in how "
        f"the method scored them, which draws a {palette.noun} together. Long distances mean little."
    )
    yield Figure(
        "map", f"Map of the {units}", caption, charts.scatter(points, [palette[p["group"]] for p in points], links)
    )


def _answers(overview: Overview, palette: Palette) -> Iterator[Figure]:
    cells = {(row["faction"], row["answers"]): row["overChance"] for row in overview.answers["who-answers-whom"]}
    if not cells or palette.label != "faction":
        return
    ids = [group["id"] for group in overview.lead.groups[:_MOST]]
    values, names = np.array([[cells[a, b] for b in ids] for a in ids]), list(map(palette.name, ids))
    diagnostics = overview.lead.diagnostics
    kind = max(diagnostics.get("mixing", {}), key=lambda kind: diagnostics["shares"].get(kind, 0), default="ties")
    chance = "who was in the thread at the time" if kind == "replies" else "how many each gives and gets"
    caption = (
        f"{kind.capitalize()} between two factions, observed over expected from {chance}. Above 1 is more than chance."
        + " Replies count either way." * (kind == "replies")
    )
    columns = names if len(ids) < 5 else ids
    title = (
        "Who answers whom"
        if any(row["replies"] for row in overview.answers["who-answers-whom"])
        else "Who points at whom"
    )
    yield Figure("answers", title, caption, charts.heat(values, names, columns, ("From", "To"), True))


def _divided(
    rows: list[dict[str, Any]], key: str, value: str, palette: Palette
) -> tuple[np.ndarray, list[Any], list[Look]]:
    """A row for each of the first values of `key`, and a column for each look."""
    rows = [row for row in rows if row["faction"] is not None]
    names = {name: number for number, name in enumerate(dict.fromkeys(row[key] for row in rows))}
    looks = [*palette.own.values(), palette.other]
    counts = np.zeros((len(names), len(looks)))
    for row in rows:
        counts[names[row[key]], looks.index(palette[row["faction"]])] += row[value]
    used = len(looks) - (not counts[:, -1].any())
    return counts[:, :used], list(names), looks[:used]


def _shares(overview: Overview, palette: Palette, question: str, key: str, value: str, unit: str) -> str | None:
    """Below a row for everyone, to compare with."""
    counts, names, looks = _divided(overview.answers[question], key, value, palette)
    if len(names) < 2:
        return None
    everyone = [sum(group["size"] for group in overview.lead.groups if palette[group["id"]] == look) for look in looks]
    return charts.shares(np.vstack([everyone, counts[:_MOST]]), ["All citizens", *names[:_MOST]], looks, unit)


def _walls(overview: Overview, palette: Palette) -> Iterator[Figure]:
    if svg := _shares(overview, palette, "factions-by-wall", "wall", "citizens", "citizens"):
        groups = sentences.plural(palette.label)
        caption = f"Citizens by their favourite wall. Bars of one colour mean that the {groups} repeat the walls."
        yield Figure("walls", f"{groups.capitalize()} by wall", caption, svg)


def _entities(overview: Overview, palette: Palette) -> Iterator[Figure]:
    if palette.label == "faction":
        svg = _shares(overview, palette, "entities-by-faction", "name", "authors", "citizens")
        caption = "The people, organisations and works that most citizens mention, by the faction of those who do."
    else:
        names, counts = list(overview.entities)[:_MOST], list(overview.entities.values())[:_MOST]
        svg = charts.bars(counts, names, "Citizens who mention it", [NEUTRAL], None) if len(names) > 1 else None
        caption = "The people, organisations and works that most citizens mention."
    if svg:
        yield Figure("entities", "Who mentions whom", caption, svg)


def _sites(overview: Overview, palette: Palette) -> Iterator[Figure]:
    if svg := _shares(overview, palette, "sites-by-faction", "site", "authors", "citizens"):
        yield Figure(
            "sites", "Who cites what", f"The sites that are cited most, by the {palette.noun} of those who do.", svg
        )


def _timeline(overview: Overview, palette: Palette) -> Iterator[Figure]:
    counts, days, looks = _divided(overview.answers["faction-share-over-time"], "period", "messages", palette)
    if len(days) < 2:
        return
    done = np.cumsum(counts.sum(axis=1)) / counts.sum()
    first, last = np.searchsorted(done, [0.002, 0.998]).tolist()  # a stray date would squeeze all else into one bar
    if last == first or 2 * (days[last] - days[first]) > days[-1] - days[0]:
        first, last = 0, len(days) - 1
    unit, code = next((unit, code) for unit, code, most in _UNITS if (days[last] - days[first]).days <= most)
    periods = pd.PeriodIndex([pd.Period(day, code) for day in days[first : last + 1]])
    whole = pd.period_range(periods[0], periods[-1])
    table = pd.DataFrame(counts[first : last + 1]).groupby(periods).sum().reindex(whole, fill_value=0)
    ends = [period.asfreq("D", "end") for period in (whole[0] - 1, *whole)]
    starts = [type(days[0])(end.year, end.month, end.day) + timedelta(1) for end in ends]
    outside = int(counts.sum() - table.to_numpy().sum())
    caption = f"Messages a {unit}, and each {palette.noun}'s share. A citizen keeps one throughout."
    caption += f" {outside:,} with far-off dates are not shown." * bool(outside)
    yield Figure("timeline", "Over time", caption, charts.timeline(starts, table.to_numpy(), looks, unit))


def _trust(overview: Overview, palette: Palette) -> Iterator[Figure]:
    if (factions := overview.of("factions")) and (groups := factions.groups[:_MOST]):
        values, ids = [group["stability"] for group in groups], [group["id"] for group in groups]
        svg = charts.bars(values, list(map(palette.name, ids)), "Overlap", [palette[id].colour for id in ids], UNSTABLE)
        caption = "How much of each comes back without a third of the evidence. Short of the line, do not trust it."
        yield Figure("stability", "Stability", caption, svg)
    if factions and (found := factions.diagnostics.get("polarisation")) and found["scores"]:
        caption = (
            f"Beside {found['draws']} rewired networks, each split afresh. E-I runs from −1, if all ties stay within "
            "a faction, to 1. Controversy nears 1 if random walks keep to their side."
        )
        if factions.diagnostics["grounds"]["basis"] == "hostile":
            caption += " Rewiring ignores who shared a thread, so for hostile replies go by who answers whom."
        svg = charts.against_null({_SCORES[name]: row for name, row in found["scores"].items()}, NEUTRAL)
        yield Figure("polarisation", "Polarisation, against chance", caption, svg)
    for each in overview.found:
        if variants := each.diagnostics.get("variants"):
            kept, groups_of = [row["kept"] for row in variants], sentences.plural(each.label)
            names, colours = (
                list(map(sentences.variant, variants)),
                [NEUTRAL if x >= sentences.HOLDS else GREY for x in kept],
            )
            svg = charts.bars(
                kept,
                names,
                "Members whom a group keeps, on average",
                colours,
                sentences.HOLDS,
            )
            caption = "Each is a refit with one setting changed. With another k, groups may divide or merge."
            yield Figure(f"{groups_of}-settings", f"{groups_of.title()} under other settings", caption, svg)


def _clusters(overview: Overview, _: Palette) -> Iterator[Figure]:
    if not (fit := overview.of("pairgraphtext")):
        return
    found = fit.diagnostics
    citizens, threads = (found.get(key) for key in ("ids", "threadIds"))
    for name, key, rows, columns, titles, says in (
        (
            "psi",
            "psi",
            citizens,
            threads,
            ("Citizen cluster", "Thread cluster"),
            "Comments, over the two clusters' sizes",
        ),
        (
            "psi-citizens",
            "psiCitizens",
            citizens,
            None,
            ("Citizen cluster", "Wall"),
            "Comments, over the cluster's size and the wall's threads",
        ),
        (
            "psi-threads",
            "psiThreads",
            threads,
            None,
            ("Thread cluster", "Wall"),
            "Threads, over the cluster's size and the wall's threads",
        ),
    ):
        if rows and key in found and len(across := columns or found["walls"]) > 1:
            yield _psi(name, np.array(found[key]), rows, across, titles, says)
    used = _used(fit)
    caption = (
        f"The filled values are the {used} that were used. A wide gap after them speaks for that number of clusters."
    )
    yield Figure("scree", "Scree", caption, charts.scree(found["scree"], used, NEUTRAL))


def _psi(
    name: str, values: np.ndarray, rows: Sequence[Any], columns: Sequence[Any], titles: tuple[str, str], says: str
) -> Figure:
    kept = np.sort(np.argsort(-values.sum(axis=0), kind="stable")[:10])
    values = values[:_MOST, kept]
    scale = 10 ** max(0, 1 - int(np.floor(np.log10(max(values.max(), 1e-9)))))
    caption = f"{says}{f', times {scale:,}' * (scale > 1)}. Darker is more."
    caption += f" The {len(kept)} strongest of {len(columns)} columns are shown." * (len(kept) < len(columns))
    shown = [columns[n] for n in kept]
    if titles[1] == "Wall":  # long names read better as rows
        svg = charts.heat(scale * values.T, shown, rows[:_MOST], ("", titles[0]), False)
    else:
        svg = charts.heat(scale * values, rows[:_MOST], shown, titles, False)
    return Figure(name, f"Ψ: {titles[0].lower()}s by {titles[1].lower()}", caption, svg)


def _used(fit: CurrentFit) -> int:
    return min(len(fit.groups), len(fit.diagnostics.get("threadIds") or fit.groups))
