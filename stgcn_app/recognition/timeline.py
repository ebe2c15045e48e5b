"""From noisy scores to steady labels, with every rule about falls, for files and live alike."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from stgcn_app.data.names import UNKNOWN
from stgcn_app.models.spec import ModelSpec
from stgcn_app.recognition.settings import TimelineSettings


@dataclass(frozen=True)
class Segment:
    """What one person did from `start` to `end`, in seconds, with its mean score."""

    start: float
    end: float
    label: str
    score: float


class Timeline:
    """The Viterbi algorithm over a model's classes and `unknown`. It keeps no state."""

    def __init__(self, spec: ModelSpec, settings: TimelineSettings = TimelineSettings()) -> None:
        self.spec, self.settings = spec, settings
        self.labels = spec.classes if UNKNOWN in spec.classes else (*spec.classes, UNKNOWN)
        self._unknown = self.labels.index(UNKNOWN)
        acts = np.isin(self.labels, (*spec.resting, *spec.urgent), invert=True)
        direct = np.outer(acts, acts) & bool(spec.resting)
        costs = np.where(direct, settings.action_switch_cost, settings.switch_cost)
        self._costs = costs * (1 - np.eye(len(acts)))

    def segments(
        self,
        times: NDArray[np.float64],
        end: float,
        scores: NDArray[np.float32],
        spacing: float = 0.0,
        arrival: float | None = None,
        doubt: NDArray[np.float64] | float = 0.0,
    ) -> list[Segment]:
        """The best labelling of one person's (T, classes) scores.

        Args:
            spacing: seconds between the frames in which their joints were found.
            arrival: when they came into view, if that was before `times`.
            doubt: live, by how much each frame's scores may yet fall. A last segment that may
                still become an alarm is then left out.
        """
        if spacing > self.settings.blind_spacing_seconds:
            return [Segment(float(times[0]), end, UNKNOWN, 0.0)]
        scores, edges = self.with_unknown(scores), np.append(times, end)
        stay = end - (times[0] if arrival is None else arrival)
        segments: list[Segment] = []
        last = 0
        for label, run in groupby(self._best_path(scores, np.diff(edges))):
            first, last = last, last + len(list(run))
            start, stop = float(edges[first]), float(edges[last])
            if self.labels[label] in self.spec.urgent:
                peak = float((scores[:, label] - doubt)[first:last].max())
                if not self._is_alarm(peak, stop - start, stay):
                    if stop == end and np.any(doubt):
                        break
                    label = self._unknown
            score = float(scores[first:last, label].mean())
            segments.append(Segment(start, stop, self.labels[label], score))
            if len(segments) > 1 and segments[-2].label == segments[-1].label:
                segments[-2:] = [_joined(*segments[-2:])]
            self._bridge_pause(segments)
        return segments

    def rate_warning(self, spacing: float) -> str | None:
        """What to say of joints that were found `spacing` seconds apart."""
        if spacing <= self.settings.doubtful_spacing_seconds:
            return None
        blind = spacing > self.settings.blind_spacing_seconds
        verdict = (
            "too low to judge an action" if blind else "so low that quick actions can be missed"
        )
        return f"its rate of {1 / spacing:.2g} frames a second is {verdict}"

    def with_unknown(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """(..., classes) to (..., labels). `unknown` wins where no class reaches the threshold."""
        scores = np.concatenate([scores, 0 * scores[..., :1]], -1)[..., : len(self.labels)]
        threshold = self.spec.threshold
        floor = np.where(scores.max(-1) < threshold, threshold, threshold / 2)
        scores[..., self._unknown] = np.maximum(scores[..., self._unknown], floor)
        return scores

    def main_segments(
        self, own: list[Segment], everyones: list[Segment], still: Collection[Segment] = ()
    ) -> list[Segment]:
        """The segments that give a video its label; `own` are the main person's.

        Anyone's urgent action comes first, then the main person's longest action, and a resting
        posture last. `unknown` counts as an action once it fills enough of the time, less the
        segments in which the person is `still`.
        """
        if urgent := [segment for segment in everyones if segment.label in self.spec.urgent]:
            return [max(urgent, key=lambda segment: segment.score)]
        own = [segment for segment in own if segment not in still] or own
        evidence = dict.fromkeys((segment.label for segment in own), 0.0)
        for segment in own:
            evidence[segment.label] += (segment.end - segment.start) * segment.score

        def rank(label: str) -> tuple[bool, float]:
            enough = self.settings.unknown_share * sum(evidence.values())
            brief = label == UNKNOWN and evidence[label] < enough
            return not (label in self.spec.resting or brief), evidence[label]

        label = max(evidence, key=rank)
        return [segment for segment in own if segment.label == label]

    def _best_path(self, scores: NDArray[np.float32], seconds: NDArray[np.float64]) -> list[int]:
        """The place in `labels` for each of the (T, labels) scores, which hold for `seconds`."""
        merit = np.zeros(len(self.labels))  # of the best history that ends in each label
        forerunners = []
        for gain in seconds.clip(1e-3)[:, None] * np.log(scores + self.settings.score_floor):
            routes = merit - self._costs  # (to, from)
            merit = routes.max(1) + gain
            forerunners.append(routes.argmax(1))
        path = [int(merit.argmax())]
        for best in forerunners[:0:-1]:
            path.append(int(best[path[-1]]))
        return path[::-1]

    def _is_alarm(self, peak: float, seconds: float, stay: float) -> bool:
        settings = self.settings
        return (
            peak >= settings.alarm_score
            and seconds >= settings.alarm_seconds
            and stay >= settings.alarm_stay_seconds
        )

    def _bridge_pause(self, segments: list[Segment]) -> None:
        if len(segments) < 3:
            return
        before, pause, after = segments[-3:]
        idle = (*self.spec.resting, UNKNOWN)
        brief = pause.label in idle and pause.end - pause.start < self.settings.pause_seconds
        if brief and before.label == after.label and after.label not in (*idle, *self.spec.urgent):
            segments[-3:] = [_joined(before, after)]


def _joined(before: Segment, after: Segment) -> Segment:
    return Segment(before.start, after.end, after.label, mean_score([before, after]))


def mean_score(segments: list[Segment]) -> float:
    seconds = [segment.end - segment.start + 1e-6 for segment in segments]
    return float(np.average([segment.score for segment in segments], weights=seconds))
