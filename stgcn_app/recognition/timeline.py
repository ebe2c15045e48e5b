"""From noisy scores to steady labels, for files and live video alike."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from stgcn_app.models.spec import UNKNOWN, ModelSpec

ALARM_SCORE = 0.75  # an urgent class must reach this at some moment

# Log-odds, summed over seconds, that a change of label must earn. People seldom go straight from
# one action to another, so that costs more than to or from rest, or into something urgent.
_SWITCH_COST, _ACTION_SWITCH_COST = 0.6, 1.2
_FLOOR = 0.02  # no single frame rules a label out
# Too little to raise an alarm on: of the action, and of the person.
_GLIMPSE_SECONDS, _BRIEF_STAY_SECONDS = 0.45, 1.25
_PAUSE_SECONDS = 2.0  # a shorter rest between two bouts of one action belongs to it


@dataclass(frozen=True)
class Segment:
    """What one person did from `start` to `end`, in seconds, with its mean score."""

    start: float
    end: float
    label: str
    score: float


class Timeline:
    """The Viterbi algorithm over one person's labels: a model's classes, and `unknown`."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self.labels = spec.classes if UNKNOWN in spec.classes else (*spec.classes, UNKNOWN)
        self._unknown = self.labels.index(UNKNOWN)
        self._merit = np.zeros(len(self.labels))  # of the best history that ends in each label
        acts = np.isin(self.labels, (*spec.resting, *spec.urgent), invert=True)
        direct = np.outer(acts, acts) & bool(spec.resting)
        self._costs = np.where(direct, _ACTION_SWITCH_COST, _SWITCH_COST) * (1 - np.eye(len(acts)))

    @property
    def current(self) -> int:
        """The place in `labels` of the best label now."""
        return int(self._merit.argmax())

    def with_unknown(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """(..., classes) to (..., labels). `unknown` wins where no class reaches the threshold."""
        scores = np.concatenate([scores, 0 * scores[..., :1]], -1)[..., : len(self.labels)]
        threshold = self._spec.threshold
        floor = np.where(scores.max(-1) < threshold, threshold, threshold / 2)
        scores[..., self._unknown] = np.maximum(scores[..., self._unknown], floor)
        return scores

    def advance(self, scores: NDArray[np.float32], seconds: float) -> NDArray[np.intp]:
        """Take in (labels,) scores that hold for `seconds`. Returns each label's best forerunner."""
        routes = self._merit - self._merit.max() - self._costs  # (to, from)
        self._merit = routes.max(1) + seconds * np.log(scores + _FLOOR)
        return routes.argmax(1)

    def segments(
        self, times: NDArray[np.float64], end: float, scores: NDArray[np.float32]
    ) -> list[Segment]:
        """The best labelling, with hindsight, of (T, classes) scores."""
        scores, edges = self.with_unknown(scores), np.append(times, end)
        steps = [
            self.advance(row, max(s, 1e-3)) for row, s in zip(scores, np.diff(edges), strict=True)
        ]
        path = [self.current]
        for forerunners in steps[:0:-1]:
            path.append(int(forerunners[path[-1]]))
        segments: list[Segment] = []
        first = 0
        for label, run in groupby(reversed(path)):
            last = first + len(list(run))
            score = float(scores[first:last, label].mean())
            name = self.labels[label]
            if name in self._spec.urgent and (
                scores[first:last, label].max() < ALARM_SCORE
                or edges[last] - edges[first] < _GLIMPSE_SECONDS
                or end - times[0] < _BRIEF_STAY_SECONDS
            ):
                name, score = UNKNOWN, float(scores[first:last, self._unknown].mean())
            segments.append(Segment(float(edges[first]), float(edges[last]), name, score))
            if len(segments) > 1 and segments[-2].label == name:
                segments[-2:] = [_joined(*segments[-2:])]
            self._bridge_pause(segments)
            first = last
        return segments

    def _bridge_pause(self, segments: list[Segment]) -> None:
        if len(segments) < 3:
            return
        before, pause, after = segments[-3:]
        roles = (*self._spec.resting, *self._spec.urgent, UNKNOWN)
        idle = (
            pause.label in (*self._spec.resting, UNKNOWN)
            and pause.end - pause.start < _PAUSE_SECONDS
        )
        if idle and before.label == after.label and after.label not in roles:
            segments[-3:] = [_joined(before, after)]


def _joined(before: Segment, after: Segment) -> Segment:
    return Segment(before.start, after.end, after.label, mean_score([before, after]))


def mean_score(segments: list[Segment]) -> float:
    seconds = [segment.end - segment.start + 1e-6 for segment in segments]
    return float(np.average([segment.score for segment in segments], weights=seconds))


def main_segments(own: list[Segment], everyones: list[Segment], spec: ModelSpec) -> list[Segment]:
    """The segments that give a video its label; `own` are the main person's.

    Anyone's urgent action comes first, then the main person's longest action, and a resting
    posture last. `unknown` counts as an action once it fills a quarter of the time.
    """
    if urgent := [segment for segment in everyones if segment.label in spec.urgent]:
        return [max(urgent, key=lambda segment: segment.score)]
    evidence = dict.fromkeys((segment.label for segment in own), 0.0)
    for segment in own:
        evidence[segment.label] += (segment.end - segment.start) * segment.score

    def rank(label: str) -> tuple[bool, float]:
        brief = label == UNKNOWN and evidence[label] < 0.25 * sum(evidence.values())
        return not (label in spec.resting or brief), evidence[label]

    label = max(evidence, key=rank)
    return [segment for segment in own if segment.label == label]
