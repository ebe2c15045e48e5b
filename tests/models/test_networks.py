import numpy as np
import pytest
import torch

from pose.layouts import NTU_25, SBU_15
from stgcn_app.data.features import Features, future_targets
from stgcn_app.recognition.onnx_export import export_onnx
from stgcn_app.recognition.scorer import Scorer
from tests.helpers import untrained


def test_the_paper_size_network_has_the_papers_parameters():
    model = untrained("stgcn", tuple(map(str, range(60))), NTU_25, dimensions=3, style="joints")
    assert sum(p.numel() for p in model.network().parameters()) == 3_098_832


@pytest.mark.parametrize("arch", ["compact", "stgcn", "asgcn", "asgcn-paper"])
@pytest.mark.parametrize(("people", "frames", "dimensions"), [(1, 16, 2), (2, 21, 3)])
def test_scores_repeat_and_ignore_the_rest_of_the_batch(arch, people, frames, dimensions):
    scorer = Scorer(
        untrained(arch, layout=SBU_15, people=people, frames=frames, dimensions=dimensions)
    )
    windows = np.random.default_rng(0).random((3, people, frames, 15, dimensions + 1), np.float32)
    windows[2] = 0  # nobody
    scores = scorer.scores(windows)
    assert scores.shape == (3, frames, 3)
    np.testing.assert_allclose(scores.sum(-1), 1, atol=1e-5)
    np.testing.assert_array_equal(scores, scorer.scores(windows))
    np.testing.assert_allclose(scores[:1], scorer.scores(windows[:1]), atol=1e-5)


def test_features_ignore_place_and_size():
    features, joints = Features(untrained().spec.inputs), torch.rand(2, 1, 32, 15, 3)
    moved = joints * torch.tensor([50, 50, 1]) + torch.tensor([300, -20, 0])
    torch.testing.assert_close(features(joints), features(moved), atol=1e-4, rtol=0)


def test_future_frames_reach_only_the_target():
    features, joints = Features(untrained("asgcn").spec.inputs), torch.rand(2, 1, 36, 15, 3) + 0.2
    altered = torch.cat([joints[:, :, :32], joints[:, :, 32:] + 5], 2)
    (last, future, _), (same, other, _) = (
        future_targets(features, joints),
        future_targets(features, altered),
    )
    assert torch.equal(last, same) and not torch.allclose(future, other)


@pytest.mark.parametrize(
    ("arch", "inputs"), [("compact", {"timed": True}), ("asgcn", {"people": 2, "dimensions": 3})]
)
def test_onnx_gives_the_same_scores(arch, inputs, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = untrained(arch, **inputs)
    model.weights["classifier.weight"] *= 30
    export_onnx(model, path := tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(path)
    for count in (1, 5):
        windows = np.random.default_rng(0).random(
            (count, *session.get_inputs()[0].shape[1:]), np.float32
        )
        np.testing.assert_allclose(
            session.run(None, {"joints": windows})[0], Scorer(model).scores(windows), atol=1e-4
        )
    assert b"site-packages" not in path.read_bytes()
