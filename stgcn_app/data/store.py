"""A data set parsed once into a memory-mapped cache, which notices changed files."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from pose import InputError, Layout, PoseSequence
from pose.extraction import EXTRACTOR_REVISION
from pose.support.storage import atomic_path, cache_folder, file_stamp, sha256
from stgcn_app.data.clips import Clip, Extract, Hints, Skipped, Source, parsing
from stgcn_app.data.inputs import MAX_PEOPLE, MAX_RATE
from stgcn_app.data.names import UNKNOWN, class_key
from stgcn_app.data.readers import recognise

_CACHE_VERSION = 3  # raise it when a reader's output changes
_MAX_CLIP_FRAMES = 1_000_000

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Entry:
    """One clip: `people` runs of `frames` rows from row `offset`, `step` seconds apart."""

    name: str
    label: str
    group: str | None
    tested: dict[str, bool]
    offset: int
    people: int
    frames: int
    step: float
    picture: tuple[float, float]  # zeros where unknown
    digest: int

    @property
    def seconds(self) -> float:
        return self.frames * self.step


@dataclass(frozen=True)
class ClipStore:
    format: str
    footage: bool
    layout: Layout
    dimensions: int
    classes: tuple[str, ...]
    entries: list[Entry]
    skipped: list[Skipped]
    warnings: dict[str, list[str]]  # the names of the clips that each is about
    joints_file: Path

    def rows(self) -> NDArray[np.float32]:
        """(rows, V, C + 1), mapped afresh: pages that were read leave memory with the map."""
        joints = np.memmap(self.joints_file, np.float32, "r")
        return joints.reshape(-1, len(self.layout.joints), self.dimensions + 1)

    def sequence(self, index: int) -> PoseSequence:
        entry = self.entries[index]
        joints = self.rows()[entry.offset :][: entry.people * entry.frames]
        joints = joints.reshape(entry.people, entry.frames, *joints.shape[1:])
        times = np.arange(entry.frames, dtype=np.float64) * entry.step
        width, height = entry.picture
        return PoseSequence.from_joints(
            self.layout, joints, times, (width, height) if width else None
        )

    def split(self, protocol: str | None) -> tuple[str | None, Indices, Indices]:
        """The protocol's name, training clips and test clips. With none, both are everything."""
        known = list(dict.fromkeys(name for entry in self.entries for name in entry.tested))
        if protocol is not None and protocol not in known:
            choices = f"it has {', '.join(known)}" if known else "it has none"
            raise InputError(f"this data set has no protocol '{protocol}'; {choices}")
        if not known:
            return None, np.arange(len(self.entries)), np.arange(len(self.entries))
        protocol = protocol or ("xsub" if "xsub" in known else known[0])
        sides = np.array([entry.tested.get(protocol, -1) for entry in self.entries])
        return protocol, np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)


def open_store(
    path: Path,
    hints: Hints = Hints(),
    extract: Extract | None = None,
    watch: Callable[[Iterable[Clip | Skipped]], Iterable[Clip | Skipped]] = iter,
) -> ClipStore:
    """The data set at `path`. `watch` wraps the clips as they are parsed, to show progress."""
    source = recognise(path, hints, extract)
    folder = cache_folder() / "datasets" / sha256(ascii((path.resolve(), hints)).encode())[:24]
    stamps = [file_stamp(file) for file in source.files]
    version = sha256(ascii((_CACHE_VERSION, EXTRACTOR_REVISION, stamps)).encode())[:24]
    index_file, joints_file = folder / f"{version}.json", folder / f"{version}.f32"
    with parsing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        index = json.loads(index_file.read_text()) if index_file.exists() else None
        if not (index and joints_file.exists()) or any(s["may_pass"] for s in index["skipped"]):
            with atomic_path(joints_file) as partial, partial.open("wb") as file:
                index = _pack(path, source, watch(source.read()), file)
            with atomic_path(index_file) as partial:
                partial.write_text(json.dumps(index))
            _remove_outdated(folder, version)
        index = json.loads(index_file.read_text())
    return ClipStore(
        source.format,
        source.footage,
        Layout.from_dict(index["layout"]),
        index["dimensions"],
        tuple(index["classes"]),
        [Entry(**entry) for entry in index["entries"]],
        [Skipped(**skipped) for skipped in index["skipped"]],
        index["warnings"],
        joints_file,
    )


