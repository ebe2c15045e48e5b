"""Imported weights compute what the format's own description says."""

import argparse
import os

import pytest
import torch
from torch.nn import functional

from pose import InputError
from stgcn_app.models.importing import convert, read_weights

ORIGINAL = {
    "block": "st_gcn_networks.{}",
    "bn1": "tcn.0",
    "tcn": "tcn.2",
    "bn2": "tcn.3",
    "res": "residual.0",
    "bn3": "residual.1",
    "data": "data_bn",
    "head": "fcn",
}
PYSKL = {
    "block": "backbone.gcn.{}",
    "bn1": "gcn.bn",
    "tcn": "tcn.conv",
    "bn2": "tcn.bn",
    "res": "residual.conv",
    "bn3": "residual.bn",
    "data": "backbone.data_bn",
    "head": "cls_head.fc_cls",
}


def reference(x, names):
    """Random weights, and their logits for (N, M, T, V, C)."""
    state, graph = {}, torch.rand(3, 25, 25) / 10

    def layer(name, *shape):
        state[f"{name}.weight"], state[f"{name}.bias"] = (
            torch.randn(shape) / 3,
            torch.randn(shape[0]) / 3,
        )
        return state[f"{name}.weight"], state[f"{name}.bias"]

    def norm(name, x):
        state[f"{name}.running_mean"], state[f"{name}.running_var"] = statistics = (
            torch.rand(2, x.shape[1]) + 0.5
        )
        return functional.batch_norm(x, *statistics, *layer(name, x.shape[1]))

    x = norm(names["data"], x.flatten(0, 1).flatten(2).mT).unflatten(1, (25, 3)).permute(0, 2, 3, 1)
    for index, (width, stride) in enumerate([(4, 1), (4, 1), (8, 2)]):
        block, importance = names["block"].format(index), torch.rand(3, 25, 25)
        if names is ORIGINAL:
            state |= {"A": graph, f"edge_importance.{index}": importance}
        else:
            state |= {f"{block}.gcn.A": graph, f"{block}.gcn.PA": importance}
        y = functional.conv2d(x, *layer(f"{block}.gcn.conv", 3 * width, x.shape[1], 1, 1))
        y = torch.einsum("nkctv,kvw->nctw", y.unflatten(1, (3, -1)), graph * importance)
        y = norm(f"{block}.{names['bn1']}", y).relu()
        y = functional.conv2d(
            y, *layer(f"{block}.{names['tcn']}", width, width, 9, 1), (stride, 1), (4, 0)
        )
        if stride > 1:
            x = functional.conv2d(x, *layer(f"{block}.{names['res']}", width, 4, 1, 1), (stride, 1))
            x = norm(f"{block}.{names['bn3']}", x)
        x = (norm(f"{block}.{names['bn2']}", y) + (x if index else 0)).relu()
    weight, bias = layer(names["head"], 5, 8, *[1, 1] * (names is ORIGINAL))
    return state, x.mean((2, 3)).unflatten(0, (-1, 2)).mean(1) @ weight.flatten(1).T + bias


@pytest.mark.parametrize("names", [ORIGINAL, PYSKL, PYSKL | {"head": "cls_head.fc"}])
def test_imported_logits_match(names, tmp_path):
    x = torch.randn(2, 2, 12, 25, 3)
    state, logits = reference(x, names)
    wrapped = {"state_dict": state, "meta": argparse.Namespace(epoch=3)}
    torch.save(state if names is ORIGINAL else wrapped, tmp_path / "w.pt")
    network = convert(read_weights(tmp_path / "w.pt"), "abcde").network()
    torch.testing.assert_close(network(x).mean(1), logits, atol=1e-4, rtol=1e-4)


def test_hostile_weights_run_no_code(tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": Hostile()}, tmp_path / "w.pt")
    with pytest.raises(InputError):
        read_weights(tmp_path / "w.pt")
    assert not (tmp_path / "ran").exists()
