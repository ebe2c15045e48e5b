"""Adjacency normalisation, for dense and sparse matrices indexed [..., source, target]."""

from torch import Tensor


def mean_normalise(adjacency: Tensor) -> Tensor:
    """A D⁻¹: each target averages its sources."""
    return adjacency * _degree_power(adjacency, -1).unsqueeze(-2)


def symmetric_normalise(adjacency: Tensor) -> Tensor:
    """D^-½ A D^-½, as in Kipf and Welling's GCN."""
    scale = _degree_power(adjacency, -0.5)
    return adjacency * scale.unsqueeze(-2) * scale.unsqueeze(-1)


def _degree_power(adjacency: Tensor, exponent: float) -> Tensor:
    degree = adjacency.sum(-2).to_dense()
    return degree.masked_fill(degree == 0, 1) ** exponent
