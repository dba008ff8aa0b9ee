"""Tables as people save them, without a database."""

import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from helpers import HEADER, THREAD, read, save
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from factiongraph import InputError
from factiongraph.ingest import cells, copies, identity, text, threads
from factiongraph.ingest.dates import read_dates
from factiongraph.records import Message, Version

CELLS = list(csv.reader(io.StringIO(THREAD)))
RECORDS = [dict(zip(CELLS[0], row, strict=True)) for row in CELLS[1:]]
MOMENT = int(datetime(2024, 3, 15, 10, tzinfo=UTC).timestamp() * 1000)


def delimited(cells, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(cells)
    return out.getvalue()


def test_a_clean_table():
    messages, account = read(save(THREAD))
    assert account.read == 4
    assert messages["default:1"] == Message(
        "default:1", "default:1", False, None, "default:ann", MOMENT, None, "Shall we build it?", None, {}
    )
    assert [m.author for m in messages.values()] == ["default:ann", "default:bob", "default:007", "default:NA"]
    assert messages["default:3"].text == 'Déjà vu\nsays "who"?'


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(content, id=name)
        for name, content in {
            "semicolons": delimited(CELLS, delimiter=";"),
            "tabs": delimited(CELLS, delimiter="\t"),
            "all quoted": delimited(CELLS, quoting=csv.QUOTE_ALL),
            "windows": "\ufeff" + THREAD.replace("\n", "\r\n"),
            "old mac": THREAD.replace("\n", "\r"),
            "utf-16": THREAD.encode("utf-16"),
            "title and empty rows": "Export of the forum\n\n" + THREAD + ",,,,,,\n\n",
            "other names": THREAD.replace(HEADER, "Comment ID,Post ID,In Reply To,USERNAME,Subreddit,Date,Body\n"),
            "decomposed": THREAD.replace("é", "e\u0301"),
            "float ids": THREAD.replace(",1,2,", ",1.0,2.0,"),
            "zero for no parent": THREAD.replace("1,1,,", "1,1,0,"),
            "gzip": gzip.compress(THREAD.encode()),
            "bzip2": bz2.compress(THREAD.encode()),
            "xz": lzma.compress(THREAD.encode()),
            "json lines": "\n".join(json.dumps({k: v for k, v in r.items() if v}) for r in RECORDS),
            "json array": json.dumps(RECORDS, indent=1),
        }.items()
    ],
)
def test_other_ways_to_save_it_give_the_same(content):
    assert read(save(content, "export.dat"))[0] == read(save(THREAD))[0]


def test_parquet_zstd_and_dataframes_give_the_same():
    frame = pd.DataFrame(RECORDS).assign(
        id=[1, 2, 3, 4], parent_id=[None, 1.0, 2.0, 2.0], created_at=lambda f: pd.to_datetime(f.created_at)
    )
    frame.to_parquet("table.parquet")
    with xopen("table.csv.zst", "wb") as file:
        file.write(THREAD.encode())
    packed = save(gzip.compress(frame.to_parquet()), "table.parquet.gz")
    for table in (frame, frame.set_index("id"), pl.from_pandas(frame), "table.parquet", packed, "table.csv.zst"):
        assert read(table)[0] == read(save(THREAD))[0]


def test_unquoted_tabs_keep_a_leading_quotation_mark():
    messages, _ = read(save('id\tauthor\ttext\n1\tann\t"Never" is long\n2\tbob\t"Indeed\n3\tcy\tYes\n'))
    assert [m.text for m in messages.values()] == ['"Never" is long', '"Indeed', "Yes"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "is empty"),
        (HEADER, "empty below its header"),
        ("author,label\nann,pro\n", "--map text=COLUMN"),
        (THREAD + '5,1,1,ann,Town,,"never closed\n6,1,1,bob,Town,,lost\n', "line 7"),
        (THREAD.replace("Да", "").encode("cp1252"), "--encoding"),
        (gzip.compress(THREAD.encode())[:-12], "cut short"),
        (b"PAR1 and no more", "damaged"),
        (THREAD.replace("\n2,", "\n1.2E+18,"), "line 3: the id 1.2E\\+18"),
        (THREAD.replace("\n2,", "\n1,"), "lines 2 and 3 share the id"),
        ("author,date,text\nann,01/02/2024,hello\n", "--date-order"),
        ("author,date,text\nann,13/02/2024,a\nbob,02/13/2024,b\n", "one way"),
        ("source;target;weight\na;b;1,5\nb;a;1.200\n", "thousands separators"),
        ("source,target,weight\na,b,-1\n", "line 2: the weight '-1'"),
    ],
)
def test_a_refusal_names_the_cause(content, says):
    with pytest.raises(InputError, match=says):
        read(save(content))


def test_the_cures_work():
    assert read(save("author,text\nann,déjà\n", encoding="cp1252"), encoding="cp1252")[0].popitem()[1].text == "déjà"
    (message,) = read(save("qui,quoi\nann,hello\n"), columns={"author": "Qui", "text": "quoi"})[0].values()
    assert (message.author, message.text) == ("default:ann", "hello")
    assert len(read(save(THREAD.replace("\n2,", "\n1,")), columns={"id": ""})[0]) == 4
    with pytest.raises(InputError, match="no column 'nope'"):
        read(save(THREAD), columns={"text": "nope"})


def test_every_row_is_accounted_for():
    messages, account = read(
        save(THREAD + "5,1,1,ann,Town,,a,b\n" + HEADER + "Total\n6,,,,,,\n7,1,1,ann,Town,soon,x\n")
    )
    assert account.read == 9 == len(messages) + account.skipped.total()
    assert account.first_skipped == {
        "more cells than the header": 7,
        "repeats the header": 8,
        "fewer cells than the header": 9,
        "no text, author, thread or parent": 10,
    }
    assert "line 11: 'soon'" in account.notes[0]


