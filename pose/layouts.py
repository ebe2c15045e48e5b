"""Joint layouts as values, and conversion between them by joint name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pose.support.errors import InputError

MAX_JOINTS = 256


@dataclass(frozen=True)
class Layout:
    """Named joints and the bones between them. `left_` and `right_` are the person's own sides."""

    name: str
    joints: tuple[str, ...]
    bones: tuple[tuple[int, int], ...]
    centre: int
    rest: tuple[tuple[float, float], ...] | None = None  # for joints with unfamiliar names

    def __post_init__(self) -> None:
        count = len(self.joints)
        if not 2 <= count <= MAX_JOINTS or len(set(self.joints)) < count:
            raise InputError(f"layout {self.name}: needs 2 to {MAX_JOINTS} distinct joints")
        if not all(0 <= joint < count for joint in (self.centre, *sum(self.bones, ()))):
            raise InputError(f"layout {self.name}: a bone or the centre is not one of its joints")
        if np.isinf(self.hops()).any():
            raise InputError(f"layout {self.name}: its bones do not connect all its joints")

    @classmethod
    def from_chains(cls, name: str, joints: str, chains: str, centre: str) -> Self:
        """Build from space-separated joints and chains such as `neck-*_shoulder-*_elbow`.

        A word with `*` stands for its left and then its right version.
        """
        names = _both_sides(joints)
        pairs = [pair for chain in _both_sides(chains) for pair in pairwise(chain.split("-"))]
        bones = dict.fromkeys((names.index(a), names.index(b)) for a, b in pairs)
        return cls(name, tuple(names), tuple(bones), names.index(centre))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        bones = tuple((a, b) for a, b in fields["bones"])
        rest = fields["rest"] and tuple((x, y) for x, y in fields["rest"])
        return cls(fields["name"], tuple(fields["joints"]), bones, fields["centre"], rest)

    def indices(self, names: str) -> list[int]:
        """Places of the space-separated joints; `*_hip` gives both hips."""
        return [self.joints.index(name) for name in _both_sides(names)]

    def hops(self) -> NDArray[np.float64]:
        """(V, V) number of bones on the shortest path between two joints."""
        hops = np.where(np.eye(len(self.joints)), 0, np.inf)
        for a, b in self.bones:
            hops[a, b] = hops[b, a] = min(hops[a, b], 1)
        for via in range(len(hops)):
            hops = np.minimum(hops, hops[:, via, None] + hops[via])
        return hops

    def parents(self) -> list[int]:
        """Each joint's neighbour on the way to the centre, which is its own parent."""
        hops = self.hops()
        return [int(np.where(row <= 1, hops[self.centre], np.inf).argmin()) for row in hops]

    def mirror(self) -> list[int]:
        """Each joint's twin on the other side, or itself."""
        twins = [_other_side(name) for name in self.joints]
        return [self.joints.index(t) if t in self.joints else i for i, t in enumerate(twins)]

    def rest_pose(self) -> NDArray[np.float32]:
        """(V, 2) metres from the pelvis, y down: an adult who faces the camera, arms hanging."""
        if self.rest:
            return np.array(self.rest, np.float32)
        parts = [name.removeprefix("left_").removeprefix("right_") for name in self.joints]
        if unknown := sorted(set(parts) - _REST_POSE.keys()):
            raise InputError(f"layout {self.name}: no rest position for {', '.join(unknown)}")
        pose = np.array([_REST_POSE[part] for part in parts], np.float32)
        pose[[name.startswith("right_") for name in self.joints], 0] *= -1
        return pose

    def weights_from(self, source: "Layout") -> NDArray[np.float32]:
        """(V, V_source) weights that make this layout's joints from those of `source`."""
        weights = self.weights_from_names(source.joints)
        if missing := [n for n, row in zip(self.joints, weights, strict=True) if not row.any()]:
            raise InputError(
                f"layout {self.name} needs joints that {source.name} lacks: {', '.join(missing)}"
            )
        return weights

    def weights_from_names(self, names: Sequence[str]) -> NDArray[np.float32]:
        """(V, len(names)), with a row of zeros for each joint that they cannot supply."""
        weights = np.zeros((len(self.joints), len(names)), np.float32)
        for row, name in zip(weights, self.joints, strict=True):
            for parts in ([name], *map(_both_sides, _STAND_INS.get(name, ()))):
                if set(parts) <= set(names):
                    row[[names.index(part) for part in parts]] = 1 / len(parts)
                    break
        return weights

    def convert(self, joints: NDArray[np.float32], source: "Layout") -> NDArray[np.float32]:
        """(..., V_source, C + 1) to (..., V, C + 1)."""
        if source.joints == self.joints:
            return joints
        return mix_joints(self.weights_from(source), joints)


