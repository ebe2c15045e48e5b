"""Kinetics-skeleton: OpenPose-18 JSON, one file a clip, from 340x256 video at 30 frames a second."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout, PoseSequence
from pose.layouts import OPENPOSE_18
from stgcn_app.data.clips import Clip, Listing, Source, parsing, read_json, sequence_of
from stgcn_app.data.readers.untracked import link_people

PICTURE = (340, 256)

_MAX_FRAMES = 100_000


def recognise(listing: Listing) -> Source | None:
    files = [
        file
        for file in listing.files
        if file.suffix == ".json" and not file.stem.endswith(("_label", "_keypoints"))
    ]
    if not files or not _is_clip(files[0]):
        return None
    held_out = {file: bool(re.search(r"(val|test)[^/]*/", listing.name(file))) for file in files}
    has_split = len(set(held_out.values())) == 2

    def clips() -> Iterator[Clip]:
        for file in files:
            fields = read_json(file)
            with parsing(file):
                frames: dict[int, list[NDArray[Any]]] = {}
                for frame in fields["data"]:
                    if not 0 <= (index := int(frame["frame_index"])) < _MAX_FRAMES:
                        raise InputError(f"the frame_index {index} is not under {_MAX_FRAMES}")
                    frames[index] = [
                        np.c_[np.reshape(body["pose"], (18, 2)) * PICTURE, body["score"]]
                        for body in frame["skeleton"]
                    ]
                bodies = [frames.get(i, []) for i in range(max(frames, default=0) + 1)]
                joints = link_people(bodies, 18)
                sequence = sequence_of(
                    OPENPOSE_18, joints[..., :2], joints[..., 2], picture=PICTURE
                )
                tested = {"standard": held_out[file]} if has_split else {}
                label = str(fields["label"]) if listing.for_training else ""
                yield Clip(listing.name(file), label, sequence, None, tested)

    return Source("Kinetics-skeleton", files, clips)


def centred_to_pixels(layout: Layout, values: NDArray[Any]) -> PoseSequence:
    """From ST-GCN's (M, T, V, 3) arrays of this set: x and y from -0.5 to 0.5, and the score."""
    return sequence_of(layout, (values[..., :2] + 0.5) * PICTURE, values[..., 2], picture=PICTURE)


def _is_clip(path: Path) -> bool:
    with path.open("rb") as file:
        return (
            re.search(rb'"(label_index|frame_index"[^{]*"skeleton)"', file.read(4096)) is not None
        )
