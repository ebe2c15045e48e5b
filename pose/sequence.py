"""The one type for joints over time."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pose.errors import InputError
from pose.layouts import Layout

SEEN = 0.15  # a joint with less confidence than this is taken as absent
MAX_GAP_SECONDS = 0.45  # movement is interpolated across shorter gaps only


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
        """From (M, T, V, C + 1) with confidence last. A joint with a NaN in it counts as unseen."""
        with np.errstate(over="ignore"):
            joints = np.asarray(joints, np.float32)
        joints = np.where(np.isfinite(joints).all(-1, keepdims=True), joints, np.float32(0))
        return cls(layout, joints[..., :-1], joints[..., -1].clip(0, 1), times, picture)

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
        known &= span <= MAX_GAP_SECONDS
        first, second = self.positions[:, before], self.positions[:, after]
        confidence = np.minimum(self.confidence[:, before], self.confidence[:, after])
        return replace(
            self,
            positions=first + (second - first) * share[:, None, None],
            confidence=confidence * known[:, None],
            times=times,
        )