def mix_joints(weights: NDArray[np.float32], joints: NDArray[np.float32]) -> NDArray[np.float32]:
    """(..., V, C + 1) by (V, V_source) `weights`. A joint is as sure as its least sure part."""
    mixed = weights @ joints
    for place, row in enumerate(weights):
        if row.any():
            mixed[..., place, -1] = joints[..., row > 0, -1].min(-1)
    return mixed


def _both_sides(words: str) -> list[str]:
    return [
        word.replace("*", side)
        for word in words.split()
        for side in (("left", "right") if "*" in word else ("",))
    ]


def _other_side(name: str) -> str:
    side, _, part = name.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, name)


# Where a joint is absent, the first of these that is there: the mean of the joints named.
_STAND_INS: dict[str, tuple[str, ...]] = {
    "head": ("*_ear", "nose", "crown"),
    "nose": ("head",),
    "neck": ("*_shoulder",),
    "pelvis": ("*_hip",),
    "spine": ("*_shoulder *_hip",),
    **{
        f"{side}_{part}": tuple(f"{side}_{other}" for other in others)
        for side in ("left", "right")
        for part, others in {
            "wrist": ["hand"],
            "hand": ["index", "wrist"],
            "ankle": ["foot"],
            "foot": ["big_toe", "ankle"],
            "big_toe": ["foot"],
            "small_toe": ["foot"],
        }.items()
    },
}

_REST_POSE = {
    "pelvis": (0, 0), "spine": (0, -0.25), "neck": (0, -0.5), "throat": (0, -0.57),
    "crown": (0, -0.8), "head": (0, -0.69), "nose": (0, -0.68), "mouth": (0.025, -0.64), "ear": (0.075, -0.7),
    "eye_inner": (0.018, -0.72), "eye": (0.033, -0.72), "eye_outer": (0.048, -0.72),
    "shoulder": (0.18, -0.5), "elbow": (0.3, -0.24), "wrist": (0.42, -0.01), "hand": (0.46, 0.06),
    "hand_tip": (0.5, 0.14), "pinky": (0.48, 0.06), "index": (0.45, 0.09), "thumb": (0.41, 0.07),
    "hip": (0.1, 0), "knee": (0.12, 0.43), "ankle": (0.13, 0.85), "heel": (0.11, 0.9),
    "foot": (0.19, 0.93), "big_toe": (0.17, 0.94), "small_toe": (0.22, 0.93),
}  # fmt: skip

_LIMBS = "*_shoulder *_elbow *_wrist *_hip *_knee *_ankle"

