"""The whole job on a generated debate, scored against what was planted."""

import tempfile
from dataclasses import dataclass
from filecmp import cmp
from pathlib import Path
from shutil import copyfile

from .. import api
from ..errors import InputError
from ..findings import Findings
from ..graphdb import imports
from ..jobs.evaluate import Evaluation
from . import debate

_SOURCE = "demo"
_SCORED = {"faction": "sides", "cluster": "issues", "community": "sides"}


@dataclass
class Outcome:
    findings: Findings
    scores: list[tuple[str, Evaluation]]  # what was planted, and how well a label recovers it


def run(
    folder: Path, workspace: Path | None = None, size: int = 3000, seed: int = 0, *, progress: bool = False
) -> Outcome:
    """Running it again changes nothing. It overwrites no other file, and joins no other study."""
    with tempfile.TemporaryDirectory() as scratch:
        debate.write(Path(scratch), size, seed)
        fresh = sorted(Path(scratch).iterdir())
        if any((folder / file.name).exists() and not cmp(file, folder / file.name, shallow=False) for file in fresh):
            raise InputError(f"{folder} holds other data, or another demo. Choose another folder with --folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for file in fresh:
            copyfile(file, folder / file.name)
    with api.open(workspace or folder / ".factiongraph", progress=progress) as graph:
        if any(item["source"] != _SOURCE for item in imports.listing(graph.database())):
            raise InputError(f"{graph.location} holds a study. The demo needs a workspace of its own.")
        findings = graph.analyze(folder / "messages.csv", source=_SOURCE)
        found = {result.label for result in findings.results.values() if result.groups}
        scored = [(name, by) for by, name in _SCORED.items() if by in found]
        return Outcome(findings, [(name, graph.evaluate(folder / f"{name}.csv", by)[0]) for name, by in scored])
