"""Bone edges, temporal edges and partitions of a skeleton (Yan, Xiong and Lin, 2018)."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pose import Layout
from stgcn_app.core.normalisation import mean_normalise
from stgcn_app.graph.partitions import Partition


@dataclass(frozen=True)
class Edges:
    """E directed edges between nodes numbered frame * V + joint; every field is (E,)."""

    source: Tensor
    target: Tensor
    kind: Tensor  # which weight matrix the edge uses: its subset, or its tap in time
    weight: Tensor


@dataclass(frozen=True)
class SkeletonGraph:
    """
    Attributes:
        mean_pose: (V, C) pose that fixes the gravity centre; by default the layout's rest pose.
        order: with L > 1, AS-GCN's structural links: the transition matrix to powers 1 to L.
    """

    layout: Layout
    partition: Partition = Partition.SPATIAL
    mean_pose: NDArray[np.float32] | None = None
    order: int = 1

    def pose(self) -> NDArray[np.float32]:
        return self.layout.rest_pose() if self.mean_pose is None else self.mean_pose

    def subsets(self) -> Tensor:
        """(V, V) subset of each [source, target] pair, were the two linked."""
        count = len(self.layout.joints)
        if self.partition is Partition.UNIFORM:
            return torch.zeros(count, count, dtype=torch.long)
        if self.partition is Partition.DISTANCE:
            return 1 - torch.eye(count, dtype=torch.long)
        if self.partition is Partition.SPATIAL_JOINT:
            radius = self.layout.hops()[self.layout.centre]
        else:
            radius = np.linalg.norm(self.pose() - self.pose().mean(0), axis=1)
        source, target = radius[:, None], radius[None]
        return torch.from_numpy(np.select([np.isclose(source, target), source < target], [0, 1], 2))

    def adjacency(self) -> Tensor:
        """(K, V, V) weights indexed [subset, source, target].

        The subsets of each order add up to that power of the transition matrix, in which every
        target averages itself and its neighbours. Subset 0 of a higher order holds little but the
        diagonal, so it joins subset 1.
        """
        transition = mean_normalise(torch.from_numpy(self.layout.hops() <= 1).float())
        count = {Partition.UNIFORM: 1, Partition.DISTANCE: 2}.get(self.partition, 3)
        subsets, lowest = self.subsets(), min(1, count - 1)
        parts = [transition * (subsets == subset) for subset in range(count)]
        for power in range(2, self.order + 1):
            walks = torch.linalg.matrix_power(transition, power)
            parts += [walks * (subsets.clamp(min=lowest) == s) for s in range(lowest, count)]
        return torch.stack(parts)

    def bone_edges(self, frames: int) -> Edges:
        """The edges within each frame, self-loops included."""
        adjacency = self.adjacency()
        frame, subset, source, target = adjacency.expand(frames, -1, -1, -1).nonzero().T
        first = frame * len(self.layout.joints)
        return Edges(first + source, first + target, subset, adjacency[subset, source, target])

    def temporal_edges(self, frames: int, reach: int = 1) -> Edges:
        """The edges from each joint to itself up to `reach` frames away, self-loops included."""
        count = len(self.layout.joints)
        target, tap = torch.cartesian_prod(
            torch.arange(frames * count), torch.arange(2 * reach + 1)
        ).T
        source = target + (tap - reach) * count
        real = (source >= 0) & (source < frames * count)
        return Edges(source[real], target[real], tap[real], torch.ones(int(real.sum())))
