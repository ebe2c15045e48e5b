"""Decides where to look in each frame: at the people already found, and now and then for more."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pose.landmarker import Landmarker, Points, Pose, Region, interpolation
from pose.layouts import MEDIAPIPE_33
from pose.searching import Look, Lookout, View
from pose.sequence import SEEN
from pose.video import Frame, Image

MAX_PEOPLE = 8

_PATIENCE_SECONDS = 1.25  # how long we keep looking where somebody vanished
_REAIM_ERROR = 0.25  # in radii: a region further off than this is measured again
_SEARCH_SIDE = 448  # twice the detector's input
_MIN_RADIUS, _FACELESS_RADIUS = 12, 70  # pixels: too small for any pose, and for the detector
# The network sees figures in furniture, but is seldom sure of them. Levels of its presence score:
_DOUBTED, _TRUSTED, _CERTAIN = 0.8, 0.93, 0.9995
_JITTER, _SLOW = 0.02, 0.35  # radii, and radii a second: about 0.4 m/s
_SKIPPED_SECONDS = 0.15
_CORE = MEDIAPIPE_33.indices("nose *_shoulder *_hip")
_BODY = [*_CORE, *MEDIAPIPE_33.indices("*_elbow *_wrist *_knee *_ankle")]


@dataclass(frozen=True)
class _Target:
    pose: Pose
    time: float
    velocity: Points  # pixels a second
    trust: float  # running mean of presence
    slow: bool = False  # whether no joint moved much in the last step

    def expected(self, time: float) -> Region:
        region = self.pose.region
        return Region(region.centre + self.velocity * min(time - self.time, 0.4), region.up)

    def moved_to(self, pose: Pose, time: float) -> _Target:
        velocity = (pose.region.centre - self.pose.region.centre) / (time - self.time)
        damped = 0.5 * velocity + 0.3 * self.velocity
        steps = np.linalg.norm(pose.joints - self.pose.joints, axis=1)[_BODY]
        moved = steps[pose.confidence[_BODY] >= SEEN].max(initial=0) / pose.region.radius
        slow = bool(moved < _JITTER + _SLOW * (time - self.time))
        return _Target(pose, time, damped, 0.75 * self.trust + 0.25 * pose.presence, slow)


class Follower:
    """Finds everyone's pose in successive frames of one shot. It keeps no identities.

    Args:
        opening: whether it starts with the shot, when nothing has been searched yet.
    """

    def __init__(self, opening: bool = True) -> None:
        self._targets: list[_Target] = []
        self._lookout = Lookout(opening)

    @property
    def headcount(self) -> int:
        """How many people it follows, or still waits for."""
        return len(self._targets)

    def can_skip(self, time: float) -> bool:
        """Whether everyone is so slow that their joints at `time` may be interpolated."""
        idle = [t.slow and time - t.time < _SKIPPED_SECONDS for t in self._targets]
        return bool(idle) and all(idle)

    def step(self, frame: Frame, landmarker: Landmarker) -> list[Pose]:
        measured: list[_Target] = []
        missed: list[_Target] = []
        for target in self._targets:
            if pose := _settle(landmarker, frame.image, target.expected(frame.time)):
                measured.append(target.moved_to(pose, frame.time))
            elif target.trust > _TRUSTED and frame.time - target.time < _PATIENCE_SECONDS:
                missed.append(target)
        found: list[_Target] = []
        for target in sorted(measured, key=lambda target: -target.pose.presence):
            if target.trust > _DOUBTED and not any(_repeats(target.pose, t.pose) for t in found):
                found.append(target)

        known = [target.pose for target in found]
        if look := self._lookout.next_look(frame, known):
            for pose in _newcomers(landmarker, frame.image, look, known):
                found.append(_Target(pose, frame.time, np.zeros(2, np.float32), pose.presence))
                missed = [t for t in missed if _offset(t.pose.region, pose.region) > 1]
        self._targets = found + missed
        return [target.pose for target in found]


def _newcomers(landmarker: Landmarker, image: Image, look: Look, known: list[Pose]) -> list[Pose]:
    people, count = list(known), -1
    while count < len(people) < MAX_PEOPLE:  # with each find painted out, others may show
        count = len(people)
        guesses = [look.guess] if look.guess and count == len(known) else []
        for region in _search(landmarker, image, look.view, people) + guesses:
            if len(people) == MAX_PEOPLE or any(_offset(region, p.region) < 0.3 for p in people):
                continue
            pose = _settle(landmarker, image, region, aims=3)
            bar = _TRUSTED if people else _DOUBTED
            if region is look.guess and (people or region.radius > _FACELESS_RADIUS):
                bar = _CERTAIN  # the detector has not vouched for it, and could have
            if pose and pose.presence >= bar and not any(_repeats(pose, p) for p in people):
                people.append(pose)
    return people[len(known) :]


def trace_back(
    landmarker: Landmarker, image: Image, known: list[Pose], later: list[Pose]
) -> list[Pose]:
    """Those of the next frame's poses, `later`, that were in `image` already but not `known`."""
    people = list(known)
    for after in later:
        if len(people) < len(later) and all(_offset(after.region, p.region) > 0.5 for p in people):
            pose = _settle(landmarker, image, after.region)
            if pose and pose.presence > _DOUBTED and not any(_repeats(pose, p) for p in people):
                people.append(pose)
    return people[len(known) :]


