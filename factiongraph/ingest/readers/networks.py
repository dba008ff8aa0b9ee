"""Networks: GraphML, GEXF, GML and bare edge lists. An undirected edge is a link each way."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

lazy import networkx

from ...errors import InputError
from ..facts import who_column
from ..files import limits
from ..files.file import File, Record
from ..files.xmls import Element, XmlFile, tag
from .base import Item, Member, Reader, Tie

_DRAWING = ("x", "y", "z", "r", "g", "b", "size", "color", "graphics")
_COMMENT = ("#", "%")
_NUMBER = re.compile(r"-?[\d.]+(?:[eE][-+]?\d+)?")
_WEIGHT = re.compile(r"\{.*?['\"]weight['\"]: ([^,}]+)")


class Edge(NamedTuple):
    source: str
    target: str
    directed: bool
    attributes: Record


class Network(Reader):
    """A node is known by its label where each has one of its own, so that it is the same citizen in other files."""

    source = None
    fields = "source = an edge's source; target = its target; weight = its weight; facts = a node's attributes"

    def scope_of(self, file: File) -> Hashable:
        return file.path

    def parts(self, file: File) -> Iterator[Edge | tuple[str, Record]]:
        """Edges, and (id, attributes) for each node."""
        raise NotImplementedError

    def records(self, file: File) -> Iterator[Member | Edge]:
        nodes, edges = {}, []
        for part in self.parts(file):
            if isinstance(part, Edge):
                edges.append((file.ledger.line, part))
            else:
                facts = {key: value for key, value in part[1].items() if key not in _DRAWING}
                labels = [facts.pop(key) for key in ("label", "Label", "name") if facts.get(key) not in (None, "")]
                nodes[part[0]] = (str(labels[0]) if labels else part[0], facts)
        distinct = len({label for label, _ in nodes.values()}) == len(nodes)
        self._people = {id: (label, None if distinct else id) for id, (label, _) in nodes.items()}
        yield from (Member(*self._people[id], facts) for id, (_, facts) in nodes.items())
        for file.ledger.line, edge in edges:
            yield edge

    def rows(self, record: Member | Edge) -> Iterator[Item]:
        if isinstance(record, Member):
            yield record
            return
        a, b = (self._people.get(end, (end, None)) for end in record[:2])
        own = {key.lower(): value for key, value in record.attributes.items()}
        weight, kind = own.get("weight", own.get("value")), own.get("kind") or own.get("relation") or "link"
        for source, target in [(a, b)] if record.directed or a == b else [(a, b), (b, a)]:
            yield Tie(source[0], target[0], kind, weight, None, source[1], target[1])


class GraphMl(Network):
    name = "graphml"

    def recognises(self, file: File) -> bool:
        return file.root == "graphml"

    def parts(self, file: File) -> Iterator[Edge | tuple[str, Record]]:
        assert isinstance(file, XmlFile)
        names: dict[str, str] = {}
        defaults: dict[str, Record] = {"node": {}, "edge": {}}
        for element in file.elements("key", "node", "edge"):
            if (kind := tag(element)) == "key":
                names[element.get("id")] = name = element.get("attr.name") or element.get("id")
                if (usual := element.findtext("{*}default")) and element.get("for") in defaults:
                    defaults[element.get("for")][name] = usual
                continue
            own = dict(defaults[kind])
            for data in (child for child in element if tag(child) == "data"):
                drawn = data.findtext(".//{*}NodeLabel") if len(data) else None  # yEd keeps a label in its drawing
                own["label" if drawn else names.get(data.get("key"), "data")] = drawn or (data.text or "").strip()
            if kind == "node":
                yield element.get("id"), own
            else:
                default = element.getparent().get("edgedefault") != "undirected"
                yield _edge(element, element.get("directed", str(default)).lower() in ("true", "1"), own)


class Gexf(Network):
    name = "gexf"

    def recognises(self, file: File) -> bool:
        return file.root == "gexf"

    def parts(self, file: File) -> Iterator[Edge | tuple[str, Record]]:
        assert isinstance(file, XmlFile)
        names: dict[tuple[str, str], str] = {}
        for element in file.elements("attribute", "node", "edge"):
            if (kind := tag(element)) == "attribute":
                names[element.getparent().get("class"), element.get("id")] = element.get("title")
                continue
            values = ((v.get("for") or v.get("id"), v.get("value")) for v in element.iterfind("{*}attvalues/*"))
            own = {names.get((kind, key)) or key: value for key, value in values}
            own |= {key: element.get(key) for key in ("label", "weight", "kind") if element.get(key)}
            if kind == "node":
                yield element.get("id"), own
            else:
                default = element.getparent().getparent().get("defaultedgetype", "undirected")
                yield _edge(element, element.get("type", default) == "directed", own)


class Gml(Network):
    name = "gml"
    _OPENING = re.compile(r"(?m)^\s*graph\s*\[")

    def recognises(self, file: File) -> bool:
        opening = file.kind == "text" and self._OPENING.search(file.start[:5000])
        return bool(opening and re.search(r"\bnode\s*\[", file.start))

    def parts(self, file: File) -> Iterator[Edge | tuple[str, Record]]:
        with file.stream() as stream:
            content = stream.read(limits.RECORD + 1)
            limits.check_record(file.name, len(content), content.count(b"["))
            # Published files repeat edges, which NetworkX takes only in a multigraph.
            text = re.sub(r"\bmultigraph\s+\d", "", file.decoded(content, None))
            try:
                graph = networkx.parse_gml(self._OPENING.sub(r"\g<0> multigraph 1 ", text, count=1), label=None)
            except (networkx.NetworkXError, TypeError, AttributeError) as error:
                raise InputError(f"{file.name} is not valid GML ({error}). Mend it, or export it again.") from None
        file.ledger.line = 1
        for id, attributes in graph.nodes(data=True):
            yield str(id), attributes
        for file.ledger.line, (a, b, attributes) in enumerate(graph.edges(data=True), 1):
            yield Edge(str(a), str(b), graph.is_directed(), attributes)


class EdgeList(Reader):
    name, source = "edge-list", None
    fields = "source = column 1; target = column 2; weight = column 3, unless it is a time"

    def recognises(self, file: File) -> bool:
        """Two columns without a header could as well be people and their labels, or people and their words."""
        lines = file.start.splitlines()[: -1 if len(file.head) > 200_000 else None] if file.kind == "text" else []
        rows = list(islice(filter(None, map(_cells, lines)), 2000))
        if not rows or file.fields_in(file.header) or (len(rows) < 2 and not _numbers(rows[0])):
            return False
        shaped = [row for row in rows if 2 <= len(row) <= 4 and _numbers(row[2:]) and len(row[0] + row[1]) < 400]
        if rows[0] not in shaped[:1] or len(shaped) < 0.95 * len(rows):
            return False
        first, second = ({row[n] for row in shaped[1:]} for n in (0, 1))
        if all(_numbers(row) for row in shaped[1:]):
            is_header = not _numbers(rows[0])
        else:
            known = {*rows[0][:2]} & (first | second) or len({re.sub(r"\d+", "0", cell) for cell in rows[0][:2]}) == 1
            is_header = not known and bool(who_column(rows[0]) or re.search("[,;\t|]", lines[0]))
        once_each = len(first) == len(shaped) - 1
        are_labels = once_each and (len(second) * 5 < len(first) or not (first & second or _numbers(rows[0])))
        return not is_header and not (are_labels and len(rows) > 2)

    def scope_of(self, file: File) -> Hashable:
        return file.path

    def records(self, file: File) -> Iterator[list[str]]:
        self._both_ways = bool(re.search(r"(?im)^(?:#.*\bundirected\b|%\s*sym\b)(?!.*saved once)", file.start[:2000]))
        two_kinds, ledger = re.match(r"%\s*bip\b", file.start), file.ledger  # KONECT numbers each kind from 1
        for ledger.line, line in enumerate(file.lines(), 1):
            if cells := _cells(line):
                yield [cells[0], *(f"right {cell}" for cell in cells[1:2]), *cells[2:]] if two_kinds else cells

    def rows(self, cells: list[str]) -> Iterator[Item]:
        if len(cells) < 2:
            raise KeyError("a second name")
        weight: Any = cells[2] if len(cells) > 2 and not re.fullmatch(r"\d{9,}(\.\d*)?", cells[2]) else None
        yield Tie(cells[0], cells[1], weight=weight)
        if self._both_ways:
            yield Tie(cells[1], cells[0], weight=weight)


def _edge(element: Element, directed: bool, attributes: Record) -> Edge:
    return Edge(element.get("source"), element.get("target"), directed, attributes)


def _cells(line: str) -> list[str]:
    """NetworkX writes an edge's attributes after it, in braces. Names hold spaces only if something else parts them."""
    if (line := line.strip()).startswith(_COMMENT):
        return []
    line, weight = line.partition(" {")[0], _WEIGHT.search(line) if "{" in line else None
    cells = re.split(r"\s*[,;\t|]\s*", line) if re.search(r"[,;\t|]", line) else line.split()
    return [cell.strip('"') for cell in cells if cell] + ([weight[1]] if weight else [])


def _numbers(cells: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))
