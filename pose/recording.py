"""Everyone's joints in one video, and the pose file that stores them."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from pose.layouts import Layout
from pose.sequence import MAX_GAP_SECONDS, PoseSequence
from pose.support.container import FileFormat
from pose.support.errors import InputError

POSE_SUFFIX = ".pose"
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (
        "3gp asf avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv y4m"
    ).split()
)
MAX_SECONDS = 7 * 24 * 3600

_FORMAT = FileFormat("pose file", version=1)
_LEAD_SHARE = 0.25  # of the main person's prominence
_ARRAYS = ("positions", "confidence", "times")


@dataclass(frozen=True)
class Recording:
    """One single-person track for each id, in pixels of the upright video.

    Attributes:
        duration: seconds of video that were read.
        size: width and height.
        warning: why the video was not read whole, if it was not.
        origin: hashes of the video, the settings and the path, by which `extract` knows its work.
    """

    tracks: dict[int, PoseSequence]
    duration: float
    size: tuple[int, int]
    warning: str | None = None
    origin: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not 0 <= self.duration <= MAX_SECONDS:
            raise InputError(f"a duration of {self.duration:g} s is past the limit of one week")
        for person, track in self.tracks.items():
            if not len(track) or track.times[0] < 0 or track.times[-1] > self.duration:
                raise InputError(f"person {person} has no frames, or frames outside the video")

    def leads(self) -> list[int]:
        """Ids: the main person, then whoever takes their place before or after, as across a cut.

        The main person is the one most in view, by size and time.
        """
        weights = {person: prominence(track) for person, track in self.tracks.items()}
        least = _LEAD_SHARE * max(weights.values(), default=0)
        spans: dict[int, tuple[float, float]] = {}
        for person in sorted(weights, key=lambda person: -weights[person]):
            start, end = self.tracks[person].times[[0, -1]]
            alone = all(end < first or last < start for first, last in spans.values())
            if alone and weights[person] >= least:
                spans[person] = start, end
        return list(spans)

    def save(self, path: Path) -> None:
        header = {
            "duration": self.duration,
            "size": self.size,
            "warning": self.warning,
            "origin": self.origin,
            "layouts": {person: asdict(track.layout) for person, track in self.tracks.items()},
        }
        arrays = {
            f"{person}.{name}": getattr(track, name)
            for person, track in self.tracks.items()
            for name in _ARRAYS
        }
        _FORMAT.write(path, header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with _FORMAT.read(path) as (header, arrays):
            width, height = header["size"]
            tracks = {}
            for person, layout in header["layouts"].items():
                positions, confidence, times = (arrays[f"{person}.{name}"] for name in _ARRAYS)
                tracks[int(person)] = PoseSequence(
                    Layout.from_dict(layout), positions, confidence, times, (width, height)
                )
            return cls(
                tracks,
                header["duration"],
                (width, height),
                header["warning"],
                list(map(str, header["origin"])),
            )


def prominence(track: PoseSequence) -> float:
    """The extent of the seen joints, summed over the seconds in view."""
    seen = track.confidence[..., None] > 0
    high = np.max(track.positions, 2, where=seen, initial=-np.inf)
    low = np.min(track.positions, 2, where=seen, initial=np.inf)
    seconds = np.diff(track.times, prepend=track.times[0] - 0.1).clip(max=MAX_GAP_SECONDS)
    return float(((high - low).max(-1).clip(0) * seconds).sum())
