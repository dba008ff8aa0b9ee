"""Containers, limits, markup, and the checks on a parent column. No database."""

import gzip
import html
import io
import json
import os
import sys
import tarfile
import threading
import zipfile
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter
from helpers import THREAD, export, lines, read, save
from hypothesis import given
from hypothesis import strategies as st

import factiongraph
from factiongraph import InputError, from_html, from_markdown, records
from factiongraph.ingest import threads
from factiongraph.ingest.files import jsons, limits


def workbook(**sheets):
    with xlsxwriter.Workbook("book.xlsx", {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(*(place if isinstance(place, tuple) else (place, 0)), row)
    return "book.xlsx"


def test_a_workbook_gives_the_same_as_the_clean_table():
    header, *rows = pl.read_csv(THREAD.encode(), schema_overrides={"author": pl.String}).pipe(
        lambda table: [table.columns, *table.rows()]
    )
    rows = [[*row[:5], datetime.fromisoformat(row[5][:-1]), row[6]] for row in rows]
    book = workbook(Notes=[["Coded in May"]], Data=[["Export of the forum"], [], header, *rows[:2], [], *rows[2:]])
    assert read(book)[0] == read(save(THREAD))[0]
    with pytest.raises(InputError, match=r"line 2: the id 1.38024261178139E\+18 .* was rounded"):
        read(workbook(Data=[["id", "text"], [1380242611781386245, "x"]]))


def test_each_sheet_is_a_table():
    book = workbook(A=[["id", "text"], [1, "x"]], B=[["id", "text"], [2, "y"]], Ties=[["source", "target"], ["a", "b"]])
    accounts = [preview.account for preview in factiongraph.open().preview(book)]
    assert [(a.file, a.kind) for a in accounts][1:] == [("book.xlsx [B]", "messages"), ("book.xlsx [Ties]", "links")]
    assert len({account.id for account in accounts}) == 3


def test_archives_pipes_and_standard_input(monkeypatch):
    clean = read(save(THREAD))[0]
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("../study/table.csv.gz", gzip.compress(THREAD.encode()))
        archive.writestr("README", "notes")
    with tarfile.open("all.tgz", "w:gz") as tar:
        tar.add("table.csv")
    os.mkfifo("pipe")
    threading.Thread(target=save, args=(THREAD, "pipe"), daemon=True).start()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(THREAD.encode()))))
    for source in ("pipe", "all.zip", "all.tgz", "-", save(THREAD, "unpacked by the browser.csv.gz")):
        assert read(source)[0] == clean


@given(st.lists(st.text(max_size=30).map(lambda text: f"x{text}x"), min_size=1, max_size=6), st.integers(1, 40))
def test_json_is_the_same_in_any_layout_and_wherever_a_chunk_ends(texts, chunk):
    rows = [{"id": number, "text": text, "score": 1.5, "top": True} for number, text in enumerate(texts)]
    spread = [json.dumps(row, indent=1) for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jsons, "_CHUNK", chunk)
        clean = read(save(lines(*rows)))[0]
        for content in (json.dumps(rows), rows, {"messages": rows}, "\n".join(spread), lines(rows[:1], rows[1:])):
            assert read(save(content))[0] == clean


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('[{"id": 1, "text": "x"},\n{"id": 2, "te', "line 2: this is not valid JSON .it is cut short"),
        ('[{"id": 1, "text": "x"}', "cut short"),
        ('[{"id": 1, "text": "x"},\n{id: 2, "text": "and so on, and so on"}]', "line 2: this is not valid JSON"),
        ('<disqus>\n<post id="1"><thread id="1"/></post><post>', "XML is damaged or cut short"),
        ('<!DOCTYPE d [<!ENTITY a SYSTEM "table.csv">]><disqus>&a;</disqus>', "defines XML entities"),
        ("<disqus>" + "<a>" * 3000, "nesting is past the limit of 2,048"),
        ('{"text": "x", "a": ' + "[" * 100_000 + "]" * 100_000 + "}", "nesting is past the limit of 5,000"),
        ("[" * 100_000, "nesting is past the limit"),
        ("text," + ",".join(map(str, range(6000))) + "\nx\n", "5,000 columns"),
        ("<feed><entry/></feed>", "holds no table, nor any export"),
        (b"PK\3\4 and no more", "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_and_limits_are_named(content, says):
    with pytest.raises(InputError, match=says):
        read(save(content))


def test_sizes_past_a_limit_are_refused(monkeypatch):
    for name, value in {"RECORD": 2_000_000, "PARTS": 100_000, "CELL": 1_000_000, "FREE_EXPANSION": 1_000_000}.items():
        monkeypatch.setattr(limits, name, value)
    rows, long = b"author,text\n" + b"a,b\n" * 1_000_000, "x" * 3_000_000
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", rows)
    for given_file, says in (
        (save(gzip.compress(rows), "bomb"), "expansion"),
        ("bomb.zip", "expansion"),
        (save(f"author,text\nann,{long}\n", "line"), "line 2: one record"),
        (save([{"text": long}], "array"), "one record"),
        (save([{"text": "x", "empty": [[]] * 200_000}], "values"), "100,000 values"),
        (save(lines({"text": long[:1_500_000]}), "text"), "one text"),
        (save(f"<disqus><post>{long}</post></disqus>", "xml"), "one record"),
        (workbook(Data={0: ["text"], (1_000_000, 16_000): ["x"]}), "a sheet"),
    ):
        with pytest.raises(InputError, match=f"{says}.* limit|limit of {says}"):
            read(given_file)


def test_a_dump_gives_the_same_in_other_processes(monkeypatch):
    said = [{"id": f"c{n}", "link_id": "t3_p", "author": f"u{n % 7}", "body": f"*{n}* " * 20} for n in range(3000)]
    dump = save(gzip.compress((lines(*said[:2000]) + "cut {\n" + lines({"id": "x"}, *said[2000:])).encode()))
    alone = export(dump)
    monkeypatch.setattr(jsons, "PIECE", 50_000)
    assert export(dump) == alone and [row["line"] for row in alone.rejects] == ["2001", "2002"]


def test_deep_threads_and_large_ones_are_ordinary():
    def said(number, parent):
        return {"id": f"c{number}", "link_id": "t3_p", "parent_id": parent, "author": "ann", "body": "x"}

    deep = export(save(lines(*(said(n, f"t1_c{n - 1}") for n in range(100_000)))))
    assert deep.account.counts == {"threads": 1, "messages": 100_000, "authors": 1, "orphans": 1}
    nested = (
        "".join(f'{{"id": {n}, "created_at_i": 1, "author": "a", "children": [' for n in range(1, 2001)) + "]}" * 2000
    )
    assert export(save(nested)).rows["2000"][:2] == ("1", "1999")


@given(st.lists(st.tuples(st.integers(0, 9), st.none() | st.integers(0, 11), st.booleans()), min_size=1, max_size=14))
def test_settling_a_table_in_parts_gives_what_settling_it_whole_does(rows):
    cells = [(f"m{id}", None if up is None else f"m{up}", f"t{id % 2}" if stated else None) for id, up, stated in rows]
    table = pl.DataFrame(cells, dict.fromkeys(("id", "parent", "thread"), pl.String), orient="row")
    whole = threads.settle(table.group_by("id").min())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "BATCH_ROWS", 3)
        found = export(table.with_columns(text=pl.lit("x")))
    assert {id: row[:2] for id, row in found.rows.items()} == {
        id: (thread, parent) for id, thread, parent in whole.select("id", "thread", "parent").rows()
    }
    orphans = len(whole.filter(~pl.col("parent").is_in(whole["id"].implode())))
    assert list(found.account.counts.values()) == [whole["thread"].n_unique(), len(whole), 0, orphans]


