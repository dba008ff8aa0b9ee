"""JSON: an object on each line, arrays of objects, or whole documents one after another."""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypedDict

import msgspec
import numpy as np
import polars as pl

from ...errors import InputError
from .. import columns
from . import frames, limits, streams
from .file import HEAD, SAMPLE, File, Record

STARTS = re.compile(r"([#`/].*\s+){0,30}\{\s*[\"}]|\{|\[\s*(\[\s*)*[{\]]|\[{100}")
_SPREAD = re.compile(r"\[|\{.*(?<![}\s])(?<!\},)[ \t]*[\r\n]+[\s\"]|\{.*\},?[ \t]*[\r\n]+\s*\"")  # no line is a record
_BETWEEN = re.compile(r"[\s,]*")
_LENIENT = json.JSONDecoder(strict=False)  # it takes NaN, raw control characters and half an emoji, as writers do
_CHUNK = 1 << 20
PIECE = 1 << 24  # bytes


class JsonFile(File):
    kind = "json"

    @cached_property
    def _is_spread(self) -> bool:
        return self.first_line == 1 and bool(_SPREAD.match(self.start))

    @property
    def is_plain_lines(self) -> bool:
        """Whether its bytes can be cut at any line end."""
        return self.encoding == "utf-8" and b"\n" in self.head and not self._is_spread

    @property
    def is_long(self) -> bool:
        return len(self.head) == HEAD

    def pieces(self, scratch: Path) -> Iterator[JsonFile]:
        """It, cut at line ends into files in `scratch`."""
        line, scratch = 1, Path(tempfile.mkdtemp(dir=scratch))
        with self.stream() as stream:
            while content := stream.read(PIECE):
                rest = stream.readline(limits.RECORD + 1)
                limits.check_record(f"{self.name}, after line {line}", len(rest))
                piece = JsonFile(self.name, scratch / f"{line}.jsonl")
                with (scratch / f"{line}.jsonl").open("wb") as copy:
                    copy.writelines((content, rest))
                piece.first_line, line = line, line + int(np.count_nonzero(np.frombuffer(content, np.uint8) == 10)) + 1
                yield piece

    @cached_property
    def sample(self) -> list[Record]:
        found, characters = [], 0
        for _, record, size in islice(self._values(quiet=True), SAMPLE):
            found.append(record)
            if (characters := characters + size) > _CHUNK:
                break
        return found

    def records(self, keys: Collection[str] = ()) -> Iterator[Record]:
        ledger = self.ledger
        for ledger.line, record, _ in self._values(keys):
            yield record

    def table(self) -> Iterator[pl.DataFrame]:
        keys: Record = {}
        for _, record, _ in self._rows(quiet=True):  # any record may leave some out
            keys |= record
            limits.check_columns(self.name, len(keys))
        if not keys:
            raise columns.NotATable(f"{self.name} holds no JSON objects. It needs one on each line, or an array.")
        names = list(keys)
        with streams.explained(self.name):
            rows = ((line, list(map(record.get, names)), size) for line, record, size in self._rows())
            yield from frames.of_rows(names, rows)

    @property
    def header(self) -> list[str]:
        records = self.sample[0][self._wrapper][:SAMPLE] if self._wrapper else self.sample
        return list(dict.fromkeys(key for record in records if isinstance(record, dict) for key in record))

    @cached_property
    def _wrapper(self) -> str | None:
        """The key under which a table's rows stand, as in {"messages": [...]}."""
        first = self.sample[0] if self.sample else {}
        lists = [key for key, value in first.items() if isinstance(value, list) and value and type(value[0]) is dict]
        own = [key for key, value in first.items() if not isinstance(value, list | dict)]
        return lists[0] if len(lists) == 1 and not self.fields_in(own) else None

    def _rows(self, *, quiet: bool = False) -> Iterator[tuple[int, Record, int]]:
        if not (key := self._wrapper):
            return self._values(quiet=quiet)
        rows = enumerate((row for _, page, _ in self._values(quiet=quiet) for row in page.get(key) or ()), 1)
        return ((number, row, 0) for number, row in rows if isinstance(row, dict))

    def _values(self, keys: Collection[str] = (), *, quiet: bool = False) -> Iterator[tuple[int, Record, int]]:
        """Each object with its line or number, and its size."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.DEPTH + 500))
        with streams.explained(self.name):
            for line, value, size in self._items() if self._is_spread else self._lines(keys):
                if type(value) is dict:
                    yield line, value, size
                elif isinstance(value, list) and value and all(type(item) is dict for item in value):
                    yield from ((line, item, size // len(value)) for item in value)
                elif not quiet and value not in (None, []):
                    self.ledger.reject("not a JSON object", value, line)

    def _lines(self, keys: Collection[str]) -> Iterator[tuple[int, Any, int]]:
        shape: Any = TypedDict("shape", dict.fromkeys(keys, Any), total=False) if keys else Any  # type: ignore[operator]
        decode: Callable[[Any], Any] = msgspec.json.Decoder(shape).decode
        as_bytes = self.is_plain_lines  # which saves decoding what is not wanted
        for number, line in enumerate(self.lines(undecoded=as_bytes), self.first_line):
            try:
                value = decode(line)
            except ValueError:
                value = (line.decode() if as_bytes else line).strip("\0 \t\r\n") or None
                with suppress(ValueError):
                    value = value and _LENIENT.decode(value.removesuffix(","))
            yield number, value, len(line)

    def _items(self) -> Iterator[tuple[int, Any, int]]:
        """Outermost arrays are read an item at a time."""
        with self.text() as text:
            buffer, place, number, lines, in_array = "", 0, 0, 1, False
            while True:
                place = _BETWEEN.match(buffer, place).end()  # type: ignore[union-attr]
                if buffer[place : place + 1] == "[]"[in_array]:
                    place, in_array = place + 1, not in_array
                    continue
                try:
                    value, end = _LENIENT.raw_decode(buffer, place)
                except ValueError as error:
                    wrong = getattr(error, "pos", place)
                    line, rest = lines + buffer.count("\n", 0, wrong), buffer[place:]
                    cut = wrong > len(buffer) - 20 or "Unterminated" in str(error)
                    lines += buffer.count("\n", 0, place)
                    buffer, place = self._extended(rest, text, lines) if cut else rest, 0
                    if len(buffer) > len(rest):
                        continue
                    if not rest and not in_array:
                        return
                    fault = "it is cut short" if cut else getattr(error, "msg", error)
                    raise InputError(
                        f"{self.name}, line {line}: this is not valid JSON ({fault}). Mend it, or export it again."
                    ) from None
                number += 1
                yield number, value, end - place
                place = end

    def _extended(self, begun: str, text: IO[str], line: int) -> str:
        where = f"{self.name}, line {line}"
        limits.check_record(where, len(begun))
        more = begun + text.read(min(max(_CHUNK, 3 * len(begun)), limits.RECORD + 1 - len(begun)))
        if len(more) > limits.PARTS:
            limits.check_record(where, 0, sum(map(more.count, ",[{")))
        return more
