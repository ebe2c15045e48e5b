"""Gives the poses of successive frames their identities, by motion and by colour of clothes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pose.landmarker import Pose
from pose.layouts import MEDIAPIPE_33
from pose.sequence import SEEN
from pose.video import Image

MEMORY_SECONDS = 3.0  # someone unseen for longer comes back under a new id

# Log-odds of presence: clear people reach 6 to 9; figures seen in furniture and tiny, blurred
# people both 2 to 5. Such a figure must last, and not be much fainter than the others in view.
_CLEAR, _FAINT, _MUCH_FAINTER = 5.4, 3.3, 4.7
_LARGER, _MUCH_FAINTER_IF_LARGER = 1.25, 2.5  # being larger, it should be as clear
_CLEAR_EVIDENCE, _TRAVEL_EVIDENCE, _LASTING_SECONDS = 0.6, 0.6, 3.5
# A person under `_TINY` pixels tall is faint for a reason.
_TINY, _TINY_FAINT, _TINY_LASTING_SECONDS = 110, 2.2, 1.0
_TORSO = MEDIAPIPE_33.indices("*_shoulder *_hip")
_ANCHOR = MEDIAPIPE_33.indices("nose *_shoulder *_hip")
_HIPS = MEDIAPIPE_33.indices("*_hip")
_THIGHS = MEDIAPIPE_33.indices("*_hip *_knee")
_ALONG, _ACROSS = (a.ravel() for a in np.meshgrid(np.linspace(0.15, 0.85, 5), [0.2, 0.5, 0.8]))
_CHEST_POINTS = np.stack(
    [
        (1 - _ALONG) * _ACROSS,
        (1 - _ALONG) * (1 - _ACROSS),
        _ALONG * _ACROSS,
        _ALONG * (1 - _ACROSS),
    ],
    axis=1,
)
_THIGH_POINTS = np.array(
    [row for s in (0.2, 0.4, 0.6) for row in ((1 - s, 0, s, 0), (0, 1 - s, 0, s))]
)


@dataclass(frozen=True)
class Sighting:
    """One person in one frame."""

    pose: Pose
    colours: NDArray[np.float32]  # (2, 3) RGB of chest and thighs, 0 to 1; NaN out of the picture

    @classmethod
    def in_image(cls, image: Image, pose: Pose) -> Self:
        joints = pose.joints
        colours = np.full((2, 3), np.nan, np.float32)
        for part, points in enumerate(
            (_CHEST_POINTS @ joints[_TORSO], _THIGH_POINTS @ joints[_THIGHS])
        ):
            x, y = points[((points >= 0) & (points < image.shape[1::-1])).all(1)].astype(int).T
            if len(x) > 2:
                colours[part] = np.median(image[y, x], axis=0) / 255
        return cls(pose, colours)

    @property
    def place(self) -> NDArray[np.float32]:
        return np.asarray(self.pose.joints[_ANCHOR].mean(0))

    @property
    def clarity(self) -> float:
        """Log-odds that this is a person."""
        return math.log(self.pose.presence / max(1 - self.pose.presence, 1e-4))

    @property
    def size(self) -> float:
        """About the person's height in pixels, whatever the posture."""
        return 1.6 * self.pose.region.radius


