"""Notices where a video cuts to another shot."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.video import Image

_CHANGE = 0.45  # share of the thumbnail that a cut changes, at least
_SUDDENNESS = 0.3  # and by how much that exceeds the frame before, which a pan does not


class CutDetector:
    def __init__(self) -> None:
        self._thumbnail: NDArray[np.float32] | None = None
        self._change = 0.0

    def is_cut(self, image: Image) -> bool:
        """Whether `image` starts a new shot. Call it with successive frames."""
        sparse = cv2.resize(image, (96, 96), interpolation=cv2.INTER_NEAREST)
        thumbnail = cv2.resize(sparse, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
        thumbnail *= 128 / max(thumbnail.mean(), 16)  # a lamp or the exposure is no cut
        previous, self._thumbnail = self._thumbnail, thumbnail
        if previous is None:
            return False
        before = self._change
        self._change = float((np.abs(thumbnail - previous).max(-1) > 20).mean())
        return self._change > _CHANGE and self._change - before > _SUDDENNESS
