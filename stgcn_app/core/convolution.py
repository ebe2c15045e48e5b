"""Graph convolution on any graph: H' = σ(P H W).

With Ã = A + I and D̃ its degrees, P is D̃^-½ Ã D̃^-½ (Kipf and Welling, 2017), or D̃⁻¹ Ã, the mean
over a node and its neighbours.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from stgcn_app.core.normalisation import mean_normalise, symmetric_normalise
from stgcn_app.core.sparse import SparseMatrix

NORMALISATIONS = {"symmetric": symmetric_normalise, "mean": mean_normalise}


def propagation(
    edges: Tensor, nodes: int, aggregation: str = "symmetric", weights: Tensor | None = None
) -> SparseMatrix:
    """P from (2, E) undirected edges, each given once, and their (E,) weights."""
    weights = torch.ones(edges.shape[1]) if weights is None else weights
    pairs = torch.cat([edges, edges.flip(0), torch.arange(nodes).expand(2, -1)], 1)
    values = torch.cat([weights, weights, torch.ones(nodes)])
    adjacency = torch.sparse_coo_tensor(pairs, values, (nodes, nodes), check_invariants=True)
    return SparseMatrix.of(NORMALISATIONS[aggregation](adjacency.coalesce()).t())


class GraphLayer(nn.Module):
    """Maps (nodes, inputs) to P H W + b, (nodes, outputs)."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, features: Tensor | SparseMatrix, graph: SparseMatrix) -> Tensor:
        mixed = graph @ (features @ self.weight)
        return mixed if self.bias is None else mixed + self.bias


class GCN(nn.Module):
    """Layers of these widths, with ReLU between them and dropout before each."""

    def __init__(self, widths: Sequence[int], bias: bool = True, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GraphLayer(a, b, bias) for a, b in pairwise(widths))
        self.dropout = dropout

    def forward(self, features: SparseMatrix, graph: SparseMatrix) -> Tensor:
        rate = self.dropout * self.training
        hidden = self.layers[0](features.dropout(rate) if rate else features, graph)
        for layer in self.layers[1:]:
            hidden = layer(nn.functional.dropout(hidden.relu(), rate), graph)
        return hidden
