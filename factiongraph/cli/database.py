"""The commands about the server and what it holds."""

import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..findings import describe
from .options import Json, with_graph
from .output import show, show_json

if TYPE_CHECKING:
    from ..api import Graph

app = typer.Typer(no_args_is_help=True, help="Manage the workspace's private Neo4j server, and backups.")


@with_graph
def status(graph: Graph, json: Json = False) -> None:
    """Say where the graph is, whether its server runs, and what it holds."""
    about = graph.status()
    if json:
        show_json(about)
    elif about["server"] == "none":
        show(f"There is no workspace at {about['location']} yet. Make one with: factiongraph analyze FILE")
    elif about["server"] == "stopped":
        show(f"Graph:   {about['location']}\nServer:  stopped; it starts when a command needs it")
    else:
        show(f"Graph:   {about['location']}\nServer:  running at {about['uri']}\nHolds:   {describe(about['counts'])}")
        if about["pseudonyms"]:
            show("Names:   keyed pseudonyms")
        for item in about["imports"][-10:]:
            cure = f"run ingest --undo {item['id']} again" if item.get("undoing") else "ingest it again"
            unfinished = "" if item.get("finished") else f"; unfinished, so {cure}"
            show(f"Import:  {item['id']}, {item['file']}, {item['at']:%Y-%m-%d %H:%M} UTC{unfinished}")
        for run in about["runs"]:
            since = f"; the data has changed since, by {run['changed']:,} rows and {run['newcomers']:,} new citizens"
            show(f"Labels:  {run['method']}, run {run['run']}, {run['days']:g} days old{since * run['stale']}")
        show(f"Refit:   {_advice(about)}")


def _advice(about: dict[str, Any]) -> str:
    if not about["runs"]:
        return "there are no labels yet" + "; run factiongraph analyze" * about["refit"]
    share = max(run["share"] for run in about["runs"])
    if about["refit"]:
        return f"due, since the data has changed by {share:.0%}; run factiongraph ingest --refit"
    return f"not yet needed: the data has changed by {share:.1%}, and it is due at {about['refitAt']:.0%}"


@app.command()
@with_graph
def start(graph: Graph) -> None:
    """Start the server. Other commands do this when they need it."""
    workspace = graph.location.managed()
    show(f"Neo4j is running at {graph.start()}. The user is neo4j, and the password is in {workspace.password_file}.")


@app.command()
@with_graph
def stop(graph: Graph) -> None:
    """Stop the server. It also stops by itself after 30 idle minutes."""
    show("Neo4j has stopped." if graph.stop() else "Neo4j was not running.")


@app.command()
@with_graph
def backup(graph: Graph, file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Write the whole graph to one file, and check it. Queries and lookups go on meanwhile."""
    show(graph.backup(file))


@app.command()
@with_graph
def restore(graph: Graph, file: Annotated[Path, typer.Argument(help="A file from db backup.")]) -> None:
    """Make a backup the workspace's graph. The one that was there is set aside."""
    show(graph.restore(file))


@app.command()
@with_graph
def browser(graph: Graph) -> None:
    """Open Neo4j Browser on the graph."""
    login = graph.browser()
    show(f"Neo4j Browser: {login['url']}\nUser:          {login['user']}")
    if sys.stdout.isatty():
        show(f"Password:      {login['password']}")
        webbrowser.open(login["url"])
    else:  # output that is piped may end in a log
        show(f"Password:      in {graph.location.workspace.password_file}")
