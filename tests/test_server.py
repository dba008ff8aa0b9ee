"""The managed server's life, other people's databases, and the lease."""

import http.server
import io
import json
import os
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import time
import urllib.request
from functools import partial

import psutil
import pytest
from helpers import THREAD, free_port, rows, save, snapshot, value, wait_for

import factiongraph
from factiongraph import DatabaseError, DownloadError
from factiongraph.downloads import conda_package
from factiongraph.graphdb import classes, jars, java, launch, server
from factiongraph.progress import Progress

COMMAND = [sys.executable, "-m", "factiongraph"]
HOLD = """import factiongraph, time
with factiongraph.open() as graph, graph._writing("a long job"):
    print("held", flush=True)
    time.sleep(45)"""


def test_a_servers_life(cli, monkeypatch):
    with factiongraph.open() as graph:
        workspace = graph.location.workspace
        try:
            files = [save(THREAD), save("source,target\nann,bob\n", "links.csv")]
            both = [subprocess.Popen([*COMMAND, "ingest", file]) for file in files]
            assert [command.wait() for command in both] == [0, 0]
            flag = f"--home-dir={workspace.home}"
            assert sum(flag in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])) == 1
            assert "4 citizens, 1 thread, 4 messages, 1 wall, 1 link" in cli("status").out

            assert "has stopped" in cli("db", "stop").out
            assert json.loads(cli("status", "--json").out)["server"] == "stopped"
            with socket.create_server(("127.0.0.1", workspace.ports()["bolt"])):  # its old port is taken
                assert graph.ingest(save("author,text\nzed,hello\n"))[0].added == 1
            server.find(workspace).kill()
            wait_for(lambda: server.find(workspace) is None)

            monkeypatch.setenv("FACTIONGRAPH_IDLE_MINUTES", "0.05")
            time.sleep(0.5)
            assert value(graph, "MATCH (m:Message) RETURN count(m)") == 5
            graph.close()
            wait_for(lambda: server.find(workspace) is None)
        finally:
            graph.stop()


def test_java_accepts_the_archive_of_classes(graph):
    program, folder = java.find_java(Progress()), jars.neo4j_jars(Progress())
    if not (archive := classes.archive_for(program, folder)).exists():
        pytest.skip("It is made when the first server has stopped")
    flags = ["-Xshare:on", "-XX:+UseSerialGC", f"-XX:SharedArchiveFile={archive}"]
    assert subprocess.run([program, *flags, "-cp", classes.class_path(folder), "-version"]).returncode == 0


def test_the_server_is_private(graph, cli):
    workspace = graph.location.workspace
    process = server.find(workspace)
    listening = {link.laddr.ip for link in process.net_connections() if link.status == psutil.CONN_LISTEN}
    assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}
    assert workspace.password() not in " ".join(process.cmdline()) + cli("db", "browser").out + cli("db", "start").out
    assert os.name == "nt" or workspace.password_file.stat().st_mode & 0o077 == 0
    settings = dict(rows(graph, "SHOW SETTINGS YIELD name, value"))
    assert settings["dbms.usage_report.enabled"] == settings["client.allow_telemetry"] == "false"
    with urllib.request.urlopen(graph.browser()["url"]) as page:
        assert b"Neo4j Browser" in page.read()
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_own_server_through_the_same_code(graph, cli, monkeypatch):
    uri, password = graph.start(), graph.location.workspace.password()
    graph.query("CREATE (:Invoice {id: 1})", write=True)
    monkeypatch.setenv("FACTIONGRAPH_NEO4J_PASSWORD", "not-the-password")
    refused = cli("ingest", save(THREAD), "--uri", uri)
    assert refused.code == 1 and "FACTIONGRAPH_NEO4J_PASSWORD" in refused.err and "not-the-password" not in refused.err
    monkeypatch.setenv("FACTIONGRAPH_NEO4J_PASSWORD", password)
    assert "4 added" in cli("--uri", uri, "ingest", "table.csv").out
    assert rows(graph, "MATCH (i:Invoice) RETURN i") == [[{"id": 1}]]
    assert "does not manage" in cli("db", "stop", "--uri", uri).err
    assert password not in cli("status", "--uri", uri.replace("//", f"//neo4j:{password}@")).err


