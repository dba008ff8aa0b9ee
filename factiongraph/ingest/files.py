"""Tables as batches of text cells, from CSV, TSV, JSON Lines, Parquet or a DataFrame."""

import codecs
import csv
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl
from xopen import xopen

from ..errors import InputError
from ..records import BATCH_ROWS
from .columns import NotATable

LINE = "\0line"  # the column that holds each row's line, or its number where there are no lines
MAX_CELL = 20_000_000
MAX_COLUMNS = 500

Skip = Callable[[str, int], None]  # takes the reason why a row cannot be read, and its line
Fields = Callable[[Sequence[str]], int]  # how many of the wanted fields a line names, were it the header
Rows = Iterable[tuple[int, Sequence[str | None]]]


def read_file(path: Path, given_encoding: str | None, skip: Skip, fields_in: Fields) -> Iterator[pl.DataFrame]:
    """Yield at least one batch; all have the same columns. The format is known by content, through compression."""
    try:
        with xopen(path, "rb", threads=0) as stream:
            head = stream.read(4096)
        if head.startswith(b"PAR1"):
            yield from _parquet(path)
            return
        marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = given_encoding or ("utf-16" if marked else "utf-8")
        start = head.decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
        if not start:
            raise NotATable(f"{path.name} is empty. It needs a header and at least one row.")
        if head.startswith(b"PK\3\4"):
            raise NotATable(f"{path.name} is a zip archive or a workbook. Unpack it, or save the sheet as CSV.")

        @contextmanager
        def opened() -> Iterator[IO[str]]:
            name = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            with xopen(path, "rb", threads=0) as raw, io.TextIOWrapper(raw, name, newline="") as text:
                yield text

        if re.match(r"([#`/].*\s+)*\{|\[\s*\{", start):
            yield from _json(path.name, opened, start[0] == "[", skip)
        else:
            yield from _delimited(path.name, opened, fields_in, skip)
    except LookupError as error:
        if "encoding" not in str(error):
            raise
        raise InputError(f"--encoding {given_encoding} is unknown. Try cp1252, latin-1 or utf-16.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {given_encoding or 'UTF-8'} text. "
            "Name its encoding, for example --encoding cp1252 for a file from Excel on Windows."
        ) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Exception as error:
        damaged = isinstance(error, OSError | EOFError | zlib.error | lzma.LZMAError)
        if damaged or type(error).__name__ in ("ArrowInvalid", "ZstdError", "IsalError"):
            raise InputError(f"{path.name} is damaged or cut short ({error}). Copy or export it again.") from None
        raise


def read_frame(frame: Any) -> Iterator[pl.DataFrame]:
    """Batches of a pandas or polars DataFrame."""
    if isinstance(frame, pl.DataFrame):
        names, rows = frame.columns, frame.iter_rows()
    else:
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        names = [str(name) for name in frame.columns]
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return _batches(names, ((number, [_cell(value) for value in row]) for number, row in enumerate(rows, 1)))


def read_records(records: Sequence[Mapping[str, Any]]) -> Iterator[pl.DataFrame]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > MAX_COLUMNS:
        raise InputError(f"These records have {len(keys):,} different fields, and the limit is {MAX_COLUMNS:,}.")
    return _batches(
        keys, ((number, [_cell(record.get(key)) for key in keys]) for number, record in enumerate(records, 1))
    )


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    import pyarrow.parquet

    with xopen(path, "rb", threads=0) as stream:
        table = pyarrow.parquet.ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read()))
        parts = (pl.DataFrame(part) for part in table.iter_batches(BATCH_ROWS))
        rows = ([_cell(value) for value in row] for part in parts for row in part.iter_rows())
        yield from _batches(table.schema_arrow.names, enumerate(rows, 1))


def _json(file: str, opened: Callable[[], Any], is_array: bool, skip: Skip) -> Iterator[pl.DataFrame]:
    decode = json.JSONDecoder(strict=False).decode

    def records(skip: Skip) -> Iterator[tuple[int, dict[str, Any]]]:
        with opened() as text:
            try:
                items = decode(text.read()) if is_array else text
            except (json.JSONDecodeError, RecursionError) as error:
                raise InputError(f"{file} is not valid JSON: {error}. Mend it there, or export it again.") from None
            for line, item in enumerate(items, 1):
                if not is_array and not item.strip():
                    continue
                try:
                    record = item if is_array else decode(item.rstrip().removesuffix(","))
                except (ValueError, RecursionError):
                    record = None
                if isinstance(record, dict):
                    yield line, record
                else:
                    skip("not a JSON object", line)

    # A first pass for the keys, since any record may leave some out.
    keys = list(dict.fromkeys(key for _, record in records(lambda *_: None) for key in record))
    if not keys:
        raise NotATable(f"{file} is not JSON Lines. It needs one whole JSON object on each line.")
    yield from _batches(keys, ((line, [_cell(record.get(key)) for key in keys]) for line, record in records(skip)))


