"""Starting, finding and stopping a workspace's private Neo4j server."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil
from filelock import FileLock

from .. import memory
from ..errors import DatabaseError, InputError
from ..progress import Progress
from .workspace import Workspace

_START_SECONDS = 600  # recovery after a crash replays the transaction log
_JAVA_FLAGS = [
    "-XX:+UseSerialGC",  # it gives memory back, and takes no core from the work beside it
    "-XX:MinHeapFreeRatio=30",
    "-XX:MaxHeapFreeRatio=45",
    "-Xms512m",
    "-Xmn320m",  # with a fixed young generation the heap grows only for data that stays
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    *(f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")),
    "--enable-native-access=ALL-UNNAMED",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dfile.encoding=UTF-8",
]


def find(workspace: Workspace) -> psutil.Process | None:
    """The workspace's server, known by its command line: a stored process id could belong to another program."""
    if not workspace.exists:
        return None
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name().startswith("java") and f"--home-dir={workspace.home}" in process.cmdline():
                return process
    return None


def start(workspace: Workspace, progress: Progress) -> str:
    """Make sure that the server runs, and return its address. Commands that start together share one server."""
    with _lock(workspace):
        process = find(workspace) or _launch(workspace, progress)
        if not _listens(workspace):
            with progress.step("Starting Neo4j"):
                _await(workspace, process)
        workspace.last_use.touch()
        return address(workspace)


def address(workspace: Workspace) -> str:
    return f"bolt://127.0.0.1:{workspace.ports()['bolt']}"


def stop(workspace: Workspace, idle_for: float = 0, patience: float = 120) -> bool:
    """Stop the server if it runs, and was last used at least `idle_for` seconds ago. Says whether it did."""
    if not workspace.exists:
        return False
    with _lock(workspace):
        process = find(workspace)
        if process is None or (idle_for and time.time() - workspace.last_use.stat().st_mtime < idle_for):
            return False
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            deadline = time.monotonic() + patience
            while alive(process):
                if time.monotonic() > deadline:
                    process.kill()  # what was committed is replayed at the next start
                time.sleep(0.05)
        return True


def alive(process: psutil.Process) -> bool:
    try:
        # A Java process shows as a zombie while its last threads still hold the store's lock.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _lock(workspace: Workspace) -> FileLock:
    try:
        workspace.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the workspace {workspace.folder}: {error.strerror}. Choose another folder with --workspace."
        ) from error
    return FileLock(workspace.folder / "lock")


def _launch(workspace: Workspace, progress: Progress) -> psutil.Process:
    from .jars import neo4j_jars
    from .java import find_java

    idle_minutes = os.environ.get("FACTIONGRAPH_IDLE_MINUTES") or "30"
    if not idle_minutes.replace(".", "", 1).isdecimal():
        raise InputError(f"FACTIONGRAPH_IDLE_MINUTES must be a number, not {idle_minutes!r}.")
    java = [find_java(progress), "-cp", str(neo4j_jars(progress) / "*")]
    if not workspace.exists:
        progress.notice(f"Creating a workspace in {workspace.folder}")
    workspace.create()
    workspace.configure()
    workspace.last_use.touch()
    home = workspace.home
    with _log(workspace).open("wb") as log:
        if not (home / "password-set").exists():
            _set_password(workspace, java, log)
        main = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
        pid = _detach([*java, f"-Xmx{memory.heap() // 2**20}m", *_JAVA_FLAGS, *main, "--console-mode"], home, log)
        watch = [sys.executable, "-m", "factiongraph.graphdb.idle", str(workspace.folder), str(pid), idle_minutes]
        _detach(watch, Path(__file__).parents[2], log)
    return psutil.Process(pid)


def _set_password(workspace: Workspace, java: list[str], log: IO[bytes]) -> None:
    """Java reads the password from an argument file, because other users can see a command line."""
    home = workspace.home
    arguments = home / "arguments"
    arguments.write_text(f"org.neo4j.cli.AdminTool dbms set-initial-password {workspace.password()}")
    environment = {**os.environ, "NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    try:
        command = [*java, "-XX:TieredStopAtLevel=1", "@arguments"]
        if subprocess.run(command, cwd=home, env=environment, stdout=log, stderr=log).returncode:
            raise _failure(workspace)
    finally:
        arguments.unlink()
    (home / "password-set").touch()


def _detach(command: list[str], folder: Path, log: IO[bytes]) -> int:
    """Start a program that outlives this one and its terminal."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
        creationflags=flags,
    )
    child.returncode = 0  # nobody waits for it; this keeps Python from warning that it still runs
    return child.pid


def _listens(workspace: Workspace) -> bool:
    """HTTP is the last part of the server to come up."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", workspace.ports()["http"])) == 0


def _await(workspace: Workspace, process: psutil.Process) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not _listens(workspace):
        if not alive(process) or time.monotonic() > deadline:
            raise _failure(workspace)
        time.sleep(0.05)


def _log(workspace: Workspace) -> Path:
    return workspace.home / "logs" / "console.log"


def _failure(workspace: Workspace) -> DatabaseError:
    lines = _log(workspace).read_text(errors="replace").splitlines()
    causes = [line for line in lines if re.match(r"(?!\t).*(Exception|Error|ERROR)", line)] or lines or ["no output"]
    return DatabaseError(f"Neo4j did not start: {causes[-1][:300]}\nIts log is {_log(workspace)}.")
