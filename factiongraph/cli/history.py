"""The commands about groups over time."""

from typing import TYPE_CHECKING, Annotated

import typer

from .options import FormatOption, with_graph
from .output import Format, show, show_json, show_rows

if TYPE_CHECKING:
    from ..api import Graph
    from ..jobs.runs import Comparison

_MOVERS_SHOWN = 10


@with_graph
def runs(
    graph: Graph,
    old: Annotated[str | None, typer.Argument(help="A run's number, id or --save-as name, to compare.")] = None,
    new: Annotated[str | None, typer.Argument(help="The run to compare it with; by default the current one.")] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Compare only these methods.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the runs, or compare two: who moved, what split or merged, and how much is new people."""
    if old is not None:
        return _compared(graph.compare(old, new, methods=method or ()), format)
    listed = graph.runs()
    if format != Format.table:
        show_rows(list(listed[0]) if listed else [], [list(run.values()) for run in listed], format)
    elif not listed:
        show("There are no runs yet. Make one with: factiongraph analyze")
    else:
        rows = [
            [
                *(run["number"], run["id"], run["scope"], run["citizens"], run["messages"], run["factions"] or ""),
                f"saved as {run['savedAs']}" if run["savedAs"] else ", ".join(sorted(run["current"])),
            ]
            for run in listed
        ]
        show_rows(["number", "id", "scope", "citizens", "messages", "factions", "current for"], rows, format)


def _compared(comparisons: list[Comparison], format: Format) -> None:
    if format == Format.json:
        return show_json(comparisons)
    if format == Format.csv:
        rows = [[each.label, *mover.values()] for each in comparisons for mover in each.movers]
        return show_rows(["label", "id", "name", "from", "to"], rows, format)
    for each in comparisons:
        show(f"{each.label}: from run {each.old} to run {each.new}")
        both, now = each.stayed + each.moved, each.stayed + each.moved + each.arrived
        show(
            f"Of {both:,} citizens in both, {each.stayed:,} stayed ({each.stayed / max(1, both):.0%}) and "
            f"{each.moved:,} moved. {each.arrived:,} are new ({each.arrived / max(1, now):.0%} of all), "
            f"and {each.left:,} are gone."
        )
        if each.groups:
            columns = [each.label, "name", "was", "now", "stayed", "from others", "new people"]
            show_rows(columns, [list(group.values()) for group in each.groups], format)
        for id, parts in each.splits.items():
            show(f"Split:  {id} into {', '.join(map(str, parts))}")
        for id, parts in each.merges.items():
            show(f"Merged: {', '.join(map(str, parts))} into {id}")
        if each.movers:
            some = ", ".join(f"{m['name'] or m['id']} ({m['from']} → {m['to']})" for m in each.movers[:_MOVERS_SHOWN])
            show(f"Moved:  {some}{'; --format csv lists all' * (each.moved > _MOVERS_SHOWN)}")
        show("")


@with_graph
def rename(
    graph: Graph,
    words: Annotated[
        list[str],
        typer.Argument(metavar="[LABEL] ID NAME", help="The label is faction by default, or else cluster, community…"),
    ],
) -> None:
    """Give a group a name that lasts through refits."""
    if len(words) not in (2, 3):
        raise typer.BadParameter("Give an id and a name, in quotes if it has spaces: rename faction 0 'The name'")
    label, group, name = ["faction", *words][-3:]
    was = graph.rename(group, name, label=label)
    show(f"The {label} {group} was called {was!r}, and is now {name!r}.")
