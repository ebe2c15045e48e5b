"""A model as ONNX, from joints to scores, features included."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path

import torch

from pose.support.storage import atomic_path
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.recognition.scorer import Scorer


def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    """Input `joints` is (N, M, T, V, C + 1), and output `scores` (N, T, classes)."""
    inputs = checkpoint.spec.inputs
    example = torch.rand(
        3, inputs.people, inputs.frames, len(inputs.layout.joints), inputs.dimensions + 1
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Scorer(checkpoint),
            (example,),
            input_names=["joints"],
            output_names=["scores"],
            dynamic_shapes=({0: "samples"},),
            verbose=False,
        )
    assert program
    model = program.model_proto
    for node in model.graph.node:  # stack traces, with this machine's paths in them
        del node.metadata_props[:]
    model.metadata_props.add(key="stgcn", value=json.dumps(asdict(checkpoint.spec)))
    with atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
