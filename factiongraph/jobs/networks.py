"""The network of citizens as GEXF or GraphML. Gephi merges parallel edges, so a pair has one, with each kind on it."""

from pathlib import Path
from typing import Any

import polars as pl
from lxml import etree

_NOT_IN_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]"
_TYPES = {pl.Int64: "long", pl.Float64: "double", pl.Boolean: "boolean"}


def write(path: Path, format: str, nodes: pl.DataFrame, ties: pl.DataFrame) -> None:
    edges = ties.group_by("source", "target", maintain_order=True).agg(
        pl.col("weight").sum(),
        *(pl.col("weight").filter(kind=kind).first().alias(f"{kind} weight") for kind in ties["kind"].unique().sort()),
    )
    nodes = nodes.drop("label", strict=False).with_columns(nodes.select(pl.col("^label$").alias("x_label")))
    nodes, edges = _as_xml(nodes.rename({"name": "label"})), _as_xml(edges)
    with path.open("wb") as stream, etree.xmlfile(stream, encoding="utf-8") as out:
        out.write_declaration()
        (_gexf if format == "gexf" else _graphml)(out, nodes, edges)


def _as_xml(table: pl.DataFrame) -> pl.DataFrame:
    names = pl.Series(table.columns).str.replace_all(_NOT_IN_XML, "\ufffd")
    table = table.with_columns(pl.col(pl.String).str.replace_all(_NOT_IN_XML, "\ufffd"))
    return table.rename(dict(zip(table.columns, names, strict=True)))


def _gexf(out: Any, nodes: pl.DataFrame, edges: pl.DataFrame) -> None:
    parts = {
        "node": (nodes, ("id", "label")),
        "edge": (edges.with_row_index("id"), ("id", "source", "target", "weight")),
    }
    with (
        out.element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2"),
        out.element("graph", defaultedgetype="directed", mode="static"),
    ):
        for kind, (table, own) in parts.items():
            with out.element("attributes", {"class": kind, "mode": "static"}):
                for number, (name, dtype) in enumerate(table.drop(own).schema.items()):
                    out.write(etree.Element("attribute", id=f"{kind[0]}{number}", title=name, type=_type(dtype)))
        for kind, (table, own) in parts.items():
            with out.element(f"{kind}s"):
                for row in table.select(*own, pl.exclude(own)).cast(pl.String).iter_rows():
                    element = etree.Element(kind, {key: cell or "" for key, cell in zip(own, row, strict=False)})
                    values = etree.SubElement(element, "attvalues")
                    for number, cell in enumerate(row[len(own) :]):
                        if cell is not None:
                            etree.SubElement(values, "attvalue", {"for": f"{kind[0]}{number}", "value": cell})
                    out.write(element, "\n")


def _graphml(out: Any, nodes: pl.DataFrame, edges: pl.DataFrame) -> None:
    parts = {"node": (nodes, ("id",)), "edge": (edges, ("source", "target"))}
    with out.element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns"):
        keys = {}
        for kind, (table, own) in parts.items():
            for number, (name, dtype) in enumerate(table.drop(own).schema.items()):
                # Gephi knows a label and a weight by the key's id.
                keys[kind, number] = (
                    name if (kind, name) in (("node", "label"), ("edge", "weight")) else f"{kind[0]}{number}"
                )
                declared = {"id": keys[kind, number], "for": kind, "attr.name": name, "attr.type": _type(dtype)}
                out.write(etree.Element("key", declared))
        with out.element("graph", edgedefault="directed"):
            for kind, (table, own) in parts.items():
                for row in table.select(*own, pl.exclude(own)).cast(pl.String).iter_rows():
                    element = etree.Element(kind, dict(zip(own, row, strict=False)))
                    for number, cell in enumerate(row[len(own) :]):
                        if cell is not None:
                            etree.SubElement(element, "data", key=keys[kind, number]).text = cell
                    out.write(element, "\n")


def _type(dtype: Any) -> str:
    return _TYPES.get(dtype.base_type(), "string")
