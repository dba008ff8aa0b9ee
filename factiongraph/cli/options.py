"""Options that several commands share."""

import annotationlib
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..settings import Settings
from .output import Format

Command = Callable[..., None]

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The study's folder; by default FACTIONGRAPH_WORKSPACE or .factiongraph."),
]
UriOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Your own Neo4j server. Its password is FACTIONGRAPH_NEO4J_PASSWORD."),
]
Source = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Keeps these ids apart from other sources'. By default, the platform."),
]
ReaderName = Annotated[
    str | None,
    typer.Option("--reader", metavar="NAME", help="The format, if it is not recognised; table for a plain one."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the format, columns, counts and a few rows, and store nothing.")
]
OneSource = Annotated[
    str | None, typer.Option("--source", metavar="NAME", help="Which source is meant, where the graph has several.")
]
Map = Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The text's encoding, if not UTF-8.")]
DateOrder = Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read dates like 01/02/2024.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FormatOption = Annotated[Format, typer.Option(help="How to print the rows.")]


def reading(
    source: str | None, map: list[str] | None, encoding: str | None, date_order: str | None, reader: str | None
) -> dict[str, Any]:
    """The options that say how to read a file, as the Python interface takes them."""
    columns = assignments(map, "--map")
    return {"source": source, "map": columns, "encoding": encoding, "date_order": date_order, "reader": reader}


def assignments(pairs: list[str] | None, option: str) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def with_graph(command: Command) -> Command:
    """Turn a command's first parameter, the graph, into --workspace and --uri."""

    @functools.wraps(command)
    def run(context: typer.Context, workspace: Path | None, uri: str | None, **arguments: Any) -> None:
        open = _light_import()

        with open(workspace or context.obj["workspace"], uri=uri or context.obj["uri"], progress=True) as graph:
            command(graph, **arguments)

    own = _parameters(command)[1:]
    added = [_parameter("workspace", WorkspaceOption, None), _parameter("uri", UriOption, None)]
    return _signed(run, [_parameter("context", typer.Context, inspect.Parameter.empty), *own, *added])


def _light_import() -> Any:
    """The Neo4j driver would spend half a second on pandas and Arrow, for frames that no command gives it."""
    hidden = [name for name in ("pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        from ..api import open
    finally:
        for name in hidden:
            del sys.modules[name]
    return open


def with_settings(command: Command) -> Command:
    """Turn a command's `**settings` into an option for each field of `Settings`."""
    own = _parameters(command)[:-1]
    for field in dataclasses.fields(Settings):
        option = typer.Option(f"--{field.name.replace('_', '-')}", help=field.metadata["help"])
        own.append(_parameter(field.name, Annotated[field.type, option], field.default))
    return _signed(command, own)


def _parameters(command: Command) -> list[inspect.Parameter]:
    """`Graph` stays a name: importing it would slow --help."""
    return list(inspect.signature(command, annotation_format=annotationlib.Format.FORWARDREF).parameters.values())


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _signed(command: Command, parameters: list[inspect.Parameter]) -> Command:
    named = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
    return command
