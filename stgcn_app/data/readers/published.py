"""The formats of published data sets, whose clips come with their labels."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from stgcn_app.data.clips import ASSUMED_RATE, Clip, Listing, Skipped, Source
from stgcn_app.data.readers import arrays, benchmarks, kinetics, ntu, pyskl

_READERS = (
    ntu.recognise,
    benchmarks.penn_action,
    benchmarks.nw_ucla,
    benchmarks.utd_mhad,
    benchmarks.msr_action3d,
    benchmarks.sbu,
    arrays.stgcn_arrays,
    arrays.ctrgcn_archive,
    pyskl.recognise,
    kinetics.recognise,
)
_PYSKL_KEYS = re.compile(rb"keypoint|annotations|frame_dir|\bsplit")
_TIMELESS = (benchmarks.penn_action, arrays.stgcn_arrays, arrays.ctrgcn_archive, pyskl.recognise)


def recognise(listing: Listing) -> Source | None:
    if listing.path.is_dir():
        listing = replace(listing, files=[file for file in listing.files if not is_stray(file)])
    for reader in _READERS:
        if source := reader(listing):
            return _at_given_rate(source, listing) if reader in _TIMELESS else source
    return None


def is_stray(file: Path) -> bool:
    """Whether it has the name of a format here, but holds something else, as many such files do."""
    suffix = file.suffix.lower()
    try:
        if suffix == ".npz":
            with zipfile.ZipFile(file) as archive:
                return "x_train.npy" not in archive.namelist()
        if suffix in (".pkl", ".pickle"):
            with file.open("rb") as stream:
                return not _PYSKL_KEYS.search(stream.read(4096))
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return True
    labels = file.with_name(file.name.replace("_data.npy", "_label.pkl"))
    return not (labels == file or labels.exists() or file.name.startswith(("train", "val", "test")))


def _at_given_rate(source: Source, listing: Listing) -> Source:
    def clips() -> Iterator[Clip | Skipped]:
        rate, warning = listing.hints.rate()
        for clip in source.read():
            if isinstance(clip, Clip):
                sequence = replace(clip.sequence, times=clip.sequence.times * (ASSUMED_RATE / rate))
                clip = replace(clip, sequence=sequence, warning=warning)
            yield clip

    return replace(source, read=clips)
