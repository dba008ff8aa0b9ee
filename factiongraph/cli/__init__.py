"""Thin commands over the Python interface. Results go to standard output; progress and errors to standard error."""

import atexit
import gc
import io
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from ..errors import FactionGraphError
from ..progress import printable
from . import analysis, database, history, ingestion, lookups, questions, reports
from .options import UriOption, WorkspaceOption

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    analysis.demo,
    analysis.analyze,
    ingestion.ingest,
    lookups.lookup,
    questions.query,
    reports.report,
    reports.export,
    questions.evaluate,
    questions.compare,
    database.status,
    history.runs,
    history.rename,
    ingestion.erase,
    ingestion.init,
    lookups.serve,
):
    app.command()(_command)
app.add_typer(database.app, name="db")


def _version(wanted: bool) -> None:
    if wanted:
        print(version("factiongraph"))
        raise typer.Exit


@app.callback()
def _everywhere(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    uri: UriOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find who sides with whom, and over what, in online discussions. Try: factiongraph demo"""
    context.obj = {"workspace": workspace, "uri": uri}


def main() -> None:
    gc.set_threshold(50_000)  # by default, a tenth of a short command is spent on collecting nothing
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="factiongraph")
    except FactionGraphError as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the free space on its disk.")
