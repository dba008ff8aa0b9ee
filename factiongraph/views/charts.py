"""A few kinds of chart, as SVG whose words are text. Each is narrow enough to be read on a phone."""

import functools
import io
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib import colors, dates, patheffects, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Patch
from scipy.cluster import hierarchy

from .palette import COLOURS, GREY, INK, NEUTRAL, Look

P = ParamSpec("P")

_WIDTH = 5.0  # inches
_LONGEST = 22
_STYLE: Any = {
    **{"svg.fonttype": "none", "svg.hashsalt": "factiongraph", "text.parse_math": False, "font.size": 10},
    **{"font.family": "sans-serif", "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"]},
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    **{"legend.handlelength": 1, "legend.columnspacing": 1.2, "legend.handletextpad": 0.5},
}
_drawing = threading.Lock()  # Matplotlib's settings are global


def _svg[**P](draw: Callable[P, Figure]) -> Callable[P, str]:
    @functools.wraps(draw)
    def drawn(*arguments: P.args, **options: P.kwargs) -> str:
        out = io.StringIO()
        with _drawing, mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the reader's own fonts draw the text
            blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            draw(*arguments, **options).savefig(out, format="svg", metadata=blank)
        svg = out.getvalue()
        return re.sub(r'<g id="\w+_\d+"', "<g", svg[svg.index("<svg") :])

    return drawn


def _figure(height: float, width: float = _WIDTH, **layout: Any) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(**layout)


def _short(label: Any) -> str:
    label = " ".join("".join(char if char.isprintable() else " " for char in str(label)).split())
    return label if len(label) <= _LONGEST else label[: _LONGEST - 1] + "…"


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    columns = 4 if max(map(len, map(_short, names))) < 11 else 2
    figure.legend(handles, [f" {_short(name)}" for name in names], loc="outside upper left", ncols=columns)


