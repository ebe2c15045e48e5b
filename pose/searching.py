"""Which part of the picture to search next. The detector sees small people only when zoomed in."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.landmarker import Pose
from pose.video import Image

View = tuple[int, int, int, int]  # left, top, right, bottom

_THUMBNAIL_SIDE = 120
_CHANGE = 14  # grey levels
_MIN_STIR = 12  # thumbnail pixels


class Lookout:
    """Alternates between the whole picture and its parts, and looks first where something stirs."""

    def __init__(self) -> None:
        self._thumbnail: NDArray[np.uint8] | None = None
        self._turns = 0
        self._chased = False

    def next_view(self, image: Image, time: float, known: list[Pose]) -> View:
        height, width = image.shape[:2]
        stir = self._stir(image, known)
        self._chased = stir is not None and not self._chased
        if stir and self._chased:
            return stir
        self._turns += 1
        parts = _parts(width, height)
        part = parts[(int(time / 2) + self._turns // 2) % len(parts)]
        return (0, 0, width, height) if self._turns % 2 else part

    def _stir(self, image: Image, known: list[Pose]) -> View | None:
        """A square around the largest change since the last look, apart from the `known` people."""
        zoom = _THUMBNAIL_SIDE / max(image.shape)
        size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
        thumbnail = cv2.blur(cv2.resize(image, size)[..., 1], (3, 3)).astype(np.uint8)
        previous, self._thumbnail = self._thumbnail, thumbnail
        if previous is None:
            return None
        changed = (cv2.absdiff(thumbnail, previous) > _CHANGE).astype(np.uint8)
        for pose in known:
            x, y = (round(float(value) * zoom) for value in pose.region.centre)
            cv2.circle(changed, (x, y), math.ceil(pose.region.radius * zoom), (0,), -1)
        blobs = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((5, 5), np.uint8)))[2][
            1:
        ]
        if not len(blobs) or changed.sum() < _MIN_STIR:
            return None
        x, y, width, height = (float(value) / zoom for value in blobs[blobs[:, 4].argmax(), :4])
        reach = max(0.75 * max(width, height), 0.2 * max(image.shape))
        x, y = x + width / 2, y + height / 2
        return (
            max(round(x - reach), 0),
            max(round(y - reach), 0),
            round(x + reach),
            round(y + reach),
        )


def _parts(width: int, height: int) -> list[View]:
    """Overlapping squares that cover the picture."""
    side = math.ceil(0.57 * max(width, height))

    def starts(length: int) -> list[int]:
        spare = max(length - side, 0)
        return [0, spare, spare // 2][: math.ceil(1 + 3 * spare / side)]

    return [(x, y, x + side, y + side) for y in starts(height) for x in starts(width)]
