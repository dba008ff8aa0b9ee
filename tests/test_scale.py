"""What only a large study meets, made to happen in a small one; and work on a real Dask cluster."""

import os
import time

import numpy as np
import polars as pl
import psutil
import pytest
from helpers import rows, snapshot, value
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from factiongraph import ClusterError, InputError, memory, spread
from factiongraph.analytics import neighbours, similarity
from factiongraph.graphdb import publish
from factiongraph.ingest import sampling, tagger, words

LABELS = """MATCH (c:Citizen) OPTIONAL MATCH (c)-[:MEMBER_OF]->(f)
RETURN c {.*, factionAnswer: right(c.factionAnswer, 80)}, f.id ORDER BY c.id"""
TAG = tagger.tag  # before the session's fixture makes it remember


def likeness(seed, size):
    rng = np.random.default_rng(seed)
    links = sparse.hstack(
        [sparse.random_array((size, size // 4), density=8 / size, rng=rng), rng.random((size, 1)) < 0.5]
    )
    dense = rng.normal(size=(40, 12))[rng.integers(40, size=size)] + rng.normal(0, 0.3, (size, 12)) * (
        rng.random((size, 1)) < 0.7
    )
    dense *= (rng.random((size, 1)) < 0.9) / 4
    links, priority = sparse.csr_array(links) / 2, rng.permutation(size)
    scores = (links @ links.T).toarray() + dense @ dense.T
    np.fill_diagonal(scores, 0)
    return links, dense, priority, scores


@given(st.integers(0, 2**31), st.integers(9, 300), st.integers(1, 40))
def test_neighbours_within_reach_are_exact(seed, size, count):
    links, dense, priority, scores = likeness(seed, size)
    found = neighbours.nearest(links, dense, count, priority)
    assert found.data == pytest.approx(scores[found.nonzero()], abs=2e-5)
    for best, graph in ((count, found), (1, neighbours.strongest(found, 1, priority))):
        assert np.sort(graph.toarray())[:, -best:] == pytest.approx(np.sort(scores.clip(0))[:, -best:], abs=2e-5)


def test_neighbours_beyond_reach_are_mostly_found(monkeypatch):
    for name, small in {"_LEAST_REACH": 1, "_REACH": 15, "_POPULAR": 500, "_CELL": 50, "_TASK": 700}.items():
        monkeypatch.setattr(neighbours, name, small)
    links, dense, priority, scores = likeness(0, 4000)
    row, column = neighbours.nearest(links, dense, 20, priority).nonzero()
    due = (np.sort(scores)[:, -20:] > 1e-5).sum()
    assert (scores[row, column] >= np.sort(scores)[row, -20] - 2e-5).sum() >= 0.95 * due


def test_beyond_the_random_sample_only_likely_names_are_read(monkeypatch):
    monkeypatch.setattr(sampling, "RANDOM", 2000)
    texts = ["Well, it is as well that it ends, " * 2] * 4000
    texts[:10], texts[10:20], texts[20] = ["so says Zed Quill"] * 10, ["ask Yarrow"] * 10, "only Xanthe"
    ids = pl.Series(map(str, range(len(texts))))
    read = sampling.sample(ids, pl.Series(texts))
    assert ((read < 10).sum(), (read < 20).sum()) == (3, 6) and 20 not in read and len(read) < 40
    assert len(sampling.sample(ids, pl.Series(texts).str.to_lowercase())) > 300


def test_a_second_run_redoes_only_what_changed(graph, small_debate, monkeypatch):
    cache = graph.location.workspace.home / "cache"
    first = graph.analyze(small_debate, methods="similarity", k=9, fresh=True).labels()
    with monkeypatch.context() as patch:
        patch.setattr(words, "count_words", None)
        patch.setattr(similarity, "nearest", None)
        assert graph.analyze(methods="similarity", k=3).labels()["community"].nunique() == 3
        assert graph.analyze(methods="similarity", k=9, fresh=True).labels().equals(first)
    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert graph.analyze(methods="similarity", k=9, fresh=True).labels().equals(first)
    graph._db().transact(
        lambda tx: tx.run("MATCH (m:Message) SET m.text = replace(m.text, 'ferry', 'zeppelin')").consume()
    )
    assert "zeppelin" in graph.analyze(methods="text", k=2).results["text"].model["spellings"]
    graph.erase("user00003", yes=True)
    assert not cache.exists()


def test_a_run_too_large_for_one_transaction(graph, small_debate, monkeypatch):
    graph.analyze(small_debate, k=2, quick=True, fresh=True)
    whole = rows(graph, LABELS)
    graph.analyze(k=3, quick=True)
    monkeypatch.setattr(publish, "MOST_AT_ONCE", 10)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(publish, "partial", None)  # it is first called once the labels are committed
        graph.analyze(k=2, quick=True, fresh=True)
    labels = ("faction", "cluster", "community")
    assert [[c[n] for n in labels] for c, _ in rows(graph, LABELS)] == [[c[n] for n in labels] for c, _ in whole]
    assert graph.status()["refit"]
    graph.analyze(k=2, quick=True, fresh=True)
    assert rows(graph, LABELS) == whole and not graph.status()["refit"]


def test_a_job_that_cannot_fit_is_refused(graph, small_debate, monkeypatch):
    graph.ingest(small_debate)
    before = snapshot(graph)
    monkeypatch.setattr(memory, "total", lambda: memory.AT_LEAST + 500_000)
    with pytest.raises(InputError, match=r"Narrow it to about \d+% with --wall"):
        graph.analyze()
    assert snapshot(graph) == before and graph.analyze(since="2026-03-15", methods="text").results


def test_a_cluster_gives_the_same_labels_even_if_a_worker_dies(graph, wipe, clear_debate, cluster, cli, monkeypatch):
    monkeypatch.setattr(words, "_CHUNK", 400)
    graph.analyze(clear_debate)
    local, checks = rows(graph, LABELS), graph.fit("factions")["diagnostics"]
    wipe()
    for file in (graph.location.workspace.home / "cache").iterdir():
        file.unlink()
    remotely, done, workers = spread._remotely, [], list(cluster.run(os.getpid).values())

    def watched(client, work, items, shared):
        for result in remotely(client, work, items, shared):
            if work.__name__ == "_overlaps" and work.__name__ not in done:
                psutil.Process(workers[0]).kill()
            done.append(work.__name__)
            yield result

    monkeypatch.setattr(spread, "_remotely", watched)
    monkeypatch.setattr(tagger, "tag", TAG)
    assert cli("analyze", clear_debate, "--scheduler", cluster.scheduler.address).code == 0
    assert {"_tag", "_tokens", "_overlaps", "_by_chance"} <= set(done) and len(cluster.nthreads()) == 1
    assert rows(graph, LABELS) == local and graph.fit("factions")["diagnostics"] == checks

    links, dense, priority, _ = likeness(1, 5000)
    here = neighbours.nearest(links, dense, 10, priority)
    with spread.on(cluster.scheduler.address):
        assert (neighbours.nearest(links, dense, 10, priority) != here).nnz == 0 and "_by_both" in done

    psutil.Process(workers[1]).kill()
    while cluster.nthreads():
        time.sleep(0.1)
    monkeypatch.setattr(spread, "_PATIENCE", 1)
    with pytest.raises(ClusterError, match="has no worker"):
        graph.analyze(scheduler=cluster.scheduler.address)
    assert value(graph, "MATCH (r:Run) RETURN count(r)") == 1