def _rows(axes: Axes, names: Sequence[Any]) -> None:
    axes.set_yticks(range(len(names)), list(map(_short, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


@_svg
def scatter(points: Sequence[dict[str, Any]], looks: Sequence[Look], links: Sequence[str | None]) -> Figure:
    figure, axes = _figure(4.3, 5.6)
    x, y, activity = (np.array([point[key] for point in points]) for key in ("x", "y", "activity"))
    sizes = np.clip(9000 / len(points), 9, 50) * np.clip(np.sqrt((1 + activity) / (1 + np.median(activity))), 0.7, 6)
    handles = {}
    for look in sorted(set(looks), key=lambda look: (look.colour != GREY, -looks.count(look), look)):
        own = np.flatnonzero([each == look for each in looks])
        style: Any = {"c": look.colour, "marker": look.shape, "edgecolors": "white", "linewidths": 0.3, "alpha": 0.8}
        axes.scatter(x[own], y[own], sizes[own], **style).set_urls([links[int(row)] for row in own])
        handles[look] = axes.scatter([], [], 45, **style)
        if look.colour != GREY and len(set(looks)) > 2:
            halo = [patheffects.withStroke(linewidth=3, foreground="white")]
            axes.text(np.median(x[own]), np.median(y[own]), _short(look.name), ha="center", path_effects=halo)
    order = sorted(handles, key=lambda look: look.colour == GREY)
    _legend(figure, [handles[look] for look in order], [look.name for look in order])
    axes.set_axis_off()
    return figure


@_svg
def heat(
    values: np.ndarray, rows: Sequence[Any], columns: Sequence[Any], titles: tuple[str, str], ratio: bool
) -> Figure:
    """A `ratio` is coloured by how far it is from 1, either way. Every cell shows its number."""
    slanted = sum(len(_short(column)) + 2 for column in columns) > 44
    figure, axes = _figure(0.9 + min(0.62, 3.2 / len(rows) + 0.05) * len(rows) + 0.7 * slanted)
    if ratio:
        most = max(3.0, min(10.0, float(np.exp(np.abs(np.log(values.clip(0.01))).max()))))
        shades = mpl.colormaps["PRGn_r"](0.15 + 0.7 * colors.LogNorm(1 / most, most, clip=True)(values.clip(0.01)))
    else:
        shades = mpl.colormaps["Blues"](0.03 + 0.87 * values / max(values.max(), 1e-12))
    axes.pcolormesh(np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5, shades, edgecolors="white")
    for (row, column), value in np.ndenumerate(values):
        dark = shades[row, column, :3] @ (0.2126, 0.7152, 0.0722) < 0.5
        shown = f"{value:.2f}×" if ratio and len(columns) < 7 else f"{value:.0f}" if value >= 9.95 else f"{value:.1f}"
        size = 10 if len(columns) < 7 else 8
        axes.text(column, row, shown, ha="center", va="center", color="white" if dark else INK, size=size)
    _rows(axes, rows)
    slant: Any = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(columns)), list(map(_short, columns)), **slant)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    axes.set(ylabel=titles[0], xlabel=titles[1])
    return figure


@_svg
def shares(counts: np.ndarray, rows: Sequence[Any], looks: Sequence[Look], unit: str) -> Figure:
    """A bar for each row, divided among the groups, with its total beside it."""
    figure, axes = _figure(0.85 + 0.26 * len(rows) + 0.2 * (len(looks) > 4))
    totals = counts.sum(axis=1)
    parts = counts / totals.clip(1)[:, None]
    bars = [
        axes.barh(range(len(rows)), part, 0.76, parts[:, :n].sum(axis=1), color=look.colour, edgecolor="white", lw=0.5)
        for n, (part, look) in enumerate(zip(parts.T, looks, strict=True))
    ]
    for row, total in enumerate(totals):
        axes.text(1.015, row, f"{total:,.0f}", va="center", size=9)
    _rows(axes, rows)
    axes.set(xlim=(0, 1), xlabel=f"Share of the {unit}, and their number")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    _legend(figure, bars, [look.name for look in looks])
    return figure


@_svg
def bars(
    values: Sequence[float], rows: Sequence[Any], title: str, colours: Sequence[str], mark: float | None
) -> Figure:
    """With a `mark`, the values are shares, and a line shows what is enough."""
    figure, axes = _figure(0.65 + 0.28 * len(rows))
    axes.barh(range(len(rows)), values, 0.7, color=colours)
    for row, value in enumerate(values):
        axes.text(1.02 * (1 if mark else value), row, f"{value:.0%}" if mark else f"{value:,.0f}", va="center")
    _rows(axes, rows)
    axes.set(xlabel=title, xlim=(0, 1.13 * (1 if mark else max(values))))
    if mark:
        axes.axvline(mark, color=INK, lw=0.8, ls=(0, (3, 3)))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    return figure


@_svg
def against_null(rows: dict[str, dict[str, float]], colour: str) -> Figure:
    figure, axes = _figure(1.05 + 0.36 * len(rows))
    observed, null, spread = (np.array([row[key] for row in rows.values()]) for key in ("observed", "null", "spread"))
    places = range(len(rows))
    axes.axvline(0, color=GREY, lw=0.8)
    axes.hlines(places, observed, null, color=GREY, lw=1)
    chance = axes.errorbar(null, places, xerr=2 * spread, fmt="o", mfc="white", color=INK, capsize=3, lw=1)
    seen = axes.scatter(observed, places, 60, color=colour, zorder=3)
    _rows(axes, list(rows))
    axes.set(xlim=(-1.1, 1.1), xticks=[-1, -0.5, 0, 0.5, 1])
    _legend(figure, [seen, chance], ["Observed", "Rewired, ± 2 s.d."])
    return figure


@_svg
def scree(values: Sequence[float], used: int, colour: str) -> Figure:
    figure, axes = _figure(2.5)
    ranks = range(1, len(values) + 1)
    axes.plot(ranks, values, color=GREY, zorder=1)
    axes.scatter(ranks, values, 40, [colour if rank <= used else "white" for rank in ranks], edgecolors=colour)
    axes.set(xlabel="Rank", ylabel="Singular value", ylim=(0, 1.08 * max(values)))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(12, integer=True))
    if len(values) > 2 and values[0] > 3 * values[1]:  # the first says nothing of clusters, and would flatten the rest
        axes.set_ylim(0, top := 1.4 * values[1])
        axes.text(1.4, 0.97 * top, f"The first is {values[0]:.3g}", va="top", size=9)
    return figure


@_svg
def timeline(starts: Sequence[date], counts: np.ndarray, looks: Sequence[Look], unit: str) -> Figure:
    """`starts` has one more than the rows of `counts`: where the last period ends."""
    figure, (above, below) = _figure(3.7 + 0.2 * (len(looks) > 4), nrows=2, sharex=True, height_ratios=(1, 2))
    edges, totals = dates.date2num(starts), counts.sum(axis=1)
    above.stairs(totals, edges, fill=True, color=GREY)
    tops = np.cumsum(np.c_[0 * totals, counts], axis=1) / totals.clip(1)[:, None]
    areas = [
        below.stairs(tops[:, n + 1], edges, baseline=tops[:, n], fill=True, color=look.colour, lw=0)
        for n, look in enumerate(looks)
    ]
    above.set(ylabel=f"Messages\na {unit}")
    above.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    above.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    below.set(ylabel="Share", ylim=(0, 1), xlim=(edges[0], edges[-1]))
    below.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    below.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
    below.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    figure.align_ylabels()
    _legend(figure, areas, [look.name for look in looks])
    return figure


