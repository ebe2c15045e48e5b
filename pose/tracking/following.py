"""Decides where to look in each frame: at the people already found, and now and then for more."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pose.estimators import Estimator, Points, Pose, Region
from pose.sequence import SEEN
from pose.tracking.searching import Search, SearchPlanner, View
from pose.tracking.settings import TrackingSettings
from pose.video import Frame, Image
from pose.video.scaling import scaled

_BODY = "nose *_shoulder *_hip *_elbow *_wrist *_knee *_ankle"
_GREY = (128, 128, 128)


@dataclass(frozen=True)
class _Target:
    """Somebody who is followed, as last seen."""

    pose: Pose
    time: float
    velocity: Points  # pixels a second
    trust: float  # running mean of presence
    slow: bool = False  # whether no joint moved much in the last step


class PoseFinder:
    """Finds everyone's pose in successive frames of one shot. It keeps no identities.

    Args:
        opening: whether it starts with the shot, when nothing has been searched yet.
    """

    def __init__(self, estimator: Estimator, settings: TrackingSettings, opening: bool) -> None:
        self._estimator, self._settings = estimator, settings.following
        self._planner = SearchPlanner(settings.search, opening)
        self._targets: list[_Target] = []

    @property
    def headcount(self) -> int:
        """How many people it follows, or still waits for."""
        return len(self._targets)

    def can_skip(self, time: float) -> bool:
        """Whether everyone is so slow that their joints at `time` may be interpolated."""
        idle = [t.slow and time - t.time < self._settings.skipped_seconds for t in self._targets]
        return bool(idle) and all(idle)

    def find(self, frame: Frame) -> list[Pose]:
        """Everyone in the next frame."""
        settings = self._settings
        measured: list[_Target] = []
        missed: list[_Target] = []
        for target in self._targets:
            unseen, last = frame.time - target.time, target.pose.region
            centre = last.centre + target.velocity * min(unseen, settings.coasting_seconds)
            if pose := self._settle(frame.image, Region(centre, last.up), settings.aims):
                measured.append(self._moved(target, pose, frame.time))
            elif target.trust > settings.trusted and unseen < settings.patience_seconds:
                missed.append(target)
        found: list[_Target] = []
        for target in sorted(measured, key=lambda target: -target.pose.presence):
            others = [other.pose for other in found]
            if target.trust > settings.doubted and self._is_new(target.pose, others):
                found.append(target)

        known = [target.pose for target in found]
        if search := self._planner.next_search(frame, known):
            for pose in self._newcomers(frame.image, search, known):
                found.append(_Target(pose, frame.time, np.zeros(2, np.float32), pose.presence))
                near = settings.returned_radii
                missed = [t for t in missed if self._offset(t.pose.region, pose.region) > near]
        self._targets = found + missed
        return [target.pose for target in found]

    def trace_back(self, image: Image, known: list[Pose], later: list[Pose]) -> list[Pose]:
        """Those of the next frame's poses, `later`, that were in `image` already but not `known`."""
        people, settings = list(known), self._settings
        for after in later:
            offsets = (self._offset(after.region, pose.region) for pose in people)
            if len(people) < len(later) and all(o > settings.next_frame_radii for o in offsets):
                pose = self._settle(image, after.region, settings.aims)
                if pose and pose.presence > settings.doubted and self._is_new(pose, people):
                    people.append(pose)
        return people[len(known) :]

    def _moved(self, target: _Target, pose: Pose, time: float) -> _Target:
        settings, seconds, body = self._settings, time - target.time, pose.indices(_BODY)
        velocity = (pose.region.centre - target.pose.region.centre) / seconds
        velocity = settings.new_speed_share * velocity + settings.old_speed_share * target.velocity
        steps = np.linalg.norm(pose.joints - target.pose.joints, axis=1)[body]
        moved = steps[pose.confidence[body] >= SEEN].max(initial=0) / pose.region.radius
        slow = bool(moved < settings.jitter_radii + settings.slow_radii_a_second * seconds)
        trust = settings.trust_memory * target.trust + (1 - settings.trust_memory) * pose.presence
        return _Target(pose, time, velocity, trust, slow)

    def _newcomers(self, image: Image, search: Search, known: list[Pose]) -> list[Pose]:
        people, count, settings = list(known), -1, self._settings
        while count < len(people) < settings.max_people:  # with each painted out, others may show
            count = len(people)
            guesses = [search.guess] if search.guess and count == len(known) else []
            for region in self._suspects(image, search.view, people) + guesses:
                offsets = (self._offset(region, pose.region) for pose in people)
                if len(people) == settings.max_people or any(
                    offset < settings.suspect_radii for offset in offsets
                ):
                    continue
                pose = self._settle(image, region, settings.newcomer_aims)
                bar = settings.trusted if people else settings.doubted
                has_face = region.radius > settings.faceless_radius_pixels
                if region is search.guess and (people or has_face):
                    bar = settings.certain  # the detector has not vouched for it, and could have
                if pose and pose.presence >= bar and self._is_new(pose, people):
                    people.append(pose)
        return people[len(known) :]

    def _suspects(self, image: Image, view: View, known: list[Pose]) -> list[Region]:
        """Who may be in `view`, with the `known` people painted out."""
        left, top, right, bottom = view
        part, corner = image[top:bottom, left:right], np.array([left, top], np.float32)
        zoom = self._settings.search_side_pixels / max(part.shape)
        picture = scaled(part, zoom)
        for pose in known:
            outline = cv2.convexHull(((pose.joints - corner) * zoom).astype(np.int32))
            margin = self._settings.paint_margin_radii * pose.region.radius * zoom
            cv2.fillConvexPoly(picture, outline, _GREY)
            cv2.polylines(picture, [outline], True, _GREY, math.ceil(margin))
        regions = self._estimator.search(picture)
        return [Region(region.centre / zoom + corner, region.up / zoom) for region in regions]

    def _settle(self, image: Image, region: Region, aims: int) -> Pose | None:
        """Measure `region`, and again while the person turns out to be badly framed in it."""
        pose, settings = None, self._settings
        largest = settings.max_radius_pictures * max(image.shape)
        for _ in range(aims):
            if not settings.min_radius_pixels < region.radius < largest:
                break
            if not (better := self._estimator.measure(image, region)):
                break
            pose, aimed, region = better, region, better.region
            if self._offset(aimed, region) <= settings.reaim_radii:
                break
        return pose if pose and pose.confidence[pose.core].any() else None

    def _offset(self, a: Region, b: Region) -> float:
        """How far apart two regions are in place, or in size and turn, in radii."""
        in_size = self._settings.size_weight * math.hypot(*(a.up - b.up))
        return max(math.hypot(*(a.centre - b.centre)), in_size) / max(a.radius, b.radius)

    def _is_new(self, pose: Pose, others: list[Pose]) -> bool:
        return not any(self._repeats(pose, other) for other in others)

    def _repeats(self, pose: Pose, other: Pose) -> bool:
        """Whether `pose` is `other` again, or a doubtful figure made out of a part of them."""
        settings, cores = self._settings, [p.joints[p.core] for p in (pose, other)]
        apart = np.linalg.norm(cores[0] - cores[1], axis=1)
        size = max(np.linalg.norm(np.ptp(core, axis=0)) for core in cores)
        if apart[0] < settings.same_head * size or apart.mean() < settings.same_core * size:
            return True
        if pose.presence > settings.certain:
            return False
        outline = cv2.convexHull(other.joints)
        margin = settings.outline_margin_radii * other.region.radius
        depths = [cv2.pointPolygonTest(outline, joint, True) for joint in cores[0].tolist()]
        return sum(depth <= -margin for depth in depths) <= 1
