"""How much of a person is in view, and how much they move."""

from itertools import pairwise

import numpy as np

from pose.sequence import SEEN, PoseSequence

# Limbs that range over this share of a figure's extent are acting; a still figure counts for little.
_ACTING_RANGE, _STILL_WEIGHT = 0.15, 0.05
_SPELL_SECONDS, _STILL_ACTIVITY = 1.2, 0.3


def prominence(track: PoseSequence) -> float:
    """The extent of the seen joints, summed over the seconds in view."""
    seen = track.confidence[..., None] > 0
    high = np.max(track.positions, 2, where=seen, initial=-np.inf)
    low = np.min(track.positions, 2, where=seen, initial=np.inf)
    seconds = np.diff(track.times, prepend=track.times[0] - 0.1).clip(max=track.longest_step)
    return float(((high - low).max(-1).clip(0) * seconds).sum())


def activity(track: PoseSequence) -> float:
    """1 for someone who acts, down to nearly 0 for a poster or a still bystander."""
    if not len(track):
        return _STILL_WEIGHT
    seen = track.confidence[0] >= SEEN
    steady = seen.mean(0) > 0.5  # joints that come and go would shift the others' middle
    points = track.positions[0][seen[:, steady].all(1)][:, steady]
    if not points.size:
        return _STILL_WEIGHT
    points = points - points.mean(1, keepdims=True)  # so that a hand-held camera moves nobody
    extent = float(np.median(np.ptp(points, axis=1).max(1))) or 1.0
    reach = np.ptp(np.percentile(points, (5, 95), axis=0), axis=0).max() / extent
    return float(np.clip((reach / _ACTING_RANGE) ** 2, _STILL_WEIGHT, 1))


def is_still(track: PoseSequence, start: float, end: float) -> bool:
    """Whether they hardly move for most of that time, whatever they do at its ends."""
    edges = np.linspace(start, end, 2 + int((end - start) / _SPELL_SECONDS))
    spells = (track[slice(*pair)] for pair in pairwise(np.searchsorted(track.times, edges)))
    return bool(np.median(list(map(activity, spells))) <= _STILL_ACTIVITY)


def lead_weight(track: PoseSequence) -> float:
    """The main person is the one for whom this is highest."""
    return activity(track) * prominence(track)
