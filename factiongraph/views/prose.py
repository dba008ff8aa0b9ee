"""The report's findings, and its account of the methods, in plain sentences."""

import json
import re
from typing import Any

from .. import sentences
from ..findings import describe
from ..jobs.methods import module
from ..jobs.overview import Overview
from ..jobs.remarks import UNSTABLE
from ..methods import DEFAULTS
from ..results import CurrentFit
from ..settings import read_by
from .palette import Palette

_WORKS = (
    "van der Maaten and Hinton (2008). Visualizing data using t-SNE. Journal of Machine Learning Research.",
    "Monroe, Colaresi and Quinn (2008). Fightin' words. Political Analysis.",
)


def headline(overview: Overview) -> str:
    lead, factions = overview.lead, overview.of("factions")
    if factions and not factions.groups:
        return f"No clear factions among {factions.run['citizens']:,} {factions.units}"
    total = lead.run["citizens"] if lead.on == "Citizen" else sum(group["size"] for group in lead.groups)
    weak = "weak " * (lead is factions and not _has_grounds(lead))
    return f"{len(lead.groups)} {weak}{_called(lead)} among {total:,} {lead.units}"


def scope(overview: Overview) -> str:
    whole = overview.answers["overview"][0]
    counts = describe({name: whole[name] for name in ("messages", "threads", "walls", "links")})
    return counts + (", from {0.day} {0:%b %Y} to {1.day} {1:%b %Y}".format(*overview.span) if overview.span else "")


def findings(overview: Overview) -> list[str]:
    lead, factions, said = overview.lead, overview.of("factions"), []
    verdict = [_untechnical(remark) for remark in factions.diagnostics.get("remarks", ())[:1]] if factions else []
    if lead is not factions:
        said += verdict or ["There are no clear factions."] * bool(factions)
        said += sentences.checks("faction", factions.diagnostics) if factions else []
    if lead.groups:
        said.append(_groups(lead, instead=bool(factions) and lead is not factions))
    if lead is factions:
        said += verdict
    said += sentences.checks(lead.label, lead.diagnostics)
    palette = Palette(lead.label, lead.groups)
    if shaky := [palette.name(group["id"]) for group in lead.groups if group.get("stability", 1) < UNSTABLE]:
        which = sentences.listed(shaky) if len(shaky) < 5 else f"{len(shaky)} of the factions"
        said.append(f"{which} changed much when part of the evidence was left out, and should not be trusted.")
    for top in (row for row in overview.answers["concentration"] if row["topPercent"] == 10):
        said.append(
            f"The most active tenth of those who write account for {top['shareOfMessages']:.0%} of the messages."
        )
    if overview.changed:
        said.append(f"{overview.changed:,} messages or links have changed since this was worked out.")
    if "remarks" not in lead.diagnostics:
        said.append("This run stored no map and no checks. The next analyze will.")
    return said


def left_out(overview: Overview) -> list[str]:
    said = [f"{count:,} rows of the files: {reason}" for reason, count in overview.skipped.most_common()]
    gaps = [row for row in overview.answers["gaps"] if row["count"] and "faction" not in row["gap"]]
    said += [f"{row['count']:,} {row['gap']} ({_share(row['count'] / row['total'])})" for row in gaps]
    if overview.unlabelled and (lead := overview.lead).groups:
        said.append(
            f"{overview.unlabelled:,} {lead.units} without a {sentences.noun(lead.label)}, for lack of evidence"
        )
    return said


def methods(overview: Overview) -> tuple[str, list[str]]:
    """A paragraph with every setting, and the works that it cites."""
    said, runs = [], {each.run["id"]: each.run for each in overview.found}
    for each in overview.found:
        said.append(module(each.method).CREDIT)
        if known := each.settings.get("known"):
            said.append(f"The sides of {known:,} members were given in advance.")
    said.append(
        "Keywords are ranked as the setting keyword score says; log-odds is the z-score of Monroe and others (2008). "
        "The map is laid out by t-SNE (van der Maaten and Hinton 2008)."
    )
    for run in runs.values():
        versions = ", ".join(f"{name} {version}" for name, version in json.loads(run["versions"]).items())
        languages = f" Words were read as {sentences.listed(run['languages'])}." * bool(run.get("languages"))
        said.append(
            f"Run {run['id']} of {run['at'].day} {run['at']:%B %Y} had the settings "
            f"{_settings(json.loads(run['settings']), run['methods'])}, with {versions}.{languages}"
        )
    works = [*_WORKS, *(work for each in overview.found for work in module(each.method).WORKS)]
    return " ".join(said), sorted(works, key=lambda work: work.removeprefix("van der "))


def _groups(lead: CurrentFit, *, instead: bool) -> str:
    total, groups = sum(group["size"] for group in lead.groups), _called(lead)

    def one(group: dict[str, Any]) -> str:
        about = f"“{group['name']}”" if group.get("named") else f"{sentences.noun(lead.label)} {group['id']}"
        words = "" if group.get("named") or not group["keywords"] else f", marked by “{group['name']}”"
        return f"{about} ({_share(group['size'] / total)}{words})"

    shown = sentences.listed([one(group) for group in lead.groups[:4]])
    opening = f"By another method, the {lead.units} still fall" if instead else f"The {lead.units} fall"
    if instead and lead.method == "pairgraphtext":
        opening = f"By where and what they write, the {lead.units} still fall"
    return f"{opening} into {len(lead.groups)} {groups}{'. The largest are' if len(lead.groups) > 4 else ':'} {shown}."


def _called(lead: CurrentFit) -> str:
    return sentences.noun(lead.label) if len(lead.groups) == 1 else sentences.plural(lead.label)


def _has_grounds(fit: CurrentFit) -> bool:
    return not "".join(fit.diagnostics.get("remarks", ())[:1]).startswith("These factions are weak")


def _untechnical(remark: str) -> str:
    """The tests' figures are given further down."""
    remark = remark.replace("holds up on held-out ties", "of the citizens explains who meets whom better than chance")
    return re.sub(r" \([^()]*z = [^()]*\)| Sides take z.*", "", remark)


def _settings(settings: dict[str, Any], methods: list[str]) -> str:
    shown = {True: "yes", False: "no", None: "automatic"}
    return ", ".join(
        f"{name.replace('_', ' ')}\u00a0=\u00a0{shown[value] if value is None or type(value) is bool else value}"
        for name, value in settings.items()
        if name in read_by([*methods, *DEFAULTS] if "factions" in methods else methods)  # which builds on those
    )


def _share(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"
