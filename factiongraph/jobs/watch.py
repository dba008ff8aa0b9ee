"""Taking in the files that arrive in a folder, for as long as the caller listens."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import DatabaseError, InputError, TooLittleData
from ..findings import Findings
from ..ingest.folder import Folder, Signature, signature
from ..ingest.tables import file_hash
from ..records import Account

_POLL, _RETRY = 0.5, 10.0  # seconds


@dataclass
class Event:
    """`event` is "ingested", "set aside", "refitted", "unfinished" (a file that is being written) or "waiting"."""

    event: str
    file: str | None = None
    account: Account | None = None
    reason: str | None = None
    runs: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return {
            "ingested": str(self.account),
            "set aside": f"Set aside {self.file}: {self.reason}",
            "refitted": f"Refitted: run {', '.join(self.runs)}.",
            "unfinished": f"{self.file} is still being written, and was left for the next time.",
            "waiting": f"Waiting: {self.reason}",
        }[self.event]


@dataclass
class Watcher:
    folder: Folder
    dealt_with: Callable[[str], bool]  # takes a file's SHA-256
    together: Callable[[list[Path]], list[list[Path]]]  # the files, in the sets that are read as one
    ingest: Callable[[Path], list[Account]]
    refit: Callable[[], list[Findings]]  # does nothing unless it is due

    def events(self, once: bool) -> Iterator[Event]:
        """With `once`, stop when the folder has been dealt with. Else a database that is away is waited for."""
        deadline, unchecked = time.monotonic() + self.folder.longest_wait, True
        while True:
            try:
                for event in self._take(dict(self.folder.whole_files())):
                    unchecked |= event.event == "ingested"
                    yield event
                settled = not self.folder.waiting() or time.monotonic() > deadline
                if unchecked and settled:
                    yield from self._refit()
                    unchecked, deadline = False, time.monotonic() + self.folder.longest_wait
            except DatabaseError as error:
                if once:
                    raise
                yield Event("waiting", reason=str(error))
                time.sleep(_RETRY)
                continue
            if once and settled:
                yield from (Event("unfinished", str(file)) for file in self.folder.waiting())
                return
            time.sleep(_POLL)

    def _take(self, whole: dict[Path, Signature]) -> Iterator[Event]:
        fresh = []
        for file, found in whole.items():
            try:
                known = self.dealt_with(file_hash(file))
            except OSError as error:
                if isinstance(error, PermissionError) and sys.platform == "win32":  # its writer has it locked
                    continue
                yield from self._set_aside(file, found, f"Cannot read it: {error.strerror}.")
                continue
            self.folder.finished(file, found) if known else fresh.append(file)
        for files in self.together(fresh) if fresh else ():
            yield from self._load({file: whole[file] for file in files})

    def _load(self, files: dict[Path, Signature]) -> Iterator[Event]:
        """If files that belong together are refused, each is tried alone."""
        first = next(iter(files))
        with tempfile.TemporaryDirectory(prefix="factiongraph-", ignore_cleanup_errors=True) as scratch:
            inbox = Path(scratch, "inbox")
            copies = [inbox / file.relative_to(self.folder.path) for file in files]
            try:  # a copy cannot change while it is read
                for file, copy in zip(files, copies, strict=True):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)
            except FileNotFoundError:
                return
            if any(signature(file) != found for file, found in files.items()):
                return
            try:  # a page's folder may be all that names its site
                alone = len(files) == 1 and first.suffix.lower() not in (".html", ".htm")
                accounts = self.ingest(copies[0] if alone else inbox)
            except InputError as error:
                if len(files) == 1:
                    yield from self._set_aside(first, files[first], str(error))
                for file in files if len(files) > 1 else ():
                    yield from self._load({file: files[file]})
                return
        for file, found in files.items():
            self.folder.finished(file, found)
        yield from (Event("ingested", str(first), account) for account in accounts)

    def _set_aside(self, file: Path, found: Signature, reason: str) -> Iterator[Event]:
        if signature(file) == found:
            self.folder.finished(file, found)
            yield Event("set aside", str(self.folder.set_aside(file, reason) or file), reason=reason)

    def _refit(self) -> Iterator[Event]:
        try:
            if findings := self.refit():
                yield Event("refitted", runs=[each.run for each in findings])
        except TooLittleData as lack:
            yield Event("waiting", reason=str(lack))
