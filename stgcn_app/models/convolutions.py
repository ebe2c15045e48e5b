"""The convolutions of a block, each in the form that is fastest on the device at hand.

The forms give the same values. A GPU's tensor cores do large, aligned matrix products so quickly
that multiplying by many zeros there beats a small or ragged product.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

_ALIGNMENT = 8  # tensor cores want sizes that are multiples of this
_ONE_PRODUCT_VALUES = 1600  # joints times channels; above this, the zeros cost more than they save


class GraphConvolution(nn.Module):
    """y[target] = Σ_k Σ_source A[k, source, target] (W_k x[source] + b_k).

    Maps (N, T, V, C_in) to (N, T, V, C_out). The subsets of A are `adjacency`, (K, V, V), and then
    each clip's own `links`, (N, L, V, V).
    """

    def __init__(self, inputs: int, outputs: int, subsets: int) -> None:
        super().__init__()
        bound = (inputs * subsets) ** -0.5
        self.weight = nn.Parameter(torch.empty(subsets, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(subsets, outputs))

    def forward(self, x: Tensor, adjacency: Tensor, links: Tensor | None = None) -> Tensor:
        every = adjacency
        if links is not None:
            every = torch.cat([adjacency.expand(x.shape[0], -1, -1, -1), links], 1)
        bias = every.sum(-2).transpose(-1, -2) @ self.bias
        if not _on_tensor_cores(x):
            y = _by_frames(x, every, self.weight)
        elif x.shape[-2] * x.shape[-1] > _ONE_PRODUCT_VALUES:
            y = _by_aligned_frames(x, every, self.weight)
        else:
            y = _by_one_product(x, adjacency, self.weight[: len(adjacency)])
            if links is not None:
                y = y + _by_aligned_frames(x, links, self.weight[len(adjacency) :])
        return y + bias.unsqueeze(-3).to(y.dtype)


class TemporalConvolution(nn.Conv2d):
    """Full or depthwise, over the frames of (N, C, T, V)."""

    def forward(self, x: Tensor) -> Tensor:
        if self.groups > 1 and _on_tensor_cores(x):  # a depthwise kernel cannot use them
            diagonal = torch.diag_embed(self.weight[:, 0].permute(1, 2, 0)).permute(2, 3, 0, 1)
            return conv2d(x, diagonal, self.bias, self.stride, self.padding)
        if self.groups > 1 and self.stride[0] > 1 and self.training and x.is_cpu:
            # A CPU's backward pass is many times slower for a strided depthwise kernel.
            y = conv2d(x, self.weight, self.bias, 1, self.padding, groups=self.groups)
            return y[:, :, :: self.stride[0]].contiguous(memory_format=torch.channels_last)
        return super().forward(x)


def _on_tensor_cores(x: Tensor) -> bool:
    return x.is_cuda and torch.is_autocast_enabled("cuda")


def _by_frames(x: Tensor, adjacency: Tensor, weight: Tensor) -> Tensor:
    """Aggregates and then projects, which is the cheaper order, as blocks never narrow much."""
    sources, targets = adjacency.shape[-2:]
    gather = adjacency.movedim(-1, -3).reshape(-1, 1, targets * len(weight), sources)
    return (gather @ x).view(*x.shape[:2], targets, -1) @ weight.flatten(0, 1)


def _by_aligned_frames(x: Tensor, adjacency: Tensor, weight: Tensor) -> Tensor:
    joints, channels = (-size % _ALIGNMENT for size in x.shape[-2:])
    return _by_frames(
        pad(x, (0, channels, 0, joints)),
        pad(adjacency, (0, 0, 0, joints)),
        pad(weight, (0, 0, 0, channels)),
    )


def _by_one_product(x: Tensor, adjacency: Tensor, weight: Tensor) -> Tensor:
    """Adjacency and weights become one matrix, from a frame's V C_in values to its V C_out."""
    channels = -x.shape[-1] % _ALIGNMENT
    matrix = torch.einsum("kvw,kcd->vcwd", adjacency, pad(weight, (0, 0, 0, channels)))
    y = pad(x, (0, channels)).flatten(2) @ matrix.flatten(2).flatten(0, 1)
    return y.unflatten(-1, (x.shape[2], -1))
