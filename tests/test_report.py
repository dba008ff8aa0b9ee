"""The report, the explorer, exports and notebooks, on a debate whose names and words are full of markup."""

import csv
import json
import pickle
import re
import shutil
from pathlib import Path

import httpx
import networkx as nx
import polars as pl
import pytest
from helpers import THREAD, rows, save, serving, snapshot, value
from lxml import etree
from playwright.sync_api import expect, sync_playwright
from scipy import sparse

from factiongraph import InputError
from factiongraph.ogm import Citizen, Entity, Post, Thread

NAME = "=1+1<img src=x onerror=alert(1)>\"'"
WALL = "@<script>alert(2)</script>$x$"
TEXT = '-2+3 </textarea><svg onload=alert(3)> {{ 7 * 7 }} "}) DETACH DELETE n //\x0b zebra'


@pytest.fixture(scope="module")
def debate(clear_debate):
    """Its most active author is called NAME. The next two are spoken to by their name, and by a nickname."""
    table = pl.read_csv(clear_debate, infer_schema=False)
    first, second, third = table["author"].value_counts(sort=True)["author"][:3]
    answered = pl.col("parent_id").replace_strict(table["id"], table["author"], default=None)
    called = answered.replace_strict(
        {second: "I think Peter Quillon is wrong. ", third: "Yesterday Robert Gizmo said so. "}, default=""
    )
    return table.with_columns(
        pl.col("author").replace({first: NAME, second: "Peter_Quillon"}),
        pl.col("wall").replace(table["wall"][0], WALL),
        text=pl.when(pl.col("author") == first).then(TEXT + " " + pl.col("text")).otherwise(called + pl.col("text")),
    )


