"""The one reader of keypoint tables: wide or long, with titles or without."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout, Recording
from stgcn_app.data.clips import Hints, Part, parsing
from stgcn_app.data.readers.keypoints.columns import Axes, Columns, Joint, read_titles
from stgcn_app.data.readers.keypoints.detections import as_joints
from stgcn_app.data.readers.keypoints.names import JointNames, arrange_numbered, words_of
from stgcn_app.data.readers.keypoints.sequencing import Bodies, into_clips, last_number, occurrences
from stgcn_app.data.readers.keypoints.unnamed import counted_joints
from stgcn_app.files.tables import Row, is_number, parse_number, parse_numbers, read_rows

_HEADER_ROWS = 20  # a title and notes may stand above the header
_FEWEST_NUMBERS = 24  # in a row without titles
_LEADING_CELLS = 3


def is_keypoint_table(path: Path) -> bool:
    """Judged by the first rows alone."""
    try:
        return _header(read_rows(path, start_only=True), JointNames(Hints())) is not None
    except InputError:
        return False


def read_table(path: Path, hints: Hints, by_label: bool = False) -> list[Part]:
    """A new clip begins where the take changes or the frames start again; or, if asked, the label."""
    names, rows = JointNames(hints), read_rows(path)
    with parsing(path):
        if not (found := _header(rows, names)):
            raise InputError(
                "no keypoints in it: they need columns such as nose_x and nose_y, or x0 and y0, "
                "or frame, joint, x and y"
            )
        start, header, columns = found
        rows = [row for row in rows[start:] if not header or row.cells != header.cells]
        if not rows:
            return [Part(Recording.of({}, 0.0))]
        rows = _even(rows, _width(header) if header else max(map(_width, rows)))
        if columns.lone:
            bodies = _long(rows, columns, names, hints)
        elif columns.bodies:
            bodies = _wide(rows, columns, names, hints)
        else:
            bodies = _unnamed(rows, header, columns, hints)
        return list(into_clips(bodies, columns, hints, by_label))


def _header(rows: list[Row], names: JointNames) -> tuple[int, Row | None, Columns] | None:
    """The first row of data, the header if there is one, and what its titles say."""
    for index, row in enumerate(rows[:_HEADER_ROWS]):
        columns = read_titles(_titles(rows[:index], row), names)
        if columns.bodies or columns.lone:
            return index + 1, row, columns
    for index, row in enumerate(rows[:_HEADER_ROWS]):
        numbers = [cell for cell in row.cells if cell and is_number(cell)]
        if len(numbers) >= _FEWEST_NUMBERS:
            if (np.diff([parse_number(cell, row.place) for cell in numbers]) == 1).mean() > 0.9:
                return index + 1, row, read_titles(row.cells, names)  # titles that only count
            above = rows[index - 1]
            if index and _width(above) >= _FEWEST_NUMBERS:
                return index, above, read_titles(above.cells, names)
            return index, None, Columns()
    return None


def _titles(above: list[Row], header: Row) -> list[str]:
    """Where a header only repeats x and y, as DeepLabCut's does, the rows above say of what."""
    titles = header.cells
    if sum(cell.lower() == "x" for cell in titles) < 2:
        return titles
    for row in reversed(above):
        if len({cell for cell in row.cells[1:] if cell}) > 1:
            # A spreadsheet's merged cell is saved in its first column only.
            cells = row.cells + [""] * len(titles)
            spread: Iterator[str] = accumulate(cells, lambda last, cell: cell or last)
            titles = [
                f"{over} {title}" if place else title
                for place, (over, title) in enumerate(zip(spread, titles, strict=False))
            ]
    return titles


def _width(row: Row) -> int:
    """Trailing separators do not count."""
    return max(place + 1 for place, cell in enumerate(row.cells) if cell)


def _even(rows: list[Row], width: int) -> list[Row]:
    """Each with `width` cells. A frame with nobody in it may stop short after its number and time."""
    rows = [
        row for row in rows if len(row.cells) > _LEADING_CELLS or re.search(r"\d", row.cells[0])
    ]
    for row in rows:
        if _LEADING_CELLS < len(row.cells) < width or any(row.cells[width:]):
            raise InputError(f"{row.place}: {len(row.cells)} cells, not {width}")
    return [Row(row.place, (row.cells + [""] * (width - len(row.cells)))[:width]) for row in rows]


