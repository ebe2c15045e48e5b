"""The spatio-temporal block that every network here is made of.

Tensors are (N, T, V, C), channels last: each layer is then one matrix product or one convolution,
with no copy in between.
"""

import torch
from torch import Tensor, nn

from stgcn_app.models.convolutions import GraphConvolution, TemporalConvolution
from stgcn_app.models.spec import Architecture

LINK_TYPES = 2  # kinds of actional link, besides "no link"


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
        links = None if links is None else self.link_weight * links
        y = self.temporal(self.spatial(x, adjacency, links).movedim(-1, 1))
        if self.shortcut is not None:
            y = y + self.shortcut(x.movedim(-1, 1))
        return y.relu().movedim(1, -1)