@pytest.fixture(scope="module")
def study(shared_graph, wipe, debate):
    wipe()
    shared_graph.findings = shared_graph.analyze(debate)
    shared_graph.rename(0, "<i>Builders</i>")
    return shared_graph


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """A phone's. It must meet no error, dialog or request for another host."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda sent: re.match(r"file:|data:|http://127\.0\.0\.1:", sent.url) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


def shown(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("script, img, i, [onload]").count() == 0
    return page.locator("main").text_content()


def press(page, locator):
    """Reach it with the Tab key alone, and press Enter."""
    target = locator.element_handle()
    for _ in range(150):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail("The keyboard does not reach it")


@pytest.fixture(scope="module")
def served(study):
    with serving("--workspace", str(study.location), "--query-seconds", "3") as (address, token, _):
        yield address, token, address + httpx.post(address, data={"token": token}, trust_env=False).headers["location"]


def test_a_run_stores_its_measures(study):
    assert value(study, "MATCH (c:Citizen) RETURN sum(c.pagerank)") == pytest.approx(1, abs=1e-4)
    stored = study.fit("factions")
    assert {"Citizen.pagerank", "Citizen.participation"} <= set(stored["results"])
    found = stored["diagnostics"]
    assert {row["setting"] for row in found["variants"]} == {"seed", "k", "text weight"}
    assert set(found["polarisation"]["scores"]) == {"ei", "adaptiveEi", "controversy"}
    assert found["repeatsWalls"]["ami"] < 0.1 < study.fit("pairgraphtext")["diagnostics"]["repeatsWalls"]["ami"]
    assert "do not merely repeat the walls" in " ".join(str(study.findings).split())


def test_the_report_shows_no_citizen(study, debate, cli, page):
    assert {"Peter Quillon", "Robert Gizmo"} <= set(study.report(names=True).tables()["entities-by-faction"]["name"])
    assert cli("report", "--figures", "figures", "--workspace", study.location).code == 0
    page.goto(Path("report.html").resolve().as_uri())
    text, source = shown(page), Path("report.html").read_text(encoding="utf-8")
    for said in ("2 factions among", "<i>Builders</i>", WALL, "Scree", "What was left out", "text weight", "Hennig"):
        assert said in text
    figures = "".join(file.read_text(encoding="utf-8") for file in Path("figures").iterdir())
    for secret in ("user0", "onerror", "quillon", "gizmo", *debate["text"][:200]):
        assert secret.lower() not in (source + figures).lower()
    assert {"map", "answers", "psi", "timeline", "stability"} <= {file.stem for file in Path("figures").iterdir()}
    with page.expect_download() as download:
        page.locator("#map .save").press("Enter")
    assert etree.parse(download.value.path()).getroot().tag.endswith("svg")
    assert page.pdf().startswith(b"%PDF")


def test_an_option_adds_the_names_and_no_other_file_is_replaced(study, page):
    report = study.report(names=True)
    page.goto(report.save(report.save("named.html")).resolve().as_uri())
    assert NAME in shown(page) and "leaders" in report.tables()
    with pytest.raises(InputError, match="no earlier report"):
        report.save(save(THREAD))


def test_the_explorer_by_keyboard(study, served, page):
    address, token, _ = served
    page.goto(address)
    expect(page.get_by_label("Token")).to_be_focused()  # a browser gives focus at its next frame, not at once
    page.keyboard.type(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "2 factions among" in shown(page)
    press(page, page.locator(".card h3 a").nth(study.lookup(NAME)[0].faction))
    assert "Members" in shown(page)
    press(page, page.get_by_role("link", name=NAME).first)
    assert study.lookup(NAME)[0].reasons[0] in shown(page) and TEXT[:40] in shown(page)
    press(page, page.get_by_role("link", name="its thread").first)
    assert "Faction 1" in shown(page)
    press(page, page.get_by_role("link", name="Findings"))
    press(page, page.locator(".card dd a[href*=entity]").first)
    assert "For example" in shown(page)

    for label, typed, button, expected in (
        ("Search names and messages", "zebra", "Search", "by 1 citizen"),
        ("Search names and messages", NAME, "Search", NAME),
    ):
        page.get_by_label(label).fill(typed)
        press(page, page.get_by_role("button", name=button))
        assert expected in shown(page)
    press(page, page.get_by_role("link", name="Look up"))
    page.get_by_label("newcomer").fill(TEXT + " our heritage must be saved for our children, or it is gone forever")
    press(page, page.get_by_role("button", name="Judge"))
    assert "with a confidence of" in shown(page)
    press(page, page.get_by_role("link", name="Cypher"))
    page.locator("textarea").fill("MATCH (w:Wall) RETURN w.name")
    press(page, page.get_by_role("button", name="Run"))
    assert WALL in shown(page)
    press(page, page.get_by_role("link", name="Who draws the most attention"))
    assert NAME in shown(page)


@pytest.mark.parametrize(
    ("cypher", "says"),
    [
        ("MATCH (n) DETACH DELETE n", "only reads"),
        ("LOAD CSV FROM 'file:///x' AS row RETURN row", "only reads"),
        ("CALL dbms.listConfig()", "only reads"),
        ("SHOW TRANSACTIONS YIELD transactionId AS id TERMINATE TRANSACTIONS id YIELD message RETURN 1", "only reads"),
        ("CREATE USER x SET PASSWORD 'long enough'", "only reads"),
        ("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a * b % 7)", "time limit"),
        (
            "RETURN reduce(s = 0, a IN range(1, 99999) | s + reduce(t = 0, b IN range(1, 99999) | t + b % 7))",
            "time limit",
        ),
        ("UNWIND range(1, 2000000000) AS n RETURN n", "The first 500 rows"),
    ],
)
def test_the_cypher_box_only_reads_and_stops(served, cypher, says):
    assert says in httpx.post(f"{served[2]}cypher", data={"cypher": cypher}, timeout=60, trust_env=False).text


def test_another_site_can_neither_read_nor_write(study, served, browser):
    address, token, home = served
    before, context = snapshot(study), browser.new_context()
    context.new_page().goto(f"{address}/?token={token}")
    assert context.cookies() == []
    other = context.new_page()
    other.route("http://127.0.0.1:9/", lambda route: route.fulfill(body="<p>Another site", content_type="text/html"))
    other.goto("http://127.0.0.1:9/")
    read = "address => fetch(address, {credentials: 'include'}).then(answer => answer.text(), () => null)"
    assert [other.evaluate(read, place) for place in (address, f"{address}/status", home)] == [None] * 3
    body = json.dumps({"messages": [{"author": "x", "text": "y"}]})
    write = "([address, body]) => fetch(address, {method: 'POST', mode: 'no-cors', body}).catch(() => null)"
    other.evaluate(write, [f"{address}/threads", body])
    for path in ("/explore/guess/", "/explore/", home.removeprefix(address)[:-2] + "/cypher"):
        assert httpx.get(address + path, trust_env=False).status_code == 401
    assert httpx.post(f"{home}%2e%2e/%2e%2e/threads", content=body, trust_env=False).status_code == 404
    assert "frame-ancestors 'none'" in httpx.get(f"{home}lookup", trust_env=False).headers["content-security-policy"]
    assert snapshot(study) == before
    context.close()


def test_exported_tables_and_matrices(study, cli):
    assert cli("export", "--workspace", study.location).code == 0
    tables = {
        file.stem: list(csv.DictReader(file.open(encoding="utf-8", newline="")))
        for file in Path("export").glob("*.csv")
    }
    assert {row["id"]: int(row["faction"]) for row in tables["citizens"]} == dict(
        rows(study, "MATCH (c:Citizen) RETURN c.id, c.faction")
    )
    assert f"'{NAME}" in {row["name"] for row in tables["citizens"]} and f"'{WALL}" in {
        row["wall"] for row in tables["threads"]
    }
    cells = (cell for table in tables.values() for row in table for cell in row.values())
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)]
    (file,) = study.export("said.parquet", table="messages")
    said = pl.read_parquet(file)
    assert said["text"].str.starts_with(TEXT).any() and len(said) == len(tables["messages"])
    assert said.schema["created_at"].is_temporal()
    matrices, ids = study.matrices(), json.loads(Path("export/matrices/ids.json").read_text(encoding="utf-8"))
    assert (sparse.load_npz("export/matrices/X.npz") != matrices.X).nnz == 0 and ids["citizens"] == matrices.citizens
    assert study.export("export", table="walls") == [Path("export/walls.csv")]
    save("mine", "own/messages.csv")
    with pytest.raises(InputError, match="not from an export"):
        study.export("own")


@pytest.mark.parametrize(("name", "read"), [("n.gexf", nx.read_gexf), ("n.graphml", nx.read_graphml)])
def test_exported_networks(study, name, read):
    network = read(study.export(name)[0])
    for id, label, faction in rows(study, "MATCH (c:Citizen) RETURN c.id, c.name, c.faction"):
        assert (network.nodes[id]["label"], network.nodes[id]["faction"]) == (label, faction)
    replies = "MATCH (a)-[:WROTE]->()-[:REPLY_TO]->()<-[:WROTE]-(b) WHERE a <> b RETURN a.id, b.id, count(*)"
    for a, b, count in rows(study, replies):
        assert network.edges[a, b]["weight"] >= network.edges[a, b]["reply weight"] == count


def test_results_draw_themselves_and_give_dataframes(study, clear_debate, page):
    findings, answers = study.findings, study.lookup([NAME, "nobody"])
    (score,) = study.evaluate(clear_debate.with_name("sides.csv"), "faction")
    page.set_content("".join(result._repr_html_() for result in (findings, answers, score, *study.compare(1))))
    assert page.locator("#map svg").count() == 1 and page.locator("img, script").count() == 0
    assert findings.labels().loc[f"default:{NAME}", "faction"] == answers.to_frame()["faction"][0] == answers[0].faction
    assert score.to_frame().drop(columns="faction").to_numpy().sum() == score.scored
    assert pickle.loads(pickle.dumps(findings))._repr_html_().startswith("<pre>")


def test_py2neo(study):
    graph = study.py2neo()
    citizen = Citizen.match(graph, f"default:{NAME}").first()
    assert (citizen.faction, len(citizen.messages)) == (study.lookup(NAME)[0].faction, citizen.message_count)
    (thread,) = Post.match(graph).first().thread
    assert isinstance(thread, Thread) and len(thread.messages) > 1 and len(Entity.match(graph).first().messages)


@pytest.mark.parametrize("seed", [None, 1])
def test_reports_of_links_alone_with_and_without_sides(graph, page, seed):
    """It empties the graph, so it comes last."""
    network = nx.gnm_random_graph(120, 600, seed) if seed else nx.planted_partition_graph(2, 60, 0.2, 0.01, seed=1)
    graph.analyze(
        pl.DataFrame([(f"blog{a}", f"blog{b}") for a, b in network.edges], ["source", "target"], orient="row")
    )
    page.goto(graph.report().save("report.html").resolve().as_uri())
    assert ("No clear factions" if seed else "more polarised than chance") in shown(page)
    assert page.locator("#map").count() == 1 and "blog1" not in page.content()
