"""Ids for people whose joints another estimator has found."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pose.axes import UpVote, turned
from pose.layouts import Layout
from pose.sequence import clean_joints
from pose.support.errors import InputError
from pose.tracking.identities import IdAssigner, TrackedFrame
from pose.tracking.sightings import Sighting


class JointsTracker:
    """Takes a frame's people at a time, and keeps the ids that come with them."""

    def __init__(self, layout: Layout, first_id: int = 1) -> None:
        self.layout, self._ids = layout, IdAssigner(first_id=first_id)
        self._vote = UpVote(layout)
        self._channels: int | None = None

    def push(
        self, joints: ArrayLike, time: float, ids: Iterable[Any] | None = None
    ) -> TrackedFrame:
        """`joints` is (people, V, C + 1), or (people, V, 2). One person needs no first axis."""
        people = self._checked(joints)
        if people.shape[-1] == 4:  # y points down in pictures, but there is no such custom in 3D
            self._vote.add(people)
            people = turned(people, self._vote.up)
        numbers = _whole_numbers(ids, len(people))
        present = np.flatnonzero(people[..., -1].any(1))
        sightings = [Sighting.of_joints(people[row]) for row in present]
        identities = self._ids.identify(sightings, time, [numbers[row] for row in present])
        return TrackedFrame(time, False, dict(zip(identities, people[present], strict=True)))

    def _checked(self, joints: ArrayLike) -> NDArray[np.float32]:
        count = len(self.layout.joints)
        try:
            people = np.asarray([] if joints is None else joints, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"the joints are not an array of numbers: {error}") from error
        if not people.size:
            return np.zeros((0, count, 3), np.float32)
        if people.ndim not in (2, 3) or people.shape[-2] != count or not 2 <= people.shape[-1] <= 4:
            raise InputError(
                f"joints of shape {people.shape} are not (people, {count} joints of "
                f"{self.layout.name}, 2 to 4 values)"
            )
        if self._channels not in (None, people.shape[-1]):
            raise InputError(f"a joint had {self._channels} values, and now has {people.shape[-1]}")
        cleaned = clean_joints(people.reshape(-1, *people.shape[-2:]))
        self._channels = people.shape[-1]
        return cleaned


def _whole_numbers(ids: Iterable[Any] | None, people: int) -> list[int | None]:
    if ids is None:
        return [None] * people
    try:
        numbers = [None if id is None else int(id) for id in ids]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the ids are not a list of whole numbers: {error}") from error
    named = [number for number in numbers if number is not None]
    if len(numbers) != people or len(set(named)) < len(named):
        raise InputError(f"{people} people need as many different ids, not {numbers}")
    return numbers
