"""What exports leave in the graph."""

import csv
from pathlib import Path

import networkx as nx
from helpers import PROVENANCE, THREAD, holders, lines, rows, save, snapshot, value
from test_exports import MBOX, ORIGINAL, PAGE, POST, USERS, comment, tweet

COUNTS = """RETURN COUNT { (:Thread) }, COUNT { (:Message) }, COUNT { (c:Citizen) WHERE (c)-[:WROTE]->() },
    COUNT { (m:Message) WHERE m.parentId IS NOT NULL AND NOT (m)-[:REPLY_TO]->() }"""
LINKS = "MATCH (a)-[link:LINKS_TO]->(b) RETURN a.name, b.name, link.kind, link.weight ORDER BY a.name, link.kind"


def test_real_samples_load_to_their_independent_counts(graph, wipe, corpora):
    folder = corpora.parent / "formats"
    samples = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert samples
    for sample in samples:
        wipe()
        account, *_ = graph.ingest(*(folder / name for name in sample["file"].split("+")))
        expected = [int(sample[name]) for name in ("threads", "messages", "authors", "orphans")]
        assert rows(graph, COUNTS) == [expected] == [list(account.counts.values())], sample["file"]
        assert not account.rejects
        if sample["format"] in ("wordpress", "disqus"):
            assert holders(graph, "192.0.2.") == []


def retweets(name, *ids):
    data = [tweet(id, "9", "RT @ann: We…", retweeted="1") for id in ids]
    return save(lines({"data": data, "includes": {"users": USERS, "tweets": [ORIGINAL]}}), name)


def test_each_retweet_counts_once_whatever_files_bring_it(graph):
    for file in (retweets("monday", "3", "5"), retweets("tuesday", "5", "6", "6"), "monday"):
        graph.ingest(file)
    assert rows(graph, LINKS) == [["cy", "ann", "retweet", 3]]
    graph.undo("monday")
    assert rows(graph, LINKS) == [["cy", "ann", "retweet", 2]]


def test_an_export_with_messages_and_links_is_one_import(graph):
    messages, links = graph.ingest(page := save(lines(PAGE), "tweets"))
    assert (messages.id, messages.added, links.added) == (links.id, 2, 1)
    assert rows(graph, "MATCH (m)-[:ADDRESSES]->(c) RETURN m.id, c.name ORDER BY m.id") == [
        ["twitter:2", "ann"],
        ["twitter:4", "ann"],
    ]
    before = snapshot(graph)
    assert [account.added + account.updated for account in graph.ingest(page)] == [0, 0] and snapshot(graph) == before
    graph.undo("tweets")
    assert snapshot(graph) == ([], [])


def test_files_that_belong_together_may_also_come_one_by_one(graph, wipe):
    files = (
        save(lines(comment("b", "t1_a", "cy", "y"), comment("a", "t3_p", "bob", "x")), "RC"),
        save(lines(POST), "RS"),
    )
    graph.ingest(*files)
    together = snapshot(graph, PROVENANCE)
    wipe()
    for file in reversed(files):
        graph.ingest(file)
    assert snapshot(graph, PROVENANCE) == together


def test_a_watcher_reads_a_corpus_folder_as_one(graph):
    save(lines({"id": "a", "speaker": "ann", "reply-to": None, "conversation_id": "a", "text": "x"}), "in/c/u.jsonl")
    save({"a": {"meta": {"title": "Plan"}}}, "in/c/conversations.json")
    assert [event.event for event in graph.watch("in", once=True, quiet=0.05)][:1] == ["ingested"]
    assert value(graph, "MATCH (t:Thread) RETURN t.title") == "Plan" and not Path("in/set-aside").exists()
    assert "ingested" not in [event.event for event in graph.watch("in", once=True, quiet=0.05)]


def test_those_who_are_addressed_are_hidden_and_erased_like_anyone(graph, wipe):
    table = save("id,author,reply_to,text\n1,Annabel Lee,,a\n2,bob,Annabel Lee,b\nAnnabel Lee,cut\n")
    (account,) = graph.ingest(table)
    assert "Annabel" in Path(account.rejects).read_text() and holders(graph, "annabel")
    graph.erase("Annabel Lee", yes=True)
    assert holders(graph, "annabel") == [] and "Annabel" not in Path(account.rejects).read_text()
    wipe()
    graph.init(pseudonyms=True)
    account, *_ = graph.ingest(table, save(lines(PAGE), "tweets"), save(MBOX, "mail", "latin-1"))
    assert value(graph, "MATCH (:Message {id: 'default:2'})-[:ADDRESSES]->(c)-[:WROTE]->(m) RETURN m.id") == "default:1"
    assert holders(graph, "annabel") == holders(graph, "Lée") == holders(graph, "bob") == []
    assert "Annabel" not in Path(account.rejects).read_text()


def test_rows_that_cannot_be_read_go_to_a_rejects_file(graph, cli):
    said = cli("ingest", save(THREAD + "5,cut short\n")).out
    rejects = Path(said.partition("are listed in ")[2].splitlines()[0])
    assert rejects.read_text().splitlines()[1] == 'table.csv,7,fewer cells than the header,"5,cut short"'
    graph.undo("table.csv")
    assert not rejects.exists()


def test_the_karate_club_from_a_network_file(graph):
    club = nx.karate_club_graph()
    club.add_node(99, club="none")
    nx.write_graphml(club, "club.graphml")
    findings = graph.analyze("club.graphml", methods="similarity", k=2)
    assert (findings.counts["citizens"], findings.counts["links"]) == (35, 156)
    assert graph.evaluate(against="club")[0].purity > 0.94
    graph.undo(graph.ingest(save(THREAD))[0].id)
    assert value(graph, "MATCH (c:Citizen {name: '99'}) RETURN c.club") == "none"
    graph.undo("club.graphml")
    assert value(graph, "MATCH (c:Citizen) RETURN count(c)") == 0


def test_hyperlinks_join_walls_and_those_are_analysed(graph, cli):
    planted = nx.planted_partition_graph(2, 20, 0.5, 0.02, seed=1, directed=True)
    table = "".join(
        f"r{a}\tr{b}\tp{a}\t2014-01-01 00:00:00\t{1 if a // 20 == b // 20 else -1}\n" for a, b in planted.edges
    )
    done = cli("analyze", save("SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST_ID\tTIMESTAMP\tLINK_SENTIMENT\n" + table))
    assert done.code == 0 and "20 walls (50%)" in done.out and "MATCH (c:Wall {faction" in done.out
    assert value(graph, "MATCH (:Wall)-[link:LINKS_TO]->(:Wall) RETURN count(link)") == len(planted.edges)
    sides = rows(graph, "MATCH (w:Wall) RETURN toInteger(substring(w.name, 1)) / 20, w.faction, count(*)")
    assert sorted(size for *_, size in sides) == [20, 20] and len({side for _, side, _ in sides}) == 2
    assert "grouped walls" in cli("lookup", "r1").err
    graph.ingest(save(lines(POST | {"subreddit": "R1"}), "RS"))
    assert value(graph, "MATCH (:Thread)-[:ON_WALL]->(w) RETURN EXISTS { (w)-[:LINKS_TO]->() }")
    graph.undo("table.csv")
    assert rows(graph, "MATCH (w:Wall) RETURN w.id") == [["reddit:r1"]]
