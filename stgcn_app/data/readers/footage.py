"""A user's own takes: a folder for each class, or a table of file, label, start, end and person.

A take is a video, a pose file, a landmark CSV, or OpenPose's JSON files. It gives its main person.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pose import InputError, PoseSequence, Recording
from pose.layouts import BODY_15
from pose.recording import POSE_SUFFIX, VIDEO_SUFFIXES, prominence
from stgcn_app.data.clips import Clip, Listing, Skipped, Source
from stgcn_app.data.readers.landmarks import OPENPOSE_NAME, read_landmark_table, read_openpose
from stgcn_app.files.tables import parse_seconds, read_records

_COLUMNS = {
    "file": ("path", "video", "filename", "file_name", "source", "clip"),
    "label": ("class", "action"),
    "start": ("start_time", "from"),
    "end": ("end_time", "stop", "to"),
    "person": ("subject", "actor"),
}
_SPLITS = {"train": False, "val": False, "valid": False, "validation": False, "test": True}


@dataclass(frozen=True)
class _Take:
    name: str
    label: str
    files: tuple[Path, ...]
    group: str | None = None
    start: float = 0
    end: float = math.inf
    tested: bool | None = None


def class_folders(listing: Listing) -> Source | None:
    """`CLASS/take`, `CLASS/PERSON/take`, or either inside `train` and `test`."""
    found = defaultdict(list)
    for file in listing.files:
        if frame := OPENPOSE_NAME.fullmatch(file.name):
            found[listing.name(file.with_name(frame[1] or "frames"))].append(file)
        elif file.suffix.lower() in (*VIDEO_SUFFIXES, POSE_SUFFIX, ".csv"):
            found[listing.name(file)].append(file)
    places = {name: name.split("/")[:-1] for name in found if "/" in name}
    tops = {folders[0].lower() for folders in places.values()}
    has_split = "train" in tops and tops <= _SPLITS.keys()
    takes = []
    for name, folders in places.items():
        tested = None
        if has_split:
            split = folders.pop(0).lower()
            tested = _SPLITS[split] if "test" in tops else split != "train"
        if folders:
            person = folders[1] if len(folders) > 1 else None
            takes.append(_Take(name, folders[0], tuple(found[name]), person, tested=tested))
    if not takes:
        return None
    placed = {take.name for take in takes}
    strays = [Skipped(name, "not in a class's folder") for name in found if name not in placed]
    return _source("class folders", takes, listing, strays)


def label_table(listing: Listing) -> Source | None:
    """Files are named from the table's folder; start and end are seconds."""
    path = listing.path
    if not (path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt")):
        return None
    takes = []
    spellings: dict[str, str] = {}
    for record in read_records(path, _COLUMNS, required=("file", "label")):
        fields = record.fields
        if not (fields["file"] and fields["label"]):
            raise InputError(f"{record.place}: the file or the label is empty")
        file = path.parent / fields["file"].replace("\\", "/")
        if not file.is_file():
            raise InputError(f"{record.place}: there is no file {file}")
        start, end = (parse_seconds(fields[key], record.place) for key in ("start", "end"))
        start, end = 0 if math.isnan(start) else start, math.inf if math.isnan(end) else end
        if not 0 <= start < end:
            raise InputError(f"{record.place}: the end must come after the start")
        name = fields["file"] + (f" {start:g}-{end:g} s" if start or end < math.inf else "")
        label = spellings.setdefault(fields["label"].casefold(), fields["label"])
        group = fields["person"].casefold() or str(file)
        takes.append(_Take(name, label, (file,), group, start, end))
    source = _source("label table", takes, listing, [])
    return replace(source, files=[path, *source.files])


def _source(title: str, takes: list[_Take], listing: Listing, strays: list[Skipped]) -> Source:
    by_files = defaultdict(list)
    for take in takes:
        by_files[take.files].append(take)
    videos = [files[0] for files in by_files if files[0].suffix.lower() in VIDEO_SUFFIXES]

    mixed = len({files[0].suffix == ".json" for files in by_files}) > 1  # OpenPose and MediaPipe

    def clips() -> Iterator[Clip | Skipped]:
        yield from strays
        if videos and not listing.extract:
            raise InputError(f"{listing.path}: holds videos; turn them into pose files first")
        extracted = listing.extract(videos) if videos and listing.extract else iter(())
        for files, parts in by_files.items():
            suffix = files[0].suffix.lower()
            if suffix in VIDEO_SUFFIXES or suffix == POSE_SUFFIX:
                recording = Recording.load(files[0]) if suffix == POSE_SUFFIX else next(extracted)
                if isinstance(recording, InputError):
                    yield from (Skipped(take.name, str(recording)) for take in parts)
                    continue
                tracks = list(recording.tracks.values())
            elif suffix == ".json":
                tracks = [read_openpose(list(files), listing)]
            else:
                tracks = [read_landmark_table(files[0], listing)]
            tracks = [track.to_layout(BODY_15) for track in tracks] if mixed else tracks
            yield from (_clip(take, tracks) for take in parts)

    return Source(title, [file for files in by_files for file in files], clips, footage=True)


def _clip(take: _Take, tracks: list[PoseSequence]) -> Clip | Skipped:
    within = [track[(take.start <= track.times) & (track.times < take.end)] for track in tracks]
    if not any(within):
        return Skipped(take.name, "nobody was found in it")
    tested = {} if take.tested is None else {"standard": take.tested}
    label = unicodedata.normalize("NFC", take.label)
    return Clip(take.name, label, max(within, key=prominence), take.group, tested)
