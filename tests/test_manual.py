"""Every command and every Python example in the README and the manual is run."""

import re
import shlex
import subprocess
from pathlib import Path

import polars as pl
import typer
from helpers import save, serving

import factiongraph
from factiongraph.cli import app
from factiongraph.demo import debate

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TUTORIAL = PAGES.pop("tutorial")
# What the user would fill in.
FILLED = {"YOUR-FILE": "messages.csv", "FILE": "messages.csv", "TODAY.csv": "today.csv", "SOME-NAME": "user00007"}


def blocks(page, language=""):
    return [
        body for kind, body in re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE) if kind == language
    ]


def test_the_manual_has_every_command_and_option():
    waiting = [typer.main.get_command(app)]
    for command in waiting:
        for name, inner in getattr(command, "commands", {}).items():
            assert inner.help and name in PAGES["commands"]
            waiting.append(inner)
        options = [name for parameter in command.params for name in parameter.opts if name.startswith("--")]
        assert [name for name in options if name not in PAGES["commands"]] == []


def test_every_link_in_the_manual_leads_somewhere():
    for name, page in {**PAGES, "tutorial": TUTORIAL}.items():
        here = ROOT / ("README.md" if name == "README" else f"docs/{name}.md")
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page):
            target = here.parent / file if file else here
            assert target.exists(), (name, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    name,
                    anchor,
                )


def test_the_manuals_examples_run(graph, cli, monkeypatch, cluster):
    monkeypatch.chdir(debate.write(Path("demo"), 600).parent)
    for example in (example for page in PAGES.values() for example in blocks(page, "python")):
        exec(example, {})
    graph.undo("messages.csv")
    graph.analyze("messages.csv", k=2, quick=True, fresh=True)
    for name in ("today.csv", "wrong.csv", "inbox/new.csv"):
        save(f"id,author,text\n{name},user00007,our heritage\n", name)
    graph.ingest("wrong.csv", facts=save("author,party\nuser00007,a\nuser00008,b\n", "members.csv"))
    pl.read_csv("sides.csv").group_by("label").head(2).write_csv("known.csv")
    monkeypatch.setenv("FACTIONGRAPH_NEO4J_PASSWORD", graph.location.workspace.password())
    filled = FILLED | {
        "NAME": "user00040",
        "neo4j://localhost:7687": graph.start(),
        "tcp://HOST:8786": cluster.scheduler.address,
    }
    lines = [
        line.rpartition("&& ")[2] for page in PAGES.values() for block in blocks(page) for line in block.splitlines()
    ]
    try:
        for line in dict.fromkeys(line for line in lines if line.startswith(("factiongraph", "curl"))):
            program, *arguments = (filled.get(word, word) for word in shlex.split(line))
            if program == "curl":
                with serving() as (address, token, _):
                    line = re.sub(r"\$\(.*?\)", token, line).replace("http://127.0.0.1:8000", address)
                    assert b"factionName" in subprocess.run(shlex.split(line), capture_output=True, check=True).stdout
            elif arguments[0] not in ("demo", "serve"):  # the tutorial runs the first, and `serving` the second
                waits = {"--watch": "--once", "erase": "--yes"}
                done = cli(*arguments, *(option for word, option in waits.items() if word in arguments))
                assert done.code == 0 and done.out, (line, done.err)
    finally:
        for name in ("study", "copy"):
            factiongraph.open(name).stop()


def test_the_tutorial(cli, monkeypatch):
    said = ""
    try:
        for line in "".join(blocks(TUTORIAL, "sh")).splitlines():
            program, *arguments = shlex.split(line)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif arguments != ["serve"]:  # it runs until it is stopped, and the explorer has its own tests
                done = cli(*arguments)
                assert done.code == 0 and done.out and "No rows" not in done.err, line
                said += " ".join(done.out.split())
    finally:
        cli("db", "stop")
    assert all(claim in said for claim in re.findall(r"^> (.*?)…?$", TUTORIAL, re.MULTILINE))
    assert Path("report.html").stat().st_size > 50_000
