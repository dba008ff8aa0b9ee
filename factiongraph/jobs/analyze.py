"""Running the methods on what is stored, and publishing their results together."""

import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata

from ..analytics import keywords
from ..errors import InputError, TooLittleData, require_choice
from ..findings import Findings
from ..graphdb import publish, query, schema
from ..graphdb.lease import Writer
from ..ingest.members import Members
from ..progress import Progress
from ..records import Result
from ..settings import Settings
from . import clusters, communities, factions, study

# A method is a module with `estimator(settings)` and `run(study, settings)`. They run in this order.
METHODS = {"pairgraphtext": clusters, "similarity": communities, "factions": factions}
_LEAST_CITIZENS, _LEAST_ROWS = 4, 6
_LIBRARIES = ("factiongraph", "numpy", "scipy", "scikit-learn", "scikit-network", "spacy", "neo4j")


def check(methods: Sequence[str], settings: Settings, known: Members | None) -> None:
    """Refuse bad settings before any slow work."""
    for method in methods:
        require_choice("method", method, tuple(METHODS))
    if known and methods and "factions" not in methods:
        raise InputError("--known steers the faction model. Add --method factions.")
    require_choice("keyword score", settings.keyword_score, keywords.SCORES)
    if not 0 <= settings.seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {settings.seed}.")
    for module in METHODS.values():
        module.estimator(settings).check_settings()


def analyze(
    writer: Writer, methods: Sequence[str], settings: Settings, known: Members | None, progress: Progress
) -> Findings:
    """With no `methods`, run all for which there is evidence, and say what the others lack."""
    counts = query.counts(writer.db)
    _require_enough(counts, settings)
    data = study.read(writer.db, progress, writer=writer, comments_only=settings.comments_only, seed=settings.seed)
    counts["entities"] = len(data.corpus.entities)
    if known:
        data.known = known.match(data.matrices.citizens, data.corpus.citizens["name"].to_list())
        if absent := len(known) - len(data.known):
            progress.notice(f"{absent:,} of the {len(known):,} members in {known.file} are not in the graph.")
    results: dict[str, Result] = {}
    passed_over = {}
    for method, module in METHODS.items():
        if method in (methods or METHODS):
            try:
                with progress.step(f"Fitting {method}"):
                    results[method] = module.run(data, settings)
            except TooLittleData as lack:
                passed_over[method] = str(lack)
    if passed_over and (methods or not any(result.groups for result in results.values())):
        lacks = "\n".join(f"  {method}: {lack}" for method, lack in passed_over.items())
        raise TooLittleData(f"Too little data to find groups.\n{lacks}\nIngest more, or ask for fewer groups with --k.")

    run = {
        "id": f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}",
        "methods": list(results),
        "scope": "all",
        "seed": settings.seed,
        "settings": json.dumps({name: str(v) if v == float("inf") else v for name, v in asdict(settings).items()}),
        "versions": json.dumps({name: metadata.version(name) for name in _LIBRARIES}),
        "languages": data.words.languages if data.words.stems else [],
        "dataRevision": schema.marker(writer.db)["dataRevision"],
        **counts,
    }
    with progress.step("Writing labels"):
        publish.publish(writer, run, list(results.values()), data.measures())
    for result in results.values():
        if result.similar is not None:
            with progress.step("Writing SIMILAR_TO"):
                publish.replace_similar(writer, result.similar)
    return Findings(str(run["id"]), counts, results, passed_over, writer.db.location.option())


def _require_enough(counts: dict[str, int], settings: Settings) -> None:
    if not counts["messages"] + counts["links"]:
        raise TooLittleData("The graph is empty. Give a file to analyze: factiongraph analyze FILE")
    if counts["messages"] and not counts["citizens"]:
        raise TooLittleData("No message has an author. Load the file again with --map author=COLUMN.")
    if counts["citizens"] < _LEAST_CITIZENS or counts["messages"] + counts["links"] < _LEAST_ROWS:
        raise TooLittleData(
            f"Too little data to find groups: {counts['messages']} messages, {counts['links']} links and "
            f"{counts['citizens']} citizens. It takes at least {_LEAST_ROWS} messages or links among "
            f"{_LEAST_CITIZENS} citizens.\nWhat was loaded is kept. Add more, and analyze again."
        )
    if (groups := max(settings.k or 0, settings.kc or 0)) > counts["citizens"]:
        raise TooLittleData(f"{counts['citizens']:,} citizens are too few for {groups:,} groups. Lower --k.")