MEDIAPIPE_33 = Layout.from_chains(
    "mediapipe33",
    "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer *_ear "
    "*_mouth *_shoulder *_elbow *_wrist *_pinky *_index *_thumb *_hip *_knee *_ankle *_heel *_foot",
    "nose-*_eye_inner-*_eye-*_eye_outer-*_ear nose-*_mouth nose-*_shoulder-*_elbow-*_wrist "
    "*_wrist-*_pinky *_wrist-*_index *_wrist-*_thumb left_shoulder-right_shoulder "
    "*_shoulder-*_hip-*_knee-*_ankle-*_heel *_ankle-*_foot left_hip-right_hip",
    centre="nose",
)
COCO_17 = Layout.from_chains(
    "coco17",
    f"nose *_eye *_ear {_LIMBS}",
    "nose-*_eye-*_ear nose-*_shoulder-*_elbow-*_wrist *_shoulder-*_hip-*_knee-*_ankle",
    centre="nose",
)
HALPE_26 = Layout.from_chains(
    "halpe26",
    f"nose *_eye *_ear {_LIMBS} crown neck pelvis *_big_toe *_small_toe *_heel",
    "crown-nose-neck-pelvis-*_hip-*_knee-*_ankle-*_heel nose-*_eye-*_ear "
    "neck-*_shoulder-*_elbow-*_wrist *_ankle-*_big_toe-*_small_toe",
    centre="neck",
)
BODY_15 = Layout.from_chains(  # what every 2D estimator and depth camera can supply
    "body15",
    f"head neck pelvis {_LIMBS}",
    "head-neck-pelvis neck-*_shoulder-*_elbow-*_wrist pelvis-*_hip-*_knee-*_ankle",
    centre="neck",
)

_ARMS = "left_shoulder left_elbow left_wrist left_hand right_shoulder right_elbow right_wrist right_hand"
_LEGS = "left_hip left_knee left_ankle left_foot right_hip right_knee right_ankle right_foot"
_KINECT_BONES = (
    "head-neck-spine-pelvis-*_hip-*_knee-*_ankle-*_foot neck-*_shoulder-*_elbow-*_wrist-*_hand"
)
KINECT_20 = Layout.from_chains(
    "kinect20", f"pelvis spine neck head {_ARMS} {_LEGS}", _KINECT_BONES, centre="neck"
)
NTU_25 = Layout.from_chains(
    "ntu25",
    f"pelvis spine throat head {_ARMS} {_LEGS} neck left_hand_tip left_thumb right_hand_tip "
    "right_thumb",
    "head-throat-neck-spine-pelvis-*_hip-*_knee-*_ankle-*_foot "
    "neck-*_shoulder-*_elbow-*_wrist-*_hand-*_thumb-*_hand_tip",
    centre="neck",
)
SBU_15 = Layout.from_chains(
    "sbu15",
    "head neck spine left_shoulder left_elbow left_hand right_shoulder right_elbow right_hand "
    "left_hip left_knee left_foot right_hip right_knee right_foot",
    "head-neck-spine-*_hip-*_knee-*_foot neck-*_shoulder-*_elbow-*_hand",
    centre="neck",
)
PENN_13 = Layout.from_chains(
    "penn13",
    "head right_shoulder left_shoulder right_elbow left_elbow right_wrist left_wrist right_hip "
    "left_hip right_knee left_knee right_ankle left_ankle",
    "head-*_shoulder-*_elbow-*_wrist *_shoulder-*_hip-*_knee-*_ankle",
    centre="head",
)
_OPENPOSE_TOP = (
    "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist"
)
_OPENPOSE_REST = (
    "right_hip right_knee right_ankle left_hip left_knee left_ankle right_eye left_eye right_ear "
    "left_ear"
)
_OPENPOSE_BONES = "neck-nose-*_eye-*_ear neck-*_shoulder-*_elbow-*_wrist *_hip-*_knee-*_ankle"
OPENPOSE_18 = Layout.from_chains(
    "openpose18",
    f"{_OPENPOSE_TOP} {_OPENPOSE_REST}",
    f"{_OPENPOSE_BONES} *_shoulder-*_hip",
    centre="neck",
)
BODY_25 = Layout.from_chains(
    "body25",
    f"{_OPENPOSE_TOP} pelvis {_OPENPOSE_REST} left_big_toe left_small_toe left_heel right_big_toe "
    "right_small_toe right_heel",
    f"{_OPENPOSE_BONES} neck-pelvis-*_hip *_heel-*_ankle-*_big_toe-*_small_toe",
    centre="neck",
)

LAYOUTS = {
    layout.name: layout
    for layout in (
        BODY_15, BODY_25, COCO_17, HALPE_26, KINECT_20, MEDIAPIPE_33, NTU_25, OPENPOSE_18, PENN_13,
        SBU_15,
    )
}  # fmt: skip
