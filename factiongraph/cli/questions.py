"""The commands that ask the graph something."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import Encoding, FormatOption, assignments, with_graph
from .output import Format, show, show_json, show_rows

if TYPE_CHECKING:
    from ..api import Graph


@with_graph
def query(
    graph: "Graph",
    cypher: Annotated[str, typer.Argument(help="The query, in single quotes.")],
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A value for $NAME: JSON if it is valid JSON, else text."),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Let the query change the graph.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Run Cypher. It is read-only unless you add --write."""
    parameters = {name: _value(text) for name, text in assignments(param, "--param").items()}
    show_rows(*graph.rows(cypher, parameters, write=write), format)


def _value(text: str) -> Any:
    try:
        return json.loads(
            text, parse_constant=str, parse_int=lambda digits: int(digits) if len(digits) < 19 else digits
        )
    except ValueError:
        return text


@with_graph
def evaluate(
    graph: "Graph",
    truth: Annotated[Path | None, typer.Argument(help="A table with the columns author and label.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="FACT", help="In place of a table: a citizen property that holds the classes.")
    ] = None,
    property: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A citizen property to score; by default each method's label."),
    ] = None,
    encoding: Encoding = None,
    format: FormatOption = Format.table,
) -> None:
    """Score labels against classes that you know: AMI, purity and confusion."""
    scores = graph.evaluate(truth, property or (), against=against, encoding=encoding)
    if format == Format.json:
        show_json([vars(score) for score in scores])
    elif format == Format.csv:
        columns = [name for name in vars(scores[0]) if name != "confusion"]
        show_rows(columns, [[getattr(score, name) for name in columns] for score in scores], format)
    else:
        for score in scores:
            show(f"{score.property}: AMI {score.ami:.3f}, purity {score.purity:.3f}")
            show(
                f"{score.scored:,} citizens scored, of whom {score.unassigned:,} have no {score.property} and count as "
                f"one more group; {score.not_in_graph:,} in the file are not in the graph."
            )
            rows = [[group, *counts.values()] for group, counts in score.confusion.items()]
            show_rows([score.property, *next(iter(score.confusion.values()))], rows, format)
            show("")
