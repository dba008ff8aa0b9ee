"""What the graph holds, and how far its labels lag behind."""

from datetime import UTC, datetime
from typing import Any

from ..graphdb import fits, holdings, imports, schema
from ..graphdb.connection import Database

REFIT_AT = 0.1  # the share of a run's messages and links, or of its citizens, that may change before it is due again


def status(db: Database, refit_at: float = REFIT_AT) -> dict[str, Any]:
    marker, counts = schema.marker(db), holdings.counts(db)
    runs = [
        {"method": method, **_staleness(run, marker, counts, refit_at)}
        for run in fits.runs(db)
        for method in run["current"]
    ]
    return {
        "format": marker.get("format"),
        "pseudonyms": marker.get("pseudonyms", False),
        "counts": counts,
        "imports": imports.listing(db),
        "runs": sorted(runs, key=lambda run: run["method"]),
        "refitAt": refit_at,
        "refit": any(run["refit"] for run in runs) if runs else bool(counts["messages"] + counts["links"]),
    }


def _staleness(run: dict[str, Any], marker: dict[str, Any], counts: dict[str, int], refit_at: float) -> dict[str, Any]:
    rows = run["messages"] + run["links"]
    counted = marker["dataRevision"] - run["dataRevision"]
    changed = max(counted, abs(counts["messages"] + counts["links"] - rows))  # a user's own Cypher is not counted
    newcomers = max(0, counts["citizens"] - run["citizens"])
    share = max(changed / max(1, rows), newcomers / max(1, run["citizens"]))
    return {
        "run": run["id"],
        "at": run["at"],
        "days": round((datetime.now(UTC) - run["at"]).total_seconds() / 86_400, 1),
        "stale": changed > 0 or "unfinished" in run,
        "changed": changed,
        "newcomers": newcomers,
        "share": round(share, 4),
        "refit": (changed > 0 and share >= refit_at) or "unfinished" in run,
    }
