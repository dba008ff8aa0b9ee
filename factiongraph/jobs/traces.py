"""Taking a person out of what was worked out from the messages: stored runs, summaries, and others' reasons."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from ..graphdb import erasures, fits
from ..graphdb.archive import pack
from ..graphdb.connection import Transaction
from ..graphdb.lease import Writer
from ..ingest import language, references
from ..ingest.names import fold
from ..ingest.screens import ERASED
from ..methods import SUMMARIES
from ..results import Verdict

_WORDS = ("features", "spellings", "stems", "sites", "entities")
_IDS = ("threads", "Thread.id", "Wall.id")
_DERIVED = re.compile(r"(.*_)?factionName|factionAnswer|favouriteWall")


class Traces:
    """Finds a name, and the word, stem and entity that were made of it."""

    def __init__(self, names: Iterable[str], languages: Iterable[str], new_id: Callable[[str], str]) -> None:
        forms = {form for name in names for form in (name.lower(), fold(name))}
        for runs in [re.findall(r"[^\W\d_]{2,}", form) for form in forms]:
            if len(runs) == 1:
                forms.update([*runs, *(language.stemmer(code)(runs)[0] for code in languages)])
        self.forms, self._new_id = sorted(filter(None, forms), key=len, reverse=True), new_id
        # A name that could be an ordinary word counts only as a whole item of a list.
        ends = {True: r"(?![^\W_])", False: r"(?=$|[,;]|\.\w+$| \(faction| and [\d,]+ more)"}
        each = (re.escape(form) + ends[references.distinctive(form)] for form in self.forms)
        self._pattern = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(each)})")

    def scrub(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        return self._pattern.sub(ERASED, value) if isinstance(value, str) else value

    def clear_runs(self, writer: Writer, citizen: str, messages: Iterable[str]) -> None:
        theirs = {"Citizen": {citizen}, "Message": set(messages)}
        for fit in fits.about(writer.db):
            stored = fits.contents(writer.db, fit["id"], "model", "results", "diagnostics")
            kept = {
                node: np.flatnonzero([id not in gone for id in stored["results"].get(f"{node}.id", ())])
                for node, gone in theirs.items()
            }
            properties: dict[str, Any] = {part: pack(self._arrays(stored[part], kept)) for part in ("model", "results")}
            diagnostics = {
                k: self.scrub(v) if k in ("callResponse", "walls", "remarks") else v
                for k, v in stored["diagnostics"].items()
            }
            properties |= {"diagnostics": json.dumps(diagnostics), "groupNames": self.scrub(fit["groupNames"])}
            writer.commit(partial(fits.rewrite, id=fit["id"], properties=properties))

    def clear_summaries(self, tx: Transaction) -> None:
        def summary(key: str, value: Any) -> Any:
            if key == "centralThreads":
                return list(map(self._new_id, value))
            return value if key == "centralMessages" else self.scrub(value)

        def citizen(key: str, value: Any) -> Any:
            if key == "factionAnswer":
                verdict = Verdict.load(value)
                return verdict._replace(reasons=self.scrub(verdict.reasons)).dump()
            return self.scrub(value) if _DERIVED.fullmatch(key) else value

        for label in SUMMARIES:
            erasures.sweep(tx, label, self.forms, summary)
        erasures.sweep(tx, "Citizen", self.forms, citizen)
        for label in ("Import", "Run"):
            erasures.sweep(tx, label, self.forms, lambda key, v: self.scrub(v) if key in ("file", "scope") else v)

    def _arrays(self, arrays: dict[str, Any], kept: dict[str, np.ndarray]) -> dict[str, Any]:
        cleared = {}
        for key, value in arrays.items():
            if (rows := kept.get(key.partition(".")[0])) is not None:
                value = [value[row] for row in rows] if isinstance(value, list) else value[rows]
            if key in _WORDS or key == "Citizen.factionName":
                value = self.scrub(value)
            elif key in _IDS:
                value = list(map(self._new_id, value))
            elif key == "aliases":
                value = [entity for entity in value if self.scrub(entity) == entity]
            cleared[key] = value
        return cleared
