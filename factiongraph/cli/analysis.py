"""The commands that find groups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..methods import DEFAULTS, METHODS
from .options import DateOrder, DryRun, Encoding, Map, ReaderName, Source, reading, with_graph, with_settings
from .output import show, show_previews
lazy from ..demo import run

if TYPE_CHECKING:
    from ..api import Graph


def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Option(help="Where the debate and its workspace go.")] = Path("factiongraph-demo"),
    workspace: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The workspace, if not inside --folder.")
    ] = None,
    size: Annotated[int, typer.Option(help="Comments to generate, from 500 to 6,000,000.")] = 3000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the debate.")] = 0,
) -> None:
    """Run the whole job on a generated debate, in a workspace of its own."""
    outcome = run(folder, workspace or context.obj["workspace"], size, seed, progress=True)
    show(outcome.findings)
    show("\nHow well the planted groups were found (AMI: 1 is perfect, 0 is chance):")
    for planted, score in outcome.scores:
        show(f"  {planted:<7} by {score.property:<10} AMI {score.ami:.2f}, purity {score.purity:.0%}")
    show(f"The debate is {folder / 'messages.csv'}; what was planted is in sides.csv and issues.csv beside it.")


@with_graph
@with_settings
def analyze(
    graph: Graph,
    paths: Annotated[list[Path] | None, typer.Argument(help="Exports, tables or folders to ingest first.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{', '.join(METHODS)}; repeatable. By default, the first {len(DEFAULTS)}."),
    ] = None,
    known: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A few members whose side you know: a table of author and label."),
    ] = None,
    wall: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this wall; repeatable.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Only messages from this time on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only messages up to and including it.")] = None,
    save_as: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write NAME_faction and so on, and leave the main labels.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Take no ids or names over from earlier runs.")] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the null models, and the refits under other settings.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers take the heavy steps.")
    ] = None,
    source: Source = None,
    map: Map = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    reader: ReaderName = None,
    dry_run: DryRun = False,
    **settings: Any,
) -> None:
    """Ingest what is given, run the methods, write the labels back and print the findings."""
    part = {"wall": wall or (), "since": since, "until": until, "save_as": save_as}
    how = reading(source, map, encoding, date_order, reader)
    if dry_run:
        if not paths:
            raise typer.BadParameter("It needs files to look at.", param_hint="--dry-run")
        return show_previews(graph.preview(*paths, **how))
    options: dict[str, Any] = how | part | settings | {"scheduler": scheduler}
    show(graph.analyze(*paths or (), methods=method or (), known=known, fresh=fresh, quick=quick, **options))
