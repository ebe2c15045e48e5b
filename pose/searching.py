"""When and where to search next. The detector sees small people only when zoomed in."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.landmarker import Pose, Region
from pose.video import Frame, Image, time_slot

View = tuple[int, int, int, int]  # left, top, right, bottom

_SEARCH_RATE = 2  # searches a second while somebody is in view; with nobody, every frame
_CALM_EVERY = 4  # where nothing stirs, only every so many of those are made
_OPENING_SECONDS, _OPENING_RATE = 2, 5  # a shot begins with a thorough search
_THUMBNAIL_SIDE = 120
_CHANGE = 14  # grey levels
_MIN_STIR = 12  # thumbnail pixels


@dataclass(frozen=True)
class Look:
    view: View  # for the detector, which needs a face
    guess: Region | None = None  # for the landmark network, which needs only to be aimed


class Lookout:
    """Alternates between the whole picture and its parts, and looks first where something stirs."""

    def __init__(self, opening: bool) -> None:
        self._opening = opening
        self._start: float | None = None
        self._thumbnail: NDArray[np.uint8] | None = None
        self._slot: int | None = None
        self._turns = 0
        self._chased = False

    def next_look(self, frame: Frame, known: list[Pose]) -> Look | None:
        """None where this frame needs no search."""
        self._start = frame.time if self._start is None else self._start
        opening = self._opening and frame.time - self._start < _OPENING_SECONDS
        slot = time_slot(frame.time, _OPENING_RATE if opening else _SEARCH_RATE)
        if known and slot == self._slot:
            return None
        self._slot = slot
        height, width = frame.image.shape[:2]
        whole, parts = (0, 0, width, height), _parts(width, height)
        stir = self._stir(frame.image, known)
        self._chased = stir is not None and not self._chased
        if self._chased:
            return stir
        if known and not (stir or opening):
            turn, phase = divmod(slot, _CALM_EVERY)
            views = [*parts, whole]
            return Look(views[turn % len(views)]) if phase == _CALM_EVERY // 2 else None
        self._turns += 1
        part = parts[(int(frame.time / 2) + self._turns // 2) % len(parts)]
        return Look(whole if self._turns % 2 else part)

    def _stir(self, image: Image, known: list[Pose]) -> Look | None:
        """At the largest change since the last look, apart from the `known` people."""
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
        joined = cv2.dilate(changed, np.ones((5, 5), np.uint8))
        blobs = cv2.connectedComponentsWithStats(joined)[2][1:]
        if not len(blobs) or changed.sum() < _MIN_STIR:
            return None
        x, y, width, height = (float(value) / zoom for value in blobs[blobs[:, 4].argmax(), :4])
        x, y, side = x + width / 2, y + height / 2, max(width, height)
        reach = max(0.75 * side, 0.2 * max(image.shape))
        left, top = (max(round(middle - reach), 0) for middle in (x, y))
        upright = Region(*np.array([[x, y], [0, -0.7 * side]], np.float32))
        return Look((left, top, round(x + reach), round(y + reach)), upright)


def _parts(width: int, height: int) -> list[View]:
    """Overlapping squares that cover the picture."""
    side = math.ceil(0.57 * max(width, height))

    def starts(length: int) -> list[int]:
        spare = max(length - side, 0)
        return [0, spare, spare // 2][: math.ceil(1 + 3 * spare / side)]

    return [(x, y, x + side, y + side) for y in starts(height) for x in starts(width)]
