"""Frames, and where they come from. This module alone loads neither OpenCV nor PyAV."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # (height, width, 3) RGB

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (
        "264 265 3g2 3gp apng asf avi divx dv f4v flv gif h264 h265 hevc ivf lrv m2t m2ts m2v m4v mkv "
        "mov mp4 mpe mpeg mpg mpv mts mxf nut ogv qt rm rmvb tod ts vob webm wmv y4m"
    ).split()
)
PICTURE_SUFFIXES = frozenset((".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"))


@dataclass(frozen=True)
class Frame:
    time: float  # seconds from the first frame
    image: Image


@dataclass(frozen=True)
class Pictures:
    """A video as a file for each frame, `rate` of them a second."""

    folder: Path
    files: tuple[Path, ...]
    rate: float
    warning: str | None = None


Video = Path | Pictures


def time_slot(time: float, rate: float) -> int:
    """Which 1/`rate` seconds `time` lies in."""
    return math.floor((time + 0.002) * rate)  # containers round times to the millisecond
