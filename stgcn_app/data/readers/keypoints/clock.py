"""Seconds from a table's time column, in whatever unit and however coarse."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from pose import InputError
from stgcn_app.files.tables import Row, parse_seconds, without_grouping

_UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9}
_LONGEST_STEP = 2.5  # seconds between frames; a longer one is a smaller unit


def read_stamps(rows: Sequence[Row], column: int) -> NDArray[np.float64]:
    """Numbers as they are; clock times and ISO dates as seconds."""

    def stamp(cell: str, row: Row) -> float:
        try:
            return parse_seconds(cell, row.place)
        except InputError as error:
            try:
                return datetime.fromisoformat(cell).timestamp()
            except ValueError:
                raise error from None

    cells = [row.cells[column] for row in rows]
    if any(len(cell) == 3 for cell in cells):  # after a bare 917, 1.000 is a thousand
        cells = without_grouping(cells)
    stamps = np.array([stamp(cell, row) for cell, row in zip(cells, rows, strict=True)], float)
    if (missing := ~np.isfinite(stamps)).any():
        raise InputError(f"{rows[int(missing.argmax())].place}: the time is missing")
    return stamps


def to_seconds(
    stamps: NDArray[np.float64], frames: NDArray[np.int64], unit: float | None
) -> tuple[NDArray[np.float64] | None, tuple[str, ...]]:
    """Each row's time, or None if the stamps only count frames; and what had to be assumed."""
    numbers, first_rows, row_frames = np.unique(frames, return_index=True, return_inverse=True)
    stamps = stamps[first_rows]
    if (backwards := np.flatnonzero(np.diff(stamps) < 0)).size:
        raise InputError(f"the time goes back at frame {numbers[backwards[0] + 1]}")
    ticks = np.unique(stamps, return_index=True)[1]  # the frames at which the clock moves on
    if len(ticks) < 2:
        return None, ()
    steps = np.diff(stamps[ticks]) / np.diff(numbers[ticks])
    step, notes = float(np.median(steps)), []
    if unit is None:
        if step == 1 and (stamps % 1 == 0).all():
            return None, ()
        fitting = (name for name, size in _UNITS.items() if step * size < _LONGEST_STEP)
        unit = _UNITS[name := next(fitting, "nanoseconds")]
        notes = [f"its times are taken to be {name}"] * (name != "seconds")
    stamps = stamps - stamps[0]
    if len(ticks) < len(stamps):  # several frames a tick: they are spread evenly
        ticks = ticks[1:] if len(ticks) > 2 else ticks  # the first began before the recording
        beyond = numbers - numbers.clip(numbers[ticks[0]], numbers[ticks[-1]])
        stamps = np.interp(numbers, numbers[ticks], stamps[ticks]) + step * beyond
    return (stamps * unit)[row_frames], tuple(notes)
