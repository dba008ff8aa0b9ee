import polars as pl
import pytest
from helpers import HEADER, THREAD, rows, save, snapshot, value

from factiongraph import InputError, records
from factiongraph.graphdb import load


def edges(graph, kind):
    found = rows(graph, f"MATCH (a)-[:{kind}]->(b) RETURN a.id, b.id")
    return sorted(f"{a} {b}".replace("default:", "") for a, b in found)


def test_the_graph_has_the_documented_shape(graph):
    (account,) = graph.ingest(save(THREAD + "5,1,99,[deleted],Town,,Ask @Bob: see https://www.example.org/a\n"))
    assert (account.read, account.added) == (5, 5)
    assert edges(graph, "WROTE") == ["007 3", "NA 4", "ann 1", "bob 2"]
    assert edges(graph, "REPLY_TO") == ["2 1", "3 2", "4 2"]
    assert edges(graph, "ON_WALL") == ["1 Town"]
    assert edges(graph, "ADDRESSES") == ["5 bob"]
    assert edges(graph, "CITES") == ["5 example.org"]
    assert rows(graph, "MATCH (p:Post:Message) RETURN p.id, p.createdAt.hour") == [["default:1", 10]]
    assert value(graph, "MATCH (c:Comment:Message)-[:IN_THREAD]->(:Thread) RETURN count(c)") == 4
    assert value(graph, "MATCH (m:Message {id: 'default:5'}) RETURN m.parentId") == "default:99"
    assert value(graph, "MATCH (i:Import), (m:Message) WHERE i.id IN m.imports RETURN count(m)") == 5


def test_search_keeps_stop_words(graph):
    graph.ingest(save("author,text\nann,there is no god\nbob,a god there is\n"))
    assert (
        value(graph, "CALL db.index.fulltext.queryNodes('messageText', '\"no god\"') YIELD node RETURN count(*)") == 1
    )


def test_loading_twice_changes_nothing(graph):
    tables = (
        save(THREAD),
        save("source,target\nann,bob\nann,bob\n", "links.csv"),
        save("author,text\na,x\na,x\n", "b.csv"),
    )
    graph.ingest(*tables)
    before = snapshot(graph)
    assert [(a.added, a.updated, a.present) for a in graph.ingest(*tables)] == [(0, 0, 4), (0, 0, 2), (0, 0, 2)]
    assert snapshot(graph) == before


@pytest.mark.parametrize("row", ["2,1,1,cy,Town,,other author", "2,7,1,bob,Town,,other thread"])
def test_clashing_ids_stop_the_import_before_it_writes(graph, row, monkeypatch):
    graph.ingest(save(THREAD))
    before = snapshot(graph)
    monkeypatch.setattr(records, "BATCH_ROWS", 1)
    other = save(f"{HEADER}9,9,,dee,Town,,new\n{row}\n", "other.csv")
    with pytest.raises(InputError, match=r"(?s)line 3.*--source"):
        graph.ingest(other)
    assert snapshot(graph) == before
    assert graph.ingest(other, source="other")[0].added == 2


def test_the_later_edit_stands_and_keeps_the_analysts_own_notes(graph):
    header = "id,author,edited_at,text\n"
    old, new = (
        save(header + "1,ann,,a long text on https://old.org\n"),
        save(header + "1,ann,2024-01-01,https://new.org\n", "n"),
    )
    graph.ingest(old)
    graph.query("MATCH (m:Message) SET m.note = 'mine'", write=True)
    assert graph.ingest(new)[0].updated == 1
    assert graph.ingest(old)[0].present == 1
    assert rows(graph, "MATCH (:Citizen)-[:WROTE]->(m:Post) RETURN m.text, m.note") == [["https://new.org", "mine"]]
    assert rows(graph, "MATCH (s:Site) RETURN s.id") == [["new.org"]]


def test_link_weights_sum_within_a_file_and_the_larger_stands_across_files(graph):
    (account,) = graph.ingest(save("Source;Target;Weight\na;b;1,5\na;b;2\nb;a;1\na;a;1\nb;;1\n"))
    assert (account.read, account.added, account.skipped.total()) == (5, 3, 2)
    graph.ingest(save("from,to,weight\na,b,2\nb,a,4\n"))
    assert rows(graph, "MATCH (s)-[l:LINKS_TO]->() RETURN s.name, l.weight ORDER BY s.name") == [["a", 3.5], ["b", 4.0]]


def test_an_opening_post_need_not_have_its_threads_id(graph):
    graph.ingest(save("id,thread_id,parent_id,title,text\n1,a,,Plan,x\n2,a,1,Re: Plan,x\n3,b,,,x\n4,b,,,x\n"))
    assert rows(graph, "MATCH (p:Post)-->(t:Thread) RETURN p.id, t.title") == [["default:1", "Plan"]]


def test_a_thread_numbered_like_a_message_keeps_its_replies(graph):
    graph.ingest(save("id,thread_id,parent_id,text\n1,2,,x\n2,1,,x\n3,,1,x\n4,,2,x\n"))
    assert edges(graph, "IN_THREAD") == ["1 2", "2 1", "3 2", "4 1"]


def test_users_text_stays_text(graph):
    nasty = "'}) DETACH DELETE n // `$rows` \\u0027 \0 " + "x" * 1_000_000
    graph.ingest(pl.DataFrame({"id": [nasty], "author": [nasty], "wall": [nasty], "text": [nasty], nasty[:30]: ["1"]}))
    assert value(graph, "MATCH (:Citizen)-[:WROTE]->(m)-[:IN_THREAD]->()-[:ON_WALL]->() RETURN m.text") == nasty


def test_a_folder_loads_its_tables_and_passes_over_the_rest(graph, cli, tmp_path):
    save(THREAD), save("author,label\nann,pro\n", "truth.csv"), save("# Notes\n", "README.md")
    done = cli("ingest", tmp_path)
    assert done.out == "table.csv: 4 messages read, 4 added, 0 already present, 0 skipped.\n"
    assert "Skipped truth.csv" in done.err


def test_repeating_an_interrupted_import_completes_it(graph, wipe, small_debate, monkeypatch):
    graph.ingest(small_debate)
    whole = snapshot(graph, without=["at"])
    wipe()
    monkeypatch.setattr(records, "BATCH_ROWS", 100)
    write, calls = load.write_messages, iter(range(3))
    with monkeypatch.context() as patch, pytest.raises(KeyError):
        patch.setattr(load, "write_messages", lambda *a: (write(*a), {0: 0, 1: 1}[next(calls)])[0])
        graph.ingest(small_debate)
    assert graph.ingest(small_debate)[0].present == 200
    assert snapshot(graph, without=["at"]) == whole
