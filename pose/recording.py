"""Everyone's joints in one video, and the pose file that stores them."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from pose.activity import lead_weight
from pose.layouts import Layout
from pose.sequence import PoseSequence
from pose.support.container import FileFormat
from pose.support.errors import InputError

POSE_SUFFIX = ".pose"
MAX_SECONDS = 7 * 24 * 3600

_FORMAT = FileFormat("pose file", version=1)
_LEAD_SHARE = 0.25  # of the main person's weight
_ARRAYS = ("positions", "confidence", "times")


@dataclass(frozen=True)
class Recording:
    """One single-person track for each id, in pixels of the upright video.

    A track that is given with several people in it is split, and the others get new ids.

    Attributes:
        duration: seconds of video that were read.
        size: width and height.
        warning: what was left out of the video, or had to be assumed, if anything.
        origin: hashes of the video, the settings and the path, by which `extract` knows its work.
        frame_rate: of the video or the keypoint file, if known; tracks may hold fewer frames.
        first_frame: the number by which a keypoint file calls the frame at 0 s.
    """

    tracks: dict[int, PoseSequence]
    duration: float
    size: tuple[int, int]
    warning: str | None = None
    origin: list[str] = field(default_factory=list)
    frame_rate: float | None = None
    first_frame: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.duration <= MAX_SECONDS:
            raise InputError(f"a duration of {self.duration:g} s is past the limit of one week")
        tracks = dict(self.tracks)
        for person, track in self.tracks.items():
            if len(track.positions) > 1:
                tracks[person], *others = [one for one in track.people() if len(one)] or [track[:0]]
                tracks |= dict(enumerate(others, max(tracks) + 1))
        object.__setattr__(self, "tracks", tracks)
        for person, track in tracks.items():
            if not len(track) or track.times[0] < 0 or track.times[-1] > self.duration:
                raise InputError(f"person {person} has no frames, or frames outside the video")

    @classmethod
    def of(
        cls, tracks: dict[int, PoseSequence], duration: float, warning: str | None = None
    ) -> Self:
        """Of joints from elsewhere. Its size is their picture's, or (1, 1) if that is unknown."""
        width, height = next((t.picture for t in tracks.values() if t.picture), (1, 1))
        return cls(tracks, duration, (round(width), round(height)), warning)

    @classmethod
    def of_sequence(cls, sequence: PoseSequence, warning: str | None = None) -> Self:
        """With a track for each of its people who is ever seen, and its first frame at 0 s."""
        if not len(sequence):
            return cls.of({}, 0.0, warning)
        people = replace(sequence, times=sequence.times - sequence.times[0]).people()
        tracks = {person: track for person, track in enumerate(people, 1) if len(track)}
        recording = cls.of(tracks, float(np.ptp(sequence.times)) + sequence.spacing, warning)
        return replace(recording, frame_rate=1 / sequence.spacing if sequence.spacing else None)

    def leads(self) -> list[int]:
        """Ids: the main person, then whoever takes their place before or after, as across a cut.

        The main person is the one most in view, by size and time, of those who move.
        """
        weights = {person: lead_weight(track) for person, track in self.tracks.items()}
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
            "frame_rate": self.frame_rate,
            "first_frame": self.first_frame,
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
                float(header.get("frame_rate") or 0) or None,
                int(header.get("first_frame", 0)),
            )
