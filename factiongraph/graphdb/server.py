"""Starting, finding and stopping a workspace's private Neo4j server."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ..progress import Progress
from .workspace import Workspace
lazy from .launch import failure, launch

_START_SECONDS = 600  # recovery after a crash replays the transaction log


def find(workspace: Workspace) -> psutil.Process | None:
    """The workspace's server, known by its command line: a stored process id could belong to another program."""
    if not workspace.exists:
        return None
    own = [process for process, command, _ in _javas() if workspace.home_flag in command]
    return max(own, key=psutil.Process.create_time, default=None)  # an older one served a folder that is gone


def start(workspace: Workspace, progress: Progress, idle_minutes: float | None = None) -> str:
    """Make sure that the server runs, and return its address. Commands that start together share one server."""
    with workspace.lock():
        process = find(workspace)
        if not (process and _listens(workspace, process)):
            _bring_up(workspace, process, progress, idle_minutes)
        workspace.never_ran.unlink(missing_ok=True)
        workspace.last_use.touch()
        return f"bolt://127.0.0.1:{workspace.ports()['bolt']}"


def stop(workspace: Workspace, idle_for: float = 0, patience: float = 120) -> bool:
    """Stop the server if it runs, and was last used at least `idle_for` seconds ago. Says whether it did."""
    if not workspace.exists:
        return False
    with workspace.lock():
        process = find(workspace)
        if process is None or (idle_for and time.time() - workspace.last_use.stat().st_mtime < idle_for):
            return False
        _end(process, patience)
        return True


def alive(process: psutil.Process) -> bool:
    try:
        # A Java process shows as a zombie while its last threads still hold the store's lock.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _bring_up(workspace: Workspace, process: psutil.Process | None, progress: Progress, idle: float | None) -> None:
    """A server that was found may be on its way down, and a new one may lose its port to another program."""
    for _ in range(3 if process else 2):
        if not process:
            for other, command, folder in _javas():
                if folder == workspace.home and any(part.startswith(("--home-dir=", "@arguments")) for part in command):
                    _end(other, 0)  # it ran here before the folder was moved, or its command was killed
            process = launch(workspace, progress, idle)
        with progress.step("Starting Neo4j"):
            deadline = time.monotonic() + _START_SECONDS
            while alive(process) and time.monotonic() < deadline and not workspace.lack_of_space():  # it would hang
                if _listens(workspace, process):
                    return
                time.sleep(0.05)
        _end(process, 0)
        process = None
        if workspace.lack_of_space():
            break
    raise failure(workspace)


def _javas() -> Iterator[tuple[psutil.Process, list[str], Path]]:
    """This user's Java programs, with their command lines and working folders."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name().startswith("java"):
                yield process, process.cmdline(), Path(process.cwd())


def _listens(workspace: Workspace, process: psutil.Process) -> bool:
    """HTTP is the last part of the server to come up."""
    with suppress(psutil.Error):
        ports = [link.laddr.port for link in process.net_connections("tcp") if link.status == psutil.CONN_LISTEN]
        return workspace.ports().get("http") in ports
    return False


def _end(process: psutil.Process, patience: float) -> None:
    """After `patience` seconds it is killed, as on Windows at once. The next start replays what was committed."""
    with suppress(psutil.NoSuchProcess):
        if patience:
            process.terminate()
        deadline = time.monotonic() + patience
        while alive(process):
            if time.monotonic() >= deadline:
                process.kill()
            time.sleep(0.05)
