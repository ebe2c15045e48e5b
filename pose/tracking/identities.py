"""Gives the people of successive frames their ids, by motion and by colour of clothes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pose.tracking.settings import IdentitySettings
from pose.tracking.sightings import Sighting


@dataclass
class _Shot:
    lasting_seconds: float  # in view, that prove a doubtful figure; less once it has proved short
    last_time: float = -math.inf  # of the frame before the present one


class Identity:
    """One figure over time, and the evidence that it is a person."""

    def __init__(
        self, id: int, first: Sighting, time: float, shot: _Shot, settings: IdentitySettings
    ) -> None:
        self.id, self.time = id, time
        self.believed = first.clarity == math.inf  # on the evidence so far
        self._last, self._shot, self._settings = first, shot, settings
        self._velocity = np.zeros(2, np.float32)  # pixels a second
        self._colours, self._origin = first.colours, first.place
        self._travelled = False
        self._seconds = self._hipless_seconds = 0.0  # in view; those with only the upper body
        self._clarity = 0.0  # summed over those seconds
        self._bar = 0.0  # what it must exceed beside the others in view, summed alike
        self._seconds_as_fragment = math.inf  # how long it was believed in, if mostly hipless

    @property
    def believed_with_hindsight(self) -> bool:
        """The verdict once its shot has ended."""
        lasting = self._shot.lasting_seconds
        return (self.believed or self._is_person(lasting)) and self._seconds_as_fragment >= lasting

    def mismatch(self, sighting: Sighting, time: float) -> float:
        """Below 1 where `sighting` could be this figure."""
        settings, last, gap = self._settings, self._last, time - self.time
        expected = last.place + self._velocity * min(gap, settings.coasting_seconds)
        reach = settings.reach_heights + settings.reach_heights_a_second * gap
        reach = min(reach, settings.max_reach_heights) * max(last.height, sighting.height)
        distance = math.hypot(*(sighting.place - expected)) / reach
        growth = abs(math.log(sighting.height / last.height)) / math.log(settings.max_growth)
        unlike = np.abs(sighting.colours - self._colours).max(1)
        unlike = unlike[np.isfinite(unlike)]
        soon = gap < settings.next_frame_seconds or self.time == self._shot.last_time
        allowed = settings.next_frame_colour if soon else settings.later_colour
        clothes = (unlike.mean() if len(unlike) else settings.unknown_colour) / allowed
        return math.hypot(distance, growth, clothes)

    def update(self, sighting: Sighting, time: float, clearest: Sighting) -> None:
        settings, gap, colours = self._settings, time - self.time, self._colours
        velocity = (sighting.place - self._last.place) / gap
        self._velocity += min(1.0, gap / settings.speed_seconds) * (velocity - self._velocity)
        blended = colours + min(1.0, gap / settings.colour_seconds) * (sighting.colours - colours)
        self._colours = np.where(np.isnan(blended), np.fmax(colours, sighting.colours), blended)
        self._last, self.time = sighting, time
        self._weigh(min(gap, max(settings.sighting_seconds, time - self._shot.last_time)), clearest)

    def _weigh(self, seconds: float, clearest: Sighting) -> None:
        """Add the evidence of the last sighting, which stands for `seconds`."""
        settings, last = self._settings, self._last
        travel = math.hypot(*(last.place - self._origin))
        self._travelled |= travel > settings.travel_heights * last.height
        self._seconds += seconds
        self._hipless_seconds += seconds * last.hipless
        self._clarity += last.clarity * seconds
        larger = last.height > settings.larger * clearest.height
        margin = settings.much_fainter_if_larger if larger else settings.much_fainter
        self._bar += min(clearest.clarity - margin, settings.clear) * seconds
        if self._is_person(settings.lasting_seconds):
            is_fragment = self._hipless_seconds > settings.hipless_share * self._seconds
            self._seconds_as_fragment = self._seconds if is_fragment else math.inf
            self.believed = True
        elif self._seconds < settings.lasting_seconds:  # a clear start can be a fluke
            self.believed = False

    def _is_person(self, lasting_seconds: float) -> bool:
        settings, seconds = self._settings, self._seconds
        faint = settings.faint
        if self._last.height < settings.tiny_pixels:
            faint = settings.tiny_faint
            lasting_seconds = min(lasting_seconds, settings.tiny_lasting_seconds)
        bar = max((faint - settings.travel_clarity * self._travelled) * seconds, self._bar)
        lasting = seconds > lasting_seconds and self._clarity > bar
        return lasting or self._clarity > settings.clear * seconds + settings.clear_evidence


@dataclass(frozen=True)
class TrackedFrame:
    time: float
    starts_shot: bool
    people: dict[Identity, NDArray[np.float32]]  # (V, C + 1) joints, confidence last


class IdAssigner:
    """Its ids count up and are never reused. It remembers only who was lately in view."""

    def __init__(self, settings: IdentitySettings = IdentitySettings(), first_id: int = 1) -> None:
        self._settings = settings
        self._shot = _Shot(settings.lasting_seconds)
        self._known: dict[int, Identity] = {}
        self._highest = first_id - 1

    def identify(
        self, sightings: Sequence[Sighting], time: float, ids: Sequence[int | None] = ()
    ) -> list[Identity]:
        """Who each of a frame's sightings is. `ids` are those that their source gave them."""
        memory = self._settings.memory_seconds
        self._known = {i: known for i, known in self._known.items() if time - known.time <= memory}
        chosen = {row: id for row, id in enumerate(ids) if id is not None}
        self._highest = max([self._highest, *chosen.values()])
        rows = [row for row in range(len(sightings)) if row not in chosen]
        free = [known for known in self._known.values() if known.id not in chosen.values()]
        costs = np.array([[known.mismatch(sightings[row], time) for known in free] for row in rows])
        for row, column in _cheapest_pairs(costs.reshape(len(rows), len(free))):
            chosen[rows[row]] = free[column].id
        for row, sighting in enumerate(sightings):
            if row not in chosen:
                chosen[row] = self._highest = self._highest + 1
            if known := self._known.get(id := chosen[row]):
                known.update(sighting, time, max(sightings, key=lambda other: other.clarity))
            else:
                self._known[id] = Identity(id, sighting, time, self._shot, self._settings)
        self._shot.last_time = time
        return [self._known[chosen[row]] for row in range(len(sightings))]

    def end_shot(self, seconds: float) -> None:
        """Judge everyone who was in it with hindsight, and take nobody later for one of them."""
        settings = self._settings
        enough = max(settings.shot_share * seconds, settings.instant_seconds)
        self._shot.lasting_seconds = min(enough, settings.lasting_seconds)
        self._shot, self._known = _Shot(settings.lasting_seconds), {}


def _cheapest_pairs(costs: NDArray[np.float64]) -> list[tuple[int, int]]:
    """The cheapest pairing of rows with columns, among pairs that cost less than 1."""
    rows, columns = np.nonzero(costs < 1)
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        rows, columns = linear_sum_assignment(costs.clip(max=1))
    return [(int(r), int(c)) for r, c in zip(rows, columns, strict=True) if costs[r, c] < 1]