@_svg
def choice(points: Sequence[Sequence[float]], titles: tuple[str, str]) -> Figure:
    """A score for each number that was tried. The highest is filled."""
    figure, axes = _figure(2.5)
    numbers, scores = np.transpose(points)
    axes.plot(numbers, scores, color=GREY, zorder=1)
    axes.scatter(numbers, scores, 40, np.where(scores == scores.max(), NEUTRAL, "white"), edgecolors=NEUTRAL)
    axes.set(xlabel=titles[0], ylabel=titles[1], xticks=numbers)
    return figure


@_svg
def ranked(values: Sequence[float], looks: Sequence[Look]) -> Figure:
    figure, axes = _figure(2.9)
    places, handles = np.linspace(0, 1, len(values)), {}
    axes.axhline(0, color=GREY, lw=0.8)
    for look in sorted(set(looks)):
        own = np.array([each == look for each in looks])
        handles[look.name] = axes.scatter(places[own], np.array(values)[own], 14, look.colour, marker=look.shape, lw=0)
    axes.set(xlabel="Rank", ylabel="Value")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    _legend(figure, list(handles.values()), list(handles))
    return figure


@_svg
def dendrogram(linkage: Sequence[Sequence[float]], sizes: Sequence[int], looks: Sequence[Look]) -> Figure:
    """Each leaf is a branch, with its size. A line has a group's colour as far as all below it is in that group."""
    figure, axes = _figure(1.1 + 0.17 * len(sizes))
    colours = [look.colour for look in looks]
    for left, right, *_ in linkage:
        colours.append(colours[int(left)] if colours[int(left)] == colours[int(right)] else GREY)
    drawn = hierarchy.dendrogram(
        np.array(linkage),
        ax=axes,
        orientation="right",
        link_color_func=colours.__getitem__,
        leaf_font_size=8,
        labels=[f"{size:,}" for size in sizes],
    )
    axes.scatter(
        [0] * len(sizes), axes.get_yticks(), 22, [colours[n] for n in drawn["leaves"]], zorder=3, clip_on=False
    )
    axes.tick_params(axis="y", pad=6)
    axes.spines["left"].set_visible(False)
    axes.set(xlabel="Ward's distance", ylabel="Branches, with their sizes")
    shown = sorted(set(looks))
    _legend(figure, [Patch(color=look.colour) for look in shown], [look.name for look in shown])
    return figure


@_svg
def network(
    ids: Sequence[int], sizes: Sequence[int], weights: np.ndarray, kinds: np.ndarray, names: Sequence[str]
) -> Figure:
    """Groups on a circle. Each arrow is as wide as its weight, and has the colour of its kind, which `names` name."""
    figure, axes = _figure(4.6 + 0.1 * min(len(names), len(COLOURS)))
    turns = np.pi * (0.75 - 2 * np.arange(len(ids)) / len(ids))
    places = np.c_[np.cos(turns), np.sin(turns)]
    radii = (0.12 + 0.12 * np.sqrt(np.array(sizes) / max(sizes))) * min(1, 8 / len(ids))
    discs = [Circle((x, y), r, fc="#eef0f3", ec=INK, lw=0.8, zorder=3) for (x, y), r in zip(places, radii, strict=True)]
    for disc, place, id, size in zip(discs, places, ids, sizes, strict=True):
        axes.add_patch(disc)
        axes.text(*place, f"{id}\n({size:,})", ha="center", va="center", size=9 if len(ids) < 9 else 6)
    colours = [*COLOURS, *[GREY] * len(names)]
    strongest = np.argsort(-weights, axis=None, kind="stable")[: min(30, np.count_nonzero(weights))]
    for a, b in zip(*np.unravel_index(strongest, weights.shape), strict=True):
        colour, width = colours[kinds[a, b]], 0.7 + 6 * np.sqrt(weights[a, b] / weights.max())
        if a == b:
            axes.add_patch(Circle(places[a] * (1.06 + radii[a]), 0.15, fill=False, ec=colour, lw=width))
        else:
            style = f"simple,tail_width={width},head_width={width + 6},head_length=9"
            curved: Any = {"connectionstyle": "arc3,rad=0.16", "patchA": discs[a], "patchB": discs[b], "lw": 0}
            axes.add_patch(FancyArrowPatch(places[a], places[b], arrowstyle=style, color=colour, **curved))
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), aspect=1)
    axes.set_axis_off()
    used = sorted(set(kinds.ravel()[strongest].tolist()))
    _legend(figure, [Patch(color=colours[kind]) for kind in used], [names[kind] for kind in used])
    return figure
