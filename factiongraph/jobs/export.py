"""Writing the graph to files: tables, sparse matrices, and the network of citizens."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

import polars as pl
from scipy import sparse

from ..errors import InputError, TooLittleData, require_choice
from ..graphdb import holdings, imports, schema, tables
from ..graphdb.connection import Database
from ..ingest.tables import file_hash
from ..progress import Progress
from ..tabular import FORMULA
from . import networks, study

TABLES = (*tables.NAMES, "ties")
FORMATS = ("csv", "parquet", "gexf", "graphml", "npz")
_MARK = ".factiongraph-export"
_MATRICES = ("A", "X", "Y", "N", "N_received", "cited", "thread_walls")
_IDS = ("citizens", "threads", "words", "stems", "entities", "sites", "walls")

Write = Callable[[Path], object]


def export(db: Database, output: Path, format: str | None, table: str | None, progress: Progress) -> list[Path]:
    """A name with a format's ending is one file. Any other is a folder, for all of one format or of every kind."""
    ending = output.suffix.lower().lstrip(".")
    for given, what, choices in ((format, "format", FORMATS), (table, "table", TABLES)):
        if given:
            require_choice(what, given, choices)
    if ending == "npz" or (ending in FORMATS and format not in (None, ending)):
        raise InputError(f"{output} cannot hold {format or 'all the matrices'}. Name a folder, and give --format.")
    if ending.isalpha() and ending not in FORMATS and not output.is_dir():
        raise InputError(f"{output} should be a folder, or end in .csv, .parquet, .gexf or .graphml.")
    if not any(holdings.counts(db).values()):
        raise TooLittleData("The graph is empty, so there is nothing to export.")
    folder = output.parent if ending in FORMATS else output
    folder.mkdir(parents=True, exist_ok=True)

    def planned() -> dict[str, Write]:
        source = _Source(db, progress)
        if ending in FORMATS:
            return {output.name: next(source.files(ending, table or "citizens"))[1]}
        formats = [format] if format else ["csv"] if table else ["csv", "gexf", "graphml", "npz"]
        return {name: write for own in formats for name, write in source.files(own, table)}

    _spare(db, [folder / name for name in planned()], whole_folder=ending not in FORMATS)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as scratch, progress.step("Writing files"):
        schema.consistent(db, lambda: [write(Path(scratch, name)) for name, write in planned().items()])
        written = sorted(path.relative_to(scratch) for path in Path(scratch).rglob("*") if path.is_file())
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)
    if ending not in FORMATS:
        (folder / _MARK).write_text("\n".join(sorted(_marked(folder) | {name.parts[0] for name in written})))
    return [folder / name for name in written]


def _marked(folder: Path) -> set[str]:
    return set((folder / _MARK).read_text().split("\n")) if (folder / _MARK).exists() else set()


def _spare(db: Database, targets: list[Path], *, whole_folder: bool) -> None:
    """An earlier export is replaced. A user's own messages.csv is not."""
    loaded = {sha for item in imports.listing(db) for sha in (item["sha256"], *item.get("fileHashes", ()))}
    for target in filter(Path.exists, targets):
        if whole_folder and target.name not in _marked(target.parent):
            raise InputError(f"{target} exists, and is not from an export. Choose another folder with --output.")
        if not whole_folder and file_hash(target) in loaded:
            raise InputError(f"{target} is a file that this graph was loaded from. Choose another --output.")


class _Source:
    """Reads each thing once, and only when a file needs it."""

    def __init__(self, db: Database, progress: Progress) -> None:
        self._db, self._progress = db, progress

    def files(self, format: str, table: str | None) -> Iterator[tuple[str, Write]]:
        if format == "npz":
            yield "matrices", self._write_matrices
        elif format in ("gexf", "graphml"):
            yield f"network.{format}", lambda path: networks.write(path, format, self._nodes, self._ties)
        else:
            yield from (
                (f"{name}.{format}", partial(self._write, name, format))
                for name in ([table] if table else [*tables.held(self._db), "ties"])
            )

    def _write(self, name: str, format: str, path: Path) -> None:
        frame = self._ties if name == "ties" else tables.table(self._db, name)
        with path.open("wb") as stream:
            if format == "parquet":
                return frame.write_parquet(stream)
            frame = frame.with_columns(pl.col(pl.String).str.replace(FORMULA, "'$0"))
            header = pl.Series(frame.columns).str.replace(FORMULA, "'$0")
            frame.rename(dict(zip(frame.columns, header, strict=True))).write_csv(stream, datetime_format="%+")

    def _write_matrices(self, folder: Path) -> None:
        matrices = self._study.matrices
        shutil.rmtree(folder, ignore_errors=True)  # a write to the graph meanwhile makes the export begin again
        folder.mkdir()
        for name in _MATRICES:
            sparse.save_npz(folder / f"{name}.npz", getattr(matrices, name))
        for number, matrix in enumerate(matrices.ties.values()):  # a kind is a user's text, so it names no file
            sparse.save_npz(folder / f"ties_{number}.npz", matrix)
        ids = {name: getattr(matrices, name) for name in _IDS} | {"ties": list(matrices.ties)}
        (folder / "ids.json").write_text(json.dumps(ids, ensure_ascii=False), encoding="utf-8")

    @cached_property
    def _study(self) -> study.Study:
        return study.read(self._db, self._progress)

    @cached_property
    def _nodes(self) -> pl.DataFrame:
        return tables.table(self._db, "walls" if holdings.actors(self._db) == "Wall" else "citizens")

    @cached_property
    def _ties(self) -> pl.DataFrame:
        ids, parts = self._study.corpus.citizens["id"], []
        for kind, matrix in self._study.ties_by_kind().items():
            cells = matrix.tocoo()
            weight = pl.Series(cells.data).cast(pl.String).cast(pl.Float64)  # 0.1 stays 0.1, whatever it was held as
            ends = pl.DataFrame({"source": ids.gather(cells.row), "target": ids.gather(cells.col)})
            parts.append(ends.with_columns(kind=pl.lit(kind), weight=weight))
        empty = pl.DataFrame(schema={"source": pl.String, "target": pl.String, "kind": pl.String, "weight": pl.Float64})
        return pl.concat([empty, *parts]).sort("source", "target", "kind")
