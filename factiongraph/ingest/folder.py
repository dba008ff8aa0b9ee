"""A folder that files are dropped into: which of them are whole, and where bad ones go."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

SET_ASIDE = "set-aside"
_UNFINISHED = re.compile(r"(?i)^[.~]|(\.(part|partial|filepart|tmp|temp|crdownload|download|swp|lock)|~)$")
_ENDS_A_LINE = (".csv", ".tsv", ".jsonl", ".ndjson")
_PATIENCE = 5  # times the usual wait, for a file that is empty or stops in the middle of a line

Signature = tuple[int, int, int]


def signature(file: Path) -> Signature | None:
    try:
        about = file.stat()
    except OSError:
        return None
    return about.st_size, about.st_mtime_ns, about.st_ino


class Folder:
    """A file is whole once it has not changed for `quiet` seconds, and no program here has it open for writing."""

    def __init__(self, path: Path, quiet: float) -> None:
        self.path, self.quiet = path, quiet
        self._done: dict[Path, Signature] = {}
        self._changing: dict[Path, tuple[Signature, float]] = {}  # with the time when it was first seen like this

    def whole_files(self) -> list[tuple[Path, Signature]]:
        """Those that are new or changed, oldest first."""
        now, seen = time.monotonic(), {file: found for file in self._files(self.path) if (found := signature(file))}
        self._done = {file: found for file, found in self._done.items() if seen.get(file) == found}
        self._changing = {
            file: before if (before := self._changing.get(file)) and before[0] == found else (found, now)
            for file, found in seen.items()
            if file not in self._done
        }
        quiet = [
            (file, found)
            for file, (found, since) in self._changing.items()
            if now - since >= self.quiet and (now - since >= _PATIENCE * self.quiet or not _cut_short(file))
        ]
        busy = _being_written() if quiet else set()
        return sorted(
            (item for item in quiet if str(item[0].resolve()) not in busy), key=lambda item: (item[1][1], item[0])
        )

    def waiting(self) -> list[Path]:
        return [file for file in self._changing if file not in self._done]

    @property
    def longest_wait(self) -> float:
        return (_PATIENCE + 1) * self.quiet

    def finished(self, file: Path, found: Signature) -> None:
        self._done[file] = found

    def set_aside(self, file: Path, reason: str) -> Path | None:
        """Move it, with a note of the reason beside it. In a folder that cannot be written, it stays: None."""
        folder, number = self.path / SET_ASIDE, 1
        target = folder / file.name
        while target.exists():
            number += 1
            target = folder / f"{number}-{file.name}"
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            target.with_name(f"{target.name}.reason.txt").write_text(reason + "\n", encoding="utf-8", errors="replace")
            return file.rename(target)
        return None

    def _files(self, folder: Path) -> Iterator[Path]:
        with suppress(OSError):
            for path in list(folder.iterdir()):
                if _UNFINISHED.search(path.name) or path == self.path / SET_ASIDE:
                    continue
                if path.is_file():
                    yield path
                elif not path.is_symlink() and not (path / "neo4j" / "conf").exists():  # a workspace is never input
                    yield from self._files(path)


def _cut_short(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, 2) - 2))
        end = stream.read()
        return not end or (file.suffix.lower() in _ENDS_A_LINE and b"\n" not in end)
    return False


def _being_written() -> set[str]:
    """Where the system does not tell how a file was opened, any use counts."""
    if sys.platform == "win32":  # there psutil's listing can hang; but a file that is being written is mostly locked
        return set()
    opened = (file for process in psutil.process_iter(["open_files"]) for file in process.info["open_files"] or ())
    return {file.path for file in opened if getattr(file, "mode", "w") != "r"}
