import json
import stat

import polars as pl
import pytest
from helpers import PROVENANCE, THREAD, holders, rows, save, snapshot, value
from hypothesis import given
from hypothesis import strategies as st

from factiongraph import InputError, MissingKey
from factiongraph.ingest import references

HANDLE = "Zorblax_77"
WORDS = "The tide tables of the old harbour were forged by moonlight"


def with_traces(table):
    """The debate, in which the busiest author has a handle that is left in every place where one can be."""
    busiest = table["author"].mode().sort()[0]
    table = table.with_columns(pl.col("author", "text").str.replace_all(busiest, HANDLE))
    table = table.with_columns(text=pl.when(author=HANDLE).then(pl.col("text") + " Regards, Zorblax").otherwise("text"))
    own, other, third = f"{HANDLE}-1", *table.filter(pl.col("author") != HANDLE)["author"].unique().sort()[:2]
    more = [
        {"id": own, "author": HANDLE, "title": "A plan of my own", "wall": f"u_{HANDLE}", "text": WORDS},
        {"id": "a", "parent_id": own, "text": "> forged\nNo.", "answering": HANDLE, "votes": "3"},
        {"id": "b", "parent_id": "a", "text": f"> {WORDS}\n> and a line from a book\nAs was said."},
        {"id": "c", "text": f'[quote="{HANDLE}, post: 4"]private words[/quote][quote={third}]kept[/quote] Hm.'},
        {"id": "d", "text": f"On 1 May 2024, {HANDLE} wrote:\n> more private words\nSee u/{HANDLE.lower()}."},
        {"id": "e", "text": f"Ask @{HANDLE.upper()}, or see https://x.com/{HANDLE}/status/1 and https://a.org/b"},
        {"id": "f", "text": f"An old copy for @{HANDLE}", "permalink": f"https://forum.org/t/reply-to-{HANDLE}/5"},
        {"id": "f", "text": "A new copy", "edited_at": "2024-06-01", "mentions": json.dumps([HANDLE, third])},
        {"id": "h", "text": f"> {HANDLE} said: yet more private words\nAs {HANDLE} knows, www.{HANDLE}.org is down."},
        {"id": "g", "thread_id": "g", "title": f"Calling @{HANDLE}", "text": "Where are you?"},
    ]
    more = pl.DataFrame([{"author": other, "thread_id": own} | row for row in more])
    return pl.concat([table, more], how="diagonal"), other


def test_erasure_leaves_no_trace_and_lasts(graph, cli, small_debate):
    table, other = with_traces(pl.read_csv(small_debate))
    links = save(f"source,target\n{HANDLE},{other}\n{other},someone\n", "links.csv")
    facts = save(f"author,party,rival\n{HANDLE},Purple,\n{other},Red,{HANDLE}\n", "facts.csv")
    graph.ingest(save(table.write_csv(), f"{HANDLE}.csv"), links, facts=facts)
    graph.analyze(k=2)
    graph.analyze(k=2, save_as="again")
    graph.rename(0, f"Friends of {HANDLE}")
    assert {"Fit.model", "Fit.results", "Citizen.factionAnswer", "Handle.id"} < set(holders(graph, "zorblax"))
    before, written = snapshot(graph), len(table.filter(author=HANDLE))

    asked = cli("erase", HANDLE.lower())
    assert asked.code == 1 and f"{written} of their messages, and 1 links" in asked.out and "--yes" in asked.err
    assert snapshot(graph) == before

    assert cli("erase", HANDLE, "--yes").code == 0
    for gone in ("zorblax", "private words", "forged", "A plan of my own", "Purple"):
        assert holders(graph, gone) == [], gone
    assert value(graph, "RETURN COUNT { (:Message) }") == table["id"].n_unique() - written
    kept = "MATCH (m:Message) WHERE m.id =~ 'default:[abce]' RETURN m.text, m.quoted, m.x_votes ORDER BY m.id"
    assert rows(graph, kept) == [
        ["No.", None, 3],
        ["As was said.", "and a line from a book", None],
        ["Hm.", "kept", None],
        ["Ask @[erased], or see https://x.com/[erased]/status/1 and https://a.org/b", None, None],
    ]
    results = graph.fit("factions")["results"]
    assert len(results["Citizen.id"]) == len(results["Citizen.faction"]) == value(graph, "RETURN COUNT { (:Citizen) }")
    assert graph.lookup(other)[0].faction is not None
    assert graph.lookup(text=" ".join(table["text"].head(20)))[0].faction is not None

    after = snapshot(graph, without=PROVENANCE)
    later = save(f"id,author,text\nz1,{HANDLE.upper()},I am back\n", "later.csv")
    accounts = graph.ingest(table, links, save(f"{later.read_text()}z2,,\n", "later.csv"), facts=facts)
    assert [account.skipped.total() for account in accounts] == [written, 1, 2, 1]
    assert holders(graph, "zorblax") == []
    assert snapshot(graph, without=[*PROVENANCE, "CitizenFacts"])[1] == after[1]
    assert [account.added + account.updated for account in accounts[:3]] == [0, 0, 0]
    graph.analyze(k=2)
    assert holders(graph, "zorblax") == []


def test_erasure_takes_one_person_and_leaves_prose(graph, cli):
    graph.ingest(save(THREAD + "5,1,,cy,Town,,Ann and @anna said so to @ann at the annual fair; hello @ghost\n"))
    graph.ingest(save("id,author,text\n1,ann,@ann is me\n"), source="other")
    assert "default:ann or other:ann" in cli("erase", "ann", "--yes").err
    assert "Did you mean bob" in cli("erase", "bobb", "--yes").err
    assert graph.erase("default:ann", yes=True).prose == ["default:5"]
    graph.erase("ghost", yes=True)
    assert rows(graph, "MATCH (m:Message) WHERE m.text CONTAINS '@' RETURN m.text ORDER BY m.id") == [
        ["Ann and @anna said so to @[erased] at the annual fair; hello @[erased]"],
        ["@ann is me"],
    ]
    assert graph.ingest(save("id,author,text\n2,ann,still here\n"), source="other")[0].added == 1


