"""A small process beside the server that stops it when it has long been idle, or its workspace is gone."""

import sys
import time
from contextlib import suppress

import psutil

from . import server
from .workspace import Workspace


def watch(workspace: Workspace, process: psutil.Process, seconds: float) -> None:
    """An open connection counts as use. With `seconds` at 0 the server never stops for idleness."""
    while server.alive(process):
        time.sleep(2)
        try:
            if any(link.status == psutil.CONN_ESTABLISHED for link in process.net_connections("tcp")):
                workspace.last_use.touch()
            idle = time.time() - workspace.last_use.stat().st_mtime
        except FileNotFoundError:
            process.kill()  # a clean shutdown would write files where the workspace used to be
            return
        if 0 < seconds < idle:
            server.stop(workspace, idle_for=seconds)


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        watch(Workspace.at(sys.argv[1]), psutil.Process(int(sys.argv[2])), 60 * float(sys.argv[3]))
