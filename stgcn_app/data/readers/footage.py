"""A user's own takes: a folder for each class, or a table of file, label, start, end and person.

A take is a video, a folder of pictures, a pose file, or keypoints. It gives its main person.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pose import InputError, Recording
from pose.layouts import BODY_15, MEDIAPIPE_33
from pose.recording import lead_weight
from stgcn_app.data.clips import Clip, Listing, Skipped, Source
from stgcn_app.data.readers.media import (
    TABLE_SUFFIXES,
    Kind,
    Media,
    find_media,
    kind_of,
    named_media,
)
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
    media: Media
    group: str | None = None
    start: float = 0
    end: float = math.inf
    tested: bool | None = None


def class_folders(listing: Listing) -> Source | None:
    """`CLASS/take`, `CLASS/PERSON/take`, or either inside `train` and `test`."""
    media, others = find_media(listing.files)
    media += [named_media(file) for file in others if file.suffix.lower() == ".csv"]
    others = [file for file in others if file.suffix.lower() != ".csv"]
    found = {_take_name(one, listing): one for one in media}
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
            takes.append(_Take(name, folders[0], found[name], person, tested=tested))
    if not takes:
        return None
    placed = {take.name for take in takes}
    strays = [Skipped(name, "not in a class's folder") for name in found if name not in placed]
    strays += [Skipped(listing.name(file), "neither video nor keypoints") for file in others]
    return _source("class folders", takes, listing, strays)


def keypoint_table(listing: Listing) -> Source | None:
    """One table with a column for the class. A run of rows with one class is a take."""
    path = listing.path
    if not (path.is_file() and kind_of(path) is Kind.TABLE):
        return None

    def clips() -> Iterator[Clip | Skipped]:
        for part in (media := named_media(path)).clips(listing.hints, by_label=True):
            if part.label is None:
                raise InputError(f"{path}: it has no column named class or label")
            take = _Take(f"{path.name}, {part.name}", part.label, media)
            yield (
                _clip(take, part.recording) if part.label else Skipped(take.name, "it has no label")
            )

    return Source("keypoint table", [path], clips, footage=True)


def label_table(listing: Listing) -> Source | None:
    """Files are named from the table's folder; start and end are seconds."""
    path = listing.path
    if not (path.is_file() and path.suffix.lower() in TABLE_SUFFIXES):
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
        takes.append(_Take(name, label, named_media(file), group, start, end))
    source = _source("label table", takes, listing, [])
    return replace(source, files=[path, *source.files])


def _take_name(media: Media, listing: Listing) -> str:
    """Keypoint files for each frame may lie straight in the class's folder; pictures there are stills."""
    name = listing.name(media.path)
    inner = [part for part in name.split("/") if part.lower() not in _SPLITS]
    is_class = len(inner) == 1 and media.path != listing.path and media.path.is_dir()
    return f"{name}/frames" if is_class and media.kind is not Kind.PICTURES else name


def _source(title: str, takes: list[_Take], listing: Listing, strays: list[Skipped]) -> Source:
    by_media = defaultdict(list)
    for take in takes:
        by_media[take.media].append(take)

    def clips() -> Iterator[Clip | Skipped]:
        yield from strays
        videos = {media: video for media in by_media if (video := media.video(listing.hints))}
        if videos and not listing.extract:
            raise InputError(f"{listing.path}: holds videos; turn them into pose files first")
        read = {
            m: [part.recording for part in m.clips(listing.hints)]
            for m in by_media
            if m not in videos
        }
        tracks = [t for some in read.values() for one in some for t in one.tracks.values()]
        forms = {(track.layout, track.positions.shape[-1]) for track in tracks}
        mixed = len(forms | ({(MEDIAPIPE_33, 2)} if videos else set())) > 1
        extracted = listing.extract(list(videos.values())) if listing.extract else iter(())
        for media, parts in by_media.items():
            for outcome in [next(extracted)] if media in videos else read[media]:
                for take in parts:
                    if isinstance(outcome, InputError):
                        yield Skipped(take.name, str(outcome), may_pass=True)
                    else:
                        yield _clip(take, outcome, mixed)

    return Source(title, [file for media in by_media for file in media.files], clips, footage=True)


def _clip(take: _Take, recording: Recording, mixed: bool = False) -> Clip | Skipped:
    """Takes of `mixed` estimators are brought to what they all can supply."""
    tracks = recording.tracks.values()
    within = [track[(take.start <= track.times) & (track.times < take.end)] for track in tracks]
    if not (seen := [track for track in within if len(track)]):
        return Skipped(take.name, "nobody was found in it")
    track = max(seen, key=lead_weight)
    if mixed:
        track = replace(track, positions=track.positions[..., :2]).to_layout(BODY_15)
    tested = {} if take.tested is None else {"standard": take.tested}
    label = unicodedata.normalize("NFC", take.label)
    return Clip(take.name, label, track, take.group, tested, recording.warning)
