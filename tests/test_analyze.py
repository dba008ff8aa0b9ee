import numpy as np
import polars as pl
import pytest
from helpers import THREAD, rows, save, snapshot, value

from factiongraph import TooLittleData
from factiongraph.graphdb import export, publish
from factiongraph.ingest import tagger

RECORDS = ("Run", "Fit", "Import", "imports", "importClaims", "factionAnswer", "previousFaction")


def test_the_whole_job(graph, small_debate):
    findings = graph.analyze(small_debate, k=4)
    unlabelled = "MATCH (n) WHERE (n:Citizen OR n:Thread OR n:Post) AND n.clusterCentrality IS NULL RETURN count(n)"
    assert value(graph, unlabelled) == 0
    assert graph.evaluate(small_debate.with_name("issues.csv"), "cluster")[0].ami > 0.7
    for summary, label in (("Cluster", "cluster"), ("Community", "community")):
        sizes = rows(
            graph, f"MATCH (g:{summary})-[:FOUND_BY]->(:Run {{id: $run}}) RETURN g.id, g.size", run=findings.run
        )
        assert sorted(sizes) == sorted(rows(graph, f"MATCH (c:Citizen) RETURN c.{label}, count(*)"))
    assert value(graph, "MATCH (e:Entity {name: 'Saltmarsh Heritage Society'})<-[:MENTIONS]-() RETURN count(*)") > 20
    assert value(graph, "MATCH (c:Citizen) RETURN max(COUNT { (c)-[:SIMILAR_TO]->() })") == 5
    assert value(graph, "MATCH (c:Citizen) RETURN sum(c.messageCount)") == 640
    central = (
        "MATCH (g:Cluster), (c)-[:WROTE]->(m) WHERE m.id IN g.centralMessages RETURN collect(DISTINCT c.cluster = g.id)"
    )
    assert value(graph, central) == [True]
    assert any(word in str(findings) for word in ("trawler", "herring", "lobster", "oyster"))
    assert findings.groups("pairgraphtext")["size"].sum() == findings.counts["citizens"]

    fit = graph.fit("pairgraphtext")
    stored = zip(fit["results"]["Citizen.id"], fit["results"]["Citizen.cluster"], strict=True)
    assert dict(stored) == dict(rows(graph, "MATCH (c:Citizen) RETURN c.id, c.cluster"))
    assert np.shape(fit["diagnostics"]["psi"]) == (4, 4)
    assert np.shape(fit["diagnostics"]["psiCitizens"]) == np.shape(fit["diagnostics"]["psiThreads"]) == (4, 3)


def test_shuffled_rows_and_a_second_run_give_the_same_graph(graph, wipe, small_debate, monkeypatch):
    graph.analyze(small_debate)
    first = snapshot(graph, without=RECORDS)
    with monkeypatch.context() as patch:
        patch.delattr(tagger, "tag")  # no message is read twice
        graph.query("RETURN 1", write=True)
        graph.analyze()
    assert snapshot(graph, without=RECORDS) == first
    wipe()
    graph.analyze(pl.read_csv(small_debate).sample(fraction=1, shuffle=True, seed=3))
    assert snapshot(graph, without=RECORDS) == first


def test_a_run_replaces_only_its_own_methods_labels(graph, small_debate):
    graph.analyze(small_debate, k=4)
    communities = rows(graph, "MATCH (c:Citizen) RETURN c.id, c.community ORDER BY c.id")
    graph.analyze(methods="pairgraphtext", kc=2, kp=3, fresh=True)
    assert rows(graph, "MATCH (c:Citizen) RETURN c.id, c.community ORDER BY c.id") == communities
    assert rows(graph, "MATCH (c:Citizen), (p:Post) RETURN max(c.cluster), max(p.cluster)") == [[1, 2]]
    assert value(graph, "MATCH (g:Cluster) RETURN count(g)") == 3
    assert value(graph, "MATCH (f:Fit {current: true})-->(r:Run) RETURN count(DISTINCT r)") == 2


def test_a_failed_run_leaves_the_previous_labels_whole(graph, small_debate, monkeypatch):
    graph.analyze(small_debate, k=4)
    before = snapshot(graph)
    summarise = publish._summarise

    def fail_at_the_end(tx, result, *rest):
        summarise(tx, result, *rest)
        if result.method == "factions":
            raise MemoryError

    monkeypatch.setattr(publish, "_summarise", fail_at_the_end)
    with pytest.raises(MemoryError):
        graph.analyze(k=2)
    assert snapshot(graph) == before


def test_new_messages_get_the_names_already_learnt(graph, small_debate):
    graph.analyze(small_debate, methods="pairgraphtext")
    graph.ingest(save("id,author,text\nnew,zed,I joined the Saltmarsh Heritage Society.\n"))
    assert value(graph, "MATCH (:Message {id: 'default:new'})-[:MENTIONS]->(e) RETURN e.kind") == "organisation"
    assert graph.status()["runs"][0]["stale"]


