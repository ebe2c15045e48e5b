"""Notices where a video cuts to another shot."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.video import Frame


@dataclass(frozen=True)
class CutSettings:
    """Frames are compared as thumbnails, each brought to one brightness: a lamp is no cut."""

    levels: float = 20  # of 255, by which a thumbnail's pixel must differ to have changed
    change: float = 0.45  # share of the thumbnail that a cut changes, at least
    suddenness: float = (
        0.3  # and by how much that exceeds the last few frames, which a pan does not
    )
    recent_frames: int = 3  # one alone may be a repeated frame
    black_level: float = 16  # a darker frame is mostly noise, and is not brightened further
    flash_seconds: float = 0.25  # if the picture is back within this, there was no cut


class CutDetector:
    """Passes frames on, each with whether it starts a shot.

    After a sudden change it holds frames back for a moment. If the picture returns, they were a
    flash or a glitch, and are dropped.
    """

    def __init__(self, settings: CutSettings = CutSettings()) -> None:
        self._settings = settings
        self._shape: tuple[int, ...] = ()
        self._thumbnail = np.zeros((1, 1, 3), np.float32)  # of the last frame passed on
        self._changes = deque([0.0], maxlen=settings.recent_frames)
        self._held: list[Frame] = []

    def push(self, frame: Frame) -> list[tuple[Frame, bool]]:
        thumbnail, settings = self._thumbnail_of(frame), self._settings
        if frame.image.shape != self._shape:
            earlier = self.finish()
            self._shape, self._thumbnail = frame.image.shape, thumbnail
            return [*earlier, (frame, True)]
        change = self._change(thumbnail)
        if change <= settings.change or change - max(self._changes) <= settings.suddenness:
            self._held, self._thumbnail = [], thumbnail
            self._changes.append(change)
            return [(frame, False)]
        self._held.append(Frame(frame.time, frame.image.copy()))  # a caller may reuse its array
        return self._cut() if frame.time - self._held[0].time > settings.flash_seconds else []

    def finish(self) -> list[tuple[Frame, bool]]:
        """The frames that are still held."""
        passed = []
        while self._held:
            passed += self._cut()
        return passed

    def _cut(self) -> list[tuple[Frame, bool]]:
        (first, *later), self._held = self._held, []
        self._changes.append(self._change(thumbnail := self._thumbnail_of(first)))
        self._thumbnail = thumbnail
        return [(first, True), *(passed for frame in later for passed in self.push(frame))]

    def _change(self, thumbnail: NDArray[np.float32]) -> float:
        return float((np.abs(thumbnail - self._thumbnail).max(-1) > self._settings.levels).mean())

    def _thumbnail_of(self, frame: Frame) -> NDArray[np.float32]:
        sparse = cv2.resize(frame.image, (96, 96), interpolation=cv2.INTER_NEAREST)
        thumbnail = cv2.resize(sparse, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
        return thumbnail * (128 / np.maximum(thumbnail.mean(), self._settings.black_level))
