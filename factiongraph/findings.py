"""What an analysis found, as objects and as text for a person."""

import html
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

lazy import pandas as pd

from .methods import METHODS
from .records import Account
from .results import Result

_SHOWN_AS = {"Citizen": "name", "Wall": "name", "Thread": "title", "Message": "text"}
_MOST_SHOWN = 12
_WIDTH = 100


@dataclass(repr=False)
class Findings:
    """`print` it for the summary. `results[method]` has each method's groups, diagnostics and remarks."""

    run: str  # empty for a slice that was not saved
    counts: dict[str, int]
    results: dict[str, Result]
    passed_over: dict[str, str]  # method → what it lacked
    where: str  # the option that points a command at this graph, if it needs one
    scope: str = "all"
    saved_as: str | None = None
    actors: str = "Citizen"  # or "Wall", in a graph that has only links between walls
    imports: list[Account] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    draw: Callable[[], str | None] | None = field(default=None, compare=False)  # its pictures, while they are current

    def labels(self) -> pd.DataFrame:
        """A row for each citizen, by id, with what each method found. Or for each of whatever else they all group."""
        on = min(result.on for result in self.results.values())  # Citizen comes first
        tables = (r.properties[on].drop("factionAnswer", strict=False) for r in self.results.values() if r.on == on)
        return pd.concat([table.to_pandas().set_index("id") for table in tables], axis=1).convert_dtypes()

    def _repr_html_(self) -> str:
        return (self.draw and self.draw()) or f"<pre>{html.escape(repr(self))}</pre>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"draw": None}

    def groups(self, method: str) -> pd.DataFrame:
        """A row for each group that the method found."""
        return pd.DataFrame(self.results[method].groups or {"id": []}).set_index("id")

    def __repr__(self) -> str:
        if self.actors == "Wall":  # which have no words, so no word of a user's is changed
            text = replace(self, actors="Citizen", counts=self.counts | {"walls": 0}).__repr__()
            return text.replace("citizen", "wall").replace(":Citizen ", ":Wall ")
        scope = "" if self.scope == "all" else f" ({self.scope})"
        lines = [f"{f'Run {self.run}' if self.run else 'Slice'}{scope}: {describe(self.counts)}."]
        shown = [self.results[method] for method in METHODS if method in self.results]
        for result in shown:
            lines += ["", METHODS[result.method].heading, *(_wrap(remark, "  ") for remark in result.remarks)]
            lines += _groups(result, self.counts)
        for method, lack in self.passed_over.items():
            lines += ["", METHODS[method].heading, _wrap(f"Not run. {lack}", "  ")]
        if not self.run:
            lines += [
                "",
                "Nothing of this was written. To keep a slice's labels as NAME_faction and so on, add --save-as NAME.",
            ]
        elif first := next((result for result in shown if result.groups), None):
            label, id = f"{self.saved_as}_" * bool(self.saved_as) + first.label, first.groups[0]["id"]
            found = f"MATCH (c:{first.on} {{{label}: {id}}}) RETURN c.{_SHOWN_AS[first.on]}"
            cypher = f"{found} ORDER BY c.{label}Centrality DESC LIMIT 10"
            lines += [
                "",
                f"Next, see {'who' if first.on == 'Citizen' else 'what'} is most central in {label} {id}:",
                f"  factiongraph query {self.where}{self.where and ' '}'{cypher}'",
                *[f"For the pictures: factiongraph report {self.where}".strip()] * (not self.saved_as),
            ]
        return "\n".join(lines)


def describe(counts: dict[str, int]) -> str:
    singular = {"entities": "entity"}
    parts = [f"{n:,} {name if n > 1 else singular.get(name, name[:-1])}" for name, n in counts.items() if n]
    return ", ".join(parts) or "nothing"


def _groups(result: Result, counts: dict[str, int]) -> list[str]:
    lines = []
    groups = [group for group in result.groups if group["size"]]
    for group in groups[:_MOST_SHOWN]:
        lines.append(
            f"  {result.label} {group['id']}: {group['size']:,} {result.units} ({group['size'] / result.total:.0%})"
        )
        if "stability" in group:
            lines[-1] += f", mean confidence {group['confidence']:.0%}, stability {group['stability']:.2f}"
        if "stability" in group or group["named"]:
            lines.append(_wrap(group["name"], "      called   "))
        walls = [f"{wall} {share:.0%}" for wall, share in zip(group["walls"], group["wallShares"], strict=True)]
        details: dict[str, Any] = {"keywords": group["keywords"][:10], "names": group["names"][:6]}
        details["walls"] = walls if counts["walls"] > 1 else []
        lines += [_wrap(", ".join(items), f"      {title:<9}") for title, items in details.items() if items]
    if rest := groups[_MOST_SHOWN:]:
        members = sum(group["size"] for group in rest)
        nodes = METHODS[result.method].summary
        lines.append(f"  {len(rest)} more, with {members:,} {result.units} in all: see the {nodes} nodes.")
    for group in [group for group in result.groups if "threadCount" in group][:_MOST_SHOWN]:
        words = ", ".join(group["threadKeywords"][:7])
        lines.append(
            _wrap(words, f"  thread cluster {group['id']}: {group['threadCount']:,} threads{words and ', on '}")
        )
    for label, own in result.companions.items():
        worded = [node for node in own if "keywords" in node][:_MOST_SHOWN]
        lines += [_wrap(", ".join(node["keywords"][:10]), f"  {label} {node['id']}: ") for node in worded]
    return lines


def _wrap(text: str, lead: str) -> str:
    indent = " " * len(lead)
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False) or lead
