"""Edits the pose networks in memory and packs them as `.task` bundles for `PoseLandmarker`.

`PoseLandmarker` cannot be told where to look, keeps its next region of interest to itself, and
computes a segmentation mask that nobody reads. Four edits mend that and leave the landmarks as
they are:

- a constant detector, which always answers "the whole picture", so that we aim by cropping;
- constant landmarks, at the centre and the top of a region, which tell what the detector found;
- the presence score and the two points that define the next region, put where the world
  landmarks were;
- no mask branch.
"""

import io
import zipfile
from dataclasses import dataclass

import flatbuffers
import numpy as np
from mediapipe.tasks.metadata import metadata_schema_py_generated as metadata
from mediapipe.tasks.metadata import schema_py_generated as tflite
from numpy.typing import NDArray

from pose.estimators.mediapipe.networks import DETECTOR_MEMBER, LANDMARKS_MEMBER, PoseNetworks

REGION_MARGIN = 1.25  # MediaPipe's region is this much wider than the circle around the body

_LANDMARKS, _PRESENCE, _MASK, _HEATMAP, _WORLD = range(5)  # outputs of the landmark network
_CENTRE_POINT, _SCALE_POINT, _POINTS, _VALUES_PER_POINT = 33, 34, 39, 5
_ANCHORS, _DETECTOR_SIDE, _FIRST_ANCHOR = 2254, 224, 0.5 / 28
_CONSTANT_SIDE = 8  # a constant network's input


@dataclass(frozen=True)
class Bundles:
    searching: bytes  # finds the regions of people anywhere in the picture
    aimed: bytes  # takes the picture to be the region around one person


def make_bundles(networks: PoseNetworks) -> Bundles:
    landmarks = _parse(networks.landmarks)
    outputs = landmarks.subgraphs[0].outputs
    outputs[_MASK] = outputs[_PRESENCE]
    _expose_tracking_state(landmarks)
    _drop_unused_operators(landmarks)
    return Bundles(
        searching=_zip(_parse(networks.detector), _constant_landmarks()),
        aimed=_zip(_constant_detector(), landmarks),
    )


def stock_bundle(networks: PoseNetworks) -> bytes:
    """The networks unedited, as Google bundles them: what tests and benchmarks compare with."""
    return _zip(_parse(networks.detector), _parse(networks.landmarks))


def _expose_tracking_state(model: tflite.ModelT) -> None:
    """Make world landmarks 0 and 1 the hip centre and the scale point, with presence as z."""
    outputs = model.subgraphs[0].outputs
    presence = _POINTS * _VALUES_PER_POINT
    joined = _add_operator(
        model,
        tflite.BuiltinOperator.CONCATENATION,
        [outputs[_LANDMARKS], outputs[_PRESENCE]],
        (1, presence + 1),
    )
    joined.builtinOptionsType = tflite.BuiltinOptions.ConcatenationOptions
    joined.builtinOptions = tflite.ConcatenationOptionsT()

    x = np.resize([_CENTRE_POINT, _SCALE_POINT], _POINTS) * _VALUES_PER_POINT
    indices = np.c_[x, x + 1, np.full(_POINTS, presence)].ravel().astype(np.int32)
    gathered = _add_operator(
        model,
        tflite.BuiltinOperator.GATHER,
        [joined.outputs[0], _add_tensor(model, indices.shape, indices)],
        (1, len(indices)),
    )
    gathered.builtinOptionsType = tflite.BuiltinOptions.GatherOptions
    gathered.builtinOptions = tflite.GatherOptionsT()
    joined.builtinOptions.axis = gathered.builtinOptions.axis = 1
    outputs[_WORLD] = gathered.outputs[0]


def _drop_unused_operators(model: tflite.ModelT) -> None:
    graph = model.subgraphs[0]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]


def _constant_detector() -> tflite.ModelT:
    """A detector whose one detection makes the region equal to the (square) picture."""
    centre, top = 0.5 - _FIRST_ANCHOR, 0.5 - 0.5 / REGION_MARGIN - _FIRST_ANCHOR
    boxes = np.zeros((1, _ANCHORS, 12), np.float32)
    # Box centre and size, hip centre, scale point: offsets from the anchor, in pixels.
    boxes[0, 0, :8] = np.multiply(
        [centre, centre, 0.5, 0.5, centre, centre, centre, top], _DETECTOR_SIDE
    )
    logits = np.full((1, _ANCHORS, 1), -50, np.float32)
    logits[0, 0] = 50
    return _constant_model(boxes, logits)