def test_erasing_someone_with_a_number_for_an_id_leaves_other_numbers(graph):
    header = "id,thread_id,author_id,author,wall,text,votes,parent_user_id\n"
    graph.ingest(save(header + "1,7,7,Ann Lee,7,hello,1,\n7,7,8,bob,7,@Ann Lee owes 7,7,7\n", "7.csv"))
    assert graph.erase("ann lee", yes=True).prose == []
    left = "MATCH (m)-->(t:Thread)-->(w), (i:Import) RETURN m.text, m.x_votes, m.x_parent_user_id, t.id, w.name, i.file"
    assert rows(graph, left) == [["@[erased] owes 7", 7, "[erased]", "default:7", "7", "7.csv"]]


def test_without_its_key_a_graph_takes_nothing_in(graph, monkeypatch, tmp_path):
    monkeypatch.setenv("FACTIONGRAPH_KEY_FILE", str(key := tmp_path / "vault" / "key"))
    graph.ingest(save(THREAD))
    graph.erase("bob", yes=True)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600 and holders(graph, key.read_text().strip()) == []
    for spoil in (lambda: key.write_text("another key" * 5), key.unlink):
        spoil()
        with pytest.raises(MissingKey, match="FACTIONGRAPH_KEY_FILE"):
            graph.ingest(save(THREAD))
    assert holders(graph, "bob") == []


def test_pseudonyms_cover_everything_and_the_keys_holder_can_look_up(graph, cli, clear_debate, monkeypatch):
    table, other = with_traces(pl.read_csv(clear_debate))
    table = table.with_columns(
        pl.col("id", "thread_id", "parent_id").str.replace(HANDLE, "own"),
        pl.col("wall").str.replace("u_", "u/"),
        pl.col("text").str.replace(" Regards, Zorblax", ""),
        profile_url="https://site.org/users/" + pl.col("author"),
        code=pl.lit("on topic"),
    )
    assert "Keep a copy" in cli("init", "--pseudonyms").out
    sides = clear_debate.with_name("sides.csv")
    graph.ingest(table.head(300), facts=sides)
    graph.analyze(table.tail(-200), save(f"source,target\n{HANDLE},{other}\n"), k=2, known={other: "ours"})
    assert holders(graph, "zorblax") == holders(graph, "user0") == []
    assert value(graph, "RETURN COUNT { (:Citizen) }") == table["author"].n_unique()
    assert value(graph, "MATCH (m:Message) RETURN collect(DISTINCT m.x_code)") == ["on topic"]
    assert graph.evaluate(sides, "faction")[0].ami == graph.evaluate(against="label", properties="faction")[0].ami > 0.6

    (answer,) = graph.lookup(HANDLE)
    assert rows(graph, "MATCH (:Message {id: 'default:e'})-[:ADDRESSES]->(c) RETURN c.name") == [[answer.name]]
    assert value(graph, "MATCH (m:Message {id: 'default:a'}) RETURN m.x_answering") == answer.name
    assert graph.lookup(file=table.filter(author=HANDLE))[0].faction == answer.faction
    with monkeypatch.context() as patch:
        patch.setenv("FACTIONGRAPH_KEY_FILE", "absent")
        assert graph.lookup(answer.name)[0].faction == answer.faction
        assert cli("lookup", HANDLE).code == cli("ingest", clear_debate).code == 1

    graph.erase(HANDLE, yes=True)
    graph.ingest(table, facts=save(f"author,party\n{HANDLE},Purple\n{other},Red\n"))
    assert holders(graph, "Purple") == holders(graph, answer.name) == holders(graph, "zorblax") == []


def test_pseudonyms_need_a_new_graph(graph):
    graph.ingest(save(THREAD))
    with pytest.raises(InputError, match="already holds real names"):
        graph.init(pseudonyms=True)


@pytest.mark.parametrize(
    "template",
    [
        *(
            "hi @{}.",
            "(@{})",
            "either/@{}",
            "see /u/{} now",
            "u/{}: no",
            "[x](https://reddit.com/user/{}/)",
            "twitter.com/{}",
        ),
        *("https://m.facebook.com/{}?ref=1", "https://mastodon.social/@{}/1", "https://bsky.app/profile/{}/post/2"),
        *("https://news.ycombinator.com/user?id={}", "https://stackoverflow.com/users/12/{}", "at://{}/app.bsky/1"),
        *("[quote={};12]", "[quote author={} link=1]", "Originally Posted by {}"),
    ],
)
def test_references_to_people_are_found(template):
    assert references.rewrite(template.format("ann-b"), str.upper, lambda _: False) == template.format("ANN-B")


def test_what_is_no_reference_stays():
    text = "and/or in/out, w/u/o, 3 @ 5, https://example.org/news/watch?v=1, x.com, he said: no"
    assert references.rewrite(text, str.upper, lambda name: name in ("news", "watch")) == text
    assert references.rewrite("@Ann Lee is here", str.upper, "Ann Lee".__eq__) == "@ANN LEE is here"


@given(st.text('@u/ab .:[]=\n>quote"w', max_size=60))
def test_text_that_names_nobody_hidden_is_unchanged(text):
    assert references.rewrite(text, lambda _: None, lambda _: False) == text
