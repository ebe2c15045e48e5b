"""Random changes that leave an action what it is, made to a whole batch on its device."""

import math

import torch
from torch import Tensor, nn

from pose import Layout
from stgcn_app.data.features import Features, masked_mean, split


def uniform(low: float, high: float, shape: tuple[int, ...], like: Tensor) -> Tensor:
    return like.new_empty(shape).uniform_(low, high)


def rotation(angles: Tensor, first: int, second: int, dimensions: int) -> Tensor:
    """(..., C, C) matrices that turn row vectors from axis `first` towards axis `second`."""
    matrix = torch.eye(dimensions, device=angles.device).repeat(*angles.shape, 1, 1)
    matrix[..., first, first] = matrix[..., second, second] = angles.cos()
    matrix[..., first, second], matrix[..., second, first] = angles.sin(), -angles.sin()
    return matrix


class Body(nn.Module):
    """Changes to joints (N, ..., V, C + 1) that depend on the layout."""

    twins: Tensor
    parents: Tensor
    ancestry: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        parents = layout.parents()
        ancestry = torch.zeros(
            len(parents), len(parents)
        )  # the bones from each joint to the centre
        for joint in range(len(parents)):
            ancestor = joint
            while ancestor != layout.centre:
                ancestry[joint, ancestor], ancestor = 1, parents[ancestor]
        self.register_buffer("twins", torch.tensor(layout.mirror()), persistent=False)
        self.register_buffer("parents", torch.tensor(parents), persistent=False)
        self.register_buffer("ancestry", ancestry, persistent=False)

    def mirror(self, joints: Tensor, chosen: Tensor) -> Tensor:
        """Flip the samples that `chosen` (N,) marks, exchanging left and right."""
        mirrored = joints[..., self.twins, :]
        mirrored[..., 0] *= -1
        return torch.where(chosen.view(-1, *[1] * (joints.ndim - 1)), mirrored, joints)

    def reproportion(self, joints: Tensor, spread: float) -> Tensor:
        """Stretch each bone by about `spread`, alike on both sides and in all frames."""
        positions, seen = split(joints)
        bones = (positions - positions[..., self.parents, :]) * seen * seen[..., self.parents, :]
        stretch = joints.new_empty(*joints.shape[:-3], 1, len(self.twins), 1).normal_(0, spread)
        stretch = (stretch + stretch[..., self.twins, :]) / math.sqrt(2)
        return torch.cat([positions + self.ancestry @ (bones * stretch), joints[..., -1:]], -1)


class Augmentation(nn.Module):
    """Maps joints (N, M, T, V, C + 1) to the same shape.

    Args:
        mirrorable: (classes,) whether a class looks like itself in a mirror.
    """

    mirrorable: Tensor

    def __init__(self, features: Features, mirrorable: Tensor) -> None:
        super().__init__()
        self.features, self.body = features, Body(features.inputs.layout)
        self.register_buffer("mirrorable", mirrorable, persistent=False)

    def forward(self, joints: Tensor, labels: Tensor) -> Tensor:
        count, people, _, joint_count, dimensions = split(joints)[0].shape
        flips, swaps = uniform(0, 1, (2, count), joints)
        # In 2D a mirror image is also another view; in 3D it is only a left-handed person.
        flips = flips < (0.5 if dimensions == 2 else 0.15)
        joints = self.body.mirror(joints, flips & self.mirrorable[labels])
        if people == 2:
            swap = (swaps < 0.5) & split(joints)[1][:, 1].flatten(1).any(1)
            joints = torch.where(swap.view(-1, 1, 1, 1, 1), joints.flip(1), joints)
        joints = self.body.reproportion(joints, 0.08)

        frame = self.features.body_frame(joints)
        positions = (joints[..., :-1] - frame.origin) / frame.unit
        warp = torch.eye(dimensions, device=joints.device)
        warp = warp + uniform(-0.15, 0.15, (count, dimensions, dimensions), joints)
        planes = ((0, 1, 0.25), (1, 2, 0.65))  # the camera's roll and pitch, in radians
        for first, second, most in planes[: dimensions - 1]:
            warp = warp @ rotation(
                uniform(-most, most, (count,), joints), first, second, dimensions
            )
        positions = (positions.flatten(1, 3) @ warp).view_as(positions)
        offsets = joints.new_empty(count, people, 1, joint_count, dimensions).normal_(0, 0.04)
        jitter = torch.randn_like(positions) * uniform(0, 0.04, (count, 1, 1, 1, 1), joints)
        kept = uniform(0, 1, (count, people, 1, joint_count, 1), joints) > 0.03
        return torch.cat([positions + offsets + jitter, joints[..., -1:] * kept], -1)


def mirrorable_classes(features: Features, joints: Tensor, labels: Tensor, classes: int) -> Tensor:
    """(classes,) False for each class, such as "left arm up", whose mirror image is another."""
    everyone = torch.ones(len(joints), dtype=torch.bool)

    def summary(joints: Tensor) -> Tensor:
        values, seen = features(joints), split(joints)[1]
        values = values[..., : features.inputs.dimensions]
        mean = masked_mean(values, seen, (1, 2))
        spread = masked_mean((values - mean) ** 2, seen, (1, 2)).sqrt()
        trend = masked_mean(values.diff(dim=2), seen[:, :, 1:] * seen[:, :, :-1], (1, 2))
        return torch.cat([mean, spread, trend * values.shape[2] / 4], -1).flatten(1)

    plain, mirrored = (
        summary(joints),
        summary(Body(features.inputs.layout).mirror(joints, everyone)),
    )
    same_class = labels[:, None] == labels
    to_others = torch.cdist(plain, plain).masked_fill(same_class, math.inf).amin(1)
    reflected = torch.cdist(mirrored, plain)
    mirrored_to_others = reflected.masked_fill(same_class, math.inf).amin(1)
    mirrored_to_own = reflected.masked_fill(~same_class, math.inf).amin(1)
    crosses = mirrored_to_others < 0.75 * torch.minimum(to_others, mirrored_to_own)
    votes = torch.zeros(classes).index_add(0, labels, crosses.float() - 0.5)
    return votes <= 0
