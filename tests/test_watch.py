import json
import signal
import subprocess
import sys
from pathlib import Path

from helpers import HEADER, THREAD, save, value

from factiongraph.ingest.folder import Folder


def once(graph):
    return [(event.event, event.file and Path(event.file).name) for event in graph.watch("in", once=True, quiet=0.1)]


def test_a_file_counts_once_it_is_whole(tmp_path):
    folder = Folder(tmp_path, quiet=0)
    save("x", "a.csv.part"), save("x", ".hidden.csv")
    with Path("slow.csv").open("w") as stream:
        stream.write(THREAD)
        stream.flush()
        assert folder.whole_files() == []
    ((file, found),) = folder.whole_files()
    folder.finished(file, found)
    assert folder.whole_files() == []
    save(THREAD + "5,1,1,cy,,,more\n", "slow.csv")
    assert [file.name for file, _ in folder.whole_files()] == ["slow.csv"]
    assert Folder(tmp_path, quiet=60).whole_files() == []


def test_new_and_changed_files_are_taken_and_bad_ones_set_aside(graph, cli, halves):
    Path("in/deeper").mkdir(parents=True)
    save(halves[0].write_csv(), "in/first.csv"), save(b"\xff\x00 not a table\n", "in/bad.csv")
    assert sorted(once(graph), key=str) == [("ingested", "first.csv"), ("refitted", None), ("set aside", "bad.csv")]
    assert "--encoding" in Path("in/set-aside/bad.csv.reason.txt").read_text() and Path("in/set-aside/bad.csv").exists()
    assert once(graph) == []

    save(halves[1].head(5).write_csv(), "in/deeper/second.csv")
    assert once(graph) == [("ingested", "second.csv")]
    graph.undo("second.csv")
    assert once(graph) == []
    save(halves[1].write_csv(), "in/deeper/second.csv")
    assert once(graph) == [("ingested", "second.csv"), ("refitted", None)]

    save(f"{HEADER}{halves[0]['id'][0]},,,impostor,,,x\n", "in/clash.csv")
    done = cli("ingest", "--watch", "in", "--once", "--json")
    assert "belongs to the workspace" in cli("ingest", "--watch", graph.location).err
    assert done.code == 3 and "--source" in json.loads(done.out)["reason"]
    assert value(graph, "RETURN COUNT { (:Message) }") == sum(map(len, halves))


def test_the_watcher_reports_each_file_and_stops_cleanly(graph):
    Path("in").mkdir()
    command = [sys.executable, "-m", "factiongraph", "ingest", "--watch", "in", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as watcher:
        try:
            save(THREAD, "in/a.csv")
            assert json.loads(watcher.stdout.readline())["account"]["added"] == 4
            assert "Too little data" in json.loads(watcher.stdout.readline())["reason"]
        finally:
            watcher.send_signal(signal.SIGTERM)
        assert watcher.wait(30) == 0