def test_the_export_worked_out_by_hand(graph, monkeypatch):
    monkeypatch.setattr(export, "_PAGE", 2)
    graph.ingest(
        save(
            "id,thread_id,parent_id,author,text\n1,1,,ann,harbour harbour\n2,1,1,bob,harbours and boats @cy\n"
            "3,1,2,bob,boat https://a.org\n4,4,,cy,the harbour\n5,4,4,,a boat\n"
        ),
        save("source,target,weight\ncy,ann,2.5\n", "links.csv"),
    )
    graph.query(
        "MATCH (m:Message {id: 'default:2'}) CREATE (m)-[:MENTIONS]->(:Entity {id: 'e', name: 'E'})", write=True
    )
    m = graph.matrices()
    assert (m.citizens, m.threads) == (["default:ann", "default:bob", "default:cy"], ["default:1", "default:4"])
    assert (m.words, m.entities, m.sites) == (["boat", "harbour"], ["e"], ["a.org"])
    assert m.A.toarray().tolist() == [[1, 0], [2, 0], [0, 1]]
    assert m.X.toarray().tolist() == [[0, 1], [2, 1], [0, 1]]
    assert m.Y.toarray().tolist() == [[2, 2], [1, 1]]
    assert (m.N.toarray().ravel().tolist(), m.N_received.toarray().ravel().tolist()) == ([0, 1, 0], [1, 0, 1])
    assert {kind: dict(ties.todok()) for kind, ties in m.ties.items()} == {
        "reply": {(1, 0): 1},
        "address": {(1, 2): 1},
        "link": {(2, 0): 2.5},
    }
    assert (m.replies.source.tolist(), m.replies.target.tolist()) == ([1, 1], [0, 2])
    assert (m.replies.to_opening.tolist(), m.replies.opener.tolist()) == ([True, False], [0, 2])
    assert graph.matrices(comments_only=True).A.toarray().tolist() == [[0, 0], [2, 0], [0, 0]]


def test_factions_lead_the_findings_and_known_members_name_them(graph, cli, small_debate):
    sides = small_debate.with_name("sides.csv")
    found = cli("analyze", small_debate).out
    assert found.index("Members mostly answer the other side") < found.index("Clusters:")
    assert graph.evaluate(sides, "faction")[0].ami > 0.7

    done = cli(
        "analyze", "--method", "factions", "--known", save("".join(sides.read_text().splitlines(True)[:9]) + "x,build")
    )
    assert "1 of the 9 members" in done.err
    members = """MATCH (c:Citizen)-[:MEMBER_OF]->(f:Faction)-[:FOUND_BY]->(:Run)
        WHERE c.faction = f.id AND c.factionName = f.name
            AND 0.5 <= c.factionConfidence <= 1 AND 0 <= c.factionCentrality <= 1
        RETURN f.name, count(c) = max(f.size), sum(toInteger(c.factionBasis = 'known')) ORDER BY f.name"""
    (first, whole, known), (second, also_whole, more) = rows(graph, members)
    assert (first, second, whole, also_whole, known + more) == ("build", "preserve", True, True, 8)
    (named,) = graph.evaluate(sides, "factionName")
    assert named.confusion["build"]["build"] > 5 * named.confusion["build"]["preserve"]


def test_no_clear_factions_writes_none_unless_k_insists(graph, small_debate):
    table = pl.read_csv(small_debate)
    findings = graph.analyze(table.with_columns(pl.col("author").shuffle(0)), methods="factions", k=2)
    assert "These factions are weak" in str(findings)
    assert value(graph, "MATCH (f:Faction) RETURN count(f)") == 2
    assert "There are no clear factions" in str(graph.analyze(methods="factions"))
    left = "MATCH (n) WHERE n:Faction OR any(key IN keys(n) WHERE key STARTS WITH 'faction') RETURN count(n)"
    assert value(graph, left) == 0


def test_hostile_sides_are_not_traded_for_topics_by_answers_to_opening_posts(graph, small_debate):
    graph.analyze(small_debate, k=2)
    assert graph.evaluate(small_debate.with_name("sides.csv"), "faction")[0].ami > 0.7


def test_links_alone(graph):
    pairs = [(f"{side}{i}", f"{side}{j}") for side in "ab" for i in range(6) for j in range(6) if i != j]
    graph.analyze(pl.DataFrame([*pairs, ("a0", "b0")], ["source", "target"], orient="row"), k=2)
    assert [score.ami for score in graph.evaluate({name: name[0] for name, _ in pairs})] == [1, 1, 1]


def test_text_alone_says_what_the_other_method_lacks(graph):
    topics = ["herring nets trawler", "teachers pupils exams"]
    findings = graph.analyze(pl.DataFrame({"author": [f"u{i}" for i in range(12)], "text": topics * 6}))
    assert "text alone" in str(findings)
    assert "no links or names" in findings.passed_over["similarity"]
    assert graph.evaluate({f"u{i}": i % 2 for i in range(12)}, "cluster")[0].ami == 1


def test_fewer_threads_than_clusters(graph, small_debate):
    table = pl.read_csv(small_debate)
    graph.analyze(table.filter(pl.col("thread_id").rank("dense") <= 3), methods="pairgraphtext", k=4)
    assert rows(graph, "MATCH (c:Citizen), (t:Thread) RETURN max(c.cluster), max(t.cluster)") == [[3, 2]]


def test_three_messages_are_too_few_but_are_kept(graph):
    with pytest.raises(TooLittleData, match="3 messages"):
        graph.analyze(save(THREAD.rsplit("4,1,2", 1)[0]))
    assert rows(graph, "RETURN COUNT { (:Message) }, COUNT { (:Run) }") == [[3, 0]]


def test_text_can_be_searched_after_a_refused_analysis_or_a_load_cut_short(graph):
    def drop_index():
        graph.database().transact(lambda tx: tx.run("DROP INDEX messageText IF EXISTS").consume())

    drop_index()
    with pytest.raises(TooLittleData):
        graph.analyze(save("author,text\nann,the harbour plan\n"))
    assert (
        value(graph, "CALL db.index.fulltext.queryNodes('messageText', 'harbour') YIELD node RETURN count(node)") == 1
    )
    drop_index()
    assert len(graph.rows("search", {"text": "harbour"})[1]) == 1
