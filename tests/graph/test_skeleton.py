import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pose import Layout
from pose.layouts import BODY_15, NTU_25
from stgcn_app.graph.partitions import Partition
from stgcn_app.graph.skeleton import SkeletonGraph
from stgcn_app.models.blocks import Block
from stgcn_app.models.spec import Architecture


@st.composite
def trees(draw):
    count = draw(st.integers(2, 12))
    bones = tuple((draw(st.integers(0, joint - 1)), joint) for joint in range(1, count))
    rest = tuple(draw(st.tuples(st.floats(-1, 1), st.floats(-1, 1))) for _ in range(count))
    return Layout(
        "tree", tuple(map(str, range(count))), bones, draw(st.integers(0, count - 1)), rest
    )


@given(trees(), st.sampled_from(Partition), st.integers(1, 3))
def test_subsets_add_up_to_powers_of_the_transition_matrix(layout, partition, order):
    linked = torch.from_numpy(layout.hops() <= 1).float()
    powers = sum(torch.linalg.matrix_power(linked / linked.sum(0), p + 1) for p in range(order))
    torch.testing.assert_close(
        SkeletonGraph(layout, partition, order=order).adjacency().sum(0), powers
    )


def test_spatial_partitions():
    by_joint = SkeletonGraph(NTU_25, Partition.SPATIAL_JOINT).adjacency()
    assert by_joint.count_nonzero((1, 2)).tolist() == [25, 24, 24]
    hip, knee, ankle = BODY_15.indices("left_hip left_knee left_ankle")
    assert SkeletonGraph(BODY_15).subsets()[[knee, hip, ankle], knee].tolist() == [0, 1, 2]
    feet_in_the_middle = np.where(np.arange(15)[:, None] == ankle, 0, BODY_15.rest_pose())
    assert SkeletonGraph(BODY_15, mean_pose=feet_in_the_middle).subsets()[ankle, knee] == 1


@pytest.mark.parametrize("partition", Partition)
def test_the_dense_block_is_message_passing_over_the_edge_list(partition):
    graph, frames = SkeletonGraph(BODY_15, partition), 5
    block = Block(3, 4, 1, graph.adjacency(), Architecture((4,), (1,), kernel=3), first=True).eval()
    torch.nn.init.normal_(block.spatial.bias)
    x, convolution = torch.randn(frames * 15, 3), block.temporal[2]

    def pass_messages(edges, message):
        totals = torch.zeros(frames * 15, 4)
        for source, target, kind, weight in zip(*vars(edges).values(), strict=True):
            totals[target] += weight * message(source, kind)
        return totals

    mixed = pass_messages(
        graph.bone_edges(frames),
        lambda s, k: x[s] @ block.spatial.weight[k] + block.spatial.bias[k],
    )
    moved = pass_messages(
        graph.temporal_edges(frames), lambda s, k: convolution.weight[:, :, k, 0] @ mixed[s].relu()
    )
    dense = block(x.view(1, frames, 15, 3)).view(-1, 4)
    torch.testing.assert_close(dense, (moved + convolution.bias).relu(), atol=1e-4, rtol=1e-4)
