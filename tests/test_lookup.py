import csv
import io
import json
import subprocess
import sys
import threading

import polars as pl
import pytest
from helpers import THREAD, rows, save, snapshot, value

import factiongraph
from factiongraph import NotFound, TooLittleData

LABELS = "MATCH (c:Citizen) RETURN c.id, c.faction, c.factionConfidence, c.cluster, c.community ORDER BY c.id"


def right(graph, sides, answers):
    """The share of answers that are on the side that most of their faction's fitted members are."""
    side = dict(pl.read_csv(sides).rows())
    (score,) = graph.evaluate(sides, "faction")
    usual = {id: max(counts, key=counts.get) for id, counts in score.confusion.items()}
    return sum(usual[answer.faction] == side[answer.name] for answer in answers) / len(answers)


def test_newcomers_are_placed_at_ingest_and_nobody_else_moves(fitted, cli, halves, clear_debate):
    before = rows(fitted, LABELS)
    (account,) = fitted.ingest(halves[1])
    assert [row for row in rows(fitted, LABELS) if row[0] in {id for id, *_ in before}] == before
    placed = """MATCH (c:Citizen {factionBasis: 'placed', clusterBasis: 'placed', communityBasis: 'placed'})
        MATCH (c)-[:MEMBER_OF]->(f) WHERE f.id = c.faction AND f.name = c.factionName AND c.messageCount > 0
        RETURN c.name"""
    names = [name for (name,) in rows(fitted, placed)]
    assert len(names) == account.placed["citizens"] == value(fitted, "RETURN COUNT { (:Citizen) }") - len(before) > 10
    assert right(fitted, clear_debate.with_name("sides.csv"), fitted.lookup(names)) > 0.8
    assert value(fitted, "MATCH (n) WHERE (n:Thread OR n:Post) AND n.cluster IS NULL RETURN count(n)") == 0
    assert value(fitted, "RETURN COUNT { (:Thread {clusterBasis: 'placed'}) }") == account.placed["threads"] == 3
    assert fitted.status()["refit"] and "Refit:   due" in cli("status").out

    whole = rows(fitted, LABELS)
    fitted.undo(account.id)
    assert rows(fitted, LABELS) == before
    fitted.ingest(*halves[1].sample(fraction=1, shuffle=True, seed=0).iter_slices(40))
    assert [row[:2] + row[3:] for row in rows(fitted, LABELS)] == [row[:2] + row[3:] for row in whole]
    assert [row[2] for row in rows(fitted, LABELS)] == pytest.approx([row[2] for row in whole], abs=1e-4)


def test_fitted_citizens_who_were_taken_back_are_placed_when_they_return(fitted, halves):
    before = rows(fitted, "MATCH (c:Citizen) RETURN c.id, c.faction ORDER BY c.id")
    fitted.undo("DataFrame")
    fitted.ingest(halves[0])
    after = rows(fitted, "MATCH (c:Citizen {factionBasis: 'placed'}) RETURN c.id, c.faction ORDER BY c.id")
    assert sum(old == new for old, new in zip(before, after, strict=True)) >= 0.99 * len(before)


def test_a_citizen_and_their_double_get_the_same_faction(fitted, halves):
    stored = dict(rows(fitted, "MATCH (c:Citizen) RETURN c.name, c.faction"))
    names = sorted(stored)
    for doubled in (names[start::12] for start in range(12)):
        renamed = {name: f"double-{name}" for name in doubled}
        table = halves[0].with_columns(pl.col("author").replace(renamed), pl.col("text").str.replace_many(renamed))
        answers = {answer.name: answer for answer in fitted.lookup(file=table)}
        stored |= {name: stored[name] == answers[double].faction for name, double in renamed.items()}
        assert {answers[double].basis for double in renamed.values()} == {"unstored"}
    assert sum(stored.values()) >= 0.95 * len(stored)  # ties to other doubles are lost


