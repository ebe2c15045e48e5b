"""Label tables: a row for each take, as people, annotation tools and `classify` write them."""

from dataclasses import replace
from glob import escape
from pathlib import Path

from pose import InputError
from stgcn_app.data.clips import Listing, Source
from stgcn_app.data.names import class_key
from stgcn_app.data.readers.keypoints.sequencing import last_number
from stgcn_app.data.readers.media import TABLE_SUFFIXES, Kind, Media, kind_of, media_at
from stgcn_app.data.readers.spans import Span, read_spans
from stgcn_app.data.readers.takes import Take, source_of
from stgcn_app.files.tables import Record, is_number, read_records

FORMAT = "label table"

_COLUMNS = {
    "file": (
        *("path", "video", "filename", "file_name", "source", "clip", "file_path", "filepath"),
        *("video_path", "video_file", "video_name", "video_id", "media_file_name"),
    ),
    "label": ("class", "action", "activity", "behavior", "behaviour", "annotation"),
    "person": ("subject", "actor", "participant", "performer"),
    "track": ("track_id",),
}


def label_table(listing: Listing) -> Source | None:
    if not (listing.path.is_file() and listing.path.suffix.lower() in TABLE_SUFFIXES):
        return None
    source = source_of(FORMAT, read_takes(listing.path), listing, [])
    return replace(source, files=[listing.path, *source.files])


def read_takes(table: Path) -> list[Take]:
    if not (records := read_records(table, _COLUMNS, required=("file", "label"))):
        raise InputError(f"{table}: it has no rows under its header")
    classified = _is_from_classify(records)
    # `classify` names its sources from where it was run, which is often above its table.
    folders = [Path(), *table.absolute().parents] if classified else [table.parent]
    takes, found = [], {}
    for record, span in zip(records, read_spans(records), strict=True):
        name, label, person, track = (record.fields[column] for column in _COLUMNS)
        if not (name and label):
            raise InputError(f"{record.place}: the file or the label is empty")
        if name not in found:
            found[name] = _locate(name, folders, record.place)
        media, part = found[name]
        if classified:
            person, track = "", person
        if (number := last_number(track)) is None and track:
            raise InputError(f"{record.place}: '{track}' is not a track's id")
        group = person.casefold() or str(media.path)
        takes.append(Take(name, label, media, group, span, track=number, part=part))
    _refuse_contradictions(takes, records)
    return takes


def _is_from_classify(records: list[Record]) -> bool:
    """Its `person` is then a track's id. Whoever corrects it may drop or rename a column."""
    titles = set(records[0].titles)
    people = [record.fields["person"] for record in records]
    numbered = all(map(is_number, people))
    return numbered and {"person", "start"} <= titles and bool({"source", "score"} & titles)


def _locate(name: str, folders: list[Path], place: str) -> tuple[Media, str | None]:
    """The file that a cell names, and the clip in it if that follows a `#`."""
    name = name.replace("\\", "/")
    stem, _, part = name.rpartition("#")
    for folder in folders:
        path = folder / name
        if path.suffix.lower() != ".eaf" and path.exists():
            return media_at(path), None
        if stem and (folder / stem).is_file():
            return media_at(folder / stem), part
        # ELAN names its own file, and some tools leave the suffix off.
        bare = path.stem if path.suffix.lower() == ".eaf" else path.name
        videos = [f for f in path.parent.glob(f"{escape(bare)}.*") if kind_of(f) is Kind.VIDEO]
        if len(videos := [video for video in videos if video.stem == bare]) == 1:
            return media_at(videos[0]), None
    raise InputError(f"{place}: there is no file {folders[0] / name}")


def _refuse_contradictions(takes: list[Take], records: list[Record]) -> None:
    """One whole file under two labels is the mark of times in columns that were not read."""
    labels: dict[tuple[object, ...], str] = {}
    for take, record in zip(takes, records, strict=True):
        first = labels.setdefault((take.media, take.part, take.track, take.span), take.label)
        if take.span == Span() and class_key(first) != class_key(take.label):
            raise InputError(
                f"{record.place}: the whole of {take.file_name} is labelled both '{first}' and "
                f"'{take.label}'; give the rows times, in columns titled start and end"
            )
