"""When a label holds, from columns that annotation tools title and count in many ways."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from pose import InputError, Recording
from stgcn_app.data.readers.keypoints.columns import SECONDS_IN
from stgcn_app.data.readers.keypoints.names import words_of
from stgcn_app.files.tables import Record, parse_seconds, without_grouping

_Unit = float | Literal["frames"]  # seconds in one step of a column

_ROLES = {
    **dict.fromkeys("start starts begin begins beginning onset from".split(), "start"),
    **dict.fromkeys("end ends stop offset to until finish".split(), "end"),
    **dict.fromkeys("duration dur length".split(), "duration"),
}
_UNITS: dict[str, _Unit] = {
    **SECONDS_IN,
    **dict.fromkeys("min mins minute minutes".split(), 60.0),
    **dict.fromkeys("frame frames".split(), "frames"),
}
_FILLERS = set(
    "time timestamp t at in of index idx number no nr action activity event label segment "
    "temporal".split()
)
_CLOCK_FORM = re.compile(r"(?:h+:)?m+:ss(?:\.\w+)?|ss\.\w+", re.I)  # as in `Begin Time - ss.msec`
_ABOUT_TIME = {
    *_ROLES,
    *_UNITS,
    *"time times timestamp timecode tc span interval tmin tmax".split(),
}
_ABOUT_THE_FILE = set("duration dur length count num n total rate per".split())
_LOOKS_LIKE_A_CLOCK = re.compile(r"\d+:\d\d")
_AGREEMENT = 0.05  # seconds by which two columns for one time may differ


@dataclass(frozen=True)
class Span:
    """In seconds, or else in the numbers of frames."""

    start: float = 0.0
    end: float = math.inf
    in_frames: bool = False

    def in_seconds(self, recording: Recording, fps: float | None) -> Self:
        """`fps` serves if the recording does not know its frame rate."""
        if not self.in_frames:
            return self
        if not (rate := recording.frame_rate or fps):
            raise InputError("its span is in frames, but its frame rate is unknown; give --fps")
        start, end = (max(n - recording.first_frame, 0) / rate for n in (self.start, self.end))
        return replace(self, start=start, end=end, in_frames=False)

    def __str__(self) -> str:
        if self.start == 0 and self.end == math.inf:
            return ""
        return f"{self.start:g}-{self.end:g} {'frames' if self.in_frames else 's'}"


@dataclass(frozen=True)
class _Column:
    title: str
    place: int  # among a record's other cells
    role: str
    unit: _Unit


def read_spans(records: Sequence[Record]) -> list[Span]:
    """One for each record. A column that may hold times is either understood or refused."""
    titles = [title for title, _ in records[0].others]
    understood = [c for place, title in enumerate(titles) if (c := _understand(title, place))]
    if all(column.role != "start" for column in understood):  # then an offset may well be the start
        understood = [column for column in understood if "offset" not in _words(column.title)]
    by_kind = [[c for c in understood if (c.unit == "frames") is kind] for kind in (False, True)]
    columns = max(by_kind, key=lambda some: min(2, len({column.role for column in some})))
    roles = {column.role for column in columns}
    if len(roles) < 2:
        for place in sorted(set(range(len(titles))) - {column.place for column in columns}):
            if _may_hold_times(titles[place], [record.others[place][1] for record in records]):
                raise InputError(
                    f"{records[0].place}: the column '{titles[place]}' looks like a time, but is "
                    "not understood. Title the times as in 'start (s)', 'end (ms)' or 'end frame', "
                    "in one kind of unit, or remove the column"
                )
    if roles <= {"duration"}:  # alone, it is the file's own
        return [Span()] * len(records)
    if {"start", "end"} <= roles:
        columns = [column for column in columns if column.role != "duration"]
    values = [_values(column, records) for column in columns]
    rows = zip(records, zip(*values, strict=True), strict=True)
    return [_span(record, columns, row) for record, row in rows]


def _words(title: str) -> list[str]:
    return words_of(_CLOCK_FORM.sub(" s ", title))


def _understand(title: str, place: int) -> _Column | None:
    words = [word for word in _words(title) if word not in _FILLERS]
    roles = {_ROLES[word] for word in words if word in _ROLES}
    units = {_UNITS[word] for word in words if word in _UNITS} or {1.0}
    if len(roles) == len(units) == 1 and all(word in _ROLES or word in _UNITS for word in words):
        return _Column(title, place, roles.pop(), units.pop())
    return None


def _may_hold_times(title: str, cells: list[str]) -> bool:
    words = set(_words(title))
    if words & _ABOUT_THE_FILE:
        return False
    numbered = [cell for cell in cells if re.search(r"\d", cell)]
    clocks = numbered and all(map(_LOOKS_LIKE_A_CLOCK.match, numbered))
    return bool(clocks or (numbered and words & _ABOUT_TIME))


def _values(column: _Column, records: Sequence[Record]) -> list[float]:
    """Seconds or frames; NaN for an empty cell."""
    cells = [record.others[column.place][1] for record in records]
    if column.unit == "frames" or column.unit < 1:
        cells = without_grouping(cells)
    values = []
    for cell, record in zip(cells, records, strict=True):
        if ":" in cell and column.unit == "frames":
            raise InputError(f"{record.place}: '{cell}' is not a frame's number")
        scale = 1.0 if ":" in cell or column.unit == "frames" else column.unit
        values.append(round(scale * parse_seconds(cell, record.place), 6))
    return values


def _span(record: Record, columns: list[_Column], values: Sequence[float]) -> Span:
    times: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for column, value in zip(columns, values, strict=True):
        if not math.isnan(value):
            times[column.role].append((value, column.title))
    for (low, one), (high, other) in ((min(some), max(some)) for some in times.values()):
        if high - low > _AGREEMENT:
            raise InputError(f"{record.place}: the columns '{one}' and '{other}' disagree")
    given = {role: some[0][0] for role, some in times.items()}
    duration = given.get("duration", math.inf)
    start = given.get("start", max(0.0, given.get("end", 0.0) - duration))
    end = given.get("end", start + duration)
    if not 0 <= start < end:
        raise InputError(f"{record.place}: the end must come after the start")
    return Span(start, end, bool(given) and columns[0].unit == "frames")
