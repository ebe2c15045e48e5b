"""CSV tables as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pose import InputError
from pose.support.storage import atomic_path, require_file

_DELIMITERS = ";\t|,"  # on a tie the earlier wins: commas may be decimal marks
_MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null"}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Row:
    place: str  # file and line, for messages
    cells: list[str]


@dataclass(frozen=True)
class Record:
    place: str
    fields: dict[str, str]  # empty where the column or the cell is


def read_text(path: Path) -> str:
    require_file(path)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 (CSV UTF-8 in Excel)"
        ) from error


def read_rows(path: Path) -> list[Row]:
    """The rows that hold anything, with their cells trimmed."""
    text = read_text(path)

    def split(text: str, delimiter: str) -> list[Row]:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = (Row(f"{path}, line {reader.line_num}", [c.strip() for c in row]) for row in reader)
        return [row for row in rows if any(row.cells)]

    def agreement(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in split(text[:100_000], delimiter))
        return max((count for width, count in widths.items() if width > 1), default=0)

    try:
        return split(text, max(_DELIMITERS, key=agreement))
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from error


def read_records(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[Record]:
    """The rows under the first header with the `required` columns; `columns` gives their aliases."""
    rows = read_rows(path)
    for index, header in enumerate(rows):
        titles = [column_key(cell) for cell in header.cells]
        places = {
            name: [i for i, title in enumerate(titles) if title in (name, *aliases)]
            for name, aliases in columns.items()
        }
        if not all(places[name] for name in required):
            continue
        if twice := [name for name, found in places.items() if len(found) > 1]:
            raise InputError(f"{header.place}: more than one column could be '{twice[0]}'")
        records = []
        for row in rows[index + 1 :]:
            if any(row.cells[len(titles) :]):
                raise InputError(f"{row.place}: more cells than the header has columns")
            if row.cells != header.cells:
                cells = row.cells + [""] * len(titles)
                fields = {name: cells[at[0]] if at else "" for name, at in places.items()}
                records.append(Record(row.place, fields))
        return records
    raise InputError(f"{path}: no header row with the columns {' and '.join(required)}")


def column_key(title: str) -> str:
    """A column's title without case, spacing or a unit in brackets."""
    return re.sub(r"[\W_]+", "_", re.sub(r"[(\[].*", "", title.casefold())).strip("_")


def parse_number(cell: str, place: str) -> float:
    """A number with a decimal point or comma; NaN for an empty cell."""
    if cell.casefold() in _MISSING:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{place}: '{cell}' is not a number") from None


def parse_seconds(cell: str, place: str) -> float:
    """Seconds from `65.2`, `1:05.2` or `0:01:05.2`; NaN for an empty cell."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + parse_number(seconds, place)
    return parse_number(cell, place)


def write_table(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Write a CSV in which no text can pass for a spreadsheet formula."""

    def as_text(cell: str | float) -> str | float:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    rows = [[as_text(cell) for cell in row] for row in rows]
    # Excel reads a file as UTF-8 only if it has the mark.
    encoding = "utf-8" if str(rows).isascii() else "utf-8-sig"
    with (
        atomic_path(path) as partial,
        partial.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(rows)
