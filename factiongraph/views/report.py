"""The report: one HTML file that needs nothing else."""

import html
import os
from pathlib import Path
from typing import Any

lazy import pandas as pd

from ..errors import InputError
from ..jobs.discretion import without_citizens
from ..jobs.overview import Overview
from . import pages, prose
from .figures import Link, exhibits, figures
from .palette import Palette

_SIGNATURE = b'<meta name="generator" content="factiongraph">'


class Report:
    """`findings` are its opening sentences, and `figures` its charts by name. In a notebook it draws itself."""

    def __init__(self, overview: Overview, *, names: bool, link: Link = pages.no_link) -> None:
        self._overview = overview = overview if names else without_citizens(overview)
        self._names, self._link = names, link
        self.findings, self.figures = prose.findings(overview), figures(overview, link)

    @property
    def html(self) -> str:
        return self.render("report")

    def tables(self) -> dict[str, pd.DataFrame]:
        """The numbers behind it, by the library's question."""
        return {name: pd.DataFrame(rows) for name, rows in self._overview.answers.items() if rows}

    def save(self, file: str | os.PathLike[str], figures: str | os.PathLike[str] | None = None) -> Path:
        """With `figures`, each chart also goes to that folder as SVG. Only an earlier report is ever replaced."""
        path = writable(file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.html, encoding="utf-8")
        for figure in self.figures.values() if figures else ():
            (folder := Path(figures or "").expanduser()).mkdir(parents=True, exist_ok=True)
            (folder / f"{figure.name}.svg").write_text(figure.svg, encoding="utf-8")
        return path

    def render(self, template: str, **more: Any) -> str:
        overview = self._overview
        paragraph, citations = prose.methods(overview)
        return pages.render(
            template,
            self._link,
            overview=overview,
            lead=overview.lead,
            palette=Palette(overview.lead.label, overview.lead.groups),
            headline=prose.headline(overview),
            scope=prose.scope(overview),
            findings=self.findings,
            figures=self.figures,
            exhibits={each.method: exhibits(each) for each in overview.found},
            left_out=prose.left_out(overview),
            methods=paragraph,
            citations=citations,
            names=self._names,
            **more,
        )

    def _repr_html_(self) -> str:
        frame = 'title="Report" style="width: 100%; height: 48rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "\n".join(self.findings)


def writable(file: str | os.PathLike[str]) -> Path:
    path = Path(file).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if _SIGNATURE not in stream.read(1000):
                raise InputError(f"{path} exists, and is no earlier report. Choose another file with --output.")
    return path