def test_rows_without_ids_keep_theirs_whatever_the_order():
    lines = ["ann,hello\n", "bob,hello\n", "ann,hello\n"]
    one, other = (read(save("author,text\n" + "".join(order)))[0] for order in (lines, sorted(lines)))
    assert len(one) == 3
    assert one == other


def test_other_columns_are_kept_without_addresses_or_secrets():
    table = "id,text,Up Votes,code,cluster,contact,author_ip\n1,hi,12,007,0.5,write to a@b.org,10.0.0.1\n"
    messages, account = read(save(table))
    kept = {"x_Up_Votes": 12, "x_code": "007", "x_cluster": 0.5, "x_contact": "write to [address]"}
    assert messages["default:1"].extra == kept
    assert "author_ip" in account.notes[0]


@given(
    st.lists(st.tuples(*[st.none() | st.sampled_from(["Ann", "É", "0", "deleted", "a@b.org", "@x", "1.2.3.4"])] * 2))
)
def test_a_column_of_people_is_each_of_them(pairs):
    spelt, native = (pl.Series([pair[n] for pair in pairs], dtype=pl.String) for n in (0, 1))
    assert cells.people(spelt, "s", native).rows() == [identity.person(a, "s", b) or (None,) * 3 for a, b in pairs]


def test_ids_and_names_hold_no_address():
    spelt = pl.Series("a", ["Ann <Ann@b.org>", "ann@b.org", "@ann@social.org", "[deleted]", "x" * 9000])
    ids, names, _ = cells.people(spelt, "s")
    assert ids[0] == ids[1] and "@" not in ids[0]
    assert names[:4].to_list() == ["Ann", "ann", "@ann@social.org", None]
    assert ids[3] is None and len(ids[4]) < 40


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15T10:00:00Z", "2024-03-15 10:00", "2024-03-15T11:00:00+01:00", "2024-03-15 05:00:00.000-0500"),
        *("1710496800", "1710496800.0", "1710496800000", "45366.4166666667", "2024/03/15 10:00:00"),
        *("15/03/2024 10:00", "3/15/2024 10:00 AM", "15.03.2024 10:00", "March 15, 2024 10:00"),
        *("Fri Mar 15 10:00:00 +0000 2024", "Fri, 15 Mar 2024 06:00:00 EDT", "2024-03-15 10:00:00 UTC"),
    ],
)
def test_dates(cell):
    assert read_dates(pl.Series("date", [cell, None, "yesterday", "7"]), "f", None).to_list() == [
        MOMENT,
        None,
        None,
        None,
    ]


def test_one_clear_date_settles_the_others():
    column = pl.Series("date", ["01/02/2024", "15/03/2024"])
    assert read_dates(column, "f", None)[0] == read_dates(pl.Series("date", ["02/01/2024"]), "f", "mdy")[0]


def test_quotations_links_and_mentions():
    said = ["Ann Lee wrote:\n> you said\n> this\nI deny it", "[quote=bob]so[/quote] no", ">50% agree", "[removed]"]
    assert text.split_quotes(pl.Series(said)).rows() == [
        ("Ann Lee wrote:\nI deny it", "you said\nthis", ["Ann Lee", "Ann Lee"]),
        ("no", "so", ["bob"]),
        (">50% agree", None, None),
        (None, None, None),
    ]
    texts = pl.Series(["See https://WWW.Example.org/@no, www.b.co.uk. Ask @Bob, u/Dee. Or a@b.org", None])
    assert text.sites(texts) == [(0, "example.org"), (0, "b.co.uk")]
    messages = [Message("s:1", "s:1", False, *[None] * 6, {}, sources) for sources in (None, ["Cy"])]
    assert text.handles(messages, texts) == [(0, "s:bob"), (0, "s:dee"), (1, "s:cy")]


@given(st.lists(st.one_of(st.none(), st.integers(0, 11)), min_size=1, max_size=10))
def test_any_reply_chains_settle_into_threads_without_circles(parents):
    table = pl.DataFrame(
        [(str(i), None if p is None else str(p), None) for i, p in enumerate(parents)],
        schema=dict.fromkeys(("id", "parent", "thread"), pl.String),
        orient="row",
    )
    settled = threads.settle(table)
    parent = dict(settled.select("id", "parent").rows())
    for id, thread in settled.select("id", "thread").rows():
        for _ in parents:
            id = parent.get(id) or id
        assert id == thread and parent.get(id) is None
    assert settled.equals(threads.settle(table.reverse()))


def test_a_chain_100_000_deep():
    messages, _ = read(pl.DataFrame({"id": range(100_000), "parent": [None, *range(99_999)], "text": "x"}))
    assert {message.thread for message in messages.values()} == {"default:0"}


copy = st.builds(
    lambda author, edited, words, votes: Message(
        "s:1", "s:1", False, None, author, 5, edited, words, None, {"x_v": votes}
    ),
    st.sampled_from([None, "s:ann"]),
    st.sampled_from([None, 10, 20]),
    st.sampled_from([None, "a", "b", "longer"]),
    st.integers(0, 3),
)


@given(copy, copy, copy)
def test_copies_merge_alike_in_any_order(a, b, c):
    def merge(*each):
        return copies.merge([Version([], copy) for copy in each])

    merged = merge(a, b, c)
    assert merged == merge(c, b, a) == merge(b, merged, a, c)
    assert merged.edited_at == max((m.edited_at for m in (a, b, c) if m.edited_at), default=None)
    assert merged.text or not any(m.text for m in (a, b, c) if m.edited_at == merged.edited_at)
