"""Constraints, indexes, and the marker node that says which format a database holds."""

from collections.abc import Callable, Iterable
from typing import Any

from ..errors import DatabaseError
from ..methods import SUMMARIES
from .connection import Database

FORMAT = 3
MARKER = "(marker:FactionGraph {id: 'marker'})"
KEYED = (
    *("FactionGraph", "Citizen", "Message", "Thread", "Wall", "Entity", "Site", "Handle"),
    *("Import", "Run", "Fit", *SUMMARIES, "MessageVersions", "CitizenFacts", "Erasure"),
)
_INDEXED = (
    *(("Citizen", "name"), ("Citizen", "handle"), ("Message", "awaitsParent"), ("Thread", "unsettled")),
    *(("Fit", "current"), ("Import", "sha256"), ("CitizenFacts", "citizen"), ("CitizenFacts", "awaits")),
)
_SEARCH = """CREATE FULLTEXT INDEX messageText IF NOT EXISTS FOR (m:Message) ON EACH [m.text]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'standard-no-stop-words'}}"""


def marker(db: Database) -> dict[str, Any]:
    """The marker's properties; none if nothing was ever written."""
    rows = db.read(f"MATCH {MARKER} RETURN properties(marker)")
    return rows[0][0] if rows else {}


def check(db: Database) -> dict[str, Any]:
    """Refuse a database that is someone else's, or in a newer format. Returns the marker's properties."""
    found = marker(db)
    if not found:
        ours = [*KEYED, "Post", "Comment"]
        known = db.read("CALL db.labels() YIELD label WHERE label IN $ours RETURN label", ours=ours)
        used = [label for (label,) in known if db.read(f"MATCH (n:{label}) RETURN 1 LIMIT 1")]
        if used and not (found := marker(db)):  # another command may have begun meanwhile
            raise DatabaseError(
                f"{db.location} has {used[0]} nodes that factiongraph did not write, so it was left untouched. "
                "Use an empty database, or a workspace of its own."
            )
    if found.get("format", FORMAT) > FORMAT:
        raise DatabaseError(
            f"{db.location} is in format {found['format']}, and this factiongraph reads up to {FORMAT}. "
            "It was left untouched. Upgrade factiongraph."
        )
    return found


def prepare(db: Database) -> None:
    """Make the database ours. The marker comes last, so an interrupted start is completed by the next."""
    if check(db):
        return
    define(db)
    create = f"MERGE {MARKER} ON CREATE SET marker.format = $format, marker.revision = 0, marker.dataRevision = 0"
    db.transact(lambda tx: tx.run(create, format=FORMAT).consume())


def define(db: Database) -> None:
    constraints = [
        f"CREATE CONSTRAINT factiongraph_{label}_id IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        for label in KEYED
    ]
    _define(db, constraints)
    index(db, _INDEXED)


def index(db: Database, properties: Iterable[tuple[str, str]]) -> None:
    names = {f"factiongraph_{n}_{p}": f"FOR (n:{n}) ON (n.{p})" for n, p in properties}
    _define(db, [f"CREATE INDEX {name} IF NOT EXISTS {what}" for name, what in names.items()])
    _await(db, list(names))


def create(db: Database, statements: list[str]) -> None:
    """Make the constraints and indexes that a backup lists, in a database that has none."""
    db.transact(lambda tx: [tx.run(statement).consume() for statement in statements])
    db.read("CALL db.awaitIndexes(36000)")


def is_ours(name: str) -> bool:
    """Of an index or a constraint."""
    return name.startswith("factiongraph_") or name == "messageText"


def index_text(db: Database) -> None:
    """Begin the full-text index. Building it after the first load is faster than keeping it up during that load."""
    if not db.read("SHOW FULLTEXT INDEXES YIELD name WHERE name = 'messageText' RETURN name"):
        _define(db, [_SEARCH])


def await_text_index(db: Database) -> None:
    """Begin it too if need be, as after a first load that was cut short."""
    index_text(db)
    _await(db, ["messageText"])


def consistent[T](db: Database, read: Callable[[], T]) -> T:
    """Reads are not snapshots, so repeat `read` until nothing was written during it."""
    while True:
        before = marker(db).get("revision")
        result = read()
        if marker(db).get("revision") == before:
            return result


def _await(db: Database, names: list[str]) -> None:
    """Only for these: someone else's index may be building, or have failed."""
    for (name,) in db.read(
        "SHOW INDEXES YIELD name, state WHERE name IN $names AND state <> 'ONLINE' RETURN name", names=names
    ):
        db.read("CALL db.awaitIndex($name, 36000)", name=name)


def _define(db: Database, statements: list[str], tries: int = 5) -> None:
    try:
        db.transact(lambda tx: [tx.run(statement).consume() for statement in statements])
    except DatabaseError as error:
        if not tries or "AlreadyExists" not in getattr(error.__cause__, "code", ""):
            raise
        _define(db, statements, tries - 1)  # another command made some of them at the same moment
