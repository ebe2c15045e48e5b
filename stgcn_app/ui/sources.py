"""From the paths on a command line to input files, and to an output file for each."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pose import InputError
from pose.support.storage import visible_files


@dataclass(frozen=True)
class Input:
    path: Path
    place: Path  # below the folder that was named, or else the bare name


def find_inputs(paths: list[Path], suffixes: Collection[str]) -> list[Input]:
    """Files as they are named, and in folders all with one of the `suffixes`."""
    found = []
    for path in dict.fromkeys(paths):
        files = [file for file in visible_files(path) if file.suffix.lower() in suffixes]
        top = Path(path.resolve().name if len(paths) > 1 else "")
        found += [Input(file, top / file.relative_to(path)) for file in files]
        if not files:  # a file, or a folder that will be refused in its turn
            found.append(Input(path, Path(path.name or "folder")))
    return found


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
    """Refuse any output that is one of the inputs, under whatever name."""

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    kept = {identity(path) for path in inputs if path.exists()}
    for output in outputs:
        if output.exists() and identity(output) in kept:
            raise InputError(f"{output}: is an input, so it cannot be an output too")
