"""A jointed 3D body that turns angles into the joints of `BODY_15`.

A limb is four angles in degrees: how far its upper part swings forward and outward from hanging
straight down, then the same for its lower part. Arms are measured against the trunk, and legs
against the room. Unturned, the body faces the camera, along -z.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pose.layouts import BODY_15

Angles = NDArray[np.float64]  # (..., 24)

UPPER_ARM, FOREARM, THIGH, SHIN, TRUNK, NECK = 0.28, 0.25, 0.42, 0.41, 0.5, 0.19  # metres
HALF_SHOULDERS, HALF_HIPS = 0.175, 0.1

SLOTS = {
    "lean": [0],  # the trunk, forward
    "tilt": [1],  # the trunk, to its left
    "twist": [2],  # the shoulders against the hips
    "nod": [3],
    "tip": [4],  # the whole body, to its left
    "turn": [5],  # the whole body, about the vertical
    "lift": [6],  # metres off the floor
    "ahead": [7],  # metres travelled, besides what the feet do
    "left_arm": [8, 9, 10, 11],
    "right_arm": [12, 13, 14, 15],
    "left_leg": [16, 17, 18, 19],
    "right_leg": [20, 21, 22, 23],
}
_WEIGHT_BEARING = BODY_15.indices("head *_shoulder *_hip *_knee *_ankle")


def posture(base: Angles | None = None, /, **parts: Any) -> Angles:
    """`base`, or else a body at attention, with some `SLOTS` set; `arms` and `legs` set both."""
    angles = np.zeros(24) if base is None else base.copy()
    for name, value in parts.items():
        pair = name in ("arms", "legs")
        for slot in (f"left_{name[:-1]}", f"right_{name[:-1]}") if pair else (name,):
            angles[..., SLOTS[slot] if len(SLOTS[slot]) > 1 else SLOTS[slot][0]] = value
    return angles


def articulate(angles: Angles) -> NDArray[np.float64]:
    """(T, 24) to (T, 15, 3) metres from the pelvis."""
    lean, tilt, twist, nod, tip, turn = angles[:, :6].T
    trunk = Rotation.from_euler("yzx", np.c_[twist, tilt, lean], degrees=True).as_matrix().mT
    whole = Rotation.from_euler("zy", np.c_[tip, turn], degrees=True).as_matrix().mT
    joints = np.zeros((len(angles), 15, 3))
    head, neck = BODY_15.indices("head neck")
    joints[:, neck] = (0, -TRUNK, 0)
    joints[:, head] = joints[:, neck] + NECK * _direction(180 - nod, 0 * nod, 1)
    for name, side in (("left", 1), ("right", -1)):
        for limb, parts, root, lengths in (
            ("arm", "shoulder elbow wrist", (HALF_SHOULDERS, -TRUNK), (UPPER_ARM, FOREARM)),
            ("leg", "hip knee ankle", (HALF_HIPS, 0), (THIGH, SHIN)),
        ):
            first, middle, end = (BODY_15.joints.index(f"{name}_{p}") for p in parts.split())
            a, b, c, d = angles[:, SLOTS[f"{name}_{limb}"]].T
            joints[:, first] = (side * root[0], root[1], 0)
            joints[:, middle] = joints[:, first] + lengths[0] * _direction(a, b, side)
            joints[:, end] = joints[:, middle] + lengths[1] * _direction(c, d, side)
    upper = BODY_15.indices("head neck *_shoulder *_elbow *_wrist")
    joints[:, upper] = joints[:, upper] @ trunk
    return joints @ whole


def animate(angles: Angles, anchor: str | None = None) -> NDArray[np.float32]:
    """(T, 24) to (T, 15, 3) metres in a room whose floor is y = 0.

    The joints named in `anchor` do not slide; by default, whichever are lowest. Anchored at the
    wrists, the body hangs from them.
    """
    joints = articulate(angles)
    heights = joints[:, _WEIGHT_BEARING, 1]
    floor = heights.max(1) + angles[:, SLOTS["lift"][0]]
    grip = np.zeros(joints.shape[:2])
    if anchor:
        grip[:, BODY_15.indices(anchor)] = 1
    else:
        grip[:, _WEIGHT_BEARING] = np.exp((heights - heights.max(1, keepdims=True)) / 0.02)
    grip /= grip.sum(1, keepdims=True)
    steps = -(np.diff(joints, axis=0, prepend=joints[:1]) * grip[..., None]).sum(1)
    heading = np.radians(angles[:, SLOTS["turn"][0]])
    strides = np.diff(ahead := angles[:, SLOTS["ahead"][0]], prepend=ahead[0])
    steps[:, ::2] -= strides[:, None] * np.c_[np.sin(heading), np.cos(heading)]
    path = steps.cumsum(0)
    path[:, 1] = path[:, 1] - floor[0] - 0.2 if anchor == "*_wrist" else -floor
    joints += path[:, None]
    joints[..., 1] = joints[..., 1].clip(max=0)
    return joints.astype(np.float32)


def _direction(forward: Angles, outward: Angles, side: int) -> NDArray[np.float64]:
    forward, outward = np.radians(forward), np.radians(outward)
    upright = np.cos(outward)
    return np.c_[side * np.sin(outward), upright * np.cos(forward), -upright * np.sin(forward)]
