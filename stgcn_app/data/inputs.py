"""The size and sampling of the graph that a network reads. Needs no torch."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pose import InputError, Layout

MAX_FRAMES, MAX_PEOPLE, MAX_RATE = 1024, 2, 240

Style = Literal["body", "joints", "stgcn", "pyskl"]
FOREIGN_STYLES = ("stgcn", "pyskl")


@dataclass(frozen=True)
class Inputs:
    """
    Attributes:
        dimensions: 2 or 3 coordinates a joint.
        frames: frames a sample.
        people: people a sample; a two-person model labels the pair.
        window: seconds that a sample spans when reading a video.
        rate: frames a second in which to look for poses.
        timed: whether it learnt from windows in real time, with a label for each moment, rather
            than from whole clips stretched to `frames`.
        style: which features: `body` (joint, bone and motion), `joints` (positions alone), or
            those of another toolkit, for imported weights.
    """

    layout: Layout
    dimensions: int = 2
    frames: int = 32
    people: int = 1
    window: float = 3.2
    rate: float = 10.0
    timed: bool = False
    style: Style = "body"

    def __post_init__(self) -> None:
        if not (2 <= self.frames <= MAX_FRAMES and 1 <= self.people <= MAX_PEOPLE):
            raise InputError(f"a sample holds 2 to {MAX_FRAMES} frames of 1 or 2 people")
        if not (0 < self.rate <= MAX_RATE and 0.1 <= self.window <= 600):
            raise InputError("the sampling rate or the window is out of range")

    @property
    def channels(self) -> int:
        return {"body": 4 * self.dimensions + 1, "joints": self.dimensions}.get(self.style, 3)

    @property
    def step(self) -> float:
        """Seconds between a sample's frames, when reading a video."""
        return self.window / self.frames

    @property
    def labels_frames(self) -> bool:
        """Whether each frame has scores of its own, rather than the whole sample's."""
        return self.timed and self.style not in FOREIGN_STYLES

    def check_source(self, layout: Layout, dimensions: int) -> None:
        """Refuse skeletons that cannot give what the model reads."""
        if dimensions < self.dimensions:
            raise InputError(
                "the model needs 3D joints, as from a depth camera, and this input has only 2D"
            )
        self.layout.weights_from(layout)

    def adapt(
        self, joints: NDArray[np.float32], layout: Layout, picture: ArrayLike | None
    ) -> NDArray[np.float32]:
        """Joints (N, M, T, V, C + 1) of `layout` in this model's layout, dimensions and people.

        `picture` is the width and height, (2,) or (N, 2).
        """
        self.check_source(layout, joints.shape[-1] - 1)
        joints = self.layout.convert(joints[:, : self.people], layout)
        joints = joints[..., [*range(self.dimensions), -1]]
        if self.style in FOREIGN_STYLES and self.dimensions == 2:
            if picture is None or not np.all(picture):
                raise InputError("the model needs the picture's size, which this input lacks")
            joints[..., :2] /= np.reshape(picture, (-1, 1, 1, 1, 2))
        return np.pad(joints, [(0, 0), (0, self.people - joints.shape[1]), *[(0, 0)] * 3])


def window_starts(frames: int, window: int) -> NDArray[np.int64]:
    """First frames of windows that cover `frames` frames and overlap by about two thirds."""
    spare = max(frames - window, 0)
    return np.linspace(0, spare, math.ceil(3 * spare / window) + 1).round().astype(np.int64)
