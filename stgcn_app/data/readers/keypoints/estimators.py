"""The files that OpenPose, Ultralytics and AlphaPose write, and NumPy arrays of joints."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Recording
from stgcn_app.data.clips import Hints, parsing, read_json
from stgcn_app.data.readers.keypoints.detections import Detections, to_recording
from stgcn_app.data.readers.keypoints.unnamed import unnamed_joints
from stgcn_app.files.tables import read_text

_BOX = 5  # values before an Ultralytics line's keypoints: the class, and the box's centre and size
_MAX_ARRAY_BYTES = 1 << 30

_Found = tuple[int, int, NDArray[Any]]  # a frame's number, a track's id or -1, and the values
Numbered = Mapping[int, Path]  # a file for each frame


def read_openpose(files: Numbered, hints: Hints) -> Recording:
    found = []
    for frame, file in files.items():
        with parsing(file):
            for person in read_json(file)["people"]:
                values = person.get("pose_keypoints") or person["pose_keypoints_2d"]
                found.append((frame, -1, np.array(values, float).reshape(-1, 3)))
    return _recording(found, files, hints)


def read_ultralytics(files: Numbered, hints: Hints) -> Recording:
    """A line is the box, the keypoints, and then perhaps the box's score and the track's id."""
    count, found = len(hints.layout.joints) if hints.layout else 17, []
    for frame, file in files.items():
        lines = read_text(file).splitlines() if file.stat().st_size else []
        for number, line in enumerate(lines, 1):
            if cells := line.split()[_BOX:]:
                with parsing(f"{file}, line {number}"):
                    values, extra = divmod(len(cells), count)
                    if values not in (2, 3) or extra > 2:
                        raise InputError(f"it does not hold {count} keypoints; see --layout")
                    has_id = extra == 2 or (extra == 1 and cells[-1].isdecimal())
                    joints = np.array(cells[: count * values], float).reshape(count, values)
                    found.append((frame, int(cells[-1]) if has_id else -1, joints))
    return _recording(found, files, hints)


def read_alphapose(path: Path, hints: Hints) -> Recording:
    """A list of people in pictures. Without tracking, `idx` is the same for all, and means nothing."""
    found, people = [], read_json(path)
    if not isinstance(people, list) or not all(isinstance(person, dict) for person in people):
        raise InputError("not the JSON of OpenPose, AlphaPose or a data set that stgcn knows")
    for person in people:
        if not (number := re.search(r"(\d+)\D*$", str(person["image_id"]))):
            raise InputError(f"the image_id '{person['image_id']}' has no frame number")
        id = person.get("idx")
        joints = np.array(person["keypoints"], float).reshape(-1, 3)
        found.append((int(number[1]), id if type(id) is int else -1, joints))
    if len({row[:2] for row in found}) < len(found):
        found = [(frame, -1, joints) for frame, _, joints in found]
    return _recording(found, [], hints)


def read_frame_arrays(files: Numbered, hints: Hints) -> Recording:
    found = [(frame, -1, load_array(file).squeeze()) for frame, file in files.items()]
    return _recording(found, [], hints, in_picture=False)


def read_clip_array(path: Path, hints: Hints) -> Recording:
    """(frames, values), (frames, joints, 2 to 4), or the latter for each of several people."""
    array = load_array(path)
    if not 2 <= array.ndim <= 4 or (array.ndim > 2 and not 2 <= array.shape[-1] <= 4):
        raise InputError(f"its shape {array.shape} is not (frames, joints, 2 to 4 values)")
    people = array if array.ndim == 4 else array[None]
    if len(people) > people.shape[1]:  # frames come first
        people = people.swapaxes(0, 1)
    found = [
        (frame, id, row) for id, rows in enumerate(people, 1) for frame, row in enumerate(rows)
    ]
    return _recording(found, [], hints, in_picture=False)


def load_array(path: Path) -> NDArray[Any]:
    with parsing(path):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.kind not in "fiu" or array.nbytes > _MAX_ARRAY_BYTES:
            raise InputError("not an array of numbers of at most 1 GB")
        return np.array(array, float)


def _recording(
    found: list[_Found], frames: Iterable[int], hints: Hints, in_picture: bool = True
) -> Recording:
    """`frames` are the numbers of those that there were, with people or without."""
    found = [row for row in found if row[2].size]
    blank = np.full_like(found[0][2], np.nan) if found else np.full((17, 3), np.nan)
    found += [(frame, -1, blank) for frame in frames]
    if not found:
        return Recording.of({}, 0.0)
    numbers, ids, values = zip(*found, strict=True)
    if len(shapes := {row.shape for row in values}) > 1:
        raise InputError(f"its frames hold arrays of different shapes: {sorted(shapes)}")
    joints, layout = unnamed_joints(np.array(values), hints)
    detections = Detections(joints, layout, np.array(numbers), np.array(ids), in_picture=in_picture)
    return to_recording(detections, hints)
