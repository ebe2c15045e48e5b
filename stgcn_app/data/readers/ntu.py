"""NTU RGB+D 60 and 120 `.skeleton` files, at 30 frames a second."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pose import InputError, PoseSequence
from pose.layouts import NTU_25
from stgcn_app.data.clips import KINECT_AXES, Clip, Listing, Skipped, Source, parsing, sequence_of
from stgcn_app.data.readers.ntu_classes import NTU_CLASSES

NAME = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}A(\d{3})")

_JOINTS = 25
_MIN_FRAMES = 12  # beside a longer one, a body seen for less is spurious
_TRAINING_PERFORMERS = {
    1, 2, 4, 5, 8, 9, *range(13, 20), 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50,
    *range(52, 60), 70, 74, 78, *range(80, 87), 89, *range(91, 96), 97, 98, 100, 103,
}  # fmt: skip


def recognise(listing: Listing) -> Source | None:
    files = [file for file in listing.files if file.suffix.lower() == ".skeleton"]

    def clips() -> Iterator[Clip | Skipped]:
        for file in files:
            with parsing(file):
                if not listing.for_training:
                    yield Clip(file.stem, "", read_skeleton(file))
                    continue
                if not (name := NAME.match(file.name)) or not 1 <= int(name[4]) <= 120:
                    raise InputError("the name is not like S001C001P001R001A001")
                setup, camera, performer, action = map(int, name.groups())
                tested = {"xsub": performer not in _TRAINING_PERFORMERS, "xset": setup % 2 == 1}
                if setup <= 17:
                    tested["xview"] = camera == 1
                yield Clip(file.stem, NTU_CLASSES[action - 1], read_skeleton(file), name[3], tested)

    return Source("NTU RGB+D", files, clips, NTU_CLASSES) if files else None


def read_skeleton(path: Path) -> PoseSequence:
    """The one or two real bodies, the more active first."""
    lines = path.read_bytes().decode("utf-8-sig", "replace").splitlines() or ["0"]
    frames, bodies, starts = _index(path, lines)
    positions = np.zeros((0, _JOINTS, 3), np.float32)
    if starts:
        positions = _parse_joints(path, lines, starts) * KINECT_AXES
    real = np.asarray(positions.any((1, 2)) & np.isfinite(positions).all((1, 2)))
    tracks = []
    for sightings in bodies.values():
        times, rows = np.array(sightings).T
        if (kept := real[rows]).any():
            tracks.append((times[kept], positions[rows[kept]]))
    if len(tracks) > 1:
        tracks = [track for track in tracks if _is_plausible(track[1])] or tracks
        tracks.sort(key=lambda track: -track[1].var(0).sum() * len(track[0]))

    people = np.zeros((2, frames, _JOINTS, 3), np.float32)
    taken = np.zeros((2, frames), bool)
    for times, joints in tracks:  # a body that the sensor lost and renamed fills its own gap
        if free := [slot for slot in (0, 1) if not taken[slot, times].any()]:
            people[free[0], times], taken[free[0], times] = joints, True
    return sequence_of(NTU_25, people[: 1 + taken[1].any()])


def _index(path: Path, lines: list[str]) -> tuple[int, dict[str, list[tuple[int, int]]], list[int]]:
    """The frame count; each body's (frame, block) pairs; and each block's first line."""
    bodies = defaultdict(list)
    starts: list[int] = []
    at = 0
    try:
        frames = int(lines[at])
        for frame in range(frames):
            at += 1
            for _ in range(int(lines[at])):
                at += 2
                if int(lines[at]) != _JOINTS:
                    raise ValueError
                bodies[lines[at - 1].split(None, 1)[0]].append((frame, len(starts)))
                starts.append(at + 1)
                at += _JOINTS
        if at >= len(lines):
            raise IndexError
    except IndexError:
        raise InputError(f"{path}, line {len(lines)}: the file ends in mid-clip") from None
    except ValueError:
        raise InputError(f"{path}, line {at + 1}: not the count that belongs there") from None
    return frames, bodies, starts


def _parse_joints(path: Path, lines: list[str], starts: list[int]) -> NDArray[np.float32]:
    """(blocks, 25, 3). Of each line's twelve fields only the first three are converted."""
    rows: list[str] = []
    for start in starts:
        rows += lines[start : start + _JOINTS]
    try:
        positions = np.loadtxt(rows, np.float32, comments=None, usecols=(0, 1, 2))
        return positions.reshape(len(starts), _JOINTS, 3)
    except ValueError:
        for at in (start + joint for start in starts for joint in range(_JOINTS)):
            try:
                _x, _y, _z = map(float, lines[at].split()[:3])
            except ValueError:
                raise InputError(f"{path}, line {at + 1}: no x, y and z of a joint") from None
        raise


def _is_plausible(joints: NDArray[np.float32]) -> bool:
    """Furniture taken for a body is brief, or mostly wider than a person."""
    width, height = np.ptp(joints.transpose(1, 2, 0)[:, :2].copy(), axis=0)  # faster on rows
    return len(joints) >= _MIN_FRAMES and bool((width > 0.8 * height).mean() < 0.7)
