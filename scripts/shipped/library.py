"""The recorded motions in one small file, which a machine without MediaPipe can train from."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from pose.sequence import SEEN
from pose.support.storage import atomic_path
from scripts.shipped.recorded import KEPT_OUT
from stgcn_app.training.rehearsal.motion import Motion

_STEP = np.array([0.004, 0.004, 0.004, 0.25], np.float32)  # metres, and confidence
_HELD_OUT_EVERY = 9


def save_motions(motions: list[Motion], path: Path) -> None:
    joints = np.concatenate([motion.joints for motion in motions])
    joints[..., 3] = joints[..., 3] >= SEEN
    steps = (joints * joints[..., 3:] / _STEP).round().astype(np.int16).transpose(1, 2, 0)
    fields = [vars(m) | {"joints": len(m), "labels": None} for m in motions]
    with atomic_path(path) as partial:
        np.savez_compressed(
            partial,
            changes=np.diff(np.ascontiguousarray(steps), prepend=np.int16(0)),  # they compress well
            labels=np.concatenate([motion.labels for motion in motions]),
            fields=json.dumps(fields),
        )


def load_motions(path: Path) -> list[Motion]:
    with np.load(path) as file:
        steps = file["changes"].cumsum(-1, np.int16).transpose(2, 0, 1)
        joints, labels = np.ascontiguousarray(steps * _STEP), file["labels"]
        fields = json.loads(file["fields"].item())
    ends = np.cumsum([field["joints"] for field in fields])
    return [
        Motion(**field | {"joints": part, "labels": names})
        for field, part, names in zip(
            fields, np.split(joints, ends), np.split(labels, ends), strict=False
        )
    ]


def divide(motions: list[Motion]) -> tuple[list[Motion], list[Motion], list[Motion]]:
    """Those to train on, those of every ninth group of each source, and the kinds kept out."""
    groups = defaultdict(set)
    for motion in motions:
        groups[motion.source].add(motion.group)
    spared = {
        (source, group)
        for source, names in groups.items()
        for group in sorted(names)[3::_HELD_OUT_EVERY]
    }
    known = [motion for motion in motions if motion.kind not in KEPT_OUT]
    return (
        [motion for motion in known if (motion.source, motion.group) not in spared],
        [motion for motion in known if (motion.source, motion.group) in spared],
        [motion for motion in motions if motion.kind in KEPT_OUT],
    )
