"""Sorts files into things to recognise or learn from: videos, pictures, pose files and keypoints.

Classifying and training both find their input here, and read keypoints through `Media.clips`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np

from pose import InputError, Recording
from pose.recording import POSE_SUFFIX
from pose.support.storage import visible_files
from pose.video import PICTURE_SUFFIXES, VIDEO_SUFFIXES, Pictures, Video
from stgcn_app.data.clips import Hints, Listing, Part, Skipped, parsing
from stgcn_app.data.readers import published
from stgcn_app.data.readers.keypoints import estimators
from stgcn_app.data.readers.keypoints.table import is_keypoint_table, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

_CONTAINERS = (".pkl", ".pickle", ".npz")
_NUMBERED = re.compile(r"(.*?)[_\-. ]?(\d{1,15})(?:_keypoints|_rendered)?")
_ULTRALYTICS_LINE = re.compile(rb"\s*\d+( [01](\.\d+)?| [\d.]+e-\d+){4}( \S+){26,}\s")
_HEAD_BYTES = 4096  # of a file, that tell its format


class Kind(Enum):
    VIDEO = auto()
    PICTURES = auto()
    POSE_FILE = auto()
    PUBLISHED = auto()
    TABLE = auto()
    ALPHAPOSE = auto()
    CLIP_ARRAY = auto()
    OPENPOSE = auto()
    ULTRALYTICS = auto()
    FRAME_ARRAYS = auto()


_FRAME_READERS = {
    Kind.OPENPOSE: estimators.read_openpose,
    Kind.ULTRALYTICS: estimators.read_ultralytics,
    Kind.FRAME_ARRAYS: estimators.read_frame_arrays,
}
_FILE_READERS: dict[Kind, Callable[[Path, Hints], Recording]] = {
    Kind.ALPHAPOSE: estimators.read_alphapose,
    Kind.CLIP_ARRAY: estimators.read_clip_array,
    Kind.POSE_FILE: lambda path, _: Recording.load(path),
}


@dataclass(frozen=True)
class Media:
    """One file, or a run of files with one for each frame.

    Attributes:
        path: the file; or the run's folder, with its files' common name if there are other runs.
        frames: the run's files by their numbers, in order.
    """

    kind: Kind
    path: Path
    frames: dict[int, Path] = field(default_factory=dict, hash=False)

    @property
    def files(self) -> list[Path]:
        return list(self.frames.values()) or [self.path]

    def video(self, hints: Hints) -> Video | None:
        """What to find poses in, unless they have been found already."""
        if self.kind is Kind.PICTURES:
            return Pictures(self.path, tuple(self.files), *hints.rate())
        return self.path if self.kind is Kind.VIDEO else None

    def clips(self, hints: Hints, by_label: bool = False) -> Iterator[Part]:
        """The clips of anything but a `video`. A table or a published format can hold several."""
        with parsing(self.path):
            if self.kind is Kind.TABLE:
                yield from read_table(self.path, hints, by_label)
            elif self.kind is Kind.PUBLISHED:
                source = published.recognise(
                    Listing(self.path, [self.path], hints, for_training=False)
                )
                assert source
                for clip in source.read():
                    if isinstance(clip, Skipped):
                        raise InputError(clip.reason)
                    yield Part(Recording.of_sequence(clip.sequence, clip.warning), clip.name)
            elif self.frames:
                yield Part(_FRAME_READERS[self.kind](self.frames, hints))
            else:
                yield Part(_FILE_READERS[self.kind](self.path, hints))


def media_at(path: Path) -> Media:
    """A file, or a folder whose files make up one clip."""
    if not path.is_dir():
        return named_media(path)
    found = find_media(visible_files(path))[0]
    if len(found) != 1:
        held = f"{len(found)} clips; name one" if found else "no video or keypoints to read"
        raise InputError(f"{path}: a folder with {held}")
    return found[0]


def named_media(file: Path) -> Media:
    """A file that the user named is read whatever it looks like, if only to say what is wrong."""
    if found := find_media([file])[0]:
        return replace(found[0], path=file)
    usual = dict.fromkeys(TABLE_SUFFIXES, Kind.TABLE) | dict.fromkeys(_CONTAINERS, Kind.PUBLISHED)
    usual |= {".json": Kind.ALPHAPOSE, ".npy": Kind.CLIP_ARRAY}
    return Media(usual.get(file.suffix.lower(), Kind.VIDEO), file)


def find_media(files: Iterable[Path]) -> tuple[list[Media], list[Path]]:
    """What the files make up, in their order; and those that are none of it."""
    found: dict[tuple[Path, Kind], dict[int, Path]] = defaultdict(dict)
    others = []
    for file in files:
        numbered = _NUMBERED.fullmatch(file.stem)
        kind = kind_of(file)
        if kind in (*_FRAME_READERS, Kind.PICTURES) and numbered:
            run = found[file.with_name(f"{numbered[1]}#"), kind]
            if run.setdefault(int(numbered[2]), file) != file:
                others.append(file)
        elif kind in _FRAME_READERS:
            found[file, kind][0] = file
        elif kind and kind is not Kind.PICTURES:
            found[file, kind] = {}
        else:
            others.append(file)
    neighbours = defaultdict(list)
    for path, kind in found:
        neighbours[path.parent].append(kind)
    media = []
    for (path, kind), frames in found.items():
        alone = len(neighbours[path.parent]) == 1
        if kind is Kind.PICTURES and not (alone and len(frames) > 1):  # photos, or thumbnails
            others += frames.values()
        elif path.name.endswith("#") and frames:
            place = path.parent if alone else path.with_name(path.name[:-1] or "frames")
            media.append(Media(kind, place, dict(sorted(frames.items()))))
        else:
            media.append(Media(kind, path, frames))
    return media, others


def kind_of(file: Path) -> Kind | None:
    """By its suffix, and where several formats share that, by how it begins."""
    suffix = file.suffix.lower()
    if suffix in VIDEO_SUFFIXES or suffix == POSE_SUFFIX:
        return Kind.POSE_FILE if suffix == POSE_SUFFIX else Kind.VIDEO
    if suffix in PICTURE_SUFFIXES:
        return Kind.PICTURES
    if suffix == ".json" and file.stem.endswith("_keypoints") and _NUMBERED.fullmatch(file.stem):
        return Kind.OPENPOSE
    try:
        with file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if not published.is_stray(file) and published.recognise(Listing(file, [file])):
            return Kind.PUBLISHED
        if suffix == ".npy":
            return _kind_of_array(np.load(file, mmap_mode="r", allow_pickle=False).squeeze().shape)
    except (OSError, ValueError, EOFError, InputError):
        return None
    if suffix == ".json":
        if b'"pose_keypoints' in head:
            return Kind.OPENPOSE
        return Kind.ALPHAPOSE if re.match(rb'\W*\[.*"keypoints"', head, re.S) else None
    if (
        suffix == ".txt"
        and _ULTRALYTICS_LINE.match(head + b"\n")
        and _NUMBERED.fullmatch(file.stem)
    ):
        return Kind.ULTRALYTICS
    return Kind.TABLE if suffix in TABLE_SUFFIXES and is_keypoint_table(file) else None


def _kind_of_array(shape: tuple[int, ...]) -> Kind | None:
    if len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4):
        return Kind.FRAME_ARRAYS
    return Kind.CLIP_ARRAY if 2 <= len(shape) <= 4 else None
