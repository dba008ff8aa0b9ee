"""Seventeen ordinary inputs that, by public bug reports, broke similar programs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import export, lines, read, rows, save, value
from scipy import sparse
from test_exports import USERS, comment, tweet
from xopen import xopen

from factiongraph import FactionModel, InputError, PairGraphText, SimilarityGraph, TooLittleData
from factiongraph.ingest import tagger
from factiongraph.ingest.files.file import HEAD


def test_1_a_dump_that_declares_a_2_gib_window():
    content = lines(comment("a", "t3_p", "ann", "x")).encode()
    window, last_raw_block = bytes([21 << 3]), (len(content) << 3 | 1).to_bytes(3, "little")
    assert list(export(save(b"\x28\xb5\x2f\xfd\0" + window + last_raw_block + content, "RC")).rows) == ["t1_a"]


@pytest.mark.parametrize("name", ["RC.zst", "RC.bz2", "RC"])
def test_2_characters_that_span_two_chunks(name):
    text = "é€😀" * 150_000
    with xopen(name, "wb") as file:
        file.write(lines(comment("a", "t3_p", "ann", "TEXT")).replace("TEXT", text).encode())
    assert export(name).rows["t1_a"][3] == text


@pytest.mark.parametrize("shift", range(4))
def test_3_a_sample_that_ends_within_a_character_and_a_quoted_cell(shift):
    text = "x" * shift + "😀\n" * (HEAD // 4) + "end"
    assert [m.text for m in read(save(f'id,text\n1,"{text}"\n2,more\n'))[0].values()] == [text, "more"]


def utterances(*parents):
    said = ({"id": id, "speaker": id, "reply-to": up, "conversation_id": None, "text": "x"} for id, up in parents)
    return export(save(lines(*said)))


def test_4_missing_parents_and_replies_to_themselves():
    found = utterances(("a", "a"), ("b", "gone"), ("c", "d"), ("d", "c"))
    assert [row[1] for row in found.rows.values()] == [None, None, "c", "gone"]
    assert (found.account.counts["messages"], found.account.counts["orphans"]) == (4, 1)
    assert "2 replied to themselves or in a circle" in found.notes and "loaded: 1" in found.notes


def test_5_messages_without_a_conversation():
    found = utterances(("a", None), ("b", "a"), ("c", None), ("d", "b"))
    assert {id: row[0] for id, row in found.rows.items()} == {"a": "a", "b": "a", "c": "c", "d": "a"}


def test_6_users_and_tweets_that_were_not_returned():
    data = [tweet("3", "9", "RT @ann: We…", retweeted="1"), tweet("4", "9", "RT", retweeted="2"), tweet("5", "6", "Hi")]
    found = export(save({"data": data, "includes": {"users": [USERS[2]]}, "errors": [{"title": "Forbidden"}]}))
    assert (found.links, found.rows) == ({("cy", "ann", "retweet"): 1}, {"5": ("1", None, "6", "Hi")})
    for gap in ("an end is missing", "deleted or suspended: 1", "known only by id: 1"):
        assert gap in found.notes


def test_7_a_reply_to_a_deleted_tweet():
    found = export(save({"data": [tweet("2", "8", "@ann No", replied_to="1")], "includes": {"users": USERS}}))
    assert found.rows == {"2": ("1", "1", "bob", "No")}


def test_8_a_retweets_shortened_text():
    data = [tweet("1", "7", "We should build #it"), tweet("3", "9", "RT @ann: We sh…", retweeted="1")]
    found = export(save({"data": data, "includes": {"users": USERS}}))
    assert (list(found.rows), found.links) == (["1"], {("cy", "ann", "retweet"): 1})


def talk(texts, people=6):
    cells = [(n, n % 3, f"user{n % people}", text) for n, text in enumerate(texts)]
    return pl.DataFrame(cells, ["id", "thread_id", "author", "text"], orient="row")


def test_9_only_a_few_documents(graph):
    with pytest.raises(TooLittleData, match="It takes at least"):
        graph.analyze(talk(["the harbour", "the marsh"]))
    assert graph.analyze(talk(["the harbour", "the marsh"] * 4)).counts["messages"] == 8


def test_10_groups_without_usable_words(graph):
    findings = graph.analyze(talk(["ok", "!!", "the", None] * 6), k=2, methods="pairgraphtext")
    assert all(name for name in findings.groups("pairgraphtext")["name"])


def test_11_and_12_texts_that_would_stall_or_overflow_the_tagger(graph):
    texts = ["https://a.org/" + "😀" * 20_000, "wow" + "!" * 100_000, "Barack Obama spoke in the rain. " * 190_000]
    shown = tagger.readable(pl.Series(texts))
    assert max(len(word) for text in shown for word in text.split()) < 60 and shown.str.len_chars().max() < 1_000_000
    graph.analyze(talk([*texts, *["Barack Obama said so."] * 9]), k=2, methods="pairgraphtext")
    longest = "MATCH (m:Message {id: 'default:2'}) RETURN size(m.text), [(m)-[:MENTIONS]->(e) | e.name]"
    assert rows(graph, longest) == [[len(texts[2]) - 1, ["Barack Obama"]]]


def test_13_nan_in_a_cell(graph):
    graph.ingest(pd.DataFrame({"id": [1], "author": [np.nan], "text": ["x"], "votes": [np.nan], "date": [pd.NaT]}))
    graph.ingest(save('{"id": 2, "text": NaN, "author": "ann", "votes": NaN}'))
    assert rows(graph, "MATCH (m:Message) RETURN m.text, m.x_votes ORDER BY m.id") == [["x", None], [None, None]]
    with pytest.raises(InputError, match="line 2: the weight 'inf'"):
        graph.ingest(pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "weight": [np.nan, np.inf]}))


def test_14_long_values_where_there_is_an_index(graph):
    long = "語" * 9000
    text = f"https://{long}.org/{long} @{long} [quote={long}]x[/quote]"
    table = {"id": [long], "parent_id": [long + "2"], "author": [long], "wall": [long], "text": [text]}
    graph.ingest(pl.DataFrame(table), pl.DataFrame({"source": [long], "target": ["b"], "kind": [long]}))
    assert value(graph, "MATCH (:Citizen)-[:WROTE]->(m) RETURN size(m.text)") > 27_000


def network(edges):
    nodes = "".join(f'<node id="n{number}"/>' for number in range(12))
    links = "".join(f'<edge source="n{a}" target="n{b}"/>' for a, b in edges)
    return save(f'<graphml><graph edgedefault="undirected">{nodes}{links}</graph></graphml>')


def test_15_nodes_without_an_edge(graph):
    findings = graph.analyze(network((a, b) for a in range(10) for b in range(a) if a // 5 == b // 5), k=2)
    assert findings.counts["citizens"] == 12 and "2 could not be placed" in str(findings)
    assert graph.lookup("n11")[0].faction is None


def test_16_no_edges_at_all(graph, cli):
    done = cli("analyze", network([]))
    assert "no interactions to cluster" in done.err and value(graph, "MATCH (c:Citizen) RETURN count(c)") == 12


def test_17_negative_weights():
    with pytest.raises(InputError, match=r"line 2: the weight '-1' .* as friendly"):
        export(save("1 2 1\n2 3 -1\n1 3 1\n"))
    signed = sparse.csr_array(np.ones((8, 8)) - 2 * np.eye(8)[::-1])
    for fit in (SimilarityGraph(2).fit, PairGraphText(2).fit, lambda ties: FactionModel(2).fit(ties=ties)):
        with pytest.raises(ValueError, match="zero or more"):
            fit(signed)