def test_a_parent_column_is_trusted_only_if_it_holds_ids():
    names = export(save("id,author,reply_to,text\n1,ann,,a\n2,bob,ann,b\n3,cy,@bob,c\n"))
    assert [m.parent for m in names.messages.values()] == [None] * 3 and names.messages["2"].addressed == ["ann"]
    assert "reply_to holds authors" in names.notes
    ids = export(save("id,author_id,author,parent_id,text\n1,u7,ann,,a\n2,u8,bob,u7,b\n"))
    assert (ids.messages["2"].parent, ids.messages["2"].addressed) == (None, ["ann"])
    flags = export(save("id,parent,text\n1,no,a\n2,yes,b\n"))
    assert (flags.messages["2"].parent, flags.messages["2"].extra) == (None, {"x_parent": "yes"})
    assert export("table.csv", columns={"parent_id": "parent"}).rows["2"][1] == "yes"
    next_day = export(save("id,author_id,parent_id,text\n11,1,1,a\n12,2,2,b\n"))
    assert next_day.rows["11"][1] == "1" and "--map parent_id=" in next_day.notes


def test_no_ip_address_or_token_is_kept():
    found = export(
        save(
            "author,origin,next,text\n192.0.2.1,2001:db8::1,/a?api_key=K1&b,see /x?access_token=K2 now\n"
            "192.0.2.2,,,v1.2.3.4\n"
        )
    )
    assert found.account.counts["authors"] == 2
    assert not any(leak in repr(found) for leak in ("192.0", "db8", "K1", "K2")) and "v1.2.3.4" in repr(found)


@given(st.text(st.characters(categories=("L", "N", "P", "S")) | st.just(" "), max_size=40))
def test_escaped_text_comes_back_from_html(text):
    assert from_html(f"<div><b>{html.escape(text)}</div>") == text.strip()


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("a_b_c and 2 * 3 <b> x<y", "a_b_c and 2 * 3 <b> x<y"),
        ("`a &lt; b` &amp;amp; ~~c~~ &gt;!d!&lt;", "a < b & c d"),
        ("# Title\n\n* one\n* two", "Title\n\none\n\ntwo"),
        ("<https://a.org> https://a.org/a\\_b", "https://a.org https://a.org/a_b"),
        ("&gt; &gt; a\n&gt;\n&gt; b\nc\n\nd", "[quote]a \nb\nc[/quote]d"),
    ],
)
def test_markdown(markdown, text):
    assert from_markdown(markdown).split() == text.split()


def test_a_dry_run_starts_no_database(cli, tmp_path):
    save(THREAD.replace("author", "Screen Name") + "short\n")
    done = cli("ingest", "table.csv", "--dry-run")
    for shown in ("Format   table", "author = Screen Name", "1 thread, 4 messages, 4 authors", "line 7", "No, never"):
        assert shown in done.out
    assert cli("analyze", "table.csv", "--dry-run").out == done.out
    (preview,) = json.loads(cli("ingest", "table.csv", "--dry-run", "--json").out)
    assert (preview["counts"]["messages"], preview["rows"][0]["author"]) == (4, "ann")
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
