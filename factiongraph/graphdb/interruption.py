"""Ctrl-C in the middle of a conversation with Neo4j.

The driver cannot be interrupted. While it cleans up, it reads on from the middle of a reply, and then fails or hangs.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType


@contextmanager
def hanging_up(hang_up: Callable[[], None]) -> Iterator[None]:
    """Within this, Ctrl-C calls `hang_up` before any cleaning up begins, and no later error hides it."""
    usual, interrupts = signal.getsignal(signal.SIGINT), []
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return

    def interrupt(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except KeyboardInterrupt as error:
            interrupts.append(error)
            with suppress(Exception):
                hang_up()
            raise

    try:
        signal.signal(signal.SIGINT, interrupt)
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if interrupts:
            raise interrupts[0] from None
