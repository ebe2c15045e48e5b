"""Recognition frame by frame, with no look-ahead."""

import json
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pose.cuts import CutDetector
from pose.extractor import PoseExtractor, as_sequence
from pose.following import Follower
from pose.tracking import MEMORY_SECONDS, Tracker
from pose.video import Frame
from stgcn_app.models.spec import ModelSpec
from stgcn_app.recognition.result import top_scores
from stgcn_app.recognition.timeline import ALARM_SCORE, Timeline
from stgcn_app.recognition.windows import ABSENCE_SECONDS, Answer, sample

_SCORING_SECONDS = 0.19  # between looks at a person's last window
_WARM_UP_SECONDS = 0.55  # of movement, before the first label


@dataclass(frozen=True)
class Event:
    event: Literal["start", "end"]
    time: float
    person: int
    label: str
    score: float

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"time": round(self.time, 2), "score": round(self.score, 3)})


@dataclass(frozen=True)
class LivePerson:
    id: int
    joints: NDArray[np.float32]  # (33, 3) MediaPipe's joints: x and y in pixels, and confidence
    label: str | None = None  # None for the first half second
    score: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Update:
    frame: Frame
    captured: float  # by `time.monotonic`
    people: list[LivePerson]
    events: list[Event]


@dataclass
class _Watched:
    timeline: Timeline
    history: deque[tuple[float, NDArray[np.float32]]] = field(default_factory=deque)
    shown: LivePerson | None = None  # once the tracker believes in them
    scored_at: float | None = None

    def ending(self, time: float) -> list[Event]:
        person = self.shown
        return (
            [Event("end", time, person.id, person.label, person.score)]
            if person and person.label
            else []
        )


class LiveSession:
    def __init__(self, spec: ModelSpec, extractor: PoseExtractor, score: Answer) -> None:
        self._spec, self._extractor, self._answer = spec, extractor, score
        self._cuts, self._follower, self._tracker = CutDetector(), Follower(), Tracker()
        self._watched: dict[int, _Watched] = {}  # by the tracker's id, which phantoms use up too
        self._count = 0
        self._last: Update | None = None

    def step(self, frame: Frame, captured: float) -> Update:
        """Take in the next frame, which must be later than the last."""
        time, previous = frame.time, self._last
        if previous and time <= previous.frame.time:
            raise ValueError("frame times must increase")
        resized = previous and previous.frame.image.shape != frame.image.shape
        events = []
        if self._cuts.is_cut(frame.image) or resized:
            events += self._close_all()
            self._follower = Follower()
            self._tracker.forget()
        sightings = self._tracker.identify(self._extractor.sight(self._follower, frame), time)
        events += self._let_go(time)
        for key, sighting in sightings.items():
            if key not in self._watched:
                self._watched[key] = _Watched(Timeline(self._spec))
            watched = self._watched[key]
            joints = np.c_[sighting.pose.joints, sighting.pose.confidence]
            watched.history.append((time, joints))
            while watched.history[0][0] < time - self._spec.inputs.window - 0.5:
                watched.history.popleft()
            if watched.shown:
                watched.shown = replace(watched.shown, joints=joints)
            elif key in self._tracker.confirmed:
                self._count += 1
                watched.shown = LivePerson(self._count, joints)
        in_view = [watched for key in sightings if (watched := self._watched[key]).shown]
        for watched in in_view:
            events += self._score(watched, in_view, frame)
        self._last = Update(frame, captured, [w.shown for w in in_view if w.shown], events)
        return self._last

    def finish(self) -> Update | None:
        """The last frame again, with the events that end all open segments, if there are any."""
        events = self._close_all()
        return replace(self._last, people=[], events=events) if self._last and events else None

    def _close_all(self) -> list[Event]:
        events = [event for w in self._watched.values() for event in w.ending(w.history[-1][0])]
        self._watched.clear()
        return events

    def _let_go(self, time: float) -> list[Event]:
        """End the segments of those who have left. They keep their ids a little longer."""
        events = []
        for key, watched in list(self._watched.items()):
            last_seen = watched.history[-1]
            if time - last_seen[0] > ABSENCE_SECONDS:
                events += watched.ending(last_seen[0])
                shown = watched.shown and LivePerson(watched.shown.id, last_seen[1])
                self._watched[key] = _Watched(Timeline(self._spec), deque([last_seen]), shown)
            if time - last_seen[0] > MEMORY_SECONDS:
                del self._watched[key]
        return events

    def _score(self, watched: _Watched, in_view: list[_Watched], frame: Frame) -> list[Event]:
        time, inputs, history = frame.time, self._spec.inputs, watched.history
        if len(history) > 1 and history[1][0] - history[0][0] > ABSENCE_SECONDS:
            history.popleft()
        since = time - (history[0][0] if watched.scored_at is None else watched.scored_at)
        if not watched.shown or since < (
            _WARM_UP_SECONDS if watched.scored_at is None else _SCORING_SECONDS
        ):
            return []
        size = frame.image.shape[1], frame.image.shape[0]
        others = [
            as_sequence(w.history, size) for w in in_view if w is not watched and inputs.people > 1
        ]
        span = inputs.window * (1 - 1 / inputs.frames)
        span = span if inputs.timed else min(span, time - history[0][0])
        window = sample(
            as_sequence(history, size),
            others,
            np.linspace(time - span, time, inputs.frames),
            inputs,
        )
        scores = self._answer(window[None])[0, -1]
        timeline, watched.scored_at = watched.timeline, time
        timeline.advance(widened := timeline.with_unknown(scores), min(since, 0.3))
        label, score = timeline.labels[timeline.current], float(widened[timeline.current])
        if label in self._spec.urgent and label != watched.shown.label and score < ALARM_SCORE:
            return []
        events = []
        if label != watched.shown.label:
            events = [*watched.ending(time), Event("start", time, watched.shown.id, label, score)]
        best = top_scores(dict(zip(self._spec.classes, scores.tolist(), strict=True)))
        watched.shown = replace(watched.shown, label=label, score=score, scores=best)
        return events
