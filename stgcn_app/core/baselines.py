"""Node classification and link prediction with a plain GCN."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from stgcn_app.core.convolution import GCN, propagation
from stgcn_app.core.graphs import LabelledGraph
from stgcn_app.core.sparse import SparseMatrix


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    epochs: int
    learning_rate: float = 1e-3
    weight_decay: float = 0.0  # on the first layer
    dropout: float = 0.0
    bias: bool = False


KARATE = Recipe((34, 17), epochs=150)
KIPF_WELLING = Recipe((16,), epochs=200, learning_rate=0.01, weight_decay=5e-4, dropout=0.5)
PLAIN_MEAN = Recipe((16,), epochs=1300)


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, float]
    embeddings: Tensor  # (nodes, width)


def classifier(
    data: LabelledGraph, recipe: Recipe, aggregation: str
) -> tuple[Callable[[], None], Callable[[], Tensor]]:
    """A function that trains for one epoch, and one that gives every node's logits."""
    features = SparseMatrix.of(data.features)
    graph = propagation(data.edges, len(data.labels), aggregation, data.weights)
    widths = (data.features.shape[1], *recipe.hidden, int(data.labels.max()) + 1)
    network = GCN(widths, recipe.bias, recipe.dropout)
    groups: list[dict[str, Any]] = [
        {"params": network.layers[0].parameters(), "weight_decay": recipe.weight_decay},
        {"params": network.layers[1:].parameters()},
    ]
    optimiser = torch.optim.Adam(groups, recipe.learning_rate, fused=True)

    def train_epoch() -> None:
        optimiser.zero_grad()
        logits = network.train()(features, graph)
        functional.cross_entropy(logits[data.train], data.labels[data.train]).backward()
        optimiser.step()

    return train_epoch, lambda: network.eval()(features, graph).detach()


def classify_nodes(data: LabelledGraph, recipe: Recipe, aggregation: str, seed: int) -> Outcome:
    """The accuracy is that of the last epoch."""
    torch.manual_seed(seed)
    train_epoch, predict = classifier(data, recipe, aggregation)
    for _ in range(recipe.epochs):
        train_epoch()
    right = (predict().argmax(1) == data.labels)[data.test]
    return Outcome({"accuracy": int(right.sum()) / len(right), "count": len(right)}, predict())


def split_edges(edges: Tensor, nodes: int) -> tuple[Tensor, Tensor, Tensor]:
    """90% of (2, E) edges to learn from, the rest, and as many pairs that are no edge."""
    held, kept = edges[:, torch.randperm(edges.shape[1])].tensor_split([edges.shape[1] // 10], 1)
    pairs = torch.randint(nodes, (2, 3 * held.shape[1])).sort(0).values
    absent = ~torch.isin(pairs[0] * nodes + pairs[1], edges[0] * nodes + edges[1]) & (
        pairs[0] != pairs[1]
    )
    return kept, held, pairs[:, absent][:, : held.shape[1]]


def predict_links(data: LabelledGraph, aggregation: str, seed: int) -> Outcome:
    """A graph auto-encoder. The held-out edges are in neither its graph nor its loss."""
    torch.manual_seed(seed)
    nodes = len(data.labels)
    kept, held, absent = split_edges(data.edges, nodes)
    features, graph = SparseMatrix.of(data.features), propagation(kept, nodes, aggregation)
    network = GCN((data.features.shape[1], 64), bias=False, dropout=0.3)
    optimiser = torch.optim.Adam(network.parameters(), 0.01, fused=True)

    def affinity(embeddings: Tensor, pairs: Tensor) -> Tensor:
        return (embeddings.index_select(0, pairs[0]) * embeddings.index_select(0, pairs[1])).sum(1)

    for _ in range(200):
        embeddings = network(features, graph)
        drawn = torch.randint(nodes, kept.shape)
        loss = functional.softplus(
            torch.cat([-affinity(embeddings, kept), affinity(embeddings, drawn)])
        )
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
    embeddings = network.eval()(features, graph).detach()
    real, fake = affinity(embeddings, held), affinity(embeddings, absent)
    figures = {
        "auc": float(((real[:, None] - fake).sign().mean() + 1) / 2),
        "accuracy": float(torch.cat([real > 0, fake <= 0]).float().mean()),
        "count": len(real) + len(fake),
    }
    return Outcome(figures, embeddings)
