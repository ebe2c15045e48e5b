"""Brightens dark frames, in which pose estimators find nobody, or nonsense."""

from dataclasses import dataclass

import cv2
import numpy as np

from pose.video import Image


@dataclass(frozen=True)
class ExposureSettings:
    """A frame's level, from 0 to 255, is what its brightest tenth reaches."""

    lit: float = 90  # ordinary footage is above this, and is left as it is
    dark: float = 60  # from here down, frames are brought to `target`; between, part of the way
    target: float = 160  # about that of a lit room
    max_gain: float = 40  # beyond this there is only noise to show
    highlight_share: float = 0.1  # of the brightest hundredth: a lit person on a black stage
    gamma: float = 0.75  # under 1 lifts the shadows, where dark clothes are, more than the rest
    blur_share: float = 1 / 400  # of the long side; gain turns noise and blocks into false edges


def brightened(image: Image, settings: ExposureSettings = ExposureSettings()) -> Image:
    """`image` itself, unless it is dark."""
    sparse = cv2.resize(image, (40, 40), interpolation=cv2.INTER_NEAREST)
    levels = np.sort(np.maximum.reduce(cv2.split(sparse)), axis=None)
    tenth, hundredth = levels[-len(levels) // 10], levels[-len(levels) // 100]
    level = max(float(tenth), settings.highlight_share * float(hundredth), 1)
    if level >= settings.lit:
        return image
    darkness = float(np.interp(level, (settings.dark, settings.lit), (1, 0)))
    wanted = settings.lit + darkness * (settings.target - settings.lit)
    gain, gamma = min(wanted / level, settings.max_gain), 1 - darkness * (1 - settings.gamma)
    curve = 255 * (gain * np.linspace(0, 1, 256)).clip(max=1) ** gamma
    lifted = cv2.LUT(image, curve.round().astype(np.uint8))
    sigma = darkness * settings.blur_share * max(image.shape)
    return np.asarray(cv2.GaussianBlur(lifted, (0, 0), sigma), np.uint8)
