"""Notices where a video cuts to another shot."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.video import Frame, Image

_CHANGE = 0.45  # share of the thumbnail that a cut changes, at least
_SUDDENNESS = 0.3  # and by how much that exceeds the last few frames, which a pan does not


class CutDetector:
    def __init__(self) -> None:
        self._thumbnail: NDArray[np.float32] | None = None
        self._changes = deque([0.0], maxlen=3)  # one alone may be a repeated frame

    def push(self, frame: Frame) -> list[tuple[Frame, bool]]:
        first = self._thumbnail is None
        return [(frame, self.is_cut(frame.image) or first)]

    def finish(self) -> list[tuple[Frame, bool]]:
        return []

    def is_cut(self, image: Image) -> bool:
        """Whether `image` starts a new shot. Call it with successive frames."""
        sparse = cv2.resize(image, (96, 96), interpolation=cv2.INTER_NEAREST)
        thumbnail = cv2.resize(sparse, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
        thumbnail *= 128 / np.maximum(thumbnail.mean(), 16)  # a lamp or the exposure is no cut
        previous, self._thumbnail = self._thumbnail, thumbnail
        if previous is None:
            return False
        before = max(self._changes)
        change = float((np.abs(thumbnail - previous).max(-1) > 20).mean())
        self._changes.append(change)
        return change > _CHANGE and change - before > _SUDDENNESS
