"""Which way is up in someone else's coordinates, and turning them into ours.

Ours are a camera's: x to the right, y down, and z away from it.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pose.layouts import Layout
from pose.sequence import SEEN

Up = Literal["-y", "y", "z"]  # as in pictures; in Kinects and game engines; in motion capture

_UPRIGHT = 0.7  # mean cosine with an axis, from which bodies count as standing along it
_ALONG_THE_BODY = (("*_hip", "*_shoulder"), ("*_shoulder", "nose"), ("*_shoulder", "head"))


class UpVote:
    """Takes people to be upright, and y to point down unless they clearly say otherwise."""

    def __init__(self, layout: Layout) -> None:
        names = set(layout.joints)
        self._ends = [
            (layout.indices(low), layout.indices(high))
            for low, high in _ALONG_THE_BODY
            if {part.replace("*", side) for part in (low, high) for side in ("left", "right")}
            <= names
        ]
        self._sum, self._count = np.zeros(3), 0

    def add(self, joints: NDArray[np.float32]) -> None:
        """Take in (N, V, C + 1) bodies. Each votes by its trunk, or else by its neck."""
        for low, high in self._ends:
            seen = (joints[:, low + high, -1] >= SEEN).all(1)
            bodies, joints = joints[seen, :, :-1].astype(float), joints[~seen]
            along = bodies[:, high].mean(1) - bodies[:, low].mean(1)
            along /= np.linalg.norm(along, axis=1, keepdims=True).clip(1e-9)
            self._sum[: along.shape[1]] += along.sum(0)
            self._count += len(along)

    @property
    def up(self) -> Up:
        _, y, z = self._sum / max(self._count, 1)
        # Someone who lies with their feet to a depth camera leans along z too, but not wholly.
        return "y" if y > _UPRIGHT / 2 else "z" if z > (1 + _UPRIGHT) / 2 else "-y"


def turned(joints: NDArray[np.float32], up: Up) -> NDArray[np.float32]:
    """(..., C + 1) joints in our axes. In 3D it is a rotation, so left stays left."""
    if up == "-y":
        return joints
    if joints.shape[-1] == 3:
        return joints * np.float32([1, -1, 1])
    if up == "y":
        return joints * np.float32([-1, -1, 1, 1])
    return joints[..., [0, 2, 1, 3]] * np.float32([1, -1, 1, 1])
