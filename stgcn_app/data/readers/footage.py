"""A user's own takes, in a folder for each class or in one table of keypoints."""

import re
from collections.abc import Iterator

from pose import InputError
from stgcn_app.data.clips import Clip, Listing, Skipped, Source
from stgcn_app.data.readers.media import Kind, Media, find_media, kind_of, named_media
from stgcn_app.data.readers.takes import Take, clip_of, source_of

_SPLIT = re.compile(
    r"(?:(?P<train>train(?:ing)?)|(?P<val>val|valid|validation|dev)"
    r"|(?P<test>test(?:s|ing)?|eval(?:uation)?))(?:[ _-]?(?:set|data|videos))?",
    re.IGNORECASE,
)


def class_folders(listing: Listing) -> Source | None:
    """`CLASS/take` or `CLASS/PERSON/take`, with `train` and `test` above or below the class."""
    media, others = find_media(listing.files)
    media += [named_media(file) for file in others if file.suffix.lower() == ".csv"]
    others = [file for file in others if file.suffix.lower() != ".csv"]
    found = {_take_name(one, listing): one for one in media}
    places = {name: name.split("/")[:-1] for name in found}
    depth, splits = _splits(list(places.values()))
    held_out = "test" if "test" in splits else "val"
    takes, strays = [], []
    for name, folders in places.items():
        split = _split(folders.pop(depth)) if splits and len(folders) > depth else None
        if not folders:
            strays.append(Skipped(name, "not in a class's folder"))
        elif splits and not split:
            strays.append(Skipped(name, "not in the folder of a split"))
        else:
            person = folders[1] if len(folders) > 1 else None
            tested = split == held_out if len(splits) > 1 else None
            takes.append(Take(name, folders[0], found[name], person, tested=tested))
    if not takes:
        return None
    strays += [Skipped(listing.name(file), "neither video nor keypoints") for file in others]
    return source_of("class folders", takes, listing, strays)


def keypoint_table(listing: Listing) -> Source | None:
    """One table with a column for the class. A run of rows with one class is a take."""
    path = listing.path
    if not (path.is_file() and kind_of(path) is Kind.TABLE):
        return None

    def clips() -> Iterator[Clip | Skipped]:
        for part in (media := named_media(path)).clips(listing.hints, by_label=True):
            if part.label is None:
                raise InputError(f"{path}: it has no column named class or label")
            take = Take(f"{path.name}, {part.name}", part.label, media)
            yield (
                clip_of(take, part.recording)
                if part.label
                else Skipped(take.name, "it has no label")
            )

    return Source("keypoint table", [path], clips, footage=True)


def _split(folder: str) -> str | None:
    return match.lastgroup if (match := _SPLIT.fullmatch(folder)) else None


def _splits(places: list[list[str]]) -> tuple[int, set[str | None]]:
    """How deep the folders of the splits lie, and which there are.

    One such name among others is taken for a class or a person.
    """
    for depth in (0, 1):
        names = {_split(folders[depth]) for folders in places if len(folders) > max(depth, 1)}
        splits = names - {None}
        if splits and (splits == names or ("train" in splits and len(splits) > 1)):
            return depth, splits
    tops = {_split(folders[0]) for folders in places if folders}
    return 0, tops if "train" in tops and None not in tops else set()


def _take_name(media: Media, listing: Listing) -> str:
    """Keypoint files for each frame may lie straight in the class's folder; pictures there are stills."""
    name = listing.name(media.path)
    inner = [part for part in name.split("/") if not _split(part)]
    is_class = len(inner) == 1 and media.path != listing.path and media.path.is_dir()
    return f"{name}/frames" if is_class and media.kind is not Kind.PICTURES else name
