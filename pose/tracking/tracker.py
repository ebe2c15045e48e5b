"""The one engine from frames to people with ids, for files and live sources alike.

With no look-ahead, each frame is done as it comes. With one, frames are gathered into stretches of
a few seconds, which are followed in parallel, each from a fresh search. Where that search misses
someone whom the stretch before still had in sight, the earlier finder carries on. Stretches do not
depend on the number of threads, so neither do the results.
"""

from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

import numpy as np

from pose.estimators import Estimator, Pose
from pose.tracking.following import PoseFinder
from pose.tracking.identities import IdAssigner, TrackedFrame
from pose.tracking.settings import TrackingSettings
from pose.tracking.sightings import Sighting
from pose.video import Frame
from pose.video.cuts import CutDetector


@dataclass(frozen=True)
class LookAhead:
    """What a source that can wait allows.

    Attributes:
        threads: how many stretches the `pool` works on at once.
        skips: whether frames in which everyone is nearly still may be left out.
    """

    pool: Executor
    threads: int
    skips: bool
    stretch_frames: int = 40


@dataclass
class _Stretch:
    """Successive frames of one shot, and who is in each."""

    finder: PoseFinder
    starts_shot: bool
    frames: list[Frame] = field(default_factory=list)
    poses: list[list[Pose]] = field(default_factory=list)


class PeopleTracker:
    def __init__(
        self,
        estimator: Estimator,
        look_ahead: LookAhead | None = None,
        settings: TrackingSettings = TrackingSettings(),
    ) -> None:
        self._estimator, self._look_ahead, self._settings = estimator, look_ahead, settings
        self.layout = estimator.layout
        self._cuts, self._ids = CutDetector(), IdAssigner(settings.identity)
        self._filling: _Stretch | None = None
        self._following: deque[Future[_Stretch]] = deque()
        self._finder = PoseFinder(estimator, settings, opening=True)  # of the last stretch done
        self._shot_start = 0.0

    def push(self, frame: Frame) -> list[TrackedFrame]:
        """Take in the next frame, and give those that are done by now, in order."""
        done = []
        for shown, starts_shot in self._cuts.push(frame):
            done += self._add(shown, starts_shot)
        return done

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
        if not self._filling:
            finder = self._finder
            if starts_shot or self._look_ahead:
                finder = PoseFinder(self._estimator, self._settings, opening=starts_shot)
            self._filling = _Stretch(finder, starts_shot)
        self._filling.frames.append(frame)
        if not self._look_ahead or len(self._filling.frames) == self._look_ahead.stretch_frames:
            done += self._close_stretch()
        return done

    def _close_stretch(self) -> list[TrackedFrame]:
        stretch, self._filling = self._filling, None
        if not stretch:
            return []
        if not self._look_ahead:
            return self._identify(_follow(stretch, skips=False))
        self._following.append(
            self._look_ahead.pool.submit(_follow, stretch, self._look_ahead.skips)
        )
        if len(self._following) > self._look_ahead.threads:
            return self._identify(self._following.popleft().result())
        return []

    def _identify(self, stretch: _Stretch) -> list[TrackedFrame]:
        if stretch.starts_shot:
            self._ids.end_shot(stretch.frames[0].time - self._shot_start)
            self._shot_start = stretch.frames[0].time
        elif stretch.finder is not self._finder:
            _mend_seam(self._finder, stretch)
        self._finder = stretch.finder
        done: list[TrackedFrame] = []
        for frame, poses in zip(stretch.frames, stretch.poses, strict=True):
            radii = self._settings.identity.height_radii
            sightings = [Sighting.in_image(frame.image, p, radii * p.region.radius) for p in poses]
            joints = [np.c_[pose.joints, pose.confidence] for pose in poses]
            people = dict(zip(self._ids.identify(sightings, frame.time), joints, strict=True))
            done.append(TrackedFrame(frame.time, stretch.starts_shot and not done, people))
        return done


def _follow(stretch: _Stretch, skips: bool) -> _Stretch:
    frames, poses, finder = [], stretch.poses, stretch.finder
    for frame in stretch.frames:
        if not skips or frame is stretch.frames[-1] or not finder.can_skip(frame.time):
            frames.append(frame)
            poses.append(finder.find(frame))
    stretch.frames = frames
    # Following is surer than searching, so whoever was found late is followed backwards.
    for index in reversed(range(len(frames) - 1)):
        poses[index] += finder.trace_back(frames[index].image, poses[index], poses[index + 1])
    return stretch


def _mend_seam(earlier: PoseFinder, stretch: _Stretch) -> None:
    """Carry the `earlier` finder on until the stretch's own has found as many people."""
    for index, frame in enumerate(stretch.frames):
        own = stretch.poses[index]
        if len(own) >= earlier.headcount:
            return
        stretch.poses[index] = max(earlier.find(frame), own, key=len)
    stretch.finder = earlier