def test_people_who_are_not_stored_are_judged_without_storing_anything(fitted, cli, halves, clear_debate):
    before = snapshot(fitted)
    late = halves[1].filter(~pl.col("author").is_in(halves[0]["author"].implode()))
    answers = fitted.lookup(file=late)
    assert right(fitted, clear_debate.with_name("sides.csv"), answers) > 0.8
    assert any("replies to or from user" in reason for reason in answers[0].reasons)
    by_name = {answer.name: answer for answer in fitted.lookup(messages=late.to_dicts())}
    assert [(a.faction, pytest.approx(a.confidence, abs=1e-4)) for a in answers] == [
        (by_name[a.name].faction, by_name[a.name].confidence) for a in answers
    ]
    printed = list(csv.DictReader(io.StringIO(cli("lookup", "--file", save(late.write_csv()), "--format", "csv").out)))
    assert list(printed[0])[:6] == ["name", "faction", "factionName", "confidence", "reasons", "run"]
    assert {row["name"]: int(row["faction"]) for row in printed} == {a.name: a.faction for a in answers}
    assert snapshot(fitted) == before

    for id, keywords in rows(fitted, "MATCH (f:Faction) RETURN f.id, f.keywords"):
        (answer,) = fitted.lookup(text=" ".join(keywords))
        assert answer.faction == id and "words such as" in answer.reasons[0]
    for text in ("", "ok", "xyzzy plugh frobnicate", keywords[0]):
        (declined,) = json.loads(cli("lookup", "--text", text, "--format", "json").out)
        assert declined["faction"] is None and "would help" in declined["reasons"][0]


def test_stored_citizens_by_name(fitted, cli):
    run, (name, faction, confidence) = fitted.runs()[0]["id"], rows(fitted, LABELS.replace("c.id,", "c.name,"))[0][:3]
    for asked in (name, f"default:{name}", f" @{name.upper()}"):
        (answer,) = fitted.lookup(asked)
        assert (answer.name, answer.faction, answer.confidence, answer.run) == (name, faction, confidence, run)
    assert all(part in cli("lookup", name).out for part in (f"faction {faction} (", "words such as", "Wrote ", run))
    with pytest.raises(NotFound, match=f"Did you mean {name}"):
        fitted.lookup(f"{name}x")
    assert [answer.id for answer in fitted.lookup(["'}) DELETE c //", name])] == [None, f"default:{name}"]

    fitted.ingest(save(f"author,text\n{name.title()},hello\n"), source="Elsewhere")
    assert [(a.id, a.faction) for a in fitted.lookup(name)] == [
        (f"Elsewhere:{name.title()}", None),
        (f"default:{name}", faction),
    ]
    assert [a.id for a in fitted.lookup(name, source="default")] == [f"default:{name}"]

    loaded = "import sys, factiongraph.cli as c, atexit; atexit.register(lambda: print(sorted(sys.modules))); c.main()"
    modules = subprocess.run([sys.executable, "-c", loaded, "lookup", name], capture_output=True, text=True).stdout
    assert "confidence" in modules and not any(f"'{heavy}'" in modules for heavy in ("pandas", "polars", "scipy"))


def test_without_factions_a_lookup_says_what_to_do(graph, clear_debate):
    graph.ingest(save(THREAD))
    with pytest.raises(TooLittleData, match="analyze"):
        graph.lookup("ann")
    graph.analyze(pl.read_csv(clear_debate).with_columns(pl.col("author").shuffle(0)), methods="factions")
    for answer in (*graph.lookup("ann"), *graph.lookup(text="the harbour plan")):
        assert answer.faction is None and "no clear factions" in answer.reasons[0]


def test_lookups_during_ingests_and_refits_never_mix_two_runs(fitted, halves):
    names, text = halves[0]["author"].unique().to_list(), halves[1]["text"].str.join(" ")[0]

    def ask(graph):
        answers = graph.lookup(names, text=text)
        (run,) = {answer.run for answer in answers}
        return run, tuple((answer.faction, answer.factionName, answer.confidence) for answer in answers)

    seen, failures, done = set(), [], threading.Event()

    def keep_asking():
        with factiongraph.open() as reader:
            while not done.is_set():
                try:
                    seen.add(ask(reader))
                except Exception as error:
                    failures.append(error)

    asker, expected = threading.Thread(target=keep_asking), {ask(fitted)}
    asker.start()
    try:
        fitted.ingest(halves[1])
        for k in (3, 2):
            fitted.analyze(methods="factions", k=k, fresh=True)
            expected.add(ask(fitted))
    finally:
        done.set()
        asker.join()
    assert not failures and seen <= expected and len(seen) > 1


def test_reasons_do_not_depend_on_how_many_are_worded_at_once(graph, small_debate, monkeypatch):
    def answers():
        graph.analyze(small_debate, k=2, quick=True, fresh=True)
        stored = graph.rows("MATCH (c:Citizen) RETURN c.id, c.factionAnswer")[1]
        return {id: answer and json.loads(answer)[1:] for id, answer in stored}

    whole = answers()
    monkeypatch.setattr("factiongraph.jobs.reasons._AT_ONCE", 7)
    monkeypatch.setattr("factiongraph.analytics.factions.frozen._AT_ONCE", 100)
    assert answers() == whole and sum(map(bool, whole.values())) > 20
