"""A run of picture files, read as a video."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from pose.support.errors import InputError
from pose.support.storage import require_file
from pose.video import Frame, Image, Pictures, Video, time_slot
from pose.video.reader import VideoReader, check_size, shrunk


def open_video(video: Video) -> VideoReader | PictureReader:
    return PictureReader(video) if isinstance(video, Pictures) else VideoReader(video)


class PictureReader:
    """Has what a `VideoReader` has. Later pictures of another size are scaled to the first's."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures, self.warning = pictures, pictures.warning
        self.frame_rate = Fraction(pictures.rate).limit_denominator(1001)
        self.duration = self.stated_duration = len(pictures.files) / pictures.rate
        self.size = (0, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def frames(self, rate: float | None = None, max_side: int | None = None) -> Iterator[Frame]:
        last_slot = -1
        for index, file in enumerate(self._pictures.files):
            time = index / self._pictures.rate
            if (slot := time_slot(time, rate) if rate else index) != last_slot:
                last_slot, image = slot, _read(file)
                self.size = self.size if index else (image.shape[1], image.shape[0])
                yield Frame(
                    time, np.asarray(cv2.resize(image, shrunk(self.size, max_side)), np.uint8)
                )


def _read(file: Path) -> Image:
    require_file(file)
    try:
        image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    except cv2.error:  # past OpenCV's own limit of size
        image = None
    if image is None:
        raise InputError(f"{file}: not a picture, or damaged")
    check_size(file, image.shape[1], image.shape[0])
    return np.asarray(image, np.uint8)
