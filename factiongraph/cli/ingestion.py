"""The commands that bring data in, and take it out again."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError, TooLittleData
from .options import DateOrder, DryRun, Encoding, Json, Map, OneSource, ReaderName, Source, reading, with_graph
from .output import failing_as_json, show, show_json, show_previews

if TYPE_CHECKING:
    from ..api import Graph

SOME_SET_ASIDE = 3  # the exit code


@with_graph
def init(
    graph: Graph,
    pseudonyms: Annotated[bool, typer.Option("--pseudonyms", help="Store keyed pseudonyms in place of names.")] = False,
) -> None:
    """Make an empty workspace. Only one with --pseudonyms needs this; other commands make their own."""
    key = graph.init(pseudonyms=pseudonyms)
    show(f"{graph.location} is ready.")
    if key:
        show(f"Names will be stored as pseudonyms. Their key is {key}.")
        show("Keep a copy of it, apart from the database: without it, nothing more can be loaded.")


@with_graph
def ingest(
    graph: Graph,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Exports, tables or folders; - for standard input.")
    ] = None,
    source: Source = None,
    map: Map = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    reader: ReaderName = None,
    dry_run: DryRun = False,
    facts: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A table about citizens, to store as their properties.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Afterwards, refit if enough has changed.")] = False,
    refit_at: Annotated[
        float, typer.Option(metavar="SHARE", min=0, help="How much must have changed for --refit and --watch.")
    ] = 0.1,
    watch: Annotated[bool, typer.Option("--watch", help="Keep taking the files that arrive in the folder.")] = False,
    once: Annotated[bool, typer.Option("--once", help="With --watch: stop when the folder is dealt with.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="IMPORT", help="Take back an import, by id or file name.")] = None,
    json: Json = False,
) -> None:
    """Add messages and links to the graph, and place newcomers with the stored models."""
    with failing_as_json(json):
        how, paths = reading(source, map, encoding, date_order, reader), paths or []
        done: Any = []
        if dry_run:
            if undo or watch or refit or not (paths or facts):
                raise typer.BadParameter("It needs files, and no --undo, --watch or --refit.", param_hint="--dry-run")
            previews = graph.preview(*paths, facts=facts or (), **how)
            return (
                show_json([vars(p.account) | {"rows": p.rows} for p in previews]) if json else show_previews(previews)
            )
        if undo:
            if paths or facts or watch:
                raise typer.BadParameter("It goes alone, without files to load.", param_hint="--undo")
            done = graph.undo(undo)
        elif watch or once:
            if len(paths) != 1 or facts or not watch:
                raise typer.BadParameter("Give it one folder, as in: ingest --watch FOLDER", param_hint="--watch")
            return _watch(graph, paths[0], json, once=once, refit_at=refit_at, **how)
        elif paths or facts:
            done = graph.ingest(*paths, facts=facts or (), **how)
        elif not refit:
            raise typer.BadParameter("Give a file or folder to load.", param_hint="PATHS")
        if done and not json:
            show(done if undo else "\n".join(str(account) for account in done))
        if refit:
            graph.progress.notice(_refit(graph, refit_at))
        if json:
            show_json(done)


def _refit(graph: Graph, at: float) -> str:
    try:
        runs = [findings.run for findings in graph.refit(at)]
    except TooLittleData as lack:
        return f"No refit yet. {lack}"
    return f"Refitted: run {', '.join(runs)}." if runs else "No refit is due."


def _watch(graph: Graph, folder: Path, json: bool, *, once: bool, **options: Any) -> None:
    events, set_aside = graph.watch(folder, once=once, **options), False
    if not once:
        graph.progress.notice(f"Watching {folder}. Ctrl-C stops.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(*([] if once else [KeyboardInterrupt])):
        for event in events:
            show_json(event, indent=None) if json else show(event)
            sys.stdout.flush()
            set_aside |= event.event == "set aside"
    if once and set_aside:
        raise typer.Exit(SOME_SET_ASIDE)


@with_graph
def erase(
    graph: Graph,
    name: Annotated[str, typer.Argument(help="Their name or id.")],
    source: OneSource = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Remove a person and their traces for good, and keep later imports from bringing them back."""
    if not yes:
        preview = graph.erase(name, source=source)
        show(preview)
        if not sys.stdin.isatty():
            raise InputError("Nothing was erased. Add --yes to go ahead.")
        typer.confirm("This cannot be undone. Go ahead?", abort=True, err=True)
        name = preview.id
    show(graph.erase(name, source=source, yes=True))
    show("Later imports will leave them out. Backups and the files that you loaded still hold them.")
    for aside in () if graph.location.uri else graph.location.workspace.replaced():
        show(f"So may {aside}, which a restore set aside. Delete it, or erase them there too.")
