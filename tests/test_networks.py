"""Networks, hyperlinks between walls, and saved pages. No database."""

import gzip
import io

import networkx as nx
import pytest
from helpers import export, save
from hypothesis import given
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from factiongraph import InputError

NAMES = st.sampled_from(["ann", "bob", "007", "Zoé", "NA"])


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml])
@given(
    st.dictionaries(st.tuples(NAMES, NAMES).filter(lambda pair: pair[0] < pair[1]), st.integers(1, 9)), st.booleans()
)
def test_what_networkx_writes_comes_back(write, edges, directed):
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_node("alone", side="left")
    graph.add_weighted_edges_from((a, b, weight) for (a, b), weight in edges.items())
    write(graph, "network")
    found = export("network")
    assert found.links == {(a, b, "link"): weight for a, b, weight in graph.to_directed().edges(data="weight")}
    assert found.facts == {"alone": {"side": "left"}} and found.account.counts["citizens"] == len(graph)


def test_gml_as_it_is_published():
    nodes = 'node [ id 1 label "a.org" value 0 ] node [ id 2 label "é.org" value 1 graphics [ x 1 ] ]'
    found = export(save(f'Creator "x"\ngraph\n[\n directed 1\n{nodes}\n' + "edge [ source 1 target 2 ]\n" * 2 + "]"))
    assert found.links == {("a.org", "é.org", "link"): 2} and found.facts["é.org"] == {"value": 1}


def test_nodes_that_share_a_label_stay_apart():
    nodes = '<nodes><node id="1" label="Ann"/><node id="2" label="Ann"/></nodes>'
    found = export(save(f'<gexf><graph>{nodes}<edges><edge source="1" target="2"/></edges></graph></gexf>'))
    assert found.account.counts == {"citizens": 2, "links": 2}


@pytest.mark.parametrize(
    "content",
    [
        *("1 2\n2 3\n1 3\n", "# A graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n1\t3\n", "% asym\n1 2 1\n2 3 1\n1 3 1\n"),
        *(
            "1,2\r\n2,3\r\n1,3\r\n",
            "1 2 {}\n2 3 {'weight': 1}\n1 3 {}\n",
            "1 2 1082040961\n2 3 1082040962\n1 3 1082040963",
        ),
    ],
)
def test_bare_edge_lists(content):
    assert export(save(content)).links == {(a, b, "link"): 1 for a, b in ("12", "23", "13")}


def test_an_edge_list_of_names():
    found = export(save("Ann Lee,bob,2\nbob,cy,0.5\ncy,Ann Lee,1\n"))
    assert found.links == {("Ann Lee", "bob", "link"): 2, ("bob", "cy", "link"): 0.5, ("cy", "Ann Lee", "link"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "blog,cites\nann,bob\nbob,ann\n",
        "u v\n1 2\n2 1\n",
        "ann,pro\nbob,con\ncy,pro\n",
        "".join(f"{n} {n % 2}\n" for n in range(50)),
    ],
)
def test_two_columns_that_may_be_something_else_are_not_guessed_at(content):
    with pytest.raises(InputError, match="--reader edge-list"):
        export(save(content))


def page(body, head=""):
    return (
        f"<!DOCTYPE html><html><head><title>Plan</title>{head}<script>var x</script></head><body>{body}</body></html>"
    )


def test_saved_pages():
    blogroll = '<nav><a href="https://www.c.example/">C</a> menu</nav>'
    save(page(f'{blogroll}<p>See <a href="../../b.example/index.html">b</a></p>'), "crawl/a.example/2024/one.html")
    save(page('<a href="http://far.example/x">far</a> <a href="/">home</a>'), "crawl/b.example/index.html")
    head = '<meta charset="windows-1251">'
    saved = "<!-- saved from url=(0019)https://c.example/p -->\n" + page('Да <a href="https://a.example">a</a>', head)
    save(saved.replace("DOCTYPE", "doctype"), "crawl/Saved.html", "cp1251")
    save(page("more", '<link rel="canonical" href="https://c.example/q">'), "crawl/Other.html")
    save(page("an advert"), "crawl/Saved_files/ad.html"), save(page("unknown"), "crawl/nameless.html")
    save(b"\x89PNG\r\n\x1a\n\0\0\xff", "crawl/a.example/logo.png")
    found = export("crawl")
    assert {id: row[2:] for id, row in found.rows.items()} == {
        "a.example/2024/one.html": ("a.example", "Plan\n\nSee b"),
        "b.example": ("b.example", "Plan\n\nfar (http://far.example/x) home"),
        "c.example/q": ("c.example", "Plan\n\nmore"),
        "c.example/p": ("c.example", "Plan\n\nДа a (https://a.example)"),
    }
    assert {(a[0], b[0]) for a, b, _ in found.links} == {("a", "b"), ("a", "c"), ("c", "a")}
    assert "a page that names no address" in found.notes


def test_warc():
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=True)
    for address, status, kind, body in (
        ("https://www.a.example/", "200 OK", "text/html", page('<a href="//b.example/x">b</a>')),
        ("http://b.example/x", "200 OK", "text/html; charset=utf-8", page("déjà")),
        ("http://b.example/y", "404 Not Found", "text/html", page("lost")),
        ("http://b.example/z", "200 OK", "image/png", "x"),
    ):
        headers = StatusAndHeaders(status, [("Content-Type", kind), ("Content-Encoding", "gzip")], "HTTP/1.1")
        payload = io.BytesIO(gzip.compress(body.encode()))
        writer.write_record(writer.create_warc_record(address, "response", payload, http_headers=headers))
    found = export(save(out.getvalue()))
    assert list(found.rows) == ["a.example", "b.example/x"] and found.rows["b.example/x"][3] == "Plan\n\ndéjà"
    assert found.links == {("a.example", "b.example", "hyperlink"): 1}
    whole = gzip.decompress(out.getvalue())
    with pytest.raises(InputError, match="cut short"):
        export(save(whole[: whole.index(b"\r\n\r\nWARC/") - 20]))
