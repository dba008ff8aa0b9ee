"""A file's bytes, through compression, with every failure explained."""

import errno
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from ...errors import InputError
from . import limits

_CHUNK = 1 << 20
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_LIBRARIES_DAMAGE = ("ArrowInvalid", "ZstdError", "IsalError", "ArchiveLoadFailed")


class _Bounded(io.RawIOBase):
    def __init__(self, unpacked: Any, packed: IO[bytes], name: str) -> None:
        self._unpacked, self._packed, self._name, self._done = unpacked, packed, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(memoryview(buffer)[:_CHUNK])
        self._done += size
        limits.check_expansion(self._name, self._done, self._packed.tell())
        return size


@contextmanager
def opened(path: Path, name: str, *, scout: bool = False) -> Iterator[IO[bytes]]:
    """With `scout`, go on unpacking afterwards for as long as the start of the file could prove to be a bomb."""
    # Without a name to go by, xopen looks at the content.
    with path.open("rb") as named, os.fdopen(named.fileno(), "rb", 1 << 16, closefd=False) as packed:
        parallel_zstd = packed.read(4) == b"\x50\x2a\x4d\x18"
        packed.seek(0)
        with xopen(packed, "rb", threads=0, format="zst" if parallel_zstd else None) as unpacked:
            if unpacked is packed:
                yield packed
                return
            yield (stream := io.BufferedReader(_Bounded(unpacked, packed, name), _CHUNK))
            while scout and packed.tell() * limits.EXPANSION < 2 * limits.FREE_EXPANSION and stream.read(_CHUNK):
                pass


@contextmanager
def explained(name: str, encoding: str | None = None) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. "
            "Name its encoding, for example --encoding cp1252 for a file from Excel on Windows."
        ) from None
    except RecursionError:
        raise limits.past_limit(
            name, "its nesting", limits.DEPTH, "levels", "Save the messages as a flat list."
        ) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from None
    except Exception as error:
        full_disk = isinstance(error, OSError) and error.errno == errno.ENOSPC
        if not full_disk and (isinstance(error, _DAMAGE) or type(error).__name__ in _LIBRARIES_DAMAGE):
            raise InputError(f"{name} is damaged or cut short ({error}). Copy or export it again.") from None
        raise
