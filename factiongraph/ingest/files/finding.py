"""From what a user gives to the files in it: folders, archives, workbooks, standard input and DataFrames."""

import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from ...errors import InputError
from ..columns import NotATable
from . import grids, jsons, limits, streams, xmls
from .delimited import TextFile
from .file import File

_ZIP, _OLD_EXCEL = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_WORKBOOK = "Workbook".encode("utf-16-le")


class Finder:
    """Whatever must be unpacked or can be read only once is put in `scratch`."""

    def __init__(self, scratch: Path, encoding: str | None) -> None:
        self._scratch, self._encoding = scratch, encoding

    def files(self, given: Any) -> tuple[str, Iterator[File]]:
        """What to call it, and the files in it."""
        if hasattr(given, "columns"):
            return "DataFrame", iter([grids.Frame(given)])
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"Give a path or a DataFrame to ingest, not a {type(given).__name__}.")
        path = Path(given).expanduser()
        if path.is_dir():
            return str(path), self._folder(path, PurePath(path.resolve().name), 0, set())
        name = path.name
        if os.fspath(given) == "-":
            name, path = "standard input", self._copy(sys.stdin.buffer)
        elif path.exists() and not path.is_file():
            if not path.is_fifo():
                raise NotATable(f"{path} is neither a file nor a pipe.")
            with path.open("rb") as pipe:
                path = self._copy(pipe)
        return name, self._file(path, PurePath(name), 0)

    def _folder(self, folder: Path, within: PurePath, depth: int, seen: set[Path]) -> Iterator[File]:
        seen.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "~$", "__MACOSX")):
                continue
            if path.is_file():
                yield from self._file(path, within / path.name, depth)
            elif path.is_dir() and path.resolve() not in seen and not _is_no_input(path):
                yield from self._folder(path, within / path.name, depth, seen)

    def _file(self, path: Path, within: PurePath, depth: int) -> Iterator[File]:
        bare = File(within.name, path, self._encoding)
        found: Any = [bare]
        if bare.head[257:262] == b"ustar":
            found = self._unpacked(bare, within, depth)
        elif bare.head.startswith((_ZIP, _OLD_EXCEL, b"PAR1")):
            found = self._container(bare, within, depth)
        elif jsons.STARTS.match(bare.start):
            found = [jsons.JsonFile(bare.name, path, self._encoding)]
        elif root := xmls.root_of(bare.start):
            found = [xmls.XmlFile(bare.name, path, self._encoding, root)]
        elif bare.start:
            found = [TextFile(bare.name, path, self._encoding)]
        for file in found:
            if file.path == path:
                file.head, file.within = bare.head, within
            else:
                file.archive = path
            yield file

    def _container(self, file: File, within: PurePath, depth: int) -> Iterator[File]:
        """These are read out of order, so they cannot stay compressed."""
        assert file.path
        with file.stream() as stream, file.path.open("rb") as raw:
            path = file.path if raw.read(4) == file.head[:4] else self._copy(stream)
        if file.head.startswith(b"PAR1"):
            return iter([grids.Parquet(file.name, path)])
        if file.head.startswith(_OLD_EXCEL):
            is_book = _WORKBOOK in file.head or ".xls" in file.name.lower()
            return iter(grids.sheets(file.name, path) if is_book else [file])
        with streams.explained(file.name), zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
        if {"xl/workbook.xml", "xl/workbook.bin"} & names or b"opendocument.spreadsheet" in file.head[:200]:
            return iter(grids.sheets(file.name, path))
        if {"[Content_Types].xml", "mimetype"} & names:  # some other office document
            return iter([file])
        return self._unpacked(File(file.name, path), within, depth)

    def _unpacked(self, file: File, within: PurePath, depth: int) -> Iterator[File]:
        assert file.path
        if depth == limits.ARCHIVES:
            raise limits.past_limit(file.name, "its nesting", limits.ARCHIVES, "archives", "Unpack it yourself.")
        folder, packed, size = Path(tempfile.mkdtemp(dir=self._scratch)), file.path.stat().st_size, 0

        def admit(number: int, more: int) -> None:
            limits.check_expansion(file.name, size + more, packed)
            if number >= limits.MEMBERS:
                raise limits.past_limit(file.name, "its content", limits.MEMBERS, "files")

        with file.stream() as stream:
            if file.head.startswith(_ZIP):
                archive = zipfile.ZipFile(stream)
                admit(len(archive.infolist()), sum(member.file_size for member in archive.infolist()))
                try:
                    archive.extractall(folder)
                except RuntimeError:
                    cause = "needs a password, or is packed in an unusual way"
                    raise InputError(f"{file.name} {cause}. Unpack it yourself, and give the folder.") from None
            else:
                with tarfile.open(fileobj=stream, mode="r|") as tar:
                    for number, member in enumerate(tar):
                        admit(number, member.size)
                        size += member.size
                        if member.isfile():
                            tar.extract(member, folder, filter="data")
        return self._folder(folder, within.with_name(within.name.partition(".zip")[0] or "zip"), depth + 1, set())

    def _copy(self, stream: IO[bytes]) -> Path:
        path = Path(tempfile.mkdtemp(dir=self._scratch)) / "copy"
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path


def _is_no_input(folder: Path) -> bool:
    """A workspace, or the pictures and frames that a browser saves beside a page."""
    page = folder.name.removesuffix("_files")
    beside_page = page != folder.name and any(folder.with_name(page + end).exists() for end in (".html", ".htm"))
    return beside_page or (folder / "neo4j" / "conf").exists()
