"""How much memory there is, what the server gets of it, and whether a job will fit."""

import ctypes
from contextlib import suppress
from pathlib import Path

import psutil

from .errors import InputError

MB, GB = 2**20, 2**30
_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# An analysis with its server, in bytes: the least that it has been seen to take.
AT_LEAST, _A_MESSAGE, _A_CITIZEN = 1500 * MB, 800, 6000


def total() -> int:
    """The machine's memory, or a container's limit."""
    limits = [psutil.virtual_memory().total]
    for file in _LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limits)


def heap() -> int:
    """A bound only: the server's heap grows and shrinks with the data that it works on."""
    return max(GB, min(30 * GB, total() // 3))


def page_cache(stored: int) -> int:
    """Enough for what is stored, within an eighth of the machine. The system's own cache holds the rest."""
    return max(256 * MB, min(total() // 8, max(stored, 768 * MB)))


def require_room(messages: int, citizens: int) -> None:
    needed = AT_LEAST + _A_MESSAGE * messages + _A_CITIZEN * citizens
    if needed > total() > AT_LEAST:
        share = (total() - AT_LEAST) / (needed - AT_LEAST)
        raise InputError(
            f"Analysing {messages:,} messages and links of {citizens:,} citizens takes about {needed / GB:.1f} GB of "
            f"memory, and there are {total() / GB:.1f}. Narrow it to about {share:.0%} with --wall, --since or "
            "--until, or use a larger machine. What was loaded is kept."
        )


def give_back() -> None:
    """Return freed memory to the system. The GNU C library keeps it otherwise; the others have no such call."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
