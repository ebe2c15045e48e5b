"""Enlarging and shrinking pictures for a pose estimator."""

import cv2
import numpy as np

from pose.video import Image


def interpolation(zoom: float) -> int:
    """The networks find small people far more often in the sharper, slower kind."""
    return cv2.INTER_CUBIC if zoom > 2 else cv2.INTER_LINEAR


def scaled(image: Image, zoom: float) -> Image:
    """A new picture, `zoom` times as wide and high."""
    size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=interpolation(zoom)).astype(np.uint8, copy=False)
