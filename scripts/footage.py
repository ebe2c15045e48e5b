"""The evaluation-only video sets, their labels, and edited copies of their clips."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from pose.video import Frame, Image
from pose.video.encoding import video_writer
from pose.video.reader import VideoReader

_WEIZMANN = {"jack": "jumping_jack", "pjump": "jump", "wave1": "wave", "wave2": "wave"}
_GMDCSA = {
    "Sitting": "sit",
    "Standing": "stand",
    "Walking": "walk",
    "Falling": "fall",
    "Fall": "fall",
}
_FRAME_RATE = 25


@dataclass(frozen=True)
class Example:
    path: Path
    label: str | None  # None where the shipped model has no such class, or there are several
    flags: str = ""
    spans: list[tuple[str, float, float]] = field(default_factory=list)  # timed labels


def wild(data: Path) -> list[Example]:
    return listed(data, "wild")


def weizmann(data: Path) -> list[Example]:
    kinds = {path: path.parent.name for path in sorted((data / "weizmann").rglob("*.mp4"))}
    return [
        Example(p, None if k in ("side", "skip") else _WEIZMANN.get(k, k)) for p, k in kinds.items()
    ]


def gmdcsa24(data: Path) -> list[Example]:
    examples = []
    for path in sorted((data / "gmdcsa24").rglob("*.mp4")):
        kind, subject = path.parts[-3:-1]
        table = data / "gmdcsa24/labels" / subject / {"adl": "ADL.csv", "fall": "Fall.csv"}[kind]
        line = next(line for line in table.read_text().splitlines() if line.startswith(path.name))
        spans = [
            (_GMDCSA.get(name, name), float(start), float(end))
            for name, times in re.findall(r"([A-Z][a-z]+) ?(?:\(\w+\))? ?\[(.*?)\]", line)
            for start, end in re.findall(r"([\d.]+) *to *([\d.]+)", times)
        ]
        if kind == "fall" and all(span[0] != "fall" for span in spans):  # one has no time
            spans.append(("fall", max(span[2] for span in spans), math.inf))
        examples.append(Example(path, "fall" if kind == "fall" else None, spans=spans))
    return examples


def listed(data: Path, name: str, within: str = "") -> list[Example]:
    """A set with a `clips.csv`: `wild`, `hard`, `gym` or `dark`."""
    rows = csv.DictReader((data / name / "clips.csv").read_text().splitlines())
    return [
        Example(data / name / row["path"], row["label"], row.get("flags", ""))
        for row in rows
        if row["path"].startswith(within)
    ]


def frames_of(path: Path, rate: float | None = None) -> Iterator[Frame]:
    with VideoReader(path) as video:
        yield from video.frames(rate)


def write(target: Path, frames: Iterable[Frame], rate: int = _FRAME_RATE) -> Path:
    """Write the video, unless an earlier run has."""
    if not target.exists():
        with video_writer(target, rate) as append:
            for frame in frames:
                append(frame)
    return target


def edited(
    path: Path, edit: Callable[[Image], np.ndarray], rate: float | None = None
) -> Iterator[Frame]:
    return (Frame(f.time, np.ascontiguousarray(edit(f.image))) for f in frames_of(path, rate))


def flashed(path: Path, moment: float) -> Iterator[Frame]:
    """The clip with a tenth of a second nearly white."""
    for frame in frames_of(path):
        yield Frame(frame.time, frame.image // 8 + 224) if 0 <= frame.time - moment < 0.1 else frame


def boxed(path: Path, width: int, height: int, rate: int = _FRAME_RATE) -> Iterator[Image]:
    """The clip at a steady rate, scaled to fit a black box."""
    count = 0
    for frame in frames_of(path):
        zoom = min(width / frame.image.shape[1], height / frame.image.shape[0])
        image = cv2.resize(frame.image, None, fx=zoom, fy=zoom)[:height, :width]
        spare = np.array([height, width, 3]) - image.shape
        image = np.pad(image, np.c_[spare // 2, spare - spare // 2])
        while count <= frame.time * rate + 0.01:
            count += 1
            yield image.astype(np.uint8, copy=False)


def timed(images: Iterable[np.ndarray], rate: int = _FRAME_RATE) -> Iterator[Frame]:
    return (Frame(index / rate, image) for index, image in enumerate(images))


def side_by_side(left: Path, right: Path, side: int) -> Iterator[Frame]:
    """The shorter clip's place is black once it has ended."""
    halves = [list(boxed(path, side, side)) for path in (left, right)]
    shorter = min(halves, key=len)
    shorter += [np.zeros_like(shorter[0])] * (max(map(len, halves)) - len(shorter))
    return timed(np.hstack(pair) for pair in zip(*halves, strict=True))


def looped(path: Path, width: int, height: int, rate: int, seconds: float) -> Iterator[Frame]:
    """The clip forwards and backwards in turn, so that it has no cut."""
    images = list(boxed(path, width, height, rate))
    return timed(
        (image for image, _ in zip(cycle(images + images[::-1]), range(round(seconds * rate)))),
        rate,
    )
