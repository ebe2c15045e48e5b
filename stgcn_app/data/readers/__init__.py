"""One reader for each format. Each returns a `Source` if it recognises the listing."""

from pathlib import Path

from pose import InputError
from pose.support.storage import visible_files
from stgcn_app.data.clips import Extract, Hints, Listing, Source
from stgcn_app.data.readers import footage, labels, published
from stgcn_app.files.runs import without_runs

_READERS = (published.recognise, footage.keypoint_table, labels.label_table, footage.class_folders)


def recognise(path: Path, hints: Hints = Hints(), extract: Extract | None = None) -> Source:
    if not path.exists():
        raise InputError(f"{path}: no such file or directory")
    files = without_runs(visible_files(path)) if path.is_dir() else [path]
    listing = Listing(path, files, hints, extract)
    for reader in _READERS:
        if source := reader(listing):
            return source
    raise InputError(
        f"{path}: not a data set in a known format. For your own, make one subfolder for each "
        "class, with videos or pose files in it"
    )
