"""Whole data sets as zero-padded arrays: ST-GCN's `.npy` with label pickles, CTR-GCN's `.npz`."""

import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, PoseSequence
from stgcn_app.data.clips import KINECT_AXES, Clip, Listing, Source, parsing, sequence_of
from stgcn_app.data.readers.kinetics import centred_to_pixels
from stgcn_app.data.readers.ntu import NAME
from stgcn_app.data.readers.ntu_classes import class_name
from stgcn_app.files.pickles import load_pickle

_MAX_CLIP_BYTES = 1 << 28


def stgcn_arrays(listing: Listing) -> Source | None:
    """`train_data.npy` and `val_data.npy`; each folder of them is a protocol."""
    files = [file for file in listing.files if file.name.endswith("_data.npy")]
    labels = [file.with_name(file.name.replace("_data.npy", "_label.pkl")) for file in files]

    def clips() -> Iterator[Clip]:
        for file, label_file in zip(files, labels, strict=True):
            with parsing(label_file):
                names, numbers = load_pickle(label_file)
            protocol = listing.name(file).rpartition("/")[0] or "standard"
            tested = {protocol: not file.name.startswith("train")} if len(files) > 1 else {}
            with parsing(file), file.open("rb") as stream:
                for name, number, clip in zip(
                    names, numbers, _rows(stream, len(names)), strict=True
                ):
                    if clip.ndim != 4:
                        raise InputError(f"clips of shape {clip.shape} are not (C, T, V, M)")
                    ntu = NAME.match(str(name))
                    label = class_name(int(number), ntu is not None)
                    sequence = _sequence(clip.transpose(3, 1, 2, 0), listing)
                    yield Clip(str(name), label, sequence, ntu[3] if ntu else None, tested)

    return Source("ST-GCN arrays", files + labels, clips) if files else None


def ctrgcn_archive(listing: Listing) -> Source | None:
    files = [file for file in listing.files if file.suffix.lower() == ".npz"]
    if not files:
        return None
    if len(files) > 1:
        raise InputError(f"{listing.path}: holds {len(files)} .npz files; name the one to use")

    def clips() -> Iterator[Clip]:
        with parsing(files[0]), zipfile.ZipFile(files[0]) as archive:
            for split in ("train", "test"):
                one_hot = list(_rows(archive.open(f"y_{split}.npy")))
                rows = _rows(archive.open(f"x_{split}.npy"), len(one_hot))
                for index, (clip, classes) in enumerate(zip(rows, one_hot, strict=True)):
                    people = clip.reshape(len(clip), 2, -1, 3).swapaxes(0, 1)
                    if np.array_equal(*people):  # NTU-120 copies a lone person
                        people = people[:1]
                    label = class_name(int(classes.argmax()), len(classes) in (60, 120))
                    tested = {"standard": split == "test"}
                    yield Clip(f"{split}[{index}]", label, _sequence(people, listing), None, tested)

    return Source("CTR-GCN archive", files, clips)


def _rows(stream: IO[bytes], count: int | None = None) -> Iterator[NDArray[Any]]:
    """The rows of a `.npy` stream, one at a time: these arrays run to many gigabytes."""
    header = np.lib.format
    first = header.read_magic(stream) == (1, 0)
    read = header.read_array_header_1_0 if first else header.read_array_header_2_0
    (rows, *shape), by_column, kind = read(stream)
    size = int(np.prod(shape, dtype=object)) * kind.itemsize
    if by_column or kind.kind not in "fiub" or not 0 < size <= _MAX_CLIP_BYTES:
        raise InputError("not a row-major array of numbers with at most 256 MB a clip")
    if count not in (None, rows):
        raise InputError(f"{rows} clips but {count} labels")
    for row in range(rows):
        if len(content := stream.read(size)) < size:
            raise InputError(f"the array ends at clip {row} of {rows}")
        yield np.frombuffer(content, kind).reshape(shape)


def _sequence(values: NDArray[Any], listing: Listing) -> PoseSequence:
    """From (M, T, V, C). With 17 or 18 joints a third channel is confidence, otherwise depth."""
    joints, channels = values.shape[2:]
    if channels == 3 and joints in (17, 18):
        return centred_to_pixels(listing.hints.layout_for(joints, 2), values)
    axes = KINECT_AXES if channels == 3 else 1
    return sequence_of(listing.hints.layout_for(joints, channels), values * axes)
