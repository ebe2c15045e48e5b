"""The one function from joints to a network's input, for training, files and the camera."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from pose import Layout
from pose.sequence import SEEN
from stgcn_app.data.foreign import foreign_features
from stgcn_app.data.inputs import FOREIGN_STYLES, Inputs

_REACH = 8.0  # bone lengths at which travel and speed level off


def split(joints: Tensor) -> tuple[Tensor, Tensor]:
    """Joints (..., C + 1), confidence last, as positions (..., C) and 0 or 1 for seen (..., 1)."""
    return joints[..., :-1], (joints[..., -1:] >= SEEN).to(joints.dtype)


def masked_mean(values: Tensor, mask: Tensor, axes: tuple[int, ...]) -> Tensor:
    return (values * mask).sum(axes, keepdim=True) / mask.sum(axes, keepdim=True).clamp(min=1e-6)


@dataclass(frozen=True)
class BodyFrame:
    """Coordinates that do not depend on where the camera stands, one set for each sample."""

    origin: Tensor  # (N, 1, 1, 1, C): the mean of all joints
    unit: Tensor  # (N, 1, 1, 1, 1): the mean length of a bone
    facing: Tensor | None  # (N, 1, 1, 1, 2): in 3D, x and z of the first person's right-to-left

    def place(self, positions: Tensor) -> Tensor:
        placed = (positions - self.origin) / self.unit
        if self.facing is None:
            return placed
        (x, y, z), (cos, sin) = placed.unbind(-1), self.facing.unbind(-1)
        return torch.stack([x * cos + z * sin, y, z * cos - x * sin], -1)


class Features(nn.Module):
    """Maps joints (N, M, T, V, C + 1), confidence last, to (N, M, T, V, `inputs.channels`).

    The `body` style gives, in bone lengths: each joint from the centre joint; each bone; each
    joint's step since the frame before; the centre's path; and whether the joint was seen.
    """

    parents: Tensor
    sides: Tensor

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.inputs = inputs
        layout = inputs.layout
        self.register_buffer("parents", torch.tensor(layout.parents()), persistent=False)
        self.register_buffer("sides", _trunk_sides(layout), persistent=False)

    def forward(self, joints: Tensor) -> Tensor:
        if self.inputs.style in FOREIGN_STYLES:
            return foreign_features(joints, self.inputs)
        positions, seen = split(joints)
        positions = self.body_frame(joints).place(positions) * seen
        if self.inputs.style == "joints":
            return positions

        joint = self.inputs.layout.centre
        centre = torch.where(
            seen[..., joint, None, :] > 0,
            positions[..., joint, None, :],
            masked_mean(positions, seen, (3,)),
        )
        steps = positions.diff(dim=2) * seen[:, :, 1:] * seen[:, :, :-1]
        streams = (
            positions - centre,
            (positions - positions[..., self.parents, :]) * seen[..., self.parents, :],
            functional.pad(steps, (0, 0, 0, 0, 1, 0)),
            centre.expand_as(positions),
        )
        return torch.cat([_REACH * (torch.cat(streams, -1) / _REACH).tanh() * seen, seen], -1)

    def body_frame(self, joints: Tensor) -> BodyFrame:
        positions, seen = split(joints)
        sample = (1, 2, 3)
        lengths = (positions - positions[..., self.parents, :]).norm(dim=-1, keepdim=True)
        unit = masked_mean(lengths, seen * seen[..., self.parents, :] * (lengths > 0), sample)
        facing = None
        if self.inputs.dimensions == 3 and len(self.sides):
            (left, right), first = self.sides.T, slice(0, 1)
            across = positions[:, first, :, left] - positions[:, first, :, right]
            both = seen[:, first, :, left] * seen[:, first, :, right]
            direction = masked_mean(across, both, sample)[..., ::2]
            direction = direction + functional.pad(1e-6 * (unit + 1e-6), (0, 1))
            facing = direction / direction.norm(dim=-1, keepdim=True)
        return BodyFrame(masked_mean(positions, seen, sample), unit + (unit == 0), facing)


def _trunk_sides(layout: Layout) -> Tensor:
    """(P, 2) left and right joint of the shoulders and the hips, where the layout names them."""
    parts = [p for p in ("shoulder", "hip") if {f"left_{p}", f"right_{p}"} <= set(layout.joints)]
    return torch.tensor([layout.indices(f"*_{part}") for part in parts], dtype=torch.long)


def presence(joints: Tensor) -> Tensor:
    """(N, T, 1): 1 in the frames of (N, M, T, V, C + 1) in which any joint is seen."""
    return split(joints)[1].amax((1, 3))


def future_targets(features: Features, joints: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The last observed pose (N M, V, C), those after it (N M, F, V, C), and where both are seen.

    They are in the coordinates of the observed frames, which the later ones do not affect.
    """
    frames = features.inputs.frames
    positions, seen = split(joints[:, :, frames - 1 :])
    poses = (features.body_frame(joints[:, :, :frames]).place(positions) * seen).flatten(0, 1)
    return poses[:, 0], poses[:, 1:], (seen[:, :, :1] * seen[:, :, 1:]).flatten(0, 1)
