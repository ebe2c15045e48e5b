import numpy as np
import pytest

from pose import LAYOUTS, InputError, PoseSequence
from pose.layouts import BODY_15, COCO_17, NTU_25, PENN_13


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_common_body(layout):
    rest = np.c_[layout.rest_pose(), np.ones(len(layout.joints))].astype(np.float32)
    converted = BODY_15.convert(rest, layout)
    np.testing.assert_allclose(converted[:, :2], BODY_15.rest_pose(), atol=0.11)
    np.testing.assert_allclose(layout.rest_pose()[layout.mirror()] * [-1, 1], layout.rest_pose())


def test_ntu_bones_are_the_published_chains():
    chains = "21-2-1 21-3-4 21-5-6-7-8-23-22 21-9-10-11-12-25-24 1-13-14-15-16 1-17-18-19-20"
    joints = [[int(joint) - 1 for joint in chain.split("-")] for chain in chains.split()]
    assert set(map(frozenset, NTU_25.bones)) == {
        frozenset(c[i : i + 2]) for c in joints for i in range(len(c) - 1)
    }


def test_missing_joints_are_named():
    with pytest.raises(InputError, match="penn13 lacks: left_eye"):
        COCO_17.weights_from(PENN_13)


def test_interpolation_invents_nothing_in_a_gap():
    joints = np.ones((1, 3, 15, 3)) * np.array([0, 1, 5])[:, None, None]
    joints[..., 2] = 1
    sampled = PoseSequence.from_joints(BODY_15, joints, np.array([0, 0.1, 2])).at(
        np.array([0.05, 1, 3])
    )
    assert sampled.positions[0, 0, 0, 0] == pytest.approx(0.5)
    assert sampled.confidence[0, :, 0].tolist() == [1, 0, 0]
