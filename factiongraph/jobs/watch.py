"""Taking in the files that arrive in a folder, for as long as the caller listens."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import DatabaseError, InputError, TooLittleData
from ..findings import Findings
from ..ingest.folder import Folder, Signature, signature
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
    ingest: Callable[[Path], Account]
    refit: Callable[[], list[Findings]]  # does nothing unless it is due

    def events(self, once: bool) -> Iterator[Event]:
        """With `once`, stop when the folder has been dealt with. Else a database that is away is waited for."""
        deadline, unchecked = time.monotonic() + self.folder.longest_wait, True
        while True:
            try:
                whole = self.folder.whole_files()
                for file, found in whole:
                    if event := self._take(file, found):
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

    def _take(self, file: Path, found: Signature) -> Event | None:
        try:
            with file.open("rb") as stream:
                known = self.dealt_with(hashlib.file_digest(stream, "sha256").hexdigest())
        except OSError as error:
            return self._set_aside(file, found, f"Cannot read it: {error.strerror}.")
        event = None
        if not known:
            with tempfile.TemporaryDirectory(prefix="factiongraph-") as scratch:
                try:  # a copy cannot change while it is read
                    copy = Path(shutil.copyfile(file, Path(scratch) / file.name))
                except FileNotFoundError:
                    return None
                if signature(file) != found:
                    return None
                try:
                    event = Event("ingested", str(file), self.ingest(copy))
                except InputError as error:
                    return self._set_aside(file, found, str(error))
        self.folder.finished(file, found)
        return event

    def _set_aside(self, file: Path, found: Signature, reason: str) -> Event | None:
        if signature(file) != found:
            return None
        self.folder.finished(file, found)
        return Event("set aside", str(self.folder.set_aside(file, reason) or file), reason=reason)

    def _refit(self) -> Iterator[Event]:
        try:
            if findings := self.refit():
                yield Event("refitted", runs=[each.run for each in findings])
        except TooLittleData as lack:
            yield Event("waiting", reason=str(lack))
