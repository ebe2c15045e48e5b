"""The inputs that weights from other toolkits were trained on."""

import torch
from torch import Tensor
from torch.nn import functional

from stgcn_app.data.inputs import Inputs


def foreign_features(joints: Tensor, inputs: Inputs) -> Tensor:
    """Maps joints (N, M, T, V, C + 1) to (N, M, T, V, 3). 2D joints are shares of the picture."""
    positions, confidence = joints[..., :-1], joints[..., -1:]
    if inputs.dimensions == 2:
        zoom, floor = (1, 0.0) if inputs.style == "stgcn" else (2, 0.01)
        return torch.cat([(positions - 0.5) * zoom * (confidence > floor), confidence], -1)
    kinect = positions * positions.new_tensor([-1, -1, 1])  # back to the camera's own axes
    return (kinect if inputs.style == "stgcn" else _aligned(kinect, inputs)) * (confidence > 0)


def _aligned(positions: Tensor, inputs: Inputs) -> Tensor:
    """PYSKL's pose: in the first frame, the spine at the origin along z, shoulders along x."""
    pelvis, spine, left, right = inputs.layout.indices("pelvis spine *_shoulder")
    positions = positions - positions[:, :1, :1, spine, None]
    for (start, end), axis in (((pelvis, spine), 2), ((left, right), 0)):
        direction = positions[:, 0, 0, end] - positions[:, 0, 0, start]
        positions = positions @ _turn_onto(direction, axis).mT[:, None, None]
    return positions


def _turn_onto(direction: Tensor, axis: int) -> Tensor:
    """(N, 3, 3) shortest rotations that take (N, 3) directions onto an axis: two reflections."""
    identity = torch.eye(3, device=direction.device)
    halfway = functional.normalize(functional.normalize(direction, dim=-1) + identity[axis], dim=-1)
    onto_opposite = identity - 2 * halfway[:, :, None] * halfway[:, None]
    return (identity - 2 * identity[axis].diag()) @ onto_opposite
