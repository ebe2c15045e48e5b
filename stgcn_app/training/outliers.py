"""Movements that nobody taught, made from takes of any layout by bending their bones."""

import math

import torch
from torch import Tensor

from stgcn_app.data.augmentation import Body, rotation, uniform
from stgcn_app.data.features import split

_BEND, _SWING = 0.7, 0.6  # radians: the spread of a bone's lasting turn, and of its swinging
_MOST_SWINGS = 4  # in a window


def distort(joints: Tensor, body: Body) -> Tensor:
    """Joints (N, M, T, V, C + 1) whose bones keep their lengths, but point and swing anyhow."""
    positions, seen = split(joints)
    count, people, frames, joint_count, dimensions = positions.shape
    bones = (positions - positions[..., body.parents, :]) * seen * seen[..., body.parents, :]
    each_bone, turned = (count, people, 1, joint_count), bones[..., None, :]
    cycles = torch.linspace(0, 1, frames)[:, None] * uniform(
        0, _MOST_SWINGS, (count, 1, 1, 1), joints
    )
    for axis in range(1, dimensions):
        swing = (2 * math.pi * (cycles + torch.rand(each_bone))).sin()
        angles = _BEND * torch.randn(each_bone) + _SWING * torch.randn(each_bone) * swing
        turned = turned @ rotation(angles, axis - 1, axis, dimensions)
    return torch.cat(
        [positions + body.ancestry @ (turned[..., 0, :] - bones), joints[..., -1:]], -1
    )
