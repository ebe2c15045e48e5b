"""The PYSKL and MMAction2 pickle: the container, a bare list of annotations, or one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pose import InputError, PoseSequence
from pose.activity import lead_weight
from stgcn_app.data.clips import KINECT_AXES, Clip, Listing, Source, parsing, sequence_of
from stgcn_app.data.inputs import MAX_PEOPLE
from stgcn_app.data.readers.ntu import NAME
from stgcn_app.data.readers.ntu_classes import class_name
from stgcn_app.files.pickles import load_pickle


def recognise(listing: Listing) -> Source | None:
    files = [file for file in listing.files if file.suffix.lower() in (".pkl", ".pickle")]
    if not files or any(f.parent != listing.path for f in files if listing.path.is_dir()):
        return None
    if len(files) > 1:
        raise InputError(f"{listing.path}: holds {len(files)} pickles; name the one to use")

    def clips() -> Iterator[Clip]:
        content = load_pickle(files[0])
        with parsing(files[0]):
            if isinstance(content, dict) and "annotations" in content:
                annotations, tested = content["annotations"], _protocols(content.get("split", {}))
            else:
                annotations, tested = content if isinstance(content, list) else [content], {}
            for index, annotation in enumerate(annotations):
                with parsing(f"annotation {index}"):
                    name = str(annotation.get("filename") or annotation.get("frame_dir") or index)
                    ntu = NAME.match(name)
                    label = (
                        class_name(int(annotation["label"]), ntu is not None)
                        if listing.for_training
                        else ""
                    )
                    sequence = _sequence(annotation, listing)
                    yield Clip(name, label, sequence, ntu[3] if ntu else None, tested.get(name, {}))

    return Source("PYSKL pickle", files, clips)


def _protocols(splits: dict[str, list[str]]) -> dict[str, dict[str, bool]]:
    """For each clip, its side in each protocol. `val` is the test split unless there is a `test`."""
    tested: dict[str, dict[str, bool]] = {}
    for split, names in splits.items():
        for side in ("train", "val", "test"):
            if side in split:
                protocol = split.replace(side, "").strip("_") or "standard"
                is_test = side == "test" or (
                    side == "val" and split.replace("val", "test") not in splits
                )
                for name in names:
                    tested.setdefault(str(name), {})[protocol] = is_test
    return tested


def _sequence(annotation: dict[str, Any], listing: Listing) -> PoseSequence:
    if "keypoint" not in annotation and "raw_file" in annotation:
        raise InputError("its poses are in separate files (raw_file), which is not supported")
    positions = np.asarray(annotation["keypoint"], np.float32)
    if positions.ndim != 4:
        raise InputError(f"'keypoint' has shape {positions.shape}, not (M, T, V, 2 or 3)")
    scores = annotation.get("keypoint_score")
    if scores is None and positions.shape[-1] == 3 and positions.shape[2] == 17:
        positions, scores = positions[..., :2], positions[..., 2]  # COCO is never 3D
    layout = listing.hints.layout_for(*positions.shape[2:])
    if positions.shape[-1] == 3:
        return sequence_of(layout, positions * KINECT_AXES, scores)
    shape = annotation.get("img_shape")
    picture = listing.hints.size if shape is None else (float(shape[1]), float(shape[0]))
    sequence = sequence_of(layout, positions, scores, picture=picture)
    if len(positions) > MAX_PEOPLE and listing.for_training:  # those who act come first
        order = np.argsort([-lead_weight(p) if len(p) else 0 for p in sequence.people()])
        ranked = sequence.stacked()[order]
        return PoseSequence.from_joints(layout, ranked, sequence.times, picture)
    return sequence