@dataclass
class _Identity:
    last: Sighting
    time: float
    velocity: NDArray[np.float32]  # pixels a second
    colours: NDArray[np.float32]
    origin: NDArray[np.float32]
    travelled: bool = False  # which furniture has not
    seconds: float = 0.0  # in view
    hipless: float = 0.0  # those of them with only the upper body in view
    clarity: float = 0.0  # log-odds of presence, summed over those seconds
    bar: float = 0.0  # what it must exceed beside the others in view, summed alike

    def is_person(self, lasting_seconds: float = _LASTING_SECONDS) -> bool:
        faint = _FAINT
        if self.last.size < _TINY:
            faint, lasting_seconds = _TINY_FAINT, min(lasting_seconds, _TINY_LASTING_SECONDS)
        bar = max((faint - _TRAVEL_EVIDENCE * self.travelled) * self.seconds, self.bar)
        lasting = self.seconds > lasting_seconds and self.clarity > bar
        return lasting or self.clarity > _CLEAR * self.seconds + _CLEAR_EVIDENCE

    def mismatch(self, sighting: Sighting, time: float) -> float:
        """Below 1 where `sighting` could be this person."""
        gap, size = time - self.time, max(self.last.size, sighting.size)
        expected = self.last.place + self.velocity * min(gap, 1.0)
        reach = min(0.5 + 0.6 * gap, 1.0) * size
        distance = math.hypot(*(sighting.place - expected)) / reach
        growth = abs(math.log(sighting.size / self.last.size)) / math.log(4)
        unlike = np.abs(sighting.colours - self.colours).max(1)
        unlike = unlike[np.isfinite(unlike)]
        # From one frame to the next, place is proof enough; after a gap, clothes must agree too.
        clothes = (unlike.mean() if len(unlike) else 0.1) / (0.7 if gap < 0.25 else 0.35)
        return math.hypot(distance, growth, clothes)

    def update(self, sighting: Sighting, time: float, clearest: Sighting) -> None:
        gap = time - self.time
        share = min(1.0, gap / 0.3)
        self.velocity += share * ((sighting.place - self.last.place) / gap - self.velocity)
        blended = self.colours + min(1.0, gap) * (sighting.colours - self.colours)
        self.colours = np.where(np.isnan(blended), np.fmax(self.colours, sighting.colours), blended)
        self.travelled |= math.hypot(*(sighting.place - self.origin)) > 0.6 * sighting.size
        seconds = min(gap, 0.2)
        self.seconds += seconds
        self.hipless += seconds * bool((sighting.pose.confidence[_HIPS] < SEEN).all())
        self.clarity += sighting.clarity * seconds
        larger = sighting.size > _LARGER * clearest.size
        margin = _MUCH_FAINTER_IF_LARGER if larger else _MUCH_FAINTER
        self.bar += min(clearest.clarity - margin, _CLEAR) * seconds
        self.last, self.time = sighting, time


class Tracker:
    """Ids count up from 1 and are never reused.

    Attributes:
        confirmed: the ids that have been seen long and clearly enough to be people.
    """

    def __init__(self) -> None:
        self.confirmed: set[int] = set()
        self._identities: dict[int, _Identity] = {}
        self._fragments: dict[int, float] = {}  # seconds of those seen briefly and in part
        self._count = 0

    def forget(self) -> None:
        """Start a new shot, in which nobody is taken for someone from the last."""
        self._identities = {}

    def finish(self, duration: float) -> None:
        """Judge with hindsight. In a short shot, a quarter of its `duration` is long enough."""
        lasting = min(max(duration / 4, 0.5), _LASTING_SECONDS)
        self.confirmed |= {i for i, known in self._identities.items() if known.is_person(lasting)}
        # The networks can be sure of a head and shoulders in a hand that reaches in.
        self.confirmed -= {i for i, seconds in self._fragments.items() if seconds < lasting}
        self._fragments = {}

    def identify(self, sightings: list[Sighting], time: float) -> dict[int, Sighting]:
        known = {i: p for i, p in self._identities.items() if time - p.time <= MEMORY_SECONDS}
        ids = list(known)
        costs = np.array([[known[i].mismatch(s, time) for i in ids] for s in sightings])
        matches = _assign(costs.reshape(len(sightings), len(ids)))
        by_clarity = sorted(sightings, key=lambda sighting: -sighting.clarity)
        named = {}
        for row, sighting in enumerate(sightings):
            if row in matches:
                person = ids[matches[row]]
                known[person].update(sighting, time, by_clarity[0])
                if known[person].is_person():
                    self.confirmed.add(person)
                    self._note_fragment(person, known[person])
                elif known[person].seconds < _LASTING_SECONDS:  # a clear start can be a fluke
                    self.confirmed.discard(person)
            else:
                person = self._count = self._count + 1
                known[person] = _Identity(
                    sighting, time, np.zeros(2, np.float32), sighting.colours, sighting.place
                )
            named[person] = sighting
        self._identities = known
        return named

    def _note_fragment(self, person: int, identity: _Identity) -> None:
        self._fragments.pop(person, None)
        if identity.seconds < min(2 * identity.hipless, _LASTING_SECONDS):
            self._fragments[person] = identity.seconds


def _assign(costs: NDArray[np.float64]) -> dict[int, int]:
    """The cheapest pairing of rows with columns, among pairs that cost less than 1."""
    rows, columns = np.nonzero(costs < 1)
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        rows, columns = linear_sum_assignment(costs.clip(max=1))
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if costs[r, c] < 1}
