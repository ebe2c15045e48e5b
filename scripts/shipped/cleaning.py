"""Bringing recorded skeletons onto the standard body, and finding when they act."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial.transform import Rotation

from pose import PoseSequence
from pose.cartoon import rig
from pose.layouts import BODY_15, PENN_13
from pose.sequence import SEEN
from stgcn_app.training.rehearsal.motion import (
    ANKLES,
    HEAD,
    HIPS,
    NECK,
    PELVIS,
    RATE,
    SHOULDERS,
    Joints,
    Labels,
    bits,
    heading,
    turned,
)

_PARENTS = BODY_15.parents()
_STANDARD = rig.articulate(rig.posture()[None])[0]
_LENGTHS = np.linalg.norm(_STANDARD - _STANDARD[_PARENTS], axis=1)
_TRUNK = np.isin(np.arange(13), PENN_13.indices("*_shoulder *_hip"))
_LIMBS = BODY_15.indices("pelvis *_elbow *_wrist *_knee *_ankle")


def standard_joints(sequence: PoseSequence, level: bool = True) -> Joints:
    """The first person at `RATE`, in metres. `level` takes the most erect moment as vertical."""
    # By way of 13 joints, so that neck and pelvis lie where they do for MediaPipe.
    sequence = sequence.to_layout(PENN_13)
    joints = sequence.stacked()
    # MediaPipe places both shoulders and both hips, even where one hides the other.
    hidden = (joints[..., -1:] < SEEN) & _TRUNK[:, None]
    joints = np.where(hidden, joints[:, :, PENN_13.mirror()], joints)
    sequence = PoseSequence.from_joints(PENN_13, joints, sequence.times).to_layout(BODY_15)
    joints = sequence.at(
        np.arange(sequence.times[0], sequence.times[-1] + 1e-6, 1 / RATE)
    ).stacked()[0]
    seen = joints[..., -1] >= SEEN
    lengths = np.linalg.norm(joints[..., :-1] - joints[:, _PARENTS, :-1], axis=-1) / _LENGTHS.clip(
        1e-6
    )
    known = lengths[:, _LIMBS][(seen & seen[:, _PARENTS])[:, _LIMBS]]
    flat = joints.shape[-1] == 3
    joints[..., :-1] /= np.percentile(known, 70 if flat else 50) if len(known) else 1
    if flat:
        return np.insert(joints, 2, 0, axis=-1)
    joints[..., :3] = _retargeted(median_filter(joints[..., :3], (3, 1, 1), mode="nearest"))
    if level:
        upward = joints[:, NECK, :3] - joints[:, ANKLES, :3].mean(1)
        erect = upward[upward[:, 1] <= np.percentile(upward[:, 1], 20)].mean(0)
        joints[..., :3] = (
            joints[..., :3] @ Rotation.align_vectors([0, -1, 0], erect)[0].as_matrix().T
        )
    joints[..., 1] -= np.percentile(joints[..., 1].max(1), 70)
    return turned(joints, heading(joints[:5]))


def _retargeted(positions: NDArray[np.float32]) -> NDArray[np.float32]:
    """(T, 15, 3) with each bone's direction kept and its length made standard; feet stay put."""
    bones = positions - positions[:, _PARENTS]
    bones *= _LENGTHS[:, None] / np.linalg.norm(bones, axis=-1, keepdims=True).clip(1e-6)
    rebuilt = np.zeros_like(positions)
    for joint in np.argsort(BODY_15.hops()[NECK])[1:]:
        rebuilt[:, joint] = rebuilt[:, _PARENTS[joint]] + bones[:, joint]
    support = [PELVIS, *ANKLES]
    shift = (positions - rebuilt)[:, support].mean(1, keepdims=True)
    return rebuilt + gaussian_filter1d(shift, 2, axis=0, mode="nearest")


def timeline(frames: int, *stages: str | int) -> Labels:
    """Labels from alternating names and frames: `timeline(90, "stand", 20, "fall", 60, "lie")`."""
    labels = np.zeros(frames, np.int32)
    for start, names in zip((0, *stages[1::2]), stages[::2], strict=True):
        labels[max(int(start), 0) :] = bits(str(names))
    return labels


def speed(joints: Joints) -> NDArray[np.float32]:
    """(T,) metres a second of the faster joints."""
    smooth = gaussian_filter1d(joints[..., :3], 2.5, axis=0, mode="nearest")
    return np.sort(np.linalg.norm(np.gradient(smooth, axis=0), axis=-1), 1)[:, -3:].mean(1) * RATE


def trimmed_labels(joints: Joints, names: str) -> Labels:
    """Labels for a clip of one action, with whatever rest lies before and after it."""
    before, after = {"sit_down": ("stand", "sit"), "stand_up": ("sit", "stand")}.get(
        names, ("stand", "stand")
    )
    pace = speed(joints[:, [HEAD, *SHOULDERS, *HIPS]] if before != after else joints)
    start, end = np.flatnonzero(pace >= 0.3 * np.percentile(pace, 90))[[0, -1]]
    unsure = RATE // 4
    return timeline(
        len(joints), before, start - unsure, f"{before}|{names}", start + 2, names,
        max(end - 2, start + 3), f"{names}|{after}", end + unsure, after,
    )  # fmt: skip


def fall_labels(joints: Joints) -> Labels | None:
    """Labels for a 2D clip with one fall, from the drop of the shoulders; None if there is none."""
    seen = np.flatnonzero(joints[:, NECK, 3] >= SEEN)
    if len(seen) < RATE // 2:
        return None
    height = np.interp(np.arange(len(joints)), seen, joints[seen, NECK, 1])
    height = gaussian_filter1d(median_filter(height, 7, mode="nearest"), 2, mode="nearest")
    sinking = np.gradient(height) * RATE
    steepest = int(gaussian_filter1d(sinking, 6).argmax())
    calm = np.flatnonzero(sinking < 0.2)
    start = int(calm[calm < steepest].max(initial=0))
    end = int(calm[calm > steepest].min(initial=len(joints) - 1))
    if height[end] - height[start] < 0.45:
        return None
    upright = "stand|walk|sit|bend|stand_up"
    return timeline(
        len(joints), upright, start - RATE // 3, f"{upright}|fall", start + 2, "fall",
        end + RATE // 4, "fall|lie", end + RATE, "lie|sit",
    )  # fmt: skip
