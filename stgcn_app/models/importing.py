"""ST-GCN weights of the original code, PYSKL and MMAction2, with their own adjacency."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from pose import LAYOUTS, InputError, Layout
from pose.support.storage import require_file
from stgcn_app.data.inputs import Inputs
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.spec import ARCHITECTURES, ModelSpec

_RENAMINGS = (
    (r"^module\.", ""),
    (r"^(backbone\.)?data_bn", "input_norm"),
    (r"^(fcn|cls_head\.fc_cls|cls_head\.fc)\.", "classifier."),
    (r"^edge_importance\.(\d+)", r"blocks.\1.importance"),
    (r"^(st_gcn_networks|backbone\.gcn)", "blocks"),
    (r"gcn\.conv", "spatial"),
    (r"gcn\.A$", "adjacency"),
    (r"gcn\.PA$", "importance"),
    (r"gcn\.bn", "temporal.0"),
    (r"tcn\.conv", "temporal.2"),
    (r"tcn\.bn", "temporal.3"),
    (r"tcn\.(\d)", r"temporal.\1"),
    (r"residual\.(conv|0)", "shortcut.0"),
    (r"residual\.(bn|1)", "shortcut.1"),
)
_USUAL_LAYOUTS = {17: "coco17", 18: "openpose18", 25: "ntu25"}


class _Inert:
    """Takes the place of whatever a training log in the file was made of."""

    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None: ...


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors in a torch file, under this project's names. None of its code runs."""
    require_file(path)
    try:
        foreign = (
            torch.serialization.get_unsafe_globals_in_checkpoint(path)
            if zipfile.is_zipfile(path)
            else []
        )
        with torch.serialization.safe_globals([(_Inert, name) for name in foreign]):
            content: Any = torch.load(path, "cpu", weights_only=True)
        items = content.get("state_dict", content).items()
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path}: not a torch file of plain weights") from error
    weights = {}
    for name, value in items:
        for pattern, replacement in _RENAMINGS:
            name = re.sub(pattern, replacement, str(name))
        if isinstance(value, Tensor):
            weights[name] = value.detach()
    if any(".branches." in name for name in weights):
        raise InputError(f"{path}: holds ST-GCN++ weights; only ST-GCN's can be imported")
    if not {"blocks.0.spatial.weight", "classifier.weight"} <= weights.keys():
        raise InputError(f"{path}: holds no ST-GCN of the original code, PYSKL or MMAction2")
    return weights


def convert(
    weights: dict[str, Tensor], classes: Sequence[str], layout: Layout | None = None
) -> Checkpoint:
    weights, original = dict(weights), "A" in weights
    shared = weights.pop("A") if original else weights["blocks.0.adjacency"]
    subsets, joints, _ = shared.shape
    widths: list[int] = []
    while (block := f"blocks.{len(widths)}") + ".spatial.weight" in weights:
        adjacency = weights.setdefault(f"{block}.adjacency", shared)
        weights.setdefault(f"{block}.importance", torch.ones_like(adjacency))
        # There, one 1x1 convolution makes the channels of all subsets.
        stacked = weights[f"{block}.spatial.weight"].flatten(1).unflatten(0, (subsets, -1))
        weights[f"{block}.spatial.weight"] = stacked.mT
        weights[f"{block}.spatial.bias"] = weights[f"{block}.spatial.bias"].view(subsets, -1)
        widths.append(stacked.shape[1])
    weights["classifier.weight"] = weights["classifier.weight"].flatten(1)
    for name in [name for name in weights if name.endswith("running_mean")]:  # absent in old files
        weights.setdefault(name.replace("running_mean", "num_batches_tracked"), torch.tensor(0))

    layout = layout or LAYOUTS.get(_USUAL_LAYOUTS.get(joints, ""))
    if layout is None or len(layout.joints) != joints:
        raise InputError(f"the weights are for {joints} joints; name their layout with --layout")
    dimensions = 3 if layout.name in ("ntu25", "kinect20") else 2
    if original:  # clips in real time, padded to 10 s
        inputs = Inputs(
            layout, dimensions, 300, people=2, window=10, rate=30, timed=True, style="stgcn"
        )
    else:
        inputs = Inputs(layout, dimensions, 100, people=2, window=3, rate=30, style="pyskl")
    architecture = replace(
        ARCHITECTURES["stgcn"],
        widths=tuple(widths),
        strides=tuple(
            1 + (width != before)
            for before, width in zip(widths[:1] + widths, widths, strict=False)
        ),
        kernel=weights["blocks.0.temporal.2.weight"].shape[2],
    )
    spec = ModelSpec(architecture, inputs, tuple(classes))
    return Checkpoint.of(
        spec, Checkpoint(spec, {k: v.numpy() for k, v in weights.items()}).network()
    )
