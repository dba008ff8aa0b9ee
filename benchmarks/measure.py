"""Timing and peak memory, for the benchmarks."""

import threading
import time
from contextlib import suppress

import psutil


class Peak:
    """While entered, samples the resident memory of this process and all that it started, servers included."""

    def __enter__(self) -> "Peak":
        self.gigabytes, self._began, self._done = 0.0, time.perf_counter(), threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.seconds = time.perf_counter() - self._began
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        me = psutil.Process()
        while not self._done.wait(0.1):
            with suppress(psutil.Error):
                total = sum(process.memory_info().rss for process in (me, *me.children(recursive=True)))
                self.gigabytes = max(self.gigabytes, total / 1e9)


def verdict(name: str, value: float, target: float, unit: str) -> None:
    print(f"{name:<34}{value:8.2f} {unit:<3} target {target:g} {unit}: {'met' if value <= target else 'MISSED'}")
