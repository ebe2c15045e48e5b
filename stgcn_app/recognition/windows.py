"""A person's track as overlapping windows, and the windows' values as one for each moment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pose import PoseSequence, Recording
from pose.activity import prominence
from stgcn_app.data.inputs import Inputs, window_starts

_BATCH = 16

# From windows (N, M, T, V, C + 1) to a value for each of their frames, (N, T, ...).
WindowFunction = Callable[[NDArray[np.float32]], NDArray[np.float32]]


class Blend:
    """The mean of overlapping windows, in which a window counts most for its middle."""

    def __init__(self, frames: int) -> None:
        self._taper = np.hanning(frames + 4)[2:-2].astype(np.float32)
        self._first = 0  # the number of the first frame that is kept
        self._totals: NDArray[np.float32] | None = None
        self._weights = np.zeros(0, np.float32)

    def add(self, start: int, values: NDArray[np.float32], room: int = 0) -> None:
        """Take in a window's (frames, ...) from frame `start` on.

        A shorter run of values is a window's middle. `room` is the frames to expect in all.
        """
        if self._totals is None:
            self._totals = np.zeros((0, *values.shape[1:]), np.float32)
        rows = slice(start - self._first, start - self._first + len(values))
        if (lacking := max(rows.stop, room) - len(self._weights)) > 0:
            self._totals = np.pad(self._totals, [(0, lacking), *[(0, 0)] * (values.ndim - 1)])
            self._weights = np.pad(self._weights, (0, lacking))
        taper = self._taper[(len(self._taper) - len(values)) // 2 :][: len(values)]
        self._totals[rows] += (values.T * taper).T
        self._weights[rows] += taper

    def mean_from(self, start: int) -> NDArray[np.float32]:
        """(T, ...) from frame `start` on. Earlier frames are forgotten."""
        assert self._totals is not None
        kept, self._first = slice(start - self._first, None), start
        self._totals, self._weights = self._totals[kept], self._weights[kept]
        return (self._totals.T / self._weights).T


@dataclass(frozen=True)
class UnbrokenTrack:
    """One stay in view, or its latest part, on the model's time grid.

    Attributes:
        times: (T,) seconds.
        joints: (M, T, V, C + 1) in the model's layout.
        end: when the last frame is over.
    """

    times: NDArray[np.float64]
    joints: NDArray[np.float32]
    end: float

    @classmethod
    def sampled(
        cls,
        track: PoseSequence,
        others: list[PoseSequence],
        times: NDArray[np.float64],
        end: float,
        inputs: Inputs,
    ) -> Self:
        """For a two-person model, it comes with whichever of the `others` is most in view."""
        people = [track.at(times)]
        if inputs.people > 1 and others:
            people.append(max((other.at(times) for other in others), key=prominence))
        joints = np.concatenate([person.stacked() for person in people])
        return cls(times, inputs.adapt(joints[None], track.layout, track.picture)[0], end)

    def blend(self, function: WindowFunction, frames: int) -> NDArray[np.float32]:
        """(T, ...) from windows of `frames` frames. A short track lies in the middle of its one."""
        count = len(self.times)
        before, after = max(frames - count, 0) // 2, (max(frames - count, 0) + 1) // 2
        joints = np.pad(self.joints, [(0, 0), (before, after), (0, 0), (0, 0)])
        starts, blend = window_starts(count, frames), Blend(frames)
        for some in np.array_split(starts, -(-len(starts) // _BATCH)):
            windows = np.stack([joints[:, start : start + frames] for start in some])
            for start, values in zip(some, function(windows), strict=True):
                blend.add(start, values[before : frames - after], room=count)
        return blend.mean_from(0)


def unbroken_tracks(
    recording: Recording, person: int, inputs: Inputs, absence_seconds: float
) -> Iterator[UnbrokenTrack]:
    track = recording.tracks[person]
    others = [other for i, other in recording.tracks.items() if i != person]
    breaks = np.flatnonzero(np.diff(track.times) > absence_seconds)
    for start, last in zip(
        track.times[np.r_[0, breaks + 1]], track.times[np.r_[breaks, -1]], strict=True
    ):
        step, seconds = inputs.step, last - start
        if not inputs.timed and 0 < seconds < 1.5 * inputs.window:
            step = seconds / (inputs.frames - 1)  # such a model saw whole clips, stretched to fit
        times = start + step * np.arange(int(seconds / step + 0.01) + 1)
        end = min(last + max(1 / inputs.rate, track.spacing), recording.duration)
        yield UnbrokenTrack.sampled(track, others, times, max(end, times[-1]), inputs)
