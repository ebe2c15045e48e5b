"""Puts a table's bodies in order: which clip, frame and person each belongs to."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout
from stgcn_app.data.clips import Hints, Part
from stgcn_app.data.readers.keypoints.clock import read_stamps, to_seconds
from stgcn_app.data.readers.keypoints.columns import Columns
from stgcn_app.data.readers.keypoints.detections import Detections, leaps, to_recording
from stgcn_app.files.tables import Row, is_number

_NOBODY = ("", "nan", "none", "-1", "-1.0")
_FEWEST_ROWS = 9  # from which a column that differs in every row only numbers the rows


@dataclass(frozen=True)
class Bodies:
    """One entry for each person in each frame: their joints, and the row that they came from."""

    joints: NDArray[np.float32]
    layout: Layout
    rows: list[Row]
    slots: NDArray[np.int64] | None = None  # which of a row's several people each is


def into_clips(bodies: Bodies, columns: Columns, hints: Hints, by_label: bool) -> Iterator[Part]:
    rows, roles = bodies.rows, columns.roles
    people, takes, labels = (_cells(rows, roles.get(role)) for role in ("person", "take", "label"))
    if len(set(people)) == len(rows) >= _FEWEST_ROWS:
        people = _cells(rows, None)
    if len(set(takes)) == len(rows) >= _FEWEST_ROWS:
        takes = _cells(rows, None)
    spellings: dict[str, str] = {}
    labels = [spellings.setdefault(normalize("NFKC", label).casefold(), label) for label in labels]
    ids = _ids(people) if bodies.slots is None else bodies.slots
    stamps = read_stamps(rows, roles["time"]) if "time" in roles else None
    numbers = _frame_numbers(rows, roles["frame"]) if "frame" in roles else None
    order = next(o for o in (numbers, stamps, np.arange(len(rows))) if o is not None)
    keys = zip(takes, labels, strict=True) if by_label else takes

    for clip in _runs(keys, ids.tolist(), order.tolist()):
        turns = occurrences(ids[clip].tolist())
        found = Detections(bodies.joints[clip], bodies.layout, turns, ids[clip])
        if numbers is not None:
            found = replace(found, frames=numbers[clip])
        else:
            found = _with_frames(found, None if stamps is None else stamps[clip])
        notes: tuple[str, ...] = ()
        if stamps is not None:
            times, notes = to_seconds(stamps[clip], found.frames, columns.seconds)
            found = replace(found, times=times)
        line = rows[clip.start].place.rpartition(", ")[2]
        label = labels[clip.start] if "label" in roles else None
        yield Part(to_recording(found, hints, notes), line, label)


def occurrences(keys: Iterable[Hashable]) -> NDArray[np.int64]:
    """For each key, how often it has come before."""
    seen: Counter[Hashable] = Counter()
    counts = []
    for key in keys:
        counts.append(seen[key])
        seen[key] += 1
    return np.array(counts, np.int64)


def last_number(cell: str) -> int | None:
    """12 from `12`, `12.0`, `1.2e+01` or `frame_0012.jpg`."""
    if (whole := _whole(cell)) is not None:
        return whole
    match = re.search(r"(?<![\d.,])(\d+)(?:\.[A-Za-z]\w*)?$", cell)
    return int(match[1]) if match and not is_number(cell) else None


def _whole(cell: str) -> int | None:
    """A count, however a program or a spreadsheet wrote it."""
    try:
        number = Decimal(cell.replace(",", "."))
        return int(number) if 0 <= number < 10**18 and number % 1 == 0 else None
    except ArithmeticError:
        return None


def _runs(keys: Iterable[Hashable], ids: list[int], order: list[float]) -> Iterator[slice]:
    """A clip ends where its key changes, or where someone's frames start again."""
    start, last_key = 0, None
    seen: set[tuple[int, float]] = set()
    for row, key in enumerate(keys):
        moment = ids[row], order[row]
        if row and (key != last_key or (moment in seen and order[row] < order[row - 1])):
            yield slice(start, row)
            start, seen = row, set()
        seen.add(moment)
        last_key = key
    yield slice(start, len(ids))


def _with_frames(found: Detections, stamps: NDArray[np.float64] | None) -> Detections:
    """Where no column numbers them, and each person's rows have so far been counted."""
    several = bool((found.ids < 0).all()) and leaps(found.joints)
    if stamps is None:
        if several:
            raise InputError(
                "its rows leap between people; add a column for the frame or the person"
            )
        return found
    # Rows with one stamp are the people of a frame, or else the frames of a coarse clock's tick.
    turns = occurrences(zip(found.ids.tolist(), stamps.tolist(), strict=True)) * (not several)
    frames = np.unique(np.c_[stamps, turns], axis=0, return_inverse=True)[1]
    return replace(found, frames=frames.ravel())


def _cells(rows: list[Row], column: int | None) -> list[str]:
    return ["" if column is None else row.cells[column] for row in rows]


def _ids(cells: list[str]) -> NDArray[np.int64]:
    """Whole numbers as they are, and names numbered from 1; -1 for nobody's."""
    names = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _NOBODY]
    numbers = {name: whole for name in names if (whole := _whole(name)) is not None}
    if len(numbers) < len(names):
        numbers = {name: number for number, name in enumerate(names, 1)}
    return np.array([numbers.get(cell, -1) for cell in cells])


def _frame_numbers(rows: list[Row], column: int) -> NDArray[np.int64]:
    numbers = [last_number(row.cells[column]) for row in rows]
    if None in numbers:
        row = rows[numbers.index(None)]
        raise InputError(f"{row.place}: '{row.cells[column]}' is not a frame's number")
    return np.array(numbers, np.int64)
