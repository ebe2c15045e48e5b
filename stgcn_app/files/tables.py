"""CSV tables as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from pose import InputError
from pose.support.storage import atomic_path, require_file

# On a tie the earlier wins, as commas may be decimal marks. Spaces count only if nothing else does.
_DELIMITERS = ";\t|, "
_SAMPLE_CHARACTERS = 100_000  # that tell what a table is like
_MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null"}
_GROUPED = re.compile(r"0?|[1-9]\d{0,2}(?:[.,'’\s]\d{3})*")  # a whole number, in thousands
_GROUPED_DECIMAL = re.compile(r"-?\d{1,3}([., ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")  # as in 1,250.4
_FORMULA = r"\s*[=+\-@]|[\t\r]"  # how one begins, for a spreadsheet
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Row:
    place: str  # file and line, for messages
    cells: list[str]


@dataclass(frozen=True)
class Record:
    place: str
    fields: dict[str, str]  # empty where the column or the cell is
    others: list[tuple[str, str]]  # the title and the cell of each column that was not asked for
    titles: list[str]  # of all columns, as `column_key` gives them


def read_text(path: Path, characters: int = -1) -> str:
    require_file(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(characters)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 (CSV UTF-8 in Excel)"
        ) from error


def read_rows(path: Path, start_only: bool = False) -> list[Row]:
    """The rows that hold anything, with their cells trimmed."""
    text = read_text(path, _SAMPLE_CHARACTERS if start_only else -1)

    def split(text: str, delimiter: str) -> list[Row]:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = (Row(f"{path}, line {reader.line_num}", [c.strip() for c in row]) for row in reader)
        return [row for row in rows if any(row.cells)]

    def agreement(delimiter: str) -> float:
        widths = Counter(len(row.cells) for row in split(text[:_SAMPLE_CHARACTERS], delimiter))
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        return min(rows, 0.5) if delimiter == " " else rows

    try:
        return split(text, max(_DELIMITERS, key=agreement))
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from error


def read_records(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[Record]:
    """The rows under the first header with the `required` columns; `columns` gives their aliases.

    Of several columns with one meaning, that with the earliest name here is taken.
    """
    rows = read_rows(path)
    for index, header in enumerate(rows):
        titles = [column_key(cell) for cell in header.cells]
        places = {
            name: next((titles.index(t) for t in (name, *aliases) if t in titles), None)
            for name, aliases in columns.items()
        }
        if any(places[name] is None for name in required):
            continue
        for name, at in places.items():
            if at is not None and titles.count(titles[at]) > 1:
                raise InputError(f"{header.place}: more than one column could be '{name}'")
        unasked = [at for at in range(len(titles)) if at not in places.values()]
        records = []
        for row in rows[index + 1 :]:
            if any(row.cells[len(titles) :]):
                raise InputError(f"{row.place}: more cells than the header has columns")
            if row.cells != header.cells:
                cells = [re.sub(f"^'(?={_FORMULA})", "", cell) for cell in row.cells]
                cells += [""] * len(titles)
                fields = {name: "" if at is None else cells[at] for name, at in places.items()}
                others = [(header.cells[at], cells[at]) for at in unasked]
                records.append(Record(row.place, fields, others, titles))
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
        plain = normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        if grouped := _GROUPED_DECIMAL.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        return float(plain.replace(",", "."))
    except ValueError:
        raise InputError(f"{place}: '{cell}' is not a number") from None


def without_grouping(cells: list[str]) -> list[str]:
    """A column without its thousands separators, if every cell can be read as such a number."""
    if all(map(_GROUPED.fullmatch, cells)):
        return [re.sub(r"\D", "", cell) for cell in cells]
    return cells


def is_number(cell: str) -> bool:
    try:
        parse_number(cell, "")
    except InputError:
        return False
    return True


def parse_numbers(rows: Sequence[Row], columns: Sequence[int]) -> NDArray[np.float64]:
    """(rows, columns), each cell as `parse_number` reads it."""
    numbers = np.empty((len(rows), len(columns)))
    for index, row in enumerate(rows):
        cells = [row.cells[column] for column in columns]
        try:
            numbers[index] = list(map(float, cells))  # several times as fast, where it will do
        except ValueError:
            numbers[index] = [parse_number(cell, row.place) for cell in cells]
    return numbers


def parse_seconds(cell: str, place: str) -> float:
    """Seconds from `65.2`, `1:05.2` or `0:01:05.2`; NaN for an empty cell."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + parse_number(seconds, place)
    return parse_number(cell, place)


def write_table(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Write a CSV in which no text can pass for a spreadsheet formula."""

    def as_text(cell: str | float) -> str | float:
        return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell

    rows = [[as_text(cell) for cell in row] for row in rows]
    # Excel reads a file as UTF-8 only if it has the mark.
    encoding = "utf-8" if str(rows).isascii() else "utf-8-sig"
    with (
        atomic_path(path) as partial,
        partial.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(rows)
