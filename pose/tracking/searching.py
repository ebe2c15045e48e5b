"""When and where to search next. The detector sees small people only when zoomed in."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.estimators import Pose, Region
from pose.tracking.settings import SearchSettings
from pose.video import Frame, Image, time_slot

View = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Search:
    view: View  # for the detector, which needs a face
    guess: Region | None = None  # for the landmark network, which needs only to be aimed


class SearchPlanner:
    """Alternates between the whole picture and its parts, and looks first where something stirs."""

    def __init__(self, settings: SearchSettings, opening: bool) -> None:
        self._settings, self._opening = settings, opening
        self._start: float | None = None
        self._thumbnail: NDArray[np.uint8] | None = None
        self._slot: int | None = None
        self._turns = 0
        self._chased = False

    def next_search(self, frame: Frame, known: list[Pose]) -> Search | None:
        """None where this frame needs no search."""
        settings = self._settings
        self._start = frame.time if self._start is None else self._start
        opening = self._opening and frame.time - self._start < settings.opening_seconds
        slot = time_slot(frame.time, settings.opening_rate if opening else settings.rate)
        if known and slot == self._slot:
            return None
        self._slot = slot
        height, width = frame.image.shape[:2]
        whole, parts = (0, 0, width, height), self._parts(width, height)
        stir = self._stir(frame.image, known)
        self._chased = stir is not None and not self._chased
        if self._chased:
            return stir
        if known and not (stir or opening):
            turn, phase = divmod(slot, settings.calm_every)
            views = [*parts, whole]
            return Search(views[turn % len(views)]) if phase == settings.calm_every // 2 else None
        self._turns += 1
        part = parts[(int(frame.time / settings.part_seconds) + self._turns // 2) % len(parts)]
        return Search(whole if self._turns % 2 else part)

    def _stir(self, image: Image, known: list[Pose]) -> Search | None:
        """At the largest change since the last search, apart from the `known` people."""
        settings = self._settings
        zoom = settings.thumbnail_pixels / max(image.shape)
        size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
        thumbnail = cv2.blur(cv2.resize(image, size)[..., 1], (3, 3)).astype(np.uint8)
        previous, self._thumbnail = self._thumbnail, thumbnail
        if previous is None:
            return None
        changed = (cv2.absdiff(thumbnail, previous) > settings.stir_levels).astype(np.uint8)
        for pose in known:
            x, y = (round(float(value) * zoom) for value in pose.region.centre)
            cv2.circle(changed, (x, y), math.ceil(pose.region.radius * zoom), (0,), -1)
        joined = cv2.dilate(changed, np.ones((settings.joining_pixels,) * 2, np.uint8))
        blobs = cv2.connectedComponentsWithStats(joined)[2][1:]
        if not len(blobs) or changed.sum() < settings.stir_pixels:
            return None
        x, y, width, height = (float(value) / zoom for value in blobs[blobs[:, 4].argmax(), :4])
        x, y, side = x + width / 2, y + height / 2, max(width, height)
        reach = max(settings.stir_reach * side, settings.least_reach * max(image.shape))
        left, top = (max(round(middle - reach), 0) for middle in (x, y))
        upright = Region(*np.array([[x, y], [0, -settings.stir_radius * side]], np.float32))
        return Search((left, top, round(x + reach), round(y + reach)), upright)

    def _parts(self, width: int, height: int) -> list[View]:
        """Overlapping squares that cover the picture."""
        side = math.ceil(self._settings.part_share * max(width, height))

        def starts(length: int) -> list[int]:
            spare = max(length - side, 0)
            return [0, spare, spare // 2][: math.ceil(1 + 3 * spare / side)]

        return [(x, y, x + side, y + side) for y in starts(height) for x in starts(width)]
