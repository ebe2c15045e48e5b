"""One take from another pose estimator: OpenPose's JSON files, or a MediaPipe landmark CSV."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from pose import InputError, Layout, PoseSequence
from pose.layouts import MEDIAPIPE_33
from stgcn_app.data.clips import Listing, parsing, read_json, sequence_of
from stgcn_app.data.readers.untracked import link_people
from stgcn_app.files.tables import Row, column_key, parse_number, read_rows

OPENPOSE_NAME = re.compile(r"(.*?)_?(\d+)_keypoints\.json")

_AXES = {
    "x": "x",
    "y": "y",
    "v": "v",
    "vis": "v",
    "visibility": "v",
    "score": "v",
    "confidence": "v",
}


def read_openpose(files: list[Path], listing: Listing) -> PoseSequence:
    """The main person in one file a frame, at an assumed 30 frames a second."""
    frames = []
    for file in files:
        with parsing(file):
            people = read_json(file)["people"]
            lists = [p.get("pose_keypoints") or p["pose_keypoints_2d"] for p in people]
            frames.append([np.array(values, np.float32).reshape(-1, 3) for values in lists])
    with parsing(files[0].parent):
        count = max((len(body) for bodies in frames for body in bodies), default=25)
        joints = link_people(frames, count)[:1]
        return sequence_of(listing.layout_for(count, 2), joints[..., :2], joints[..., 2])


def read_landmark_table(path: Path, listing: Listing) -> PoseSequence:
    """A row for each frame, at an assumed 30 frames a second. z is not used.

    Columns are named like `nose_x`, `x0` or `landmark_0_visibility`. Unnamed,
    they are x and y, then z and visibility where the width allows, after at most one index column and
    before at most one with the class.
    """
    rows = read_rows(path)
    count = len(listing.layout.joints) if listing.layout else 33
    # A title may stand above the header, padded to the table's width or not.
    headers = [
        i for i, row in enumerate(rows[:20]) if sum(map(bool, map(_axis, row.cells))) > count
    ]
    wide = [i for i, row in enumerate(rows) if len(row.cells) >= 2 * count]
    rows = rows[[*headers, *wide, 0][0] :]
    if not rows:
        return sequence_of(listing.layout_for(count, 2), np.zeros((1, 0, count, 2)))
    width = max((i + 1 for row in rows for i, cell in enumerate(row.cells) if cell), default=0)
    columns = _named_columns(rows[0], listing.layout or MEDIAPIPE_33)
    numbered = [cell for cell in rows[0].cells if cell.isdigit() and cell != "0"]
    if columns or len(numbered) >= 2 * count - 1:
        rows = [row for row in rows[1:] if row.cells != rows[0].cells]
    if not columns:
        labelled = rows and all(
            row.cells[width - 1 : width] == rows[0].cells[width - 1 : width] for row in rows
        )
        if (
            labelled
            and width % count
            and re.match(r"[^\W\d]", "".join(rows[0].cells[width - 1 : width]))
        ):
            width -= 1  # the class's name
        values, extra = divmod(width, count)
        if values not in (2, 3, 4) or extra > 1:
            raise InputError(
                f"{path}: {width} columns are not 2, 3 or 4 for each of {count} joints"
            )
        starts = range(extra, width, values)
        columns = {
            a: [s + i for s in starts] for a, i in (("x", 0), ("y", 1), ("v", 3)) if i < values
        }

    joints = np.ones((1, len(rows), len(columns["x"]), 3))
    for frame, row in zip(joints[0], rows, strict=True):
        if len(row.cells) < width:
            raise InputError(f"{row.place}: {len(row.cells)} cells, not {width}")
        for axis, places in columns.items():
            frame[:, "xyv".index(axis)] = [parse_number(row.cells[i], row.place) for i in places]
    with parsing(path):
        confidence = joints[..., 2] * joints[..., :2].any(-1)
        return sequence_of(listing.layout_for(joints.shape[2], 2), joints[..., :2], confidence)


def _axis(title: str) -> str | None:
    return next((_AXES[w] for w in re.findall("[a-z]+", column_key(title)) if w in _AXES), None)


def _named_columns(header: Row, layout: Layout) -> dict[str, list[int]]:
    """Each axis's columns, in the order of the joints that their titles number or name."""

    def joint(place: int) -> int:
        words = re.findall(r"[a-z]+|\d+", column_key(header.cells[place]))
        if numbers := [int(word) for word in words if word.isdigit()]:
            return numbers[-1]
        # MediaPipe says `mouth_left` and `left_foot_index`.
        named = set(words) - _AXES.keys() - ({"index"} if "foot" in words else set())
        return next(
            (i for i, name in enumerate(layout.joints) if set(name.split("_")) == named), -1
        )

    columns = defaultdict(list)
    for place, title in enumerate(header.cells):
        if axis := _axis(title):
            columns[axis].append(place)
    for places in columns.values():
        if -1 not in map(joint, places):
            places.sort(key=joint)
    if columns and (len({len(p) for p in columns.values()}) > 1 or not {"x", "y"} <= set(columns)):
        raise InputError(f"{header.place}: the x, y and visibility columns do not pair up")
    return dict(columns)
