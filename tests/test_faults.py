"""Kills, moves, a disk that takes no more, and a connection that drops."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import kills
import psutil
import pytest
from helpers import PROVENANCE, THREAD, free_port, holders, save, snapshot, value, wait_for

import factiongraph
from factiongraph.graphdb import java, server
from factiongraph.graphdb.connection import Database
from factiongraph.graphdb.workspace import Workspace
from factiongraph.progress import Progress

COMMAND = [sys.executable, "-m", "factiongraph"]
MESSAGES = "RETURN COUNT { (:Message) }"
COMMIT = b"\x00\x02\xb0\x12"  # in the Bolt protocol

linux = pytest.mark.skipif(sys.platform != "linux", reason="It sets limits on another process")


def servers(folder):
    return [p for p in psutil.process_iter(["cmdline"]) if f"--home-dir={folder}" in " ".join(p.info["cmdline"] or ())]


def test_kills_lose_double_and_mix_nothing(graph, tmp_path):
    blows = ["kill the command", "Ctrl-C", "kill the server"]
    assert kills.run(graph, tmp_path, blows, seed=3).total() == len(blows)


@pytest.mark.parametrize("call", ["recv_into", "sendall"])
def test_ctrl_c_after_any_read_or_write_is_a_plain_interrupt(graph, monkeypatch, call):
    real, countdown = getattr(socket.socket, call), [0]

    def interrupted(*arguments):
        done = real(*arguments)
        countdown[0] -= threading.current_thread() is threading.main_thread()
        if countdown[0] == 0:
            countdown[0] = -1
            signal.raise_signal(signal.SIGINT)
        return done

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(socket.socket, call, interrupted)
    try:
        for calls in count(1):
            countdown[0] = calls
            with suppress(KeyboardInterrupt), closing(Database(graph.location, Progress())) as db:
                db.transact(lambda tx: tx.run("RETURN 1").consume())
                assert db.read("RETURN 2") == [[2]] and countdown[0] > 0
                countdown[0] = -1
                break
        assert calls > 5 and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


@linux
def test_a_workspace_in_hard_times(graph, cli, monkeypatch, tmp_path, small_debate):
    """The shared server has filled the cache. All of this happens offline, in the C locale."""
    for name in ("MAVEN_URL", "CONDA_CHANNEL"):
        monkeypatch.setenv(f"FACTIONGRAPH_{name}", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC")
    first, moved, copy = (Workspace.at(name) for name in ("première étude", "déplacée", "copy"))
    try:
        with subprocess.Popen([*COMMAND, "db", "start", "--workspace", first.folder]) as command:
            wait_for(lambda: any(first.home.glob("data/databases/*/neostore.*")))  # its store is half made
            command.kill()
            server.find(first).kill()
        assert "4 added" in cli("ingest", save(THREAD), "--workspace", first.folder).out

        first.folder.rename(moved.folder)  # while its server runs
        with factiongraph.open(moved.folder) as study:
            assert value(study, MESSAGES) == 4 and not servers(first.folder)

            log = max(moved.home.glob("data/transactions/neo4j/neostore.transaction.db.*"))
            server.find(moved).rlimit(psutil.RLIMIT_FSIZE, (log.stat().st_size + 20_000,) * 2)
            done = cli("ingest", small_debate, "--source", "more", "--workspace", moved.folder)
            assert done.code == 1 and "free space" in done.err and not servers(moved.folder)
            assert value(study, MESSAGES) == 4
            added = study.ingest(small_debate, source="more")[0].added

            study.stop()
            shutil.copytree(moved.folder, copy.folder, copy_function=shutil.copyfile)
            both = [subprocess.Popen([*COMMAND, "db", "start", "--workspace", w.folder]) for w in (moved, copy)]
            assert [command.wait() for command in both] == [0, 0]  # they want the same ports
            assert cli("query", "MATCH (m:Message) DETACH DELETE m", "--write", "--workspace", copy.folder).code == 0
            assert value(study, MESSAGES) == 4 + added and copy.password_file.stat().st_mode & 0o077 == 0

        for workspace in (moved, copy):
            shutil.rmtree(workspace.folder)
        wait_for(lambda: not servers(tmp_path))
    finally:
        for process in servers(tmp_path):
            process.kill()


def test_a_server_is_not_awaited_on_a_full_disk(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("factiongraph.graphdb.workspace._LEAST_FREE", 2**70)
    done = cli("db", "start")
    assert done.code == 1 and "is full" in done.err and not servers(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="The stand-ins are shell scripts")
@pytest.mark.parametrize(
    "script",
    [
        "echo 'Unable to locate a Java Runtime.' >&2; exit 1",
        "printf '    java.specification.version = 1.8\n    sun.arch.data.model = 64\n' >&2",
        "printf '    java.specification.version = 25\n    sun.arch.data.model = 64\n' >&2",
        "printf '    java.specification.version = 17\n    sun.arch.data.model = 32\n' >&2",
    ],
)
def test_an_unsuitable_java_is_passed_over(script, monkeypatch, tmp_path):
    save(f"#!/bin/sh\n{script}\n", "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(java, "conda_package", lambda *_, **__: Path("fetched"))
    assert java.find_java(Progress()).startswith("fetched")


class Cutter:
    """Passes connections on to a server, and cuts the one that carries every `n`th request of a kind."""

    def __init__(self, port, sign, n, delivered):
        self.listener, self.cuts, self.seen = socket.create_server(("127.0.0.1", 0)), 0, 0
        self.port, self.sign, self.n, self.delivered = port, sign, n, delivered
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client, neo4j = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
                for ends in ((client, neo4j, True), (neo4j, client, False)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink, watched):
        with suppress(OSError), source:
            while data := source.recv(2**16):
                self.seen += (counts := watched and self.sign in data)
                if counts and self.seen % self.n == 0:
                    self.cuts += 1
                    source.shutdown(socket.SHUT_RDWR)
                    sink.sendall(data if self.delivered else b"")
                    threading.Event().wait(0.3)
                    break
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(("sign", "n", "delivered"), [(COMMIT, 2, True), (COMMIT, 4, False), (b"MATCH", 37, True)])
def test_a_dropped_connection_is_retried_and_doubles_nothing(graph, wipe, small_debate, sign, n, delivered):
    unstable = ("Run", "Fit", *PROVENANCE)
    graph.analyze(small_debate, k=2, quick=True)
    whole, password = snapshot(graph, unstable), graph.location.workspace.password()
    wipe()
    cutter = Cutter(graph.location.workspace.ports()["bolt"], sign, n, delivered)
    uri = f"bolt://127.0.0.1:{cutter.listener.getsockname()[1]}"
    with cutter.listener, factiongraph.open(uri=uri, password=password) as remote:
        remote.analyze(small_debate, k=2, quick=True)
    assert cutter.cuts > 1 and snapshot(graph, unstable) == whole and len(graph.runs()) == 1
    assert holders(graph, password) == []