def _delimited(file: str, opened: Callable[[], Any], fields_in: Fields, skip: Skip) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    with opened() as text:
        above, delimiter, header = _find_header(list(islice(text, 30)), fields_in)
    while header and not header[-1].strip():
        header.pop()
    width = len(header)

    def rows(quoting: Any) -> Iterator[tuple[int, list[str]]]:
        with opened() as text:
            lines = islice(text, above + 1, None)
            reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
            line = above + 2
            try:
                for row in reader:
                    yield line, row
                    line = above + 2 + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"{file}, line {line}: {error}. A cell that opens with a quotation mark must close with one, "
                    f'have those inside it doubled (""), and stay under {MAX_CELL:,} characters.'
                ) from None

    def fits(row: list[str]) -> bool:
        return len(row) == width or (len(row) > width and not "".join(row[width:]).strip())

    def misfits(quoting: Any) -> float:
        try:
            return sum(not fits(row) for _, row in rows(quoting) if row)
        except InputError:
            return float("inf")

    def whole_rows(quoting: Any) -> Rows:
        for line, row in rows(quoting):
            if not any(cell.strip() for cell in row):
                continue
            if not fits(row):
                skip(f"{'more' if len(row) > width else 'fewer'} cells than the header", line)
            elif row[:width] == header:
                skip("repeats the header", line)
            else:
                yield line, row[:width]

    # Tab-separated files come both with and without quoting.
    unquoted = delimiter == "\t" and (quoted := misfits(csv.QUOTE_MINIMAL)) and misfits(csv.QUOTE_NONE) < quoted
    yield from _batches(header, whole_rows(csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL))


def _find_header(lines: list[str], fields_in: Fields) -> tuple[int, str, list[str]]:
    """How many lines stand above the header, the delimiter, and the header: the first line naming the most fields."""
    candidates = [
        (
            above,
            delimiter,
            next(csv.reader([line[:100_000].rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True)),
        )
        for above, line in enumerate(lines)
        for delimiter in ",\t;|"
        if line.strip()
    ]
    if not candidates:
        return 0, ",", []
    widest = max(candidates[:4], key=lambda candidate: len(candidate[2]))

    def fields(candidate: tuple[int, str, list[str]]) -> int:
        found = fields_in(candidate[2])
        return found if found > 1 or candidate[0] == widest[0] else 0  # a cell that says "comment" is no header

    return max([widest, *candidates], key=fields)


def _cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(int(value)) if value.is_integer() and abs(value) < 2**53 else str(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _batches(header: Sequence[str], rows: Rows) -> Iterator[pl.DataFrame]:
    names: list[str] = []
    for place, name in enumerate(header, 1):
        name = name.strip() or f"column{place}"
        names.append(f"{name}_{place}" if name in names else name)
    rows = iter(rows)
    while True:
        batch, size = [], 0
        for item in rows:
            batch.append(item)
            size += sum(map(len, filter(None, item[1])))
            if len(batch) == BATCH_ROWS or size > MAX_CELL:
                break
        columns = zip(*(row for _, row in batch), strict=True) if batch else [()] * len(names)
        lines = pl.Series(LINE, [line for line, _ in batch], pl.Int64)
        yield pl.DataFrame([lines, *(_series(name, cells) for name, cells in zip(names, columns, strict=True))])
        if len(batch) < BATCH_ROWS and size <= MAX_CELL:
            return


def _series(name: str, cells: Sequence[str | None]) -> pl.Series:
    """Cells as users mean them: composed, trimmed, with Unix line ends, and null where empty."""
    try:
        series = pl.Series(name, cells, pl.String)
    except UnicodeEncodeError:  # half of an emoji, which JSON can spell but UTF-8 cannot
        series = pl.Series(name, [cell and cell.encode(errors="replace").decode() for cell in cells], pl.String)
    return series.str.normalize("NFC").str.replace_all(r"\r\n?", "\n").str.strip_chars().replace("", None)
