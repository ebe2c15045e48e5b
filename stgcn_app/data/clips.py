"""What a reader yields, and the helpers that all readers share."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from pose import LAYOUTS, InputError, Layout, PoseSequence, Recording
from pose.axes import Up
from pose.video import Video
from stgcn_app.data.inputs import MAX_RATE
from stgcn_app.files.layout_file import load_layout
from stgcn_app.files.tables import read_text

ASSUMED_RATE = 30.0  # frames a second, where a format states none
KINECT_AXES = np.array([-1, -1, 1], np.float32)  # from a Kinect's x left and y up to ours

# Poses of each video, in order, or why there are none.
Extract = Callable[[list[Video]], Iterator[Recording | InputError]]


@dataclass(frozen=True)
class Hints:
    """What a user may supply where a file lacks it.

    Attributes:
        layout: of joints that are numbered, or have unfamiliar names.
        size: the picture's width and height, for x and y that are shares of it.
        up: the axis that points up, where the bodies would mislead.
    """

    fps: float | None = None
    layout: Layout | None = None
    size: tuple[int, int] | None = None
    up: Up | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps <= 10 * MAX_RATE:
            raise InputError(f"--fps must be above 0 and at most {10 * MAX_RATE}, not {self.fps:g}")
        if self.size and not (len(self.size) == 2 and all(0 < side <= 1e5 for side in self.size)):
            raise InputError("--size must be a width and a height in pixels, such as 1280x720")
        if self.up not in (None, *get_args(Up)):
            raise InputError(f"--up must be one of {', '.join(get_args(Up))}")

    @classmethod
    def of(
        cls,
        fps: float | None = None,
        layout: Layout | str | None = None,
        size: tuple[int, int] | str | None = None,
        up: Up | None = None,
    ) -> Self:
        """Also from a layout's name or file, and from a size such as `1280x720`."""
        if isinstance(size, str):
            sides = re.fullmatch(r"(\d{1,9})\D(\d{1,9})", size.strip())
            size = (int(sides[1]), int(sides[2])) if sides else (0, 0)
        return cls(fps, load_layout(layout) if isinstance(layout, str) else layout, size, up)

    def rate(self) -> tuple[float, str | None]:
        """Frames a second for a file with no times, and a warning if that is a guess."""
        guess = f"it has no times, so {ASSUMED_RATE:g} frames a second are assumed (--fps)"
        return (self.fps, None) if self.fps else (ASSUMED_RATE, guess)

    def layout_for(self, joints: int, dimensions: int) -> Layout:
        """The layout that the user named, or else the usual one with that many joints."""
        if self.layout and len(self.layout.joints) == joints:
            return self.layout
        usual = {13: "penn13", 17: "coco17", 18: "openpose18", 20: "kinect20", 33: "mediapipe33"}
        usual |= {25: "ntu25" if dimensions == 3 else "body25", 26: "halpe26"}
        if joints not in usual:
            raise InputError(f"no known layout has {joints} joints; name yours with --layout")
        return LAYOUTS[usual[joints]]


@dataclass(frozen=True)
class Clip:
    """
    Attributes:
        group: clips of one group, such as a person's, stay on one side of a validation split.
        tested: for each protocol that uses the clip, whether it is in the test split.
    """

    name: str
    label: str
    sequence: PoseSequence
    group: str | None = None
    tested: Mapping[str, bool] = field(default_factory=dict)
    warning: str | None = None


@dataclass(frozen=True)
class Part:
    """Everyone in one clip of a file, with its name there, and its label if the file gives one."""

    recording: Recording
    name: str = ""
    label: str | None = None


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str
    may_pass: bool = False  # whether another try could do better


@dataclass(frozen=True)
class Listing:
    """A path that may be a data set, and what a reader needs beside it."""

    path: Path
    files: list[Path]
    hints: Hints = Hints()
    extract: Extract | None = None
    for_training: bool = True  # or else to be classified: whole, and with no need of labels

    def name(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix() if self.path.is_dir() else file.name


@dataclass(frozen=True)
class Source:
    """A recognised data set, not yet parsed.

    Attributes:
        files: all that it is read from; a change in any makes it a new data set.
        classes: their order, where the format has one.
        footage: whether the clips are a user's own takes, rather than a trimmed benchmark's.
    """

    format: str
    files: list[Path]
    read: Callable[[], Iterator[Clip | Skipped]]
    classes: tuple[str, ...] = ()
    footage: bool = False


@contextmanager
def parsing(place: object) -> Iterator[None]:
    """Report whatever goes wrong in the block as a fault at `place`."""
    try:
        yield
    except InputError as error:
        named = str(error).startswith(str(place))
        raise InputError(str(error) if named else f"{place}: {error}") from error
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing") from error
    except (
        ValueError, TypeError, IndexError, AttributeError, OSError, EOFError, OverflowError,
        RecursionError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise InputError(f"{place}: malformed: {error}") from error


def read_json(path: Path) -> Any:
    with parsing(path):
        return json.loads(read_text(path))


def read_numbers(path: Path, columns: int, delimiter: str | None = None) -> NDArray[np.float64]:
    """(lines, columns) from a plain text file; blank lines are passed over."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            rows.append([float(cell) for cell in line.split(delimiter)])
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if len(rows[-1]) != columns:
            raise InputError(f"{path}, line {number}: {len(rows[-1])} numbers, not {columns}")
    return np.array(rows).reshape(-1, columns)


def sequence_of(
    layout: Layout,
    positions: NDArray[Any],
    confidence: NDArray[Any] | None = None,
    rate: float = ASSUMED_RATE,
    picture: tuple[float, float] | None = None,
) -> PoseSequence:
    """From (M, T, V, C) at a steady rate. Without `confidence`, a body of all zeros is absent."""
    if positions.ndim != 4:
        raise InputError(
            f"joints of shape {positions.shape} are not (people, frames, joints, axes)"
        )
    if confidence is None:
        confidence = np.broadcast_to(
            np.asarray(positions.any((2, 3)))[..., None], positions.shape[:3]
        )
    joints = np.concatenate([positions, confidence[..., None].clip(0, 1)], -1)
    return PoseSequence.from_joints(layout, joints, np.arange(joints.shape[1]) / rate, picture)
