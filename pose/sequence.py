"""The one type for joints over time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pose.layouts import Layout
from pose.support.errors import InputError

SEEN = 0.15  # a joint with less confidence than this is taken as absent
MAX_GAP_SECONDS = 0.45  # movement is interpolated across shorter gaps only

# Some estimators' scores stray a little from 0 to 1. Depths stray further.
_LOWEST_SCORE, _HIGHEST_USUAL_SCORE = -0.02, 1.2

Sample = tuple[float, NDArray[np.float32]]  # seconds, and one person's (V, C + 1) joints


@dataclass(frozen=True)
class PoseSequence:
    """M people's V joints in T frames.

    Attributes:
        positions: (M, T, V, C) with C = 2 or 3, one unit on all axes; x right, y down, z away.
        confidence: (M, T, V) from 0 to 1. The position of a joint with 0 means nothing.
        times: (T,) seconds, increasing.
        picture: width and height of the picture, in the unit of `positions`, where it is known.
    """

    layout: Layout
    positions: NDArray[np.float32]
    confidence: NDArray[np.float32]
    times: NDArray[np.float64]
    picture: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        shape = self.positions.shape
        frames_and_joints = (*self.times.shape, len(self.layout.joints))
        if len(shape) != 4 or shape[1:3] != frames_and_joints or shape[3] not in (2, 3):
            raise InputError(
                f"positions of shape {shape} are not (people, {len(self.times)} frames, "
                f"{len(self.layout.joints)} joints, 2 or 3)"
            )
        if self.confidence.shape != shape[:3]:
            raise InputError(f"confidence of shape {self.confidence.shape} is not {shape[:3]}")
        if not all(np.isfinite(a).all() for a in (self.positions, self.confidence, self.times)):
            raise InputError("a position, confidence or time is not a finite number")
        if (np.diff(self.times) <= 0).any():
            raise InputError("the frame times do not increase")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | NDArray[np.bool_] | np.bool_) -> Self:
        return replace(
            self,
            positions=self.positions[:, frames],
            confidence=self.confidence[:, frames],
            times=self.times[frames],
        )

    @classmethod
    def from_joints(
        cls,
        layout: Layout,
        joints: NDArray[Any],
        times: NDArray[np.float64],
        picture: tuple[float, float] | None = None,
    ) -> Self:
        """From (M, T, V, C + 1) with confidence last, or from (M, T, V, 2); see `clean_joints`."""
        joints = clean_joints(joints)
        return cls(layout, joints[..., :-1], joints[..., -1], np.asarray(times, float), picture)

    @classmethod
    def from_samples(
        cls, layout: Layout, samples: Iterable[Sample], picture: tuple[float, float] | None = None
    ) -> Self:
        """One person's sequence."""
        times, joints = zip(*samples, strict=True)
        return cls.from_joints(layout, np.array([joints]), np.array(times), picture)

    @cached_property
    def spacing(self) -> float:
        """The usual seconds from one frame to the next, whatever frames are missing; 0 if unknown."""
        steps = np.sort(np.diff(self.times))
        return float(steps[len(steps) // 4]) if len(steps) else 0.0

    @property
    def longest_step(self) -> float:
        """Seconds between two frames, beyond which the time between them is a gap."""
        return max(MAX_GAP_SECONDS, 1.5 * self.spacing)

    def people(self) -> list[Self]:
        """Each person's own sequence, of the frames in which they are seen."""
        alone = (
            replace(self, positions=positions[None], confidence=confidence[None])
            for positions, confidence in zip(self.positions, self.confidence, strict=True)
        )
        return [person[person.confidence.any((0, 2))] for person in alone]

    def to_layout(self, layout: Layout) -> Self:
        joints = layout.convert(self.stacked(), self.layout)
        return self.from_joints(layout, joints, self.times, self.picture)

    def stacked(self) -> NDArray[np.float32]:
        """(M, T, V, C + 1) with confidence last."""
        return np.concatenate([self.positions, self.confidence[..., None]], -1)

    def at(self, times: NDArray[np.float64]) -> Self:
        """Interpolate linearly. In a long gap, or beyond the ends, confidence is 0."""
        tolerance = 1e-4
        before = (np.searchsorted(self.times, times + tolerance) - 1).clip(0)
        after = np.searchsorted(self.times, times - tolerance).clip(max=len(self) - 1)
        span = self.times[after] - self.times[before]
        share = ((times - self.times[before]) / span.clip(tolerance)).clip(0, 1).astype(np.float32)
        known = (self.times[0] - tolerance <= times) & (times <= self.times[-1] + tolerance)
        known &= span <= self.longest_step
        first, second = self.positions[:, before], self.positions[:, after]
        confidence = np.minimum(self.confidence[:, before], self.confidence[:, after])
        return replace(
            self,
            positions=first + (second - first) * share[:, None, None],
            confidence=confidence * known[:, None],
            times=times,
        )


def clean_joints(joints: ArrayLike) -> NDArray[np.float32]:
    """(..., C + 1) with confidence from 0 to 1, from the same or from bare x and y.

    A joint with a NaN in it is unseen, and so is a bare one at 0, 0.
    """
    with np.errstate(over="ignore"):
        values = np.asarray(joints, np.float32)
    if values.shape[-1] == 2:
        values = np.concatenate([values, values.any(-1, keepdims=True)], -1)
    values = np.where(np.isfinite(values).all(-1, keepdims=True), values, np.float32(0))
    scores = values[..., -1]
    if values.shape[-1] == 3 and not looks_like_confidence(scores):
        raise InputError(
            f"a joint's third value is its confidence, from 0 to 1, but these run from "
            f"{scores.min():.3g} to {scores.max():.3g}; for 3D, give x, y, z and confidence"
        )
    values[..., -1] = scores.clip(0, 1)
    return values


def looks_like_confidence(values: NDArray[Any]) -> bool:
    """As opposed to depth. NaNs and zeros say nothing."""
    high, positive = (values > _HIGHEST_USUAL_SCORE).sum(), (values > 0).sum()
    return bool(2 * high <= positive and not (values < _LOWEST_SCORE).any())