def clip_digest(sequence: PoseSequence) -> int:
    """64 bits that stand for a clip's coordinates, whatever its name."""
    digest = hashlib.sha256(sequence.positions.tobytes()).digest()
    return int.from_bytes(digest[:8], signed=True)


def _remove_outdated(folder: Path, version: str) -> None:
    """Keep the last version too: a run that began before the change may still be reading it."""
    older = sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)[:-2]
    for file in older:
        if file.stem != version:
            file.unlink()
            file.with_suffix(".f32").unlink(missing_ok=True)


def _pack(
    path: Path, source: Source, clips: Iterable[Clip | Skipped], file: IO[bytes]
) -> dict[str, Any]:
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    warnings = defaultdict(list)
    spellings = {UNKNOWN: UNKNOWN}
    first, offset = None, 0
    for clip in clips:
        if isinstance(clip, Skipped):
            skipped.append(clip)
            continue
        present: Any = clip.sequence.confidence.any(2)
        if not present.any():
            skipped.append(Skipped(clip.name, "it holds no skeleton"))
            continue
        if clip.warning:
            warnings[clip.warning].append(clip.name)
        label = unicodedata.normalize("NFC", clip.label)
        if source.footage or class_key(label) == UNKNOWN:
            if (spelt := spellings.setdefault(class_key(label), label)) != label:
                warnings[f"'{label}' is taken as the class '{spelt}'"].append(clip.name)
            label = spelt
        with parsing(clip.name):
            first = first or clip.sequence
            if clip.sequence.positions.shape[-1] != first.positions.shape[-1]:
                raise InputError("2D and 3D clips are mixed")
            steady, step = _steady(clip.sequence[present.any(0)], clip.sequence.times)
            joints = first.layout.convert(steady.stacked(), steady.layout)
        joints = joints[present.any(1)][:MAX_PEOPLE]
        file.write(joints.tobytes())
        people, frames = joints.shape[:2]
        entries.append(
            Entry(
                clip.name, label, clip.group, dict(clip.tested), offset, people, frames, step,
                steady.picture or (0, 0), clip_digest(clip.sequence),
            )
        )  # fmt: skip
        offset += people * frames
    if first is None:
        why = f" ({skipped[0].name}: {skipped[0].reason})" if skipped else ""
        raise InputError(f"{path}: no usable clip{why}")
    labels = {entry.label for entry in entries}
    return {
        "layout": asdict(first.layout),
        "dimensions": first.positions.shape[-1],
        "classes": [c for c in source.classes if c in labels] or sorted(labels, key=_natural_order),
        "entries": [vars(entry) for entry in entries],
        "skipped": [vars(skip) for skip in skipped],
        "warnings": warnings,
    }


def _steady(sequence: PoseSequence, all_times: NDArray[np.float64]) -> tuple[PoseSequence, float]:
    """The sequence at evenly spaced times, and their spacing."""
    step = max(float(np.median(np.diff(all_times))), 1 / MAX_RATE) if len(all_times) > 1 else 0.1
    frames = int(np.ptp(sequence.times) / step + 1e-3) + 1
    if frames > _MAX_CLIP_FRAMES:
        raise InputError(f"more than {_MAX_CLIP_FRAMES} frames")
    times = sequence.times[0] + np.arange(frames) * step
    is_steady = frames == len(sequence) and np.allclose(times, sequence.times)
    return (sequence if is_steady else sequence.at(times)), step


def _natural_order(label: str) -> list[str | int]:
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", label))
    ]
