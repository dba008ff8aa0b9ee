"""Templates. Whatever they are given is escaped, so users' text stays text."""

import re
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from .. import sentences
from ..methods import METHODS
from .figures import Link

# Nothing runs and nothing is fetched, even if some text were ever taken for markup.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'self'"


def no_link(page: str, **parameters: Any) -> None:
    return None


def render(template: str, link: Link = no_link, **context: Any) -> str:
    return _environment().get_template(f"{template}.html").render(link=link, **context)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("factiongraph.views")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "shown": _shown,
        "percent": _percent,
        "inline": _inline,
        "plural": sentences.plural,
        "noun": sentences.noun,
    }
    style = Markup(files("factiongraph.views").joinpath("templates/style.css").read_text("utf-8"))
    environment.globals |= {"style": style, "policy": POLICY, "checks": sentences.checks, "known": METHODS}
    return environment


def _shown(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return f"{value:%d %b %Y, %H:%M}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 or value.is_integer() else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return f"{value:,}" if type(value) is int else str(value)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _inline(svg: str) -> Markup:
    """Matplotlib has escaped its text. A map's thousand links are for the mouse: the same are in lists."""
    return Markup(re.sub(r'<a xlink:href="([^"]*)"[^>]*>', r'<a href="\1" tabindex="-1">', svg))
