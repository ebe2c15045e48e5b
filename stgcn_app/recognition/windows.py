"""A person's track as overlapping windows, and the windows' answers as one for each moment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pose import PoseSequence, Recording
from pose.recording import prominence
from stgcn_app.graph.inputs import Inputs, window_starts

ABSENCE_SECONDS = 1.25  # what a person does before and after a longer gap is judged apart

_BATCH = 16

Answer = Callable[[NDArray[np.float32]], NDArray[np.float32]]  # for a batch of windows


@dataclass(frozen=True)
class Passage:
    """An unbroken stay in view, on the model's time grid.

    Attributes:
        times: (T,) seconds.
        joints: (M, T, V, C + 1) in the model's layout.
        end: when the last frame is over.
    """

    times: NDArray[np.float64]
    joints: NDArray[np.float32]
    end: float

    def blend(self, answer: Answer, frames: int) -> NDArray[np.float32]:
        """(T, ...) from `answer`'s (N, frames, ...). A window counts most for its middle."""
        count = len(self.times)
        spare = max(frames - count, 0)
        joints = np.pad(self.joints, [(0, 0), (spare // 2, spare - spare // 2), (0, 0), (0, 0)])
        taper = np.hanning(frames + 4)[2:-2].astype(np.float32)
        starts, weights = window_starts(count, frames), np.zeros(joints.shape[1], np.float32)
        totals = None
        for some in np.array_split(starts, -(-len(starts) // _BATCH)):
            answers = answer(np.stack([joints[:, start : start + frames] for start in some]))
            if totals is None:
                totals = np.zeros((len(weights), *answers.shape[2:]), np.float32)
            for start, values in zip(some, answers, strict=True):
                totals[start : start + frames] += (values.T * taper).T
                weights[start : start + frames] += taper
        assert totals is not None
        return (totals.T / weights).T[spare // 2 :][:count]


def passages(recording: Recording, person: int, inputs: Inputs) -> Iterator[Passage]:
    """For a two-person model, each comes with whoever else is most in view meanwhile."""
    track = recording.tracks[person]
    breaks = np.flatnonzero(np.diff(track.times) > ABSENCE_SECONDS)
    for start, last in zip(
        track.times[np.r_[0, breaks + 1]], track.times[np.r_[breaks, -1]], strict=True
    ):
        step, seconds = inputs.window / inputs.frames, last - start
        if not inputs.timed and 0 < seconds < 1.5 * inputs.window:
            step = seconds / (inputs.frames - 1)  # such a model saw whole clips, stretched to fit
        times = start + step * np.arange(int(seconds / step + 0.01) + 1)
        others = [other for i, other in recording.tracks.items() if i != person]
        end = min(last + 1 / inputs.rate, recording.duration)
        yield Passage(times, sample(track, others, times, inputs), max(end, times[-1]))


def sample(
    track: PoseSequence, others: list[PoseSequence], times: NDArray[np.float64], inputs: Inputs
) -> NDArray[np.float32]:
    """(M, T, V, C + 1) at `times`, as the model reads it."""
    people = [track.at(times)]
    if inputs.people > 1 and others:
        people.append(max((other.at(times) for other in others), key=prominence))
    joints = np.concatenate([person.stacked() for person in people])
    return inputs.adapt(joints[None], track.layout, track.picture)[0]
