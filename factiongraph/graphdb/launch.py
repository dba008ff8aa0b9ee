"""Running Java for a workspace's server."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

import psutil

from .. import memory
from ..errors import DatabaseError, InputError
from ..progress import Progress
from . import classes
from .jars import neo4j_jars
from .java import environment, find_java
from .workspace import Workspace

_MORE_FLAGS = "FACTIONGRAPH_JAVA_OPTIONS"
_JAVA_FLAGS = [
    "-XX:+UseSerialGC",  # it gives memory back, and takes no core from the work beside it
    "-XX:MinHeapFreeRatio=30",
    "-XX:MaxHeapFreeRatio=45",
    "-XX:-ShrinkHeapInSteps",
    "-Xms512m",
    "-Xmn320m",  # with a fixed young generation the heap grows only for data that stays
    "-XX:Tier4InvocationThreshold=15000",  # three times the defaults: a short job pays less for the slow compiler
    "-XX:Tier4MinInvocationThreshold=1800",
    "-XX:Tier4CompileThreshold=45000",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    *(f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")),
    "--enable-native-access=ALL-UNNAMED",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dfile.encoding=UTF-8",
]


def launch(workspace: Workspace, progress: Progress, idle_minutes: float | None = None) -> psutil.Process:
    """Make the workspace if need be, and start its server. The caller holds its lock, and waits for it to answer."""
    idle = str(idle_minutes or os.environ.get("FACTIONGRAPH_IDLE_MINUTES") or 30)
    if not idle.replace(".", "", 1).isdecimal():
        raise InputError(f"FACTIONGRAPH_IDLE_MINUTES must be a number, not {idle!r}.")
    program, jars = find_java(progress), neo4j_jars(progress)
    archive = classes.archive_for(program, jars)
    java = [program, "-cp", str(classes.class_path(jars)), *[f"-XX:SharedArchiveFile={archive}"] * archive.exists()]
    if not workspace.exists:
        progress.notice(f"Creating a workspace in {workspace.folder}")
    workspace.create()
    workspace.configure()
    workspace.last_use.touch()
    home = workspace.home
    with workspace.log.open("wb") as log:
        if workspace.never_ran.exists():
            _set_password(workspace, java, log)
        watcher = [sys.executable, "-m", "factiongraph.graphdb.idle", str(workspace.folder), idle]
        if not archive.exists():
            descriptor, listing = tempfile.mkstemp(prefix="factiongraph-classes-")
            os.close(descriptor)
            java.append(f"-XX:DumpLoadedClassList={listing}")
            watcher += [program, str(jars), listing]
        _detach(watcher, Path(__file__).parents[2])  # it comes first, so that no kill leaves a server without one
        main = ["org.neo4j.server.CommunityEntryPoint", workspace.home_flag, f"--config-dir={home / 'conf'}"]
        flags = [f"-Xmx{memory.heap() // memory.MB}m", *_JAVA_FLAGS, *os.environ.get(_MORE_FLAGS, "").split()]
        return psutil.Process(_detach([*java, *flags, *main, "--console-mode"], home, log))


def failure(workspace: Workspace) -> DatabaseError:
    lines = workspace.log.read_text(encoding="utf-8", errors="replace").splitlines()
    lines = [line for line in lines if not re.match(r"Error: (Could not create the Java|A fatal exception)", line)]
    causes = [line for line in lines if re.match(r"(?!\t).*(Exception|Error|ERROR)", line)] or lines or ["no output"]
    return DatabaseError(
        workspace.lack_of_space() or f"Neo4j did not start: {causes[-1][:300]}\nIts log is {workspace.log}."
    )


def _set_password(workspace: Workspace, java: list[str], log: IO[bytes]) -> None:
    """Java reads the password from an argument file, because other users can see a command line."""
    home = workspace.home
    arguments = home / "arguments"
    arguments.write_text(f"org.neo4j.cli.AdminTool dbms set-initial-password {workspace.password()}", encoding="ascii")
    settings = environment() | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    try:
        command = [*java, "-XX:TieredStopAtLevel=1", "@arguments"]
        if subprocess.run(command, cwd=home, env=settings, stdout=log, stderr=log).returncode:
            raise failure(workspace)
    finally:
        arguments.unlink()


def _detach(command: list[str], folder: Path, log: IO[bytes] | int = subprocess.DEVNULL) -> int:
    """Start a program that outlives this one and its terminal, and does not hear its Ctrl-C."""
    flags = 0
    if sys.platform == "win32":  # a hidden console, which a virtual environment's launcher hands on to Python
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        command,
        cwd=folder,
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
        creationflags=flags,
    )
    child.returncode = 0  # nobody waits for it; this keeps Python from warning that it still runs
    return child.pid
