"""The commands that answer: which side is this person on?"""

import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import DateOrder, Encoding, FormatOption, Map, OneSource, ReaderName, reading, with_graph
from .output import Format, show, show_json, show_rows
lazy from .. import web

if TYPE_CHECKING:
    from ..api import Graph
    from ..jobs.lookup import Answer

_MOST_IN_FULL = 10


@with_graph
def lookup(
    graph: Graph,
    names: Annotated[list[str] | None, typer.Argument(help="Stored citizens, by name or id.")] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option("--file", metavar="FILE", help="Messages or links of people who are not stored; repeatable."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="The words of one person who is not stored.")] = None,
    source: OneSource = None,
    map: Map = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    reader: ReaderName = None,
    format: FormatOption = Format.table,
) -> None:
    """Say which faction someone is in, how surely, and why. Nothing is stored."""
    alone = names and len(names) == 1 and not file and text is None
    who = names[0] if names and alone else names or []
    answers = graph.lookup(who, file=file or (), text=text, **reading(source, map, encoding, date_order, reader))
    if format == Format.json:
        show_json(answers)
    elif format == Format.csv:
        columns = [field.name for field in fields(answers[0])]
        show_rows(columns, [list((vars(a) | {"reasons": " | ".join(a.reasons)}).values()) for a in answers], format)
    elif len(answers) <= _MOST_IN_FULL:
        show("\n\n".join(_in_full(answer) for answer in answers))
    else:
        rows = [[a.name, a.faction, a.factionName, a.confidence, "".join(a.reasons[:1])] for a in answers]
        show_rows(["name", "faction", "factionName", "confidence", "main reason"], rows, format)
        show(f"From run {answers[0].run}. --format csv or json gives all the reasons.")


def _in_full(answer: Answer) -> str:
    who = answer.name if answer.basis in (None, "unstored") else f"{answer.name} ({answer.id})"
    if answer.faction is None:
        return "\n".join([f"{who}: no answer", *(f"  {reason}" for reason in answer.reasons), f"  Run {answer.run}"])
    basis = {"fitted": "Fitted in", "known": "Known in", "placed": "Placed with", "unstored": "Not stored; judged with"}
    sure = f"{min(answer.confidence or 0, 1 if answer.basis == 'known' else 0.99):.0%}"
    return "\n".join(
        [
            f"{who}: faction {answer.faction} ({answer.factionName}), confidence {sure}",
            *(f"  {reason}" for reason in answer.reasons),
            f"  {basis[answer.basis or 'fitted']} run {answer.run}",
        ]
    )


@with_graph
def serve(
    graph: Graph,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, put TLS in front.")
    ] = "127.0.0.1",
    max_megabytes: Annotated[float, typer.Option(min=0.001, help="The largest request.")] = 16,
    query_seconds: Annotated[float, typer.Option(min=0.1, help="The time limit of the explorer's queries.")] = 10,
) -> None:
    """Serve the explorer, and answer lookups and take new threads over HTTP."""
    os.environ.setdefault("POLARS_MAX_THREADS", "1")  # on a request's few rows, waking threads costs more than the work
    web.serve(graph, port, host, max_megabytes, query_seconds)
