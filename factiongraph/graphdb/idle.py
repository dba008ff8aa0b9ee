"""A small process beside the server that stops it when it has long been idle, or its workspace is gone."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from . import classes, server
from .workspace import Workspace


def watch(workspace: Workspace, seconds: float) -> None:
    """An open connection counts as use. With `seconds` at 0 the server never stops for idleness."""
    deadline = time.monotonic() + 10
    while not (process := server.find(workspace)):
        if time.monotonic() > deadline:
            return
        time.sleep(0.1)
    try:
        home = workspace.home.stat().st_ino
        while server.alive(process) and workspace.home.stat().st_ino == home:
            with suppress(OSError):  # a full disk is no reason to stop watching
                if any(link.status == psutil.CONN_ESTABLISHED for link in process.net_connections("tcp")):
                    workspace.last_use.touch()
                if 0 < seconds < time.time() - workspace.last_use.stat().st_mtime:
                    server.stop(workspace, idle_for=seconds)
            time.sleep(1)
    except FileNotFoundError:
        pass
    process.kill()  # a clean shutdown would write files where the workspace used to be


if __name__ == "__main__":
    folder, minutes, *for_archive = sys.argv[1:]
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        watch(Workspace.at(folder), 60 * float(minutes))
    if for_archive:
        java, jars, listing = for_archive
        classes.make(java, Path(jars), Path(listing))
        Path(listing).unlink(missing_ok=True)
