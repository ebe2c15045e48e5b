"""One person's stay in view, labelled while it lasts."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pose import PoseSequence
from pose.sequence import Sample
from stgcn_app.recognition.result import top_scores
from stgcn_app.recognition.settings import LiveSettings
from stgcn_app.recognition.timeline import Segment, Timeline
from stgcn_app.recognition.windows import Blend, UnbrokenTrack, WindowFunction


@dataclass(frozen=True)
class Reading:
    """What someone is said to be doing."""

    label: str | None = None
    score: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)


class LiveTrack:
    """Reads the last window as a file that ends now would be, and blends it with those before."""

    def __init__(
        self, timeline: Timeline, score: WindowFunction, settings: LiveSettings, arrival: float
    ) -> None:
        self.samples: deque[Sample] = deque()
        self.reading = Reading()
        self._timeline, self._score, self._settings = timeline, score, settings
        self._spec, self._arrival = timeline.spec, arrival
        self._blend = Blend(self._spec.inputs.frames)
        self._due = arrival + settings.warm_up_seconds
        self._alarm_end = -math.inf  # of the last urgent segment that was reported

    @property
    def last_seen(self) -> float:
        return self.samples[-1][0]

    @property
    def is_due(self) -> bool:
        return self.last_seen >= self._due

    def add(self, time: float, joints: NDArray[np.float32]) -> None:
        self.samples.append((time, joints))
        while len(self.samples) > 1 and self.samples[1][0] < time - self._spec.inputs.window:
            self.samples.popleft()

    def read(
        self, track: PoseSequence, others: list[PoseSequence], trusted: bool, ended: bool
    ) -> None:
        """Bring `reading` up to date; once the stay has `ended`, only for an alarm.

        `track` holds the `samples`. Only someone who is `trusted` to be a person raises an alarm.
        """
        settings, now = self._settings, self.last_seen
        self._due = now + settings.scoring_seconds
        times, scores = self._recent_scores(track, others)
        doubt = np.interp(now - times, (0, settings.doubt_seconds), (settings.alarm_doubt, 0))
        end = now + self._spec.inputs.step
        segments = self._timeline.segments(
            times, end, scores, track.spacing, self._arrival, doubt * (not ended)
        )
        best = top_scores(dict(zip(self._spec.classes, scores[-1].tolist(), strict=True)))
        label = self.reading.label
        if trusted and (alarm := self._new_alarm(segments, times[0])):
            self.reading = Reading(alarm.label, alarm.score, best)
            return
        newest = dict(
            zip(
                self._timeline.labels, self._timeline.with_unknown(scores[-1]).tolist(), strict=True
            )
        )
        last = segments[-1] if segments and segments[-1].end == end else None
        if last and last.label not in self._spec.urgent and not ended:
            is_early = now - self._arrival < settings.settling_seconds
            if not is_early or (label is None and newest[last.label] >= settings.early_score):
                label = last.label
        self.reading = Reading(label, newest[label] if label else 0.0, best)

    def _recent_scores(
        self, track: PoseSequence, others: list[PoseSequence]
    ) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """The (T,) times of at most one window that ends now, and their (T, classes) scores."""
        inputs, now = self._spec.inputs, self.last_seen
        passed = int((now - self._arrival) / inputs.step + 0.01) + 1
        times = now - inputs.step * np.arange(min(passed, inputs.frames))[::-1]
        # A model that saw whole clips, stretched to fit, is given what there is in the same way.
        moments = times if inputs.timed else np.linspace(times[0], now + 1e-6, inputs.frames)
        window = UnbrokenTrack.sampled(track, others, moments, now, inputs)
        if not (first := passed - len(times)):  # the one window holds all that the earlier did
            self._blend = Blend(inputs.frames)
        self._blend.add(first, window.blend(self._score, inputs.frames)[-len(times) :])
        return times, self._blend.mean_from(first)

    def _new_alarm(self, segments: list[Segment], start: float) -> Segment | None:
        """An urgent segment that has not been reported, even if it is over by now.

        One that the window's `start` cuts off had its chance while it was whole.
        """
        new, is_cut = None, start > self._arrival + self._spec.inputs.step
        for segment in segments:
            if segment.label in self._spec.urgent and not (is_cut and segment.start == start):
                new = segment if segment.start > self._alarm_end else new
                self._alarm_end = max(self._alarm_end, segment.end)
        return new
