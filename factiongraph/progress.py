"""Progress and notices on standard error, and the time that each step took."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich import console, progress

Advance = Callable[[int], None]

_LOG_EVERY = 15.0  # seconds between lines about one step, where standard error is no terminal


def printable(text: str) -> str:
    """Make users' text safe for a terminal: control characters other than line ends become spaces."""
    return text.translate(_CONTROLS)


_CONTROLS = {code: " " for code in (*range(32), *range(127, 160)) if code != 10}


class Progress:
    """Times named steps, and shows them if `show` is set."""

    def __init__(self, show: bool = False) -> None:
        self.show = show
        self.seconds: dict[str, float] = {}

    def notice(self, text: str) -> None:
        if self.show:
            print(printable(text), file=sys.stderr, flush=True)

    @contextmanager
    def step(self, name: str, total: int | None = None) -> Iterator[Advance]:
        """Run a step; call what it yields with each amount of `total` that is done."""
        began = time.perf_counter()
        with self._bar(name, total) if self.show and sys.stderr.isatty() else self._log(name, total) as advance:
            yield advance
        seconds = time.perf_counter() - began
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds
        if seconds >= 0.5:
            self.notice(f"{name}: {seconds:.1f} s")

    @contextmanager
    def _bar(self, name: str, total: int | None) -> Iterator[Advance]:
        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(printable(name), total=total)
            yield lambda amount: bar.advance(task, amount)

    @contextmanager
    def _log(self, name: str, total: int | None) -> Iterator[Advance]:
        done, said = 0, time.monotonic()

        def advance(amount: int) -> None:
            nonlocal done, said
            done += amount
            if time.monotonic() - said > _LOG_EVERY:
                said = time.monotonic()
                self.notice(f"{name}: {done / total:.0%}" if total else f"{name}: {done:,} so far")

        yield advance
