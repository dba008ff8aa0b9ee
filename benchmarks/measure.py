"""Timing and peak memory, for the benchmarks."""

import multiprocessing
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import psutil


class Peak:
    """While entered, samples the resident memory of this process, all that it started, and the `server`."""

    def __init__(self, server: psutil.Process | None = None) -> None:
        self._others = {server} - {None}

    def __enter__(self) -> Peak:
        self.gigabytes, self._began, self._done = 0.0, time.perf_counter(), threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.seconds = time.perf_counter() - self._began
        self._done.set()
        self._sampler.join()

    def __getstate__(self) -> dict[str, float]:
        return {"seconds": self.seconds, "gigabytes": self.gigabytes}

    def _sample(self) -> None:
        me = psutil.Process()
        while not self.gigabytes or not self._done.wait(0.2):
            with suppress(psutil.Error):
                total = sum(process.memory_info().rss for process in {me, *me.children(recursive=True), *self._others})
                self.gigabytes = max(self.gigabytes, total / 1e9)


def apart(call: Callable[..., Any], *arguments: Any) -> Any:
    """Call it in a fresh process, whose memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call, *arguments).result()


def verdict(name: str, value: float, target: float, unit: str, *, least: bool = False) -> None:
    met = value >= target if least else value <= target
    print(f"{name:<34}{value:8.2f} {unit:<3} target {target:g} {unit}: {'met' if met else 'MISSED'}", flush=True)
