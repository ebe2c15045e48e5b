"""What tells one person from another in a single frame."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pose.estimators import Pose
from pose.sequence import SEEN
from pose.video import Image

# Where clothes are sampled, as weights of the shoulders and hips, and of the hips and knees.
_DOWN, _ACROSS = (a.ravel() for a in np.meshgrid(np.linspace(0.15, 0.85, 5), [0.2, 0.5, 0.8]))
_CHEST = np.stack([a * b for a in (1 - _DOWN, _DOWN) for b in (_ACROSS, 1 - _ACROSS)], axis=1)
_THIGHS = np.array([row for s in (0.2, 0.4, 0.6) for row in ((1 - s, 0, s, 0), (0, 1 - s, 0, s))])
_LEAST_DOUBT = 1e-4  # keeps clarity finite


@dataclass(frozen=True)
class Sighting:
    place: NDArray[np.float32]  # (2,)
    height: float  # about the person's, in the unit of `place`, whatever the posture
    colours: NDArray[np.float32]  # (2, 3) RGB of chest and thighs, 0 to 1; NaN where unknown
    clarity: float = math.inf  # log-odds that this is a person; another estimator is believed
    hipless: bool = False

    @classmethod
    def in_image(cls, image: Image, pose: Pose, height: float) -> Self:
        colours = _no_colours()
        for part, (weights, corners) in enumerate(
            ((_CHEST, "*_shoulder *_hip"), (_THIGHS, "*_hip *_knee"))
        ):
            points = weights @ pose.joints[pose.indices(corners)]
            x, y = points[((points >= 0) & (points < image.shape[1::-1])).all(1)].astype(int).T
            if len(x) > 2:
                colours[part] = np.median(image[y, x], axis=0) / 255
        clarity = math.log(pose.presence / max(1 - pose.presence, _LEAST_DOUBT))
        hipless = bool((pose.confidence[pose.indices("*_hip")] < SEEN).all())
        return cls(pose.joints[pose.core].mean(0), height, colours, clarity, hipless)

    @classmethod
    def of_joints(cls, joints: NDArray[np.float32]) -> Self:
        """From another estimator's (V, C + 1) joints, of which some have a confidence above 0."""
        points = joints[joints[:, -1] >= min(SEEN, float(joints[:, -1].max())), :2]
        return cls(points.mean(0), float(np.ptp(points, axis=0).max()) or 1.0, _no_colours())


def _no_colours() -> NDArray[np.float32]:
    return np.full((2, 3), np.nan, np.float32)
