"""What tracking asks of a pose estimator."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pose.layouts import Layout
from pose.video import Image

Points = NDArray[np.float32]  # (..., 2) pixels

_indices = cache(Layout.indices)


@dataclass(frozen=True)
class Region:
    """A square around one person, in pixels, turned so that the body stands upright in it."""

    centre: Points  # the middle of the hips
    up: Points  # from the centre to the middle of the top edge

    @property
    def radius(self) -> float:
        return math.hypot(*self.up)


@dataclass(frozen=True)
class Pose:
    layout: Layout
    joints: Points  # (V, 2)
    confidence: NDArray[np.float32]  # (V,) visibility; 0 outside the picture
    region: Region  # where the estimator would have liked to look
    presence: float  # how sure it is that this is a person, from 0 to 1

    def indices(self, names: str) -> list[int]:
        return _indices(self.layout, names)

    @property
    def core(self) -> list[int]:
        """The joints that place a person, whatever their limbs do."""
        return self.indices("nose *_shoulder *_hip")


class Estimator(Protocol):
    """Keeps no state between calls, and may be called from several threads at once."""

    @property
    def layout(self) -> Layout:
        """It must have a nose, and the shoulders, elbows, wrists, hips, knees and ankles."""

    def search(self, image: Image) -> list[Region]:
        """Where people may be, the likeliest first."""

    def measure(self, image: Image, region: Region) -> Pose | None:
        """The person in `region`, if there is one."""
