"""A table that is too large for memory, in parts on disk."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl


class Parts:
    def __init__(self, scratch: Path, *, packed: bool = False) -> None:
        """`packed` saves disk, at a cost that tells if the parts are read many times."""
        self._packed = packed
        self._scratch, self._folder = scratch, Path(tempfile.mkdtemp(dir=scratch))
        self._files: list[Path] = []

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for file in self._files:
            yield pl.read_ipc(file.read_bytes())

    def append(self, part: pl.DataFrame) -> None:
        self._files.append(self._folder / f"{len(self._files)}.arrow")
        self._write(part, self._files[-1])

    def rewrite(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        for file, part in zip(self._files, self, strict=True):
            self._write(change(part), file)

    def mapped(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Parts:
        """A changed copy."""
        copy = Parts(self._scratch)
        for part in self:
            copy.append(change(part))
        return copy

    def gather(self, pick: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """A little of each part, in memory. Filtered text would keep its whole part alive, so it is copied."""
        return pl.concat(pl.read_ipc(pick(part).write_ipc(None).getvalue()) for part in self)

    def _write(self, part: pl.DataFrame, file: Path) -> None:
        with file.open("wb") as stream:
            part.write_ipc(stream, compression="lz4" if self._packed else "uncompressed")