def _wide(rows: list[Row], columns: Columns, names: JointNames, hints: Hints) -> Bodies:
    joints = sorted(columns.bodies[0], key=lambda joint: (isinstance(joint, str), joint))
    every = [body.get(joint, {}) for body in columns.bodies for joint in joints]
    for joint, places in zip(joints * len(columns.bodies), every, strict=True):
        if lacking := {"x", "y"} - places.keys():
            raise InputError(f"the joint {joint} has no {lacking.pop()} column")
    axes = _axes(every)
    values = parse_numbers(rows, [places[axis] for places in every for axis in axes])
    arranged = _arranged(values.reshape(-1, len(joints), len(axes)), axes, joints, names, hints)
    people = len(columns.bodies)
    slots = np.arange(len(rows) * people) % people + 1 if people > 1 else None
    return Bodies(*arranged, [row for row in rows for _ in range(people)], slots)


def _long(rows: list[Row], columns: Columns, names: JointNames, hints: Hints) -> Bodies:
    roles = columns.roles
    if "joint" not in roles and "person" not in roles:
        raise InputError("it has x and y columns, but none that names or numbers the joint")
    column = roles["joint"] if "joint" in roles else roles.pop("person")  # a bare `id`
    spelt = {cell: names.find(words_of(cell))[0] for cell in {row.cells[column] for row in rows}}
    meant: dict[str, Joint] = {cell: joint for cell, joint in spelt.items() if joint}
    meant = meant or {cell: number for cell in spelt if (number := last_number(cell)) is not None}
    if not meant:
        raise InputError(f"'{rows[0].cells[column]}' is no joint that stgcn knows; see --layout")
    joints = sorted(set(meant.values()), key=lambda joint: (isinstance(joint, str), joint))
    rows = [row for row in rows if row.cells[column] in meant]
    places = [joints.index(meant[row.cells[column]]) for row in rows]
    # A body is the rows of one moment and person in which no joint comes twice.
    telling = ("take", "label", "person", "frame" if "frame" in roles else "time")
    keys = [roles[role] for role in telling if role in roles]
    moments = [tuple(row.cells[key] for key in keys) for row in rows]
    turns = occurrences(zip(moments, places, strict=True)).tolist()
    numbers: dict[Hashable, int] = {}
    owners = [numbers.setdefault(body, len(numbers)) for body in zip(moments, turns, strict=True)]
    if len(rows) < 2 * len(numbers):
        raise InputError("its joints do not group into bodies; add a column for the frame")
    axes = _axes([columns.lone])
    values = np.full((len(numbers), len(joints), len(axes)), np.nan)
    values[owners, places] = parse_numbers(rows, [columns.lone[axis] for axis in axes])
    first_rows = [rows[row] for row in np.unique(owners, return_index=True)[1].tolist()]
    return Bodies(*_arranged(values, axes, joints, names, hints), first_rows)


def _unnamed(rows: list[Row], header: Row | None, columns: Columns, hints: Hints) -> Bodies:
    """Columns that are no joints are known by their titles, or else by what is in them."""
    roles, titles = columns.roles, header.cells if header else []
    texts = [place for place, cell in enumerate(rows[0].cells) if not is_number(cell)]
    for place in texts:
        if place not in roles.values() and not any(is_number(row.cells[place]) for row in rows[:9]):
            roles.setdefault("label", place)
    spare = {
        *roles.values(),
        *(
            p
            for p, title in enumerate(titles[:_LEADING_CELLS])
            if not title or title.startswith("Unnamed")
        ),
    }
    places = [place for place in range(len(rows[0].cells)) if place not in spare]
    values = parse_numbers(rows, places)
    joints, layout, lead = counted_joints(values, hints)
    for place, column in zip(places[:lead], values.T, strict=False):
        if (np.diff(column) >= 0).all() and np.ptp(column) > 0:
            roles.setdefault("time" if (column % 1).any() else "frame", place)
    return Bodies(joints, layout, rows)


def _axes(joints: list[Axes]) -> str:
    return "".join(axis for axis in "xyzc" if all(axis in places for places in joints))


def _arranged(
    values: NDArray[Any], axes: str, joints: Sequence[Joint], names: JointNames, hints: Hints
) -> tuple[NDArray[np.float32], Layout]:
    if isinstance(joints[0], str):
        return names.arrange(as_joints(values, axes), list(map(str, joints)))
    numbers = np.array(joints)
    if numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers):  # only some of a layout's joints
        count = len(hints.layout.joints) if hints.layout else 0
        if numbers[-1] >= count:
            raise InputError("it numbers only some joints; name their layout with --layout")
        values, some = np.full((len(values), count, len(axes)), np.nan), values
        values[:, numbers] = some
    return arrange_numbered(as_joints(values, axes), hints)
