"""The spatio-temporal block that every network here is made of.

Tensors are (N, T, V, C), channels last: each layer is then one matrix product or one convolution,
with no copy in between.
"""

import torch
from torch import Tensor, nn

from stgcn_app.models.spec import Architecture

LINK_TYPES = 2  # kinds of actional link, besides "no link"


class GraphConvolution(nn.Module):
    """y[target] = Σ_k Σ_source A[k, source, target] (W_k x[source] + b_k).

    Maps (N, T, V, C_in) to (N, T, V, C_out), given A as (K, V, V) or, for each clip, (N, K, V, V).
    """

    def __init__(self, inputs: int, outputs: int, subsets: int) -> None:
        super().__init__()
        bound = (inputs * subsets) ** -0.5
        self.weight = nn.Parameter(torch.empty(subsets, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(subsets, outputs))

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        clips, frames, joints, _ = x.shape
        # Aggregating before projecting is the cheaper order, as blocks never narrow much.
        gather = adjacency.movedim(-1, -3).reshape(-1, 1, joints * len(self.weight), joints)
        neighbours = (gather @ x).view(clips, frames, joints, -1)
        bias = adjacency.sum(-2).transpose(-1, -2) @ self.bias
        y = neighbours @ self.weight.flatten(0, 1)
        return y + bias.unsqueeze(-3).to(y.dtype)


class TemporalConvolution(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and self.groups > 1 and self.stride[0] > 1):
            return super().forward(x)
        # The same values: a CPU's backward pass is many times slower for a strided depthwise kernel.
        y = nn.functional.conv2d(x, self.weight, self.bias, 1, self.padding, groups=self.groups)
        return y[:, :, :: self.stride[0]].contiguous(memory_format=torch.channels_last)


class Block(nn.Module):
    """Graph convolution, then a convolution along the temporal edges, around a shortcut.

    Maps (N, T, V, C_in) to (N, ceil(T / stride), V, C_out). With actional links it is AS-GCN's
    block: structural + λ actional.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        stride: int,
        adjacency: Tensor,
        architecture: Architecture,
        first: bool = False,
    ) -> None:
        super().__init__()
        self.adjacency: Tensor
        if architecture.importance == "free":
            self.adjacency = nn.Parameter(adjacency.clone())
        else:
            self.register_buffer("adjacency", adjacency.clone())
        masked = architecture.importance == "mask"
        self.importance = nn.Parameter(torch.ones_like(adjacency)) if masked else None
        self.link_weight = architecture.link_weight
        subsets = len(adjacency) + (LINK_TYPES if architecture.link_width else 0)
        self.spatial = GraphConvolution(inputs, outputs, subsets)
        kernel, groups = architecture.kernel, outputs if architecture.depthwise else 1
        self.temporal = nn.Sequential(
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            TemporalConvolution(
                outputs, outputs, (kernel, 1), (stride, 1), (kernel // 2, 0), groups=groups
            ),
            nn.BatchNorm2d(outputs),
            nn.Dropout(0 if first else architecture.dropout),
        )
        self.shortcut: nn.Module | None = None
        if not first:
            self.shortcut = nn.Identity()
            if inputs != outputs or stride > 1:
                self.shortcut = nn.Sequential(
                    nn.Conv2d(inputs, outputs, 1, (stride, 1)), nn.BatchNorm2d(outputs)
                )

    def forward(self, x: Tensor, links: Tensor | None = None) -> Tensor:
        """`links` is (N, LINK_TYPES, V, V)."""
        adjacency = self.adjacency if self.importance is None else self.adjacency * self.importance
        if links is not None:
            adjacency = torch.cat(
                [adjacency.expand(x.shape[0], -1, -1, -1), self.link_weight * links], 1
            )
        y = self.temporal(self.spatial(x, adjacency).movedim(-1, 1))
        if self.shortcut is not None:
            y = y + self.shortcut(x.movedim(-1, 1))
        return y.relu().movedim(1, -1)
