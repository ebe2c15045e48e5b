"""The forms for a GPU's tensor cores, run here on the CPU beside the plain ones."""

import pytest
import torch

from stgcn_app.models.convolutions import GraphConvolution, TemporalConvolution


def assert_forms_agree(monkeypatch, layer, *shapes):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    layer.double()

    def values_and_gradients():
        y = layer(*inputs)
        return y, *torch.autograd.grad(y.square().sum(), [*inputs, *layer.parameters()])

    plain = values_and_gradients()
    monkeypatch.setattr("stgcn_app.models.convolutions._on_tensor_cores", lambda x: True)
    torch.testing.assert_close(values_and_gradients(), plain)


@pytest.mark.parametrize("links", [0, 2])
@pytest.mark.parametrize(("joints", "channels"), [(25, 9), (25, 70), (16, 128)])
def test_graph_convolution(joints, channels, links, monkeypatch):
    shapes = [(2, 5, joints, channels), (3, joints, joints)]
    shapes += [(2, links, joints, joints)] if links else []
    assert_forms_agree(monkeypatch, GraphConvolution(channels, 12, 3 + links), *shapes)


@pytest.mark.parametrize("stride", [1, 2])
def test_depthwise_temporal_convolution(stride, monkeypatch):
    layer = TemporalConvolution(6, 6, (5, 1), (stride, 1), (2, 0), groups=6)
    assert_forms_agree(monkeypatch, layer, (2, 6, 9, 4))
