import json

import pytest
from helpers import THREAD, rows, save, snapshot, value

from factiongraph import InputError

PARTIES = "Members of the council\nAuthor;party;Age;faction;name\nANN;Green;41;mine;Ann A.\n007;Red;;x;\nzed;Blue;7;;\n"


def test_facts_become_properties_and_wait_for_those_who_come_later(graph, cli):
    graph.ingest(save(THREAD))
    done = cli("ingest", "--facts", save(PARTIES, "parties.csv"))
    assert "party, Age, x_faction, x_name" in done.out and "1 are of people who are not in the graph" in done.out
    facts = "MATCH (c:Citizen) WHERE c.party IS NOT NULL RETURN c.name, c.party, c.Age, c.faction ORDER BY c.name"
    assert rows(graph, facts) == [["007", "Red", None, None], ["ann", "Green", 41, None]]
    assert value(graph, "RETURN COUNT { (:Citizen) }") == 4
    graph.ingest(save("author,text\nzed,hello\n"))
    assert rows(graph, facts)[-1] == ["zed", "Blue", 7, None]


def test_later_facts_stand_until_they_are_taken_back(graph):
    graph.ingest(save(THREAD), facts=save(PARTIES, "parties.csv"))
    before = snapshot(graph)
    (later,) = graph.ingest(facts=save("user,party,town\nann,Grey,Rye\n"))
    assert rows(graph, "MATCH (c:Citizen {name: 'ann'}) RETURN c.party, c.town, c.Age") == [["Grey", "Rye", 41]]
    graph.undo(later.id)
    assert snapshot(graph) == before


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("author,party\nann,A\n", "could be default:ann or other:ann"),
        ("author,party\nbob,A\nbob,B\n", "both 'A' and 'B'"),
        ("a,b\n1,2\n", "--map author"),
    ],
)
def test_unclear_facts_are_refused_whole(graph, table, says):
    graph.ingest(save(THREAD))
    graph.ingest(save("author,text\nann,x\n"), source="other")
    before = snapshot(graph)
    with pytest.raises(InputError, match=says):
        graph.ingest(facts=save(table))
    assert snapshot(graph) == before


def test_the_methods_never_see_facts_but_can_be_scored_against_them(fitted, cli, clear_debate):
    labels = "MATCH (c:Citizen) RETURN c.id, c.faction, c.factionConfidence, c.cluster, c.community ORDER BY c.id"
    before = rows(fitted, labels)
    fitted.ingest(facts=clear_debate.with_name("sides.csv"))
    assert not fitted.status()["runs"][0]["stale"]
    fitted.analyze(k=2, fresh=True)
    assert rows(fitted, labels) == before
    (score,) = json.loads(cli("evaluate", "--against", "label", "--property", "faction", "--format", "json").out)
    assert score["ami"] == fitted.evaluate(clear_debate.with_name("sides.csv"), "faction")[0].ami > 0.5
