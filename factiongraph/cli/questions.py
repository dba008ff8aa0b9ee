"""The commands that ask the graph something."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import queries
from .options import Encoding, FormatOption, assignments, with_graph
from .output import Format, show, show_json, show_rows

if TYPE_CHECKING:
    from ..api import Graph


@with_graph
def query(
    graph: Graph,
    cypher: Annotated[
        str | None,
        typer.Argument(help="Cypher in single quotes, or a library query's name. Without it, they are listed."),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A parameter. For your own Cypher: JSON if it is valid JSON, else text."
        ),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Let the query change the graph.")] = False,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", min=0.001, help="Stop it after so long.")] = None,
    print_cypher: Annotated[
        bool, typer.Option("--show", help="Print a library query's Cypher, and run nothing.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """Run Cypher, or a query of the library. It is read-only unless you add --write."""
    if cypher is None:
        return _list(format)
    given: dict[str, Any] = assignments(param, "--param")
    if not (question := queries.named(cypher)):
        if print_cypher:
            raise typer.BadParameter("It goes with the name of a library query.", param_hint="--show")
        given = {name: _value(text) for name, text in given.items()}
    elif print_cypher:
        return show(question.filled(given).strip())
    columns, rows = graph.rows(cypher, given, write=write, timeout=timeout)
    show_rows(columns, rows, format)
    if question and not rows:
        unset = [f"--param {name}=…" for name, value in question.values(given).items() if value == ""]
        graph.progress.notice(f"No rows. {f'It needs {unset[0]}' if unset else question.notes}".strip())


def _list(format: Format) -> None:
    library = queries.catalogue().values()
    if format != Format.table:
        rows = [[q.name, q.topic, q.asks, {p.name: p._asdict() for p in q.parameters.values()}] for q in library]
        return show_rows(["name", "topic", "question", "parameters"], rows, format)
    for topic in queries.TOPICS:
        show(topic)
        for question in (question for question in library if question.topic == topic):
            takes = f" [{', '.join(question.parameters)}]" * bool(question.parameters)
            show(f"  {question.name:<28}{question.asks}{takes}")
    show("\nRun one: factiongraph query members --param faction=0\nSee its Cypher and parameters: add --show")


def _value(text: str) -> Any:
    try:
        return json.loads(
            text, parse_constant=str, parse_int=lambda digits: int(digits) if len(digits) < 19 else digits
        )
    except ValueError:
        return text


@with_graph
def evaluate(
    graph: Graph,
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


@with_graph
def compare(
    graph: Graph,
    truth: Annotated[Path | None, typer.Argument(help="A table with the columns author and label.")] = None,
    property: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A label or citizen property to compare; by default all labels."),
    ] = None,
    encoding: Encoding = None,
    format: FormatOption = Format.table,
) -> None:
    """Compare the graph's labels with each other, with the walls and, if given, with classes that you know."""
    found = graph.compare_labels(truth, property or (), encoding=encoding)
    rows = [list(row.values()) for row in found.rows]
    if format == Format.table:
        rows = [
            [f"{cell:z.2f}" if type(cell) is float else "" if cell is None else cell for cell in row] for row in rows
        ]
    show_rows(list(found.rows[0]), rows, format)
    if format == Format.table:
        show("\n" + "\n".join(found.remarks))
