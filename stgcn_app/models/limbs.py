"""What the earlier blocks say about each limb: the detail from which new classes are taught.

A network's last block keeps little but what its own classes need.
"""

import torch
from torch import Tensor, nn

from pose import Layout

_SMOOTHING = 0.25  # of the window, on either side of a moment


class LimbPooling(nn.Module):
    """Maps a block's (N, T, V, C) to (N, `steps`, limbs C): means by limb, and around each step."""

    members: Tensor

    def __init__(self, layout: Layout, limbs: int) -> None:
        super().__init__()
        hops, ends = layout.hops(), [layout.centre]
        for _ in range(limbs):  # the hands, feet and head of a body; the fingertips of a hand
            ends.append(int(hops[ends].min(0).argmax()))
        distances = hops[ends[1:]]
        members = torch.tensor(distances == distances.min(0), dtype=torch.float32)
        shares = members / members.sum(1, keepdim=True)
        self.register_buffer("members", shares, persistent=False)

    def forward(self, x: Tensor, steps: int) -> Tensor:
        here, there = ((torch.arange(n, device=x.device) + 0.5) / n for n in (steps, x.shape[1]))
        near = ((here[:, None] - there).abs() < _SMOOTHING + 0.5 / x.shape[1] - 1e-4).to(x.dtype)
        return near / near.sum(1, keepdim=True) @ (self.members @ x).flatten(2)
