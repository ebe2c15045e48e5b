"""The one engine from frames to people with ids, for files and live sources alike.

Frames are divided into stretches of a few seconds, each followed from a fresh search, which also
shakes off a pose that has drifted. Where that search misses someone whom the stretch before still
had in sight, the earlier finder carries on. With no look-ahead, each frame is done as it comes.
With one, whole stretches are followed in parallel, and backwards too. The stretches are the same
either way, so a camera and a file give nearly the same poses, whatever the number of threads.
"""

from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pose.estimators import Estimator, Pose
from pose.tracking.following import PoseFinder
from pose.tracking.identities import IdAssigner, Identity, TrackedFrame
from pose.tracking.settings import TrackingSettings
from pose.tracking.sightings import Sighting
from pose.video import Frame
from pose.video.cuts import CutDetector
from pose.video.exposure import brightened


@dataclass(frozen=True)
class LookAhead:
    """For a source that can wait: the `pool` works on `threads` stretches at once."""

    pool: Executor
    threads: int


@dataclass
class _Stretch:
    """Successive frames of one shot, which one finder follows."""

    finder: PoseFinder
    starts_shot: bool  # until its first frame has been followed
    length: int = 0
    waiting: list[Frame] = field(default_factory=list)


@dataclass(frozen=True)
class _Found:
    frame: Frame
    poses: list[Pose]
    finder: PoseFinder
    starts_shot: bool


class PeopleTracker:
    """
    Args:
        skips: whether frames in which everyone is nearly still may be left out.
    """

    def __init__(
        self,
        estimator: Estimator,
        look_ahead: LookAhead | None = None,
        skips: bool = True,
        settings: TrackingSettings = TrackingSettings(),
    ) -> None:
        self._estimator, self._look_ahead, self._settings = estimator, look_ahead, settings
        self.layout, self._skips = estimator.layout, skips
        self._cuts, self._ids = CutDetector(), IdAssigner(settings.identity)
        self._filling: _Stretch | None = None
        self._following: deque[Future[list[_Found]]] = deque()
        self._leader = PoseFinder(estimator, settings, opening=True)  # knows of the most people
        self._shot_start = 0.0
        self._in_view: dict[Identity, Pose] = {}

    def push(self, frame: Frame) -> list[TrackedFrame]:
        """Take in the next frame, and give those that are done by now, in order."""
        done = []
        for shown, starts_shot in self._cuts.push(Frame(frame.time, brightened(frame.image))):
            done += self._add(shown, starts_shot)
        return done

    def glance(self, frame: Frame) -> dict[Identity, NDArray[np.float32]]:
        """The joints, in a frame between two pushes, of those last seen. It changes no track."""
        image = brightened(frame.image)
        for identity, pose in self._in_view.items():
            self._in_view[identity] = self._estimator.measure(image, pose.region) or pose
        return self._joints_in_view()

    def finish(self, time: float) -> list[TrackedFrame]:
        """The source ended at `time`. Gives the remaining frames, and judges every identity."""
        done = []
        for shown, starts_shot in self._cuts.finish():
            done += self._add(shown, starts_shot)
        done += self._close_stretch()
        while self._following:
            done += self._identify(self._following.popleft().result())
        self._ids.end_shot(time - self._shot_start)
        return done

    def _add(self, frame: Frame, starts_shot: bool) -> list[TrackedFrame]:
        done = self._close_stretch() if starts_shot else []
        stretch = self._filling = self._filling or _Stretch(
            PoseFinder(self._estimator, self._settings, opening=starts_shot), starts_shot
        )
        stretch.waiting.append(frame)
        stretch.length += 1
        if stretch.length == self._settings.stretch_frames:
            done += self._close_stretch()
        elif not self._look_ahead:
            done += self._identify(self._follow(stretch, to_its_end=False))
        return done

    def _close_stretch(self) -> list[TrackedFrame]:
        stretch, self._filling = self._filling, None
        if not stretch:
            return []
        if not self._look_ahead:
            return self._identify(self._follow(stretch))
        self._following.append(self._look_ahead.pool.submit(self._follow, stretch))
        if len(self._following) > self._look_ahead.threads:
            return self._identify(self._following.popleft().result())
        return []

    def _follow(self, stretch: _Stretch, to_its_end: bool = True) -> list[_Found]:
        """Who is in the waiting frames. It changes nothing but the stretch."""
        finder, frames, stretch.waiting = stretch.finder, stretch.waiting, []
        found = []
        for frame in frames:
            is_last = to_its_end and frame is frames[-1]
            if is_last or not (self._skips and finder.can_skip(frame.time)):
                found.append(_Found(frame, finder.find(frame), finder, stretch.starts_shot))
                stretch.starts_shot = False
        # Following is surer than searching, so whoever was found late is followed backwards.
        for later, now in pairwise(reversed(found)):
            now.poses.extend(finder.trace_back(now.frame.image, now.poses, later.poses))
        return found

    def _identify(self, followed: list[_Found]) -> list[TrackedFrame]:
        done = []
        for found in followed:
            frame, poses = found.frame, found.poses
            if found.starts_shot:
                self._ids.end_shot(frame.time - self._shot_start)
                self._shot_start = frame.time
            if found.starts_shot or len(poses) >= self._leader.headcount:
                self._leader = found.finder
            elif found.finder is not self._leader:
                poses = max(self._leader.find(frame), poses, key=len)
            radii = self._settings.identity.height_radii
            sightings = [Sighting.in_image(frame.image, p, radii * p.region.radius) for p in poses]
            self._in_view = dict(zip(self._ids.identify(sightings, frame.time), poses, strict=True))
            done.append(TrackedFrame(frame.time, found.starts_shot, self._joints_in_view()))
        return done

    def _joints_in_view(self) -> dict[Identity, NDArray[np.float32]]:
        return {who: np.c_[pose.joints, pose.confidence] for who, pose in self._in_view.items()}
