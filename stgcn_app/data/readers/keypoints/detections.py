"""What every keypoint format comes down to, and the one way from there to a `Recording`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout, PoseSequence, Recording
from pose.axes import UpVote, turned
from pose.layouts import MEDIAPIPE_33
from pose.sequence import SEEN, clean_joints, looks_like_confidence
from pose.tracking.joints import JointsTracker
from stgcn_app.data.clips import Hints

_SHARES = (-0.25, 1.5)  # most coordinates lie here if they are shares of the picture's sides
_LEAP_HEIGHTS, _LEAP_SHARE = 0.6, 0.1  # nobody moves so far between so many of their frames


@dataclass(frozen=True)
class Detections:
    """A row for each person in each frame, in any order.

    Attributes:
        joints: (N, V, C + 1) as `as_joints` gives them, in the file's own axes and unit.
        frames: (N,) frame numbers.
        ids: (N,) track ids; -1 where there is none.
        times: (N,) seconds, where the file has them.
        in_picture: whether the format itself says that y points down.
    """

    joints: NDArray[np.float32]
    layout: Layout
    frames: NDArray[np.int64]
    ids: NDArray[np.int64]
    times: NDArray[np.float64] | None = None
    in_picture: bool = False

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        times = None if self.times is None else self.times[rows]
        return replace(
            self,
            joints=self.joints[rows],
            frames=self.frames[rows],
            ids=self.ids[rows],
            times=times,
        )


def as_joints(values: NDArray[Any], axes: str = "") -> NDArray[np.float32]:
    """(N, V, C + 1) from (N, V, 2 to 4) values. A joint that is all zeros, or has a NaN, is unseen.

    `axes` names the values, with `c` for confidence. Unnamed, a third is confidence if it can be.
    """
    if not axes:
        with_confidence = values.shape[-1] == 3 and looks_like_confidence(values[..., 2])
        axes = "xyc" if with_confidence else "xyzc"[: values.shape[-1]]
    positions = values[..., : len(axes.removesuffix("c"))]
    placed = positions.any(-1) & (positions[..., :2] != -1).any(-1)
    confidence = values[..., -1] if "c" in axes else np.ones(placed.shape)
    if not np.nan_to_num(confidence).any():  # some exporters leave the column unfilled
        confidence = np.ones(placed.shape)
    elif np.nanmedian(confidence[confidence != 0]) > 10:
        confidence = confidence / 100
    return clean_joints(
        np.concatenate([positions, (confidence.clip(0, 1) * placed)[..., None]], -1)
    )


def to_recording(found: Detections, hints: Hints, notes: tuple[str, ...] = ()) -> Recording:
    """Its warning holds the `notes`, and says what had to be assumed."""
    if not len(found.frames):
        return Recording.of({}, 0.0)
    said = list(notes)
    times = found.times
    if times is None:
        rate, guess = hints.rate()
        times, said = found.frames / rate, [*said, *filter(None, [guess])]
    times = times - times.min()
    moments = np.unique(times)
    duration = float(moments[-1] + (np.median(np.diff(moments)) if len(moments) > 1 else 0.1))
    frame_rate = float(np.ptp(found.frames) / moments[-1]) if moments[-1] else None
    first_frame = int(found.frames.min())
    found = replace(found, times=times)[np.lexsort([times])]
    found = found[found.joints[..., -1].any(1)]
    joints, picture = _in_our_axes(found, hints, said)
    assert found.times is not None
    tracks = {}
    for person, rows in _rows_by_person(replace(found, joints=joints)).items():
        if (repeated := np.flatnonzero(np.diff(found.times[rows]) == 0)).size:
            raise InputError(f"person {person} is in frame {found.frames[rows[repeated[0]]]} twice")
        tracks[person] = PoseSequence.from_joints(
            found.layout, joints[None, rows], found.times[rows], picture
        )
    recording = Recording.of(tracks, duration, "; ".join(said) or None)
    return replace(recording, frame_rate=frame_rate, first_frame=first_frame)


def leaps(joints: NDArray[np.float32]) -> bool:
    """Whether successive rows of (N, V, C + 1) often lie too far apart to be one person."""
    joints = joints[(joints[..., -1] >= SEEN).sum(1) > 2]
    points = np.where(joints[..., -1:] >= SEEN, joints[..., :2], np.nan)
    heights = (np.nanmax(points, 1) - np.nanmin(points, 1)).max(1)
    steps = np.linalg.norm(np.diff(np.nanmean(points, 1), axis=0), axis=1)
    far = steps > _LEAP_HEIGHTS * np.minimum(heights[1:], heights[:-1])
    return bool(far.sum() > max(2, _LEAP_SHARE * len(far)))


def _in_our_axes(
    found: Detections, hints: Hints, said: list[str]
) -> tuple[NDArray[np.float32], tuple[float, float] | None]:
    """The joints with y down and one unit on all axes, and the picture's size in that unit."""
    joints, up = found.joints, hints.up or "-y"
    if not (hints.up or found.in_picture):
        (vote := UpVote(found.layout)).add(joints)
        if (up := vote.up) != "-y":
            said.append(f"going by the bodies, its {up} axis is taken to point up (--up)")
    if up == "z" and joints.shape[-1] == 3:
        raise InputError("--up z needs 3D joints")
    points = joints[joints[..., -1] >= SEEN][:, :2]
    low, high = np.percentile(points, (10, 90)) if len(points) else (-np.inf, np.inf)
    # Metres can be as small, but they have a depth that a picture's shares lack.
    is_flat = joints.shape[-1] == 3 or found.layout == MEDIAPIPE_33
    shares = is_flat and _SHARES[0] < low and high < _SHARES[1] and up != "z"
    joints = turned(joints, up)
    if is_flat:  # MediaPipe's depth is too rough to use
        joints = joints[..., [0, 1, -1]]
    if not shares:
        return joints, hints.size
    if not hints.size:
        said.append("its x and y are shares of a picture, which is taken to be square (--size)")
    width, height = hints.size or (1, 1)
    return joints * np.float32([width, height, 1]), (width, height)


def _rows_by_person(found: Detections) -> dict[int, NDArray[np.int64]]:
    """`found` is in the order of time. Rows with no id are told apart by place."""
    assert found.times is not None
    ids = found.ids.copy()
    if (ids < 0).all() and np.diff(found.times).all() and not leaps(found.joints):
        ids[:] = 1
    elif (ids < 0).any():
        tracker = JointsTracker(found.layout, first_id=int(ids.max(initial=0)) + 1)
        for rows in np.split(np.arange(len(ids)), np.flatnonzero(np.diff(found.times)) + 1):
            known = [None if id < 0 else id for id in ids[rows]]
            frame = tracker.push(found.joints[rows][..., [0, 1, -1]], found.times[rows[0]], known)
            ids[rows] = [identity.id for identity in frame.people]
    people = defaultdict(list)
    for row, id in enumerate(ids.tolist()):
        people[id].append(row)
    return {id: np.array(people[id]) for id in sorted(people)}