def test_unrelated_data_comes_out_unchanged_and_changes_no_result(graph, wipe, small_debate):
    """It has relationships and properties of the same names as ours."""

    def job():
        found = graph.analyze(small_debate, k=2, quick=True).counts
        labels = rows(graph, "MATCH (c:Citizen) RETURN c.id, c.faction, c.cluster, c.community ORDER BY c.id")
        answers = [rows(graph, question) for question in ("overview", "gaps", "factions", "sites-by-faction")]
        return found, labels, answers, graph.status()["counts"]

    kinds = ("LINKS_TO", "WROTE", "REPLY_TO", "IN_THREAD", "MENTIONS", "MEMBER_OF", "SIMILAR_TO", "CITES", "TAGS")
    theirs = "MATCH (a:Book)-[r]->(b) RETURN labels(a), a, type(r), r, b ORDER BY type(r)"
    alone = job()
    wipe()
    graph.query(
        "CREATE (a:Book {id: 'default:user00007', name: 'user00007', faction: 9, imports: []}), (b:Book {cluster: 9}), "
        + ", ".join(f"(a)-[:{kind} {{weight: 2}}]->(b)" for kind in kinds),
        write=True,
    )
    before = rows(graph, theirs)
    assert job() == alone
    graph.erase("user00007", yes=True)
    graph.undo(small_debate.name)
    assert rows(graph, theirs) == before and len(before) == len(kinds)


def test_a_server_that_is_down(cli):
    done = cli("query", "RETURN 1", "--uri", f"neo4j://127.0.0.1:{free_port()}")
    assert done.code == 1 and "Check that the server is running" in done.err


@pytest.mark.parametrize(
    ("spoil", "mend", "says"),
    [("m.id = 'away'", "m.id = 'marker'", "did not write"), ("m.format = 99", "m.format = 1", "Upgrade")],
)
def test_a_foreign_or_newer_database_is_refused_untouched(graph, spoil, mend, says):
    graph.ingest(save(THREAD))
    before, db = snapshot(graph), graph._db()
    db.transact(lambda tx: tx.run(f"MATCH (m:FactionGraph) WHERE m.format > 0 SET {spoil}").consume())
    try:
        with factiongraph.open() as other, pytest.raises(DatabaseError, match=says):
            other.ingest(save("author,text\nzed,hello\n"))
    finally:
        db.transact(lambda tx: tx.run(f"MATCH (m:FactionGraph) WHERE m.format > 0 SET {mend}").consume())
    assert snapshot(graph) == before


def test_a_second_writer_waits_and_takes_over_from_a_dead_one(graph):
    def second():
        hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness
        command = [*COMMAND, "ingest", save(THREAD)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c)

    with subprocess.Popen([sys.executable, "-c", HOLD], stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline().strip() == b"held"
            with second() as impatient:
                assert f"Waiting for a long job (process {holder.pid}" in impatient.stderr.readline()
                impatient.send_signal(signal.SIGINT)
                assert impatient.wait(20) != 0 and "Traceback" not in impatient.stderr.read()
            with second() as patient:
                assert "Waiting" in patient.stderr.readline()
                assert value(graph, "MATCH (m:Message) RETURN count(m)") == 0
                holder.kill()
                assert patient.wait(60) == 0
        finally:
            holder.kill()
    assert value(graph, "MATCH (m:Message) RETURN count(m)") == 4


@pytest.fixture
def bad_mirror(monkeypatch, tmp_path):
    """A mirror on this machine that answers every request with the wrong bytes, and an empty cache."""

    with tarfile.open(fileobj=(package := io.BytesIO()), mode="w:bz2") as archive:
        archive.addfile(tarfile.TarInfo("empty"))
    listed = {"name": "model", "version": "1.0", "build": "0", "build_number": 0, "sha256": "0" * 64}
    index = json.dumps({"packages": {"model-1.0-0.tar.bz2": listed}}).encode()
    files = {".jar": b"wrong", "noarch/repodata.json": index, "-0.tar.bz2": package.getvalue()}

    class Wrong(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = next((body for end, body in files.items() if self.path.endswith(end)), None)
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    monkeypatch.setattr(launch, "find_java", lambda progress: sys.executable)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Wrong) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        monkeypatch.setenv("FACTIONGRAPH_CACHE", str(tmp_path / "cache"))
        for name in ("MAVEN_URL", "CONDA_CHANNEL"):
            monkeypatch.setenv(f"FACTIONGRAPH_{name}", f"http://127.0.0.1:{mirror.server_port}/mirror")
        yield tmp_path / "cache"
        mirror.shutdown()


def test_failed_downloads_name_the_cure_and_leave_nothing(cli, bad_mirror, monkeypatch, tmp_path):
    with pytest.raises(DownloadError, match="wrong checksum"):
        conda_package("model", "1", Progress())
    done = cli("db", "start")
    assert done.code == 1 and "wrong checksum" in done.err and "FACTIONGRAPH_MAVEN_URL" in done.err
    monkeypatch.setenv("FACTIONGRAPH_MAVEN_URL", f"http://127.0.0.1:{free_port()}")
    assert "Check the network" in cli("db", "start").err
    with pytest.raises(DownloadError, match="FACTIONGRAPH_CONDA_CHANNEL"):
        conda_package("spacy-model-en_core_web_sm", "3.8", Progress())
    assert not [*bad_mirror.rglob("*.jar"), *bad_mirror.rglob(".whole")]
    assert "no workspace" in cli("status").out
