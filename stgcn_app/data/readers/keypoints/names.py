"""Which joints a file holds: from their names as other tools spell them, or from their number."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pose import LAYOUTS, InputError, Layout
from pose.layouts import mix_joints
from pose.sequence import SEEN
from stgcn_app.data.clips import Hints

_OTHER_NAMES = {
    "pelvis": "hip_center hip_centre mid_hip hip hips spine_base root",
    "neck": "shoulder_center shoulder_centre mid_shoulder",
    "spine": "spine_mid torso",
    "crown": "head_top top_head",
    "foot": "foot_index toe",
}
# Whole-body estimators list the body first, then face and hands.
_BODY_FIRST = {133: 17, 136: 26, 75: 33, 501: 33, 543: 33, 553: 33}
_LONGEST_BONES = 0.8  # of the mean distance between joints; a real body's are under 0.6


def words_of(title: str) -> list[str]:
    """In lower case, split at capitals, digits and punctuation."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+", title)]


class JointNames:
    """Finds our name for a joint in spellings such as `LShoulder` and `shoulder_left`."""

    def __init__(self, hints: Hints) -> None:
        self._layouts = [*filter(None, [hints.layout]), *LAYOUTS.values()]
        self._spellings: dict[str, str] = {}
        for joint in (joint for layout in self._layouts for joint in layout.joints):
            side, part = re.fullmatch(r"(?:(left|right)_)?(.*)", joint).groups("")  # type: ignore[union-attr]
            for name in (part, *_OTHER_NAMES.get(part, "").split()):
                word = "".join(words_of(name))
                for mark in {side, side[:1]}:
                    self._spellings.setdefault(mark + word, joint)
                    self._spellings.setdefault(word + mark, joint)

    def find(self, words: Sequence[str]) -> tuple[str | None, tuple[str, ...]]:
        """The joint that the longest run of `words` names, and the other words."""
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length + 1):
                if joint := self._spellings.get("".join(words[start : start + length])):
                    return joint, (*words[:start], *words[start + length :])
        return None, tuple(words)

    def arrange(
        self, joints: NDArray[np.float32], names: Sequence[str]
    ) -> tuple[NDArray[np.float32], Layout]:
        """(N, len(names), C + 1) in the layout that fits best. Joints that it lacks are unseen."""

        def fit(layout: Layout) -> float:
            lacking = (~layout.weights_from_names(names).any(1)).sum()
            return len(set(layout.joints) & set(names)) - float(lacking) / 2

        layout = max(self._layouts, key=fit)
        return mix_joints(layout.weights_from_names(names), joints), layout


def arrange_numbered(
    joints: NDArray[np.float32], hints: Hints
) -> tuple[NDArray[np.float32], Layout]:
    """(N, V, C + 1) in the layout that the user named, or in the usual one of that size."""
    if hints.layout and len(hints.layout.joints) == joints.shape[1]:
        return joints, hints.layout
    joints = joints[:, : _BODY_FIRST.get(joints.shape[1])]
    layout = hints.layout_for(joints.shape[1], joints.shape[2] - 1)
    if _bone_share(joints[:: 1 + len(joints) // 200], layout) > _LONGEST_BONES:
        raise InputError(
            f"its {len(layout.joints)} joints make no body in the order of {layout.name}; "
            "name their layout with --layout"
        )
    return joints, layout


def _bone_share(joints: NDArray[np.float32], layout: Layout) -> float:
    """The mean length of a bone, over the mean distance between any two joints."""
    points, seen = joints[..., :2].astype(float), joints[..., -1] >= SEEN
    both = seen[:, :, None] & seen[:, None] & ~np.eye(len(layout.joints), dtype=bool)
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    starts, ends = np.array(layout.bones).T
    bones = distances[:, starts, ends][both[:, starts, ends]]
    return float(bones.mean() / distances[both].mean()) if bones.any() else 0.0
