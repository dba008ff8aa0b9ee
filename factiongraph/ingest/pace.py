"""Keeping Python's own overheads out of the way while rows are read."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 500_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """A batch is a great many small objects without cycles. Searching them for garbage takes a quarter of the time."""
    before = gc.get_threshold()
    if relaxed := 0 < before[0] < _ALLOCATIONS:
        gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        if relaxed:
            gc.set_threshold(*before)
