"""Recognition frame by frame, with no look-ahead: of pictures, or of joints from elsewhere."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pose import InputError, Layout, PoseSequence
from pose.estimators import Estimator
from pose.tracking.identities import Identity, TrackedFrame
from pose.tracking.joints import JointsTracker
from pose.tracking.tracker import PeopleTracker
from pose.video import Frame, time_slot
from stgcn_app.files.layout_file import load_layout
from stgcn_app.recognition.live_track import LiveTrack, Reading
from stgcn_app.recognition.settings import LiveSettings
from stgcn_app.recognition.timeline import Timeline
from stgcn_app.recognition.windows import WindowFunction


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
    joints: NDArray[np.float32]  # (V, C + 1), confidence last; from pictures, MediaPipe's 33
    label: str | None = None  # None at first, for up to a second
    score: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Update:
    people: list[LivePerson]
    events: list[Event]


@dataclass(frozen=True)
class FrameUpdate(Update):
    frame: Frame
    captured: float  # by `time.monotonic`


class Session:
    """The state of one stream. It serves one thread at a time, and takes one kind of input."""

    def __init__(
        self,
        timeline: Timeline,
        score: WindowFunction,
        estimator: Callable[[], Estimator],
        settings: LiveSettings = LiveSettings(),
    ) -> None:
        self._timeline, self._score, self._settings = timeline, score, settings
        self._estimator = estimator  # asked for only if pictures come
        self._start()

    def _start(self) -> None:
        self._tracker: PeopleTracker | JointsTracker | None = None
        self._picture: tuple[float, float] | None = None
        self._time = -math.inf
        self._tracks: dict[Identity, LiveTrack] = {}
        self._numbers: WeakKeyDictionary[Identity, int] = WeakKeyDictionary()  # the ids shown
        self._count = 0
        self._people: dict[Identity, LivePerson] = {}

    def push(self, image: ArrayLike, time: float) -> FrameUpdate:
        """Take in the next picture: (height, width, 3) RGB of uint8, at `time` in seconds."""
        captured, frame = monotonic(), Frame(float(time), np.ascontiguousarray(image))
        shape = frame.image.shape
        if frame.image.dtype != np.uint8 or len(shape) != 3 or shape[2] != 3 or not all(shape):
            raise InputError(
                "a frame must be an RGB array of uint8 with the shape (height, width, 3)"
            )
        self._check_time(frame.time)
        self._tracker = self._tracker or PeopleTracker(self._estimator())
        if not isinstance(self._tracker, PeopleTracker):
            raise InputError("this session takes joints; start another for pictures")
        # Only the frames that a file would give are tracked, so that both find the same poses.
        rate, events = self._timeline.spec.inputs.rate, []
        is_due = not self._picture or time_slot(frame.time, rate) > time_slot(self._time, rate)
        self._picture, self._time = (shape[1], shape[0]), frame.time
        if is_due:
            events = self._advance(self._tracker.push(frame))
        else:
            for identity, joints in self._tracker.glance(frame).items():
                if identity in self._people:
                    self._people[identity] = replace(self._people[identity], joints=joints)
        return FrameUpdate(list(self._people.values()), events, frame, captured)

    def push_joints(
        self,
        joints: ArrayLike,
        time: float,
        layout: Layout | str,
        ids: Iterable[Any] | None = None,
        size: tuple[float, float] | None = None,
    ) -> Update:
        """Take in the next frame's people from another pose estimator.

        Args:
            joints: (people, V, 3) of x, y and confidence; or with x and y alone; or (people, V, 4)
                of x, y, z and confidence. One unit serves all axes.
            ids: a whole number for each person. Without them, people are told apart by place.
            size: the picture's width and height, which only imported models need.
        """
        self._check_time(time := float(time))
        layout = load_layout(layout) if isinstance(layout, str) else layout
        tracker = self._tracker or JointsTracker(layout)
        if not isinstance(tracker, JointsTracker) or tracker.layout != layout:
            raise InputError("this session takes pictures, or another layout; start a new one")
        frame = tracker.push(joints, time, ids)
        for person in [p for identity, p in frame.people.items() if identity not in self._numbers]:
            self._timeline.spec.inputs.check_source(layout, person.shape[-1] - 1)
        self._tracker, self._picture, self._time = tracker, size, time
        self._numbers.update((identity, identity.id) for identity in frame.people)
        events = self._advance([frame])
        return Update(list(self._people.values()), events)

    def finish(self) -> Update:
        """End every open segment. The session can then take a new stream."""
        events = []
        if isinstance(self._tracker, PeopleTracker):
            events += self._advance(self._tracker.finish(self._time))
        events += self._let_go(list(self._tracks))
        self._start()
        return Update([], events)

    def _check_time(self, time: float) -> None:
        if not self._time < time < math.inf:
            raise InputError(f"frame times must increase, but {time} s follows {self._time} s")

    def _advance(self, frames: list[TrackedFrame]) -> list[Event]:
        events = []
        for frame in frames:
            since = (
                math.inf
                if frame.starts_shot
                else frame.time - self._timeline.settings.absence_seconds
            )
            events += self._let_go(
                [i for i, track in self._tracks.items() if track.last_seen < since]
            )
            for identity, joints in frame.people.items():
                if identity not in self._tracks:
                    self._tracks[identity] = LiveTrack(
                        self._timeline, self._score, self._settings, frame.time
                    )
                self._tracks[identity].add(frame.time, joints)
                if identity.believed:
                    self._number(identity)
            shown = {i: joints for i, joints in frame.people.items() if i in self._numbers}
            for identity in shown:
                if self._tracks[identity].is_due:
                    events += self._read(identity, shown, ended=False)
            self._people = {
                who: LivePerson(self._numbers[who], joints, **vars(self._tracks[who].reading))
                for who, joints in shown.items()
            }
        return events

    def _let_go(self, gone: list[Identity]) -> list[Event]:
        """End the segments of those who have left, after a last look for an alarm."""
        events = []
        for identity in gone:
            if identity.believed_with_hindsight:
                events += self._read(
                    identity, [i for i in self._tracks if i in self._numbers], ended=True
                )
            events += self._events("end", identity, self._tracks[identity].reading)
        for identity in gone:
            del self._tracks[identity]
        return events

    def _read(self, identity: Identity, everyone: Iterable[Identity], ended: bool) -> list[Event]:
        track, before = self._tracks[identity], self._tracks[identity].reading
        pairs = self._timeline.spec.inputs.people > 1
        others = [self._sequence(other) for other in everyone if pairs and other is not identity]
        track.read(self._sequence(identity), others, identity.believed_with_hindsight, ended)
        if track.reading.label == before.label:
            return []
        return self._events("end", identity, before) + self._events(
            "start", identity, track.reading
        )

    def _sequence(self, identity: Identity) -> PoseSequence:
        assert self._tracker
        return PoseSequence.from_samples(
            self._tracker.layout, self._tracks[identity].samples, self._picture
        )

    def _events(
        self, kind: Literal["start", "end"], identity: Identity, reading: Reading
    ) -> list[Event]:
        if reading.label is None:
            return []
        time = self._tracks[identity].last_seen
        return [Event(kind, time, self._number(identity), reading.label, reading.score)]

    def _number(self, identity: Identity) -> int:
        """People are numbered as they are believed in, so that phantoms use up no ids."""
        if identity not in self._numbers:
            self._numbers[identity] = self._count = self._count + 1
        return self._numbers[identity]