def _constant_landmarks() -> tflite.ModelT:
    """A landmark network that puts point 0 at the centre of any region, and point 1 at its top."""
    points = np.zeros((_POINTS, _VALUES_PER_POINT), np.float32)
    points[:, :2] = _CONSTANT_SIDE / 2
    points[[1, _SCALE_POINT], 1] = 0
    present, heatmap = np.ones((1, 1), np.float32), np.full((1, 1, 1, _POINTS), -50, np.float32)
    return _constant_model(
        points.reshape(1, -1), present, present, heatmap, points[:, :3].reshape(1, -1)
    )


def _constant_model(*outputs: NDArray[np.float32]) -> tflite.ModelT:
    model, graph = tflite.ModelT(), tflite.SubGraphT()
    model.version, model.subgraphs = 3, [graph]
    model.buffers, model.operatorCodes = [tflite.BufferT()], []
    graph.tensors, graph.operators = [], []
    graph.inputs = [_add_tensor(model, (1, _CONSTANT_SIDE, _CONSTANT_SIDE, 3))]
    graph.outputs = [
        _add_operator(
            model, tflite.BuiltinOperator.NEG, [_add_tensor(model, out.shape, -out)], out.shape
        ).outputs[0]
        for out in outputs
    ]
    return model


def _add_buffer(model: tflite.ModelT, content: bytes) -> int:
    model.buffers.append(tflite.BufferT())
    model.buffers[-1].data = np.frombuffer(content, np.uint8)
    return len(model.buffers) - 1


def _add_tensor(
    model: tflite.ModelT, shape: tuple[int, ...], constant: NDArray[np.generic] | None = None
) -> int:
    tensor, tensors = tflite.TensorT(), model.subgraphs[0].tensors
    tensor.shape, tensor.name = list(shape), f"added_{len(tensors)}"
    if constant is not None:
        tensor.type = getattr(tflite.TensorType, constant.dtype.name.upper())
        tensor.buffer = _add_buffer(model, constant.tobytes())
    tensors.append(tensor)
    return len(tensors) - 1


def _add_operator(
    model: tflite.ModelT, builtin: int, inputs: list[int], output_shape: tuple[int, ...]
) -> tflite.OperatorT:
    code, operator = tflite.OperatorCodeT(), tflite.OperatorT()
    code.builtinCode = code.deprecatedBuiltinCode = builtin
    model.operatorCodes.append(code)
    operator.opcodeIndex = len(model.operatorCodes) - 1
    operator.inputs, operator.outputs = inputs, [_add_tensor(model, output_shape)]
    model.subgraphs[0].operators.append(operator)
    return operator


def _parse(network: bytes) -> tflite.ModelT:
    model = tflite.ModelT.InitFromObj(tflite.Model.GetRootAs(network, 0))
    model.subgraphs[0].outputs = list(model.subgraphs[0].outputs)
    return model


def _serialise(model: tflite.ModelT, mean: float, std: float) -> bytes:
    """The model's file, with the input normalisation that MediaPipe reads from its metadata."""
    unit = metadata.ProcessUnitT()
    unit.optionsType = metadata.ProcessUnitOptions.NormalizationOptions
    unit.options = metadata.NormalizationOptionsT()
    unit.options.mean, unit.options.std = [mean], [std]
    image, graph = metadata.TensorMetadataT(), metadata.SubGraphMetadataT()
    image.processUnits, graph.inputTensorMetadata = [unit], [image]
    description = metadata.ModelMetadataT()
    description.subgraphMetadata = [graph]

    entry = tflite.MetadataT()
    entry.name, entry.buffer = "TFLITE_METADATA", _add_buffer(model, _pack(description, b"M001"))
    others = [old for old in model.metadata or [] if old.name != entry.name.encode()]
    model.metadata, model.signatureDefs = [*others, entry], None
    return _pack(model, b"TFL3")


def _pack(table: tflite.ModelT | metadata.ModelMetadataT, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


def _zip(detector: tflite.ModelT, landmarks: tflite.ModelT) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        bundle.writestr(DETECTOR_MEMBER, _serialise(detector, mean=127.5, std=127.5))
        bundle.writestr(LANDMARKS_MEMBER, _serialise(landmarks, mean=0, std=255))
    return archive.getvalue()
