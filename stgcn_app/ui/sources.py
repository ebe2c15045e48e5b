"""From the paths on a command line to input files, and to an output file for each."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pose import InputError
from pose.support.storage import visible_files
from stgcn_app.data.readers.media import Kind, Media, find_media, named_media
from stgcn_app.files.outputs import check_replaceable
from stgcn_app.ui.console import say

_NAMED_SKIPS = 5


@dataclass(frozen=True)
class Input:
    media: Media
    place: Path  # below the folder that was named, or else the bare name

    @property
    def path(self) -> Path:
        return self.media.path


def find_inputs(paths: list[Path], kinds: Collection[Kind] = tuple(Kind)) -> list[Input]:
    """Files as they are named, and in folders what is of these `kinds`; the rest is reported."""
    # A shell's `frames/*.jpg` names the files of one clip.
    runs = find_media(path for path in paths if path.is_file())[0]
    run_of = {file: run for run in runs if len(run.frames) > 1 for file in run.files}
    found: dict[Media, Input] = {}
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            named = run_of.get(path) or named_media(path)
            found.setdefault(named, Input(named, Path(named.path.name or "frames")))
            continue
        everything, skipped = find_media(visible_files(path))
        wanted = [media for media in everything if media.kind in kinds]
        skipped += [media.path for media in everything if media.kind not in kinds]
        name = path.resolve().name or "folder"
        # A folder with nothing in it is refused in its turn.
        for media in wanted or [Media(Kind.VIDEO, path)]:
            top = Path(name if len(paths) > 1 or media.path == path else "")
            found.setdefault(media, Input(media, top / media.path.relative_to(path)))
        if skipped:
            names = ", ".join(str(file.relative_to(path)) for file in skipped[:_NAMED_SKIPS])
            more = len(skipped) - _NAMED_SKIPS
            say(f"{path}: skipped {names}" + (f" and {more} more" if more > 0 else ""))
    return list(found.values())


def output_paths(inputs: list[Input], folder: Path, suffix: str) -> dict[Path, Path]:
    """A path in `folder` for each input. Namesakes keep more of their own path."""

    def spellings(item: Input) -> list[Path]:
        whole = item.path.absolute().relative_to(item.path.absolute().anchor)
        whole = Path(*(part.replace("..", "_") for part in whole.parts))
        longer = [item.place, Path(*whole.parts[-len(item.place.parts) - 1 :]), whole]
        return [item.place.with_suffix(suffix), *(Path(f"{place}{suffix}") for place in longer)]

    options = {item.path: spellings(item) for item in inputs}
    uses = Counter(
        name for paths in options.values() for name in {str(p).casefold() for p in paths}
    )
    return {
        path: folder / next((p for p in paths if uses[str(p).casefold()] == 1), paths[-1])
        for path, paths in options.items()
    }


def protect(inputs: Collection[Path], outputs: Collection[Path]) -> None:
    """Before the work starts, refuse any output that would replace a file of the user's."""
    keep_inputs(inputs, outputs)
    for output in outputs:
        check_replaceable(output)


def keep_inputs(inputs: Collection[Path], outputs: Collection[Path]) -> None:
    """Refuse any output that is one of the inputs, under whatever name."""

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    kept = {identity(path) for path in inputs if path.exists()}
    for output in outputs:
        if output.exists() and identity(output) in kept:
            raise InputError(f"{output}: is an input, so it cannot be an output too")
