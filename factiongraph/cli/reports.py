"""The commands that write files for others."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import with_graph
from .output import show
lazy from ..views.report import writable

if TYPE_CHECKING:
    from ..api import Graph


@with_graph
def report(
    graph: Graph,
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where it goes.")] = Path("report.html"),
    with_names: Annotated[
        bool, typer.Option("--with-names", help="Also show leading citizens by name, their words, and threads' titles.")
    ] = False,
    figures: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also save each figure there, as SVG.")] = None,
) -> None:
    """Write the findings as one HTML file. It shows no citizen's name, side or message unless you ask."""
    writable(output)
    made = graph.report(names=with_names)
    show(f"{made}\n\nThe report is {made.save(output, figures)}")


@with_graph
def export(
    graph: Graph,
    output: Annotated[
        Path, typer.Option(metavar="PATH", help="A folder, or one .csv, .parquet, .gexf or .graphml file.")
    ] = Path("export"),
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a folder: only csv, parquet, gexf, graphml or npz.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this table. One file holds citizens by default.")
    ] = None,
) -> None:
    """Write labels and tables, sparse matrices, and the network for Gephi."""
    show("\n".join(map(str, graph.export(output, format=format, table=table))))
