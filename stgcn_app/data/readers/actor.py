"""Who a take is of: the one who acts, put together from the pieces in which they were tracked."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pose import PoseSequence
from pose.activity import lead_weight, prominence
from pose.sequence import SEEN

_LONGEST_GAP, _LONGEST_OVERLAP = 3.0, 0.35  # seconds between two pieces of one person
_NEAR, _SPEED = 0.8, 0.5  # body extents between their ends, and how many more for each second


def find_actor(tracks: Iterable[PoseSequence], at_rest: bool = False) -> PoseSequence:
    """Of at least one track. In a take of someone `at_rest`, moving is no sign of being meant."""
    people: list[PoseSequence] = []
    for piece in sorted(tracks, key=lambda track: track.times[0]):
        leaps = [_leap(person, piece) for person in people]
        if min(leaps, default=np.inf) <= 1:
            nearest = int(np.argmin(leaps))
            people[nearest] = _continued(people[nearest], piece)
        else:
            people.append(piece)
    return max(people, key=prominence if at_rest else lead_weight)


def _leap(before: PoseSequence, after: PoseSequence) -> float:
    """From the end of one track to the start of the other, as a share of what one person can do."""
    gap = after.times[0] - before.times[-1]
    ends = _seen_joints(before, -1), _seen_joints(after, 0)
    follows = before.times[0] < after.times[0] and before.times[-1] < after.times[-1]
    if not (follows and -_LONGEST_OVERLAP <= gap <= _LONGEST_GAP and all(map(len, ends))):
        return np.inf
    extent = max(float(np.ptp(joints, axis=0).max()) for joints in ends) or 1.0
    distance = float(np.linalg.norm(ends[0].mean(0) - ends[1].mean(0)))
    return distance / extent / (_NEAR + _SPEED * max(gap, 0))


def _seen_joints(track: PoseSequence, frame: int) -> NDArray[np.float32]:
    return track.positions[0, frame][track.confidence[0, frame] >= SEEN]


def _continued(before: PoseSequence, after: PoseSequence) -> PoseSequence:
    before = before[before.times < after.times[0]]
    return replace(
        before,
        positions=np.concatenate([before.positions, after.positions], 1),
        confidence=np.concatenate([before.confidence, after.confidence], 1),
        times=np.concatenate([before.times, after.times]),
    )
