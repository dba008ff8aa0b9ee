"""Running the methods on what is stored, and publishing their results together."""

import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import metadata

from .. import memory
from ..analytics import keywords
from ..errors import InputError, TooLittleData, require_choice
from ..findings import Findings
from ..graphdb import fits, holdings, publish, schema, similar
from ..graphdb.connection import Database
from ..graphdb.lease import Writer
from ..ingest.members import Members
from ..methods import DEFAULTS, METHODS
from ..progress import Progress
from ..results import Corpus, Result
from ..settings import Settings, read_by
from . import checks, lineage, methods, privacy, study
from .slices import Slice

_LEAST_CITIZENS, _LEAST_ROWS = 4, 6
_LIBRARIES = ("factiongraph", "numpy", "scipy", "scikit-learn", "scikit-network", "spacy", "neo4j")


@dataclass
class Request:
    """With no `methods`, the defaults run that have evidence. `fresh` takes nothing over from earlier runs."""

    methods: Sequence[str] = ()
    settings: Settings = field(default_factory=Settings)
    known: Members | None = None
    part: Slice = field(default_factory=Slice)
    fresh: bool = False
    quick: bool = False  # leaves out the checks that fit again

    def __post_init__(self) -> None:
        """Refuse bad settings before any slow work."""
        for method in self.methods:
            require_choice("method", method, tuple(METHODS))
        if self.known and self.methods and "factions" not in self.methods:
            raise InputError("--known steers the faction model. Add --method factions.")
        require_choice("keyword score", self.settings.keyword_score, keywords.SCORES)
        if not 0 <= self.settings.seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {self.settings.seed}.")
        self.settings.of(self.methods)
        for method in self.chosen:
            methods.module(method).estimator(self.settings).check_settings()

    @property
    def chosen(self) -> list[str]:
        """In the order of fitting."""
        first, *others = METHODS
        return [method for method in (*others, first) if method in (self.methods or DEFAULTS)]


def analyze(writer: Writer, request: Request, progress: Progress) -> Findings:
    db, settings, part = writer.db, request.settings, request.part
    counts, actors = holdings.counts(db), holdings.actors(db)
    if actors == "Wall":
        counts["citizens"] = counts["walls"]
    _require_enough(counts, request)
    if part.whole:
        memory.require_room(counts["messages"] + counts["links"], counts["citizens"])
    learn = bool(set(request.chosen) & set(DEFAULTS))  # the other methods make no use of names
    data = study.read(
        db, progress, writer=writer, learn=learn, comments_only=settings.comments_only, seed=settings.seed, part=part
    )
    schema.index_text(db)  # the server builds it meanwhile, on the core that the fits often leave idle
    counts["entities"] = len(data.corpus.entities)
    if not part.whole:
        _require_enough(counts := _counts(data.corpus), request)
        memory.require_room(counts["messages"] + counts["links"], counts["citizens"])
    if known := request.known:
        known.forms = privacy.forms(db, list(known.classes))
        data.known = known.match(data.matrices.citizens, data.corpus.citizens["name"].to_list())
        if absent := len(known) - len(data.known):
            where = "graph" if part.whole else "slice"
            progress.notice(f"{absent:,} of the {len(known):,} members in {known.file} are not in the {where}.")
    recorded = json.dumps({name: str(v) if v == float("inf") else v for name, v in settings.of(request.chosen).items()})
    data.number = fits.next_number(db)
    if not request.fresh:
        for method in request.chosen:
            data.lineages[method] = lineage.read(db, method, recorded, part.save_as, part.whole)
    results, passed_over = _fit(data, request, progress)
    with progress.step("Checking the groups"):
        checks.add(results, data, settings, quick=request.quick)
    findings = Findings("", counts, results, passed_over, db.location.option(), str(part), part.save_as, actors)
    if not (part.whole or part.save_as):
        return findings

    findings.run = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"
    run = {
        "id": findings.run,
        "number": data.number,
        "methods": list(results),
        "allMethods": not request.methods,
        "scope": str(part),
        "savedAs": part.save_as,
        "actors": actors,
        "quick": request.quick,
        "seed": settings.seed,
        "settings": recorded,
        "versions": json.dumps({name: metadata.version(name) for name in _LIBRARIES}),
        "languages": data.words.languages if data.words.stems else [],
        "dataRevision": schema.marker(db)["dataRevision"],
        **counts,
    }
    with progress.step("Writing labels"):
        measures = data.measures()
        del data  # the server needs its memory
        memory.give_back()
        publish.publish(writer, run, list(results.values()), measures, continues=not request.fresh)
        memory.give_back()
    for result in results.values():
        if result.similar is not None and not part.save_as and actors == "Citizen":
            with progress.step("Writing SIMILAR_TO"):
                similar.replace(writer, result.similar)
    return findings


def again(db: Database) -> list[Request]:
    """What gave the current labels, with its settings and known members: a request for each run. Else the defaults."""
    runs: dict[str, list[dict]] = {}
    for fit in (current := fits.about(db, current=True)):
        runs.setdefault(fit["run"], []).append(fit)
    requests = []
    for own in runs.values():
        names, recorded = [fit["method"] for fit in own], json.loads(own[0]["runSettings"])
        recorded = {name: value for name, value in recorded.items() if name in read_by([*DEFAULTS, *names])}
        recorded["text_weight"] = float(recorded["text_weight"])
        known = fits.known_members(db) if "factions" in names else {}
        every = own[0]["allMethods"] and len({fit["run"] for fit in current if fit["method"] in DEFAULTS}) == 1
        members = Members("the last run", known) if known else None
        requests.append(Request(() if every else names, Settings(**recorded), members, quick=bool(own[0]["quick"])))
    return requests or [Request()]


def _fit(data: study.Study, request: Request, progress: Progress) -> tuple[dict[str, Result], dict[str, str]]:
    """The results, and what each method that has none lacks."""
    results, passed_over = {}, {}
    for method in request.chosen:
        try:
            with progress.step(f"Fitting {method}"):
                results[method] = methods.module(method).run(data, request.settings)
                memory.give_back()
        except TooLittleData as lack:
            passed_over[method] = str(lack)
    if passed_over and (request.methods or not any(result.groups for result in results.values())):
        lacks = "\n".join(f"  {method}: {lack}" for method, lack in passed_over.items())
        fewer = ", or ask for fewer groups with --k" * bool(set(passed_over) & set(DEFAULTS))
        raise TooLittleData(f"Too little data to find groups.\n{lacks}\nNo label was changed. Ingest more{fewer}.")
    return results, passed_over


def _counts(corpus: Corpus) -> dict[str, int]:
    tables = ("citizens", "threads", "messages", "walls", "entities")
    return {name: len(getattr(corpus, name)) for name in tables} | {"links": sum(m.nnz for m in corpus.links.values())}


def _require_enough(counts: dict[str, int], request: Request) -> None:
    settings = request.settings
    if not counts["messages"] + counts["links"]:
        if counts["citizens"]:
            raise TooLittleData(
                f"The {counts['citizens']:,} citizens have no messages or links, so there are no interactions to "
                "cluster.\nWhat was loaded is kept. Add some, and analyze again."
            )
        raise TooLittleData("The graph is empty. Give a file to analyze: factiongraph analyze FILE")
    if settings.grain in ("thread", "wall") and not set(request.chosen) & set(DEFAULTS):
        return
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