def _search(landmarker: Landmarker, image: Image, view: View, known: list[Pose]) -> list[Region]:
    """Who may be in `view`, with the `known` people painted out."""
    left, top, right, bottom = view
    part = image[top:bottom, left:right]
    zoom = _SEARCH_SIDE / max(part.shape)
    size = [max(1, round(side * zoom)) for side in part.shape[1::-1]]
    picture = cv2.resize(part, size, interpolation=interpolation(zoom)).astype(np.uint8, copy=False)
    corner, grey = np.array([left, top], np.float32), (128, 128, 128)
    for pose in known:
        outline = cv2.convexHull(((pose.joints - corner) * zoom).astype(np.int32))
        cv2.fillConvexPoly(picture, outline, grey)
        cv2.polylines(picture, [outline], True, grey, math.ceil(0.2 * pose.region.radius * zoom))
    return [Region(r.centre / zoom + corner, r.up / zoom) for r in landmarker.search(picture)]


def _settle(landmarker: Landmarker, image: Image, region: Region, aims: int = 2) -> Pose | None:
    """Measure `region`, and again while the person turns out to be badly framed in it."""
    pose = None
    for _ in range(aims):
        if not _MIN_RADIUS < region.radius < 8 * max(image.shape):
            break
        if not (better := landmarker.measure(image, region)):
            break
        pose, aimed, region = better, region, better.region
        if _offset(aimed, region) <= _REAIM_ERROR:
            break
    return pose if pose and pose.confidence[_CORE].any() else None


def _offset(a: Region, b: Region) -> float:
    """How far apart two regions are in place, or in size and turn, in radii."""
    distance = max(math.hypot(*(a.centre - b.centre)), 0.7 * math.hypot(*(a.up - b.up)))
    return distance / max(a.radius, b.radius)


def _same_person(a: Points, b: Points) -> bool:
    """Whether two skeletons share a head, or lie on one another."""
    apart = np.linalg.norm(a[_CORE] - b[_CORE], axis=1)
    size = max(np.linalg.norm(np.ptp(joints[_CORE], axis=0)) for joints in (a, b))
    return bool(apart[0] < 0.15 * size or apart.mean() < 0.3 * size)


def _repeats(pose: Pose, other: Pose) -> bool:
    """Whether `pose` is `other` again, or a doubtful figure made out of a part of them."""
    if _same_person(pose.joints, other.joints):
        return True
    if pose.presence > _CERTAIN:
        return False
    outline, margin = cv2.convexHull(other.joints), 0.1 * other.region.radius
    depths = [cv2.pointPolygonTest(outline, joint, True) for joint in pose.joints[_CORE].tolist()]
    return sum(depth > -margin for depth in depths) >= len(_CORE) - 1
