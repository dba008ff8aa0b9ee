"""How large and how deep input may be. Each limit is far above real exports, and below what stops a machine."""

from ...errors import InputError

CELL = 20_000_000  # characters of one cell or text
RECORD = 250_000_000  # characters of one line, JSON value, XML record, e-mail or page
PARTS, TAGS = 10_000_000, 5_000_000  # values, or tags of XML or HTML, in one record
COLUMNS = 5_000
DEPTH = 5_000  # levels of JSON, HTML or Markdown
XML_DEPTH = 2_048  # libxml2's own
SHEET = 60_000_000  # rows times columns
EXPANSION, FREE_EXPANSION = 250, 250_000_000  # times the packed size, once past these bytes
ARCHIVES = 3  # one inside another
MEMBERS = 1_000_000


def past_limit(where: str, what: str, limit: int, unit: str, cure: str = "Split it, or leave it out.") -> InputError:
    return InputError(f"{where}: {what} is past the limit of {limit:,} {unit}. {cure}")


def check_record(where: str, characters: int, parts: int = 0, tags: int = 0) -> None:
    for count, limit, unit in ((characters, RECORD, "characters"), (parts, PARTS, "values"), (tags, TAGS, "tags")):
        if count > limit:
            raise past_limit(where, "one record", limit, unit, "Save it as smaller ones, such as one on each line.")


def check_expansion(where: str, unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_EXPANSION, EXPANSION * packed):
        cure = "Real exports expand far less. If you trust the file, unpack it yourself."
        raise past_limit(where, "its expansion", EXPANSION, "times its packed size", cure)


def check_columns(where: str, count: int) -> None:
    if count > COLUMNS:
        raise past_limit(where, "its width", COLUMNS, "columns", "Keep the columns that you need.")
