"""A labelled stretch of movement, in the one form that every source is brought into."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pose.layouts import BODY_15
from stgcn_app.data.names import UNKNOWN

RATE = 30  # frames a second
CLASSES = (
    "stand", "sit", "lie", "walk", "run", "jump", "jumping_jack", "jump_rope", "squat", "lunge",
    "push_up", "pull_up", "sit_up", "bend", "sit_down", "stand_up", "fall", "wave", "clap", "punch",
    "kick", "throw", UNKNOWN,
)  # fmt: skip
RESTING, URGENT = ("stand", "sit", "lie"), ("fall",)
NO_FALL = "|".join(name for name in CLASSES if name != "fall")

HEAD, NECK, PELVIS = BODY_15.indices("head neck pelvis")
SHOULDERS, WRISTS, HIPS, KNEES, ANKLES = (
    BODY_15.indices(f"*_{part}") for part in ("shoulder", "wrist", "hip", "knee", "ankle")
)

Joints = NDArray[np.float32]  # (T, 15, 4), as in `Motion`
Labels = NDArray[np.int32]  # one bit for each class that counts as right


@cache
def bits(names: str) -> int:
    """The mask of `a|b`: either is right."""
    return sum(1 << CLASSES.index(name) for name in set(names.split("|")))


@dataclass(frozen=True)
class Motion:
    """
    Attributes:
        joints: (T, 15, 4) x, y, z in metres on the standard body, and confidence, at `RATE`.
        topic: the class that it is drawn as an example of.
        group: whose movement it is, or which take: the unit that is held out.
        flat: whether it is a 2D view already, with z = 0.
        kind: the source's own name for the action.
    """

    joints: NDArray[np.float32]
    labels: Labels
    topic: str
    source: str
    group: str = ""
    flat: bool = False
    kind: str = ""

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, joints=self.joints[frames], labels=self.labels[frames])


def heading(joints: NDArray[np.float32]) -> float:
    """The turn about the vertical, in radians, that makes (..., 15, 3+) face the camera."""
    across = joints[..., [SHOULDERS[0], HIPS[0]], :] - joints[..., [SHOULDERS[1], HIPS[1]], :]
    return float(np.arctan2(across[..., 2].sum(), across[..., 0].sum()))


def turned(joints: NDArray[np.float32], angle: float) -> NDArray[np.float32]:
    """(..., 4) joints turned about the vertical."""
    cos, sin = np.cos(angle), np.sin(angle)
    matrix = np.array([[cos, 0, -sin, 0], [0, 1, 0, 0], [sin, 0, cos, 0], [0, 0, 0, 1]], np.float32)
    return (joints.reshape(-1, 4) @ matrix).reshape(joints.shape)
