"""Frames, and where they come from. This module alone loads neither OpenCV nor PyAV."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # (height, width, 3) RGB


@dataclass(frozen=True)
class Frame:
    time: float  # seconds from the first frame
    image: Image


def time_slot(time: float, rate: float) -> int:
    """Which 1/`rate` seconds `time` lies in."""
    return math.floor((time + 0.002) * rate)  # containers round times to the millisecond
