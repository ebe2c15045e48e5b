"""Five small benchmarks, each in its own format and with its standard protocol."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, PoseSequence
from pose.layouts import KINECT_20, PENN_13, SBU_15
from stgcn_app.data.clips import (
    KINECT_AXES,
    Clip,
    Listing,
    Skipped,
    Source,
    parsing,
    read_json,
    read_numbers,
    sequence_of,
)
from stgcn_app.files.tables import read_text

UCLA_CLASSES = (
    "pick_up_one_hand pick_up_two_hands drop_trash walk sit_down stand_up put_on take_off "
    "throw carry"
).split()
UTD_CLASSES = (
    "swipe_left swipe_right wave clap throw cross_arms basketball_shot draw_x "
    "circle_clockwise circle_anticlockwise draw_triangle bowling boxing baseball_swing "
    "tennis_swing arm_curl tennis_serve push knock catch pick_up_and_throw jog walk "
    "stand_up sit_down lunge squat"
).split()
MSR_CLASSES = (
    "high_wave horizontal_wave hammer catch punch throw draw_x draw_tick draw_circle clap "
    "two_hand_wave side_boxing bend forward_kick side_kick jog tennis_swing tennis_serve "
    "golf_swing pick_up_and_throw"
).split()
SBU_CLASSES = ("approach depart kick push shake_hands hug exchange punch").split()

_UTD_ORDER = [3, 2, 1, 0, *range(4, 20)]
_MSR_ORDER = [6, 3, 2, 19, 0, 7, 9, 11, 1, 8, 10, 12, 4, 13, 15, 17, 5, 14, 16, 18]
_SBU_FOLDS = (
    "s01s02 s03s04 s05s02 s06s04",
    "s02s03 s02s07 s03s05 s05s03",
    "s01s03 s01s07 s07s01 s07s03",
    "s02s01 s02s06 s03s02 s03s06",
    "s04s02 s04s03 s04s06 s06s02 s06s03",
)
_SBU_METRES = np.array([2.56, 1.92, 1.28])  # undoes the files' normalisation of each axis


def penn_action(listing: Listing) -> Source | None:
    def read(path: Path, _: re.Match[str]) -> Clip:
        fields = _load_mat(path)
        positions = np.stack([fields["x"], fields["y"]], -1).astype(np.float32)[None]
        # An occluded joint is still placed; one outside the picture is parked in the corner.
        confidence = np.where(fields["visibility"], 1, 0.5) * (positions > 2).all(-1)
        height, width = fields["dimensions"].ravel()[:2].tolist()
        sequence = sequence_of(PENN_13, positions, confidence, picture=(width, height))
        tested = {"standard": bool(fields["train"].item() != 1)}
        return Clip(listing.name(path), str(fields["action"][0]), sequence, tested=tested)

    return _file_per_clip("Penn Action", listing, r"\d{4}\.mat", read, [])


def nw_ucla(listing: Listing) -> Source | None:
    def read(path: Path, name: re.Match[str]) -> Clip:
        fields = read_json(path)
        sequence = _kinect(np.array(fields["skeletons"], np.float32))
        label = _class_name(UCLA_CLASSES, fields["label"])
        return Clip(listing.name(path), label, sequence, name[1], {"xview": int(name[2]) == 3})

    pattern = r"a\d\d_s(\d\d)_e\d\d_v(\d\d)\.json"
    if not (source := _file_per_clip("NW-UCLA", listing, pattern, read, UCLA_CLASSES)):
        return None

    def with_clean_protocol() -> Iterator[Clip]:
        """`xview-clean` drops the training clips that repeat a test clip's coordinates."""
        clips = [clip for clip in source.read() if isinstance(clip, Clip)]
        tests = {clip.sequence.positions.tobytes() for clip in clips if clip.tested["xview"]}
        for clip in clips:
            twin = not clip.tested["xview"] and clip.sequence.positions.tobytes() in tests
            clean = {} if twin else {"xview-clean": clip.tested["xview"]}
            yield replace(clip, tested={**clip.tested, **clean})

    return replace(source, read=with_clean_protocol)


def utd_mhad(listing: Listing) -> Source | None:
    def read(path: Path, name: re.Match[str]) -> Clip:
        sequence = _kinect(_load_mat(path)["d_skel"].transpose(2, 0, 1)[:, _UTD_ORDER])
        label = _class_name(UTD_CLASSES, name[1])
        return Clip(listing.name(path), label, sequence, name[2], {"xsub": int(name[2]) % 2 == 0})

    return _file_per_clip(
        "UTD-MHAD", listing, r"a(\d+)_s(\d+)_t\d+_skeleton\.mat", read, UTD_CLASSES
    )


def msr_action3d(listing: Listing) -> Source | None:
    lists = [file for file in listing.files if file.name.startswith("files_used")]
    used = {name for file in lists for name in read_text(file).split()}

    def read(path: Path, name: re.Match[str]) -> Clip | Skipped:
        if used and name[1] not in used:
            return Skipped(listing.name(path), "not in the data set's list of usable clips")
        rows = read_numbers(path, columns=4)
        if len(rows) % 20:
            raise InputError(f"{len(rows)} lines are not whole frames of 20 joints")
        sequence = _kinect(rows.reshape(-1, 20, 4)[:, _MSR_ORDER, :3], rate=15)
        label = _class_name(MSR_CLASSES, name[2])
        return Clip(listing.name(path), label, sequence, name[3], {"xsub": int(name[3]) % 2 == 0})

    pattern = r"(a(\d\d)_s(\d\d)_e\d\d)_skeleton3D\.txt"
    source = _file_per_clip("MSR Action3D", listing, pattern, read, MSR_CLASSES)
    return source and replace(source, files=source.files + lists)


def sbu(listing: Listing) -> Source | None:
    def read(path: Path, _: re.Match[str]) -> Clip:
        pair, action = path.absolute().parts[-4:-2]
        positions = read_numbers(path, 91, ",")[:, 1:].reshape(-1, 2, 15, 3).swapaxes(0, 1)
        sequence = sequence_of(SBU_15, positions * _SBU_METRES, rate=15)
        tested = {f"fold{number}": pair in fold for number, fold in enumerate(_SBU_FOLDS, 1)}
        return Clip(listing.name(path), _class_name(SBU_CLASSES, action), sequence, pair, tested)

    return _file_per_clip("SBU", listing, r"skeleton_pos\.txt", read, SBU_CLASSES)


def _file_per_clip(
    title: str,
    listing: Listing,
    pattern: str,
    read: Callable[[Path, re.Match[str]], Clip | Skipped],
    classes: list[str],
) -> Source | None:
    names = {file: name for file in listing.files if (name := re.fullmatch(pattern, file.name))}

    def clips() -> Iterator[Clip | Skipped]:
        for file, name in names.items():
            if not file.stat().st_size:
                yield Skipped(listing.name(file), "the file is empty")
                continue
            with parsing(file):
                yield read(file, name)

    return Source(title, list(names), clips, tuple(classes)) if names else None


def _class_name(classes: list[str], number: int | str) -> str:
    if not 1 <= int(number) <= len(classes):
        raise InputError(f"the class {number} is not between 1 and {len(classes)}")
    return classes[int(number) - 1]


def _kinect(positions: NDArray[Any], rate: float = 30) -> PoseSequence:
    return sequence_of(
        KINECT_20, positions.reshape(1, len(positions), 20, 3) * KINECT_AXES, rate=rate
    )


def _load_mat(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        return dict(loadmat(path))
    except MatReadError as error:
        raise InputError(f"not a MATLAB file: {error}") from error
