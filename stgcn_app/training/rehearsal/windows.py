"""Labelled windows of made-up movement, as a model would see them."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pose import InputError, Layout
from pose.layouts import BODY_15, mix_joints
from stgcn_app.data.inputs import Inputs
from stgcn_app.training.rehearsal.camera import Camera
from stgcn_app.training.rehearsal.composer import Composer
from stgcn_app.training.rehearsal.motion import CLASSES, Motion
from stgcn_app.training.rehearsal.synthetic import perform_all

_PERFORMANCES = 60  # of each action


def film(camera: Camera, composed: tuple[Tensor, ...], frames: int) -> tuple[Tensor, Tensor]:
    """A composer's batch as joints (N, 1, T, 15, 3), and the right `CLASSES` (N, frames, classes)."""
    joints, labels = camera(*composed)
    classes = torch.arange(len(CLASSES), device=labels.device)
    return joints[:, None], ((labels[:, :frames, None] >> classes) & 1).bool()


def can_rehearse(inputs: Inputs) -> bool:
    """Whether a model reads whole human bodies in a picture, in real time."""
    try:
        BODY_15.weights_from(inputs.layout)
        inputs.layout.rest_pose()
    except InputError:
        return False
    return inputs.labels_frames and inputs.dimensions == 2 and not inputs.layout.rest


def made_up_windows(
    count: int, inputs: Inputs, emphasis: Mapping[str, float], rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """As `film` gives them, but for a model with these `inputs`.

    Half are of the classes in `emphasis`, by their weights there.
    """
    composers = (Composer(_motions(), inputs.frames, 1 / inputs.step, w) for w in (None, emphasis))
    parts = zip(*(composer.batch(count // 2, rng) for composer in composers), strict=True)
    composed = tuple(torch.from_numpy(np.concatenate(part)) for part in parts)
    joints, shown = film(Camera(), composed, inputs.frames)
    laid_out = _in_layout(joints.numpy(), inputs.layout)
    return torch.from_numpy(inputs.adapt(laid_out, inputs.layout, None)), shown


@cache
def _motions() -> list[Motion]:
    return [motion for seed in range(_PERFORMANCES) for motion in perform_all(seed)]


def _in_layout(joints: NDArray[np.float32], layout: Layout) -> NDArray[np.float32]:
    """From (..., 15, 3) in metres. An eye or a toe keeps its place beside the nearest joint."""
    weights, rest, known = (
        layout.weights_from_names(BODY_15.joints),
        layout.rest_pose(),
        BODY_15.rest_pose(),
    )
    lacking = ~weights.any(1)
    nearest = np.linalg.norm(rest[lacking, None] - known, axis=-1).argmin(1)
    weights[lacking, nearest] = 1
    mixed = mix_joints(weights, joints)
    mixed[..., lacking, :2] += rest[lacking] - known[nearest]
    return mixed
