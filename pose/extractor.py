"""Video files to tracks of joints, on all cores.

A video is cut into stretches of a few seconds, which are followed in parallel, each from a fresh
search. Where that search misses someone whom the stretch before still had in sight, the earlier
follower carries on. Stretches do not depend on the number of cores, so neither do the results.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pose.bundles import make_bundles
from pose.cuts import CutDetector
from pose.errors import InputError
from pose.following import Follower, trace_back
from pose.landmarker import Landmarker, check_mediapipe
from pose.layouts import MEDIAPIPE_33
from pose.networks import load_networks
from pose.parallel import usable_cores
from pose.recording import Recording
from pose.sequence import PoseSequence
from pose.tracking import Sighting, Tracker
from pose.video import Frame, VideoReader

Progress = Callable[[float, float | None], None]  # seconds done, and in all if that is known

_MAX_SIDE = 960
_STRETCH_FRAMES = 40
_MAX_WORKERS = 8  # one decoder feeds no more than this


@dataclass
class _Stretch:
    """Successive frames of one shot, and who is in each."""

    starts_shot: bool
    frames: list[Frame] = field(default_factory=list)
    sightings: list[list[Sighting]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.follower = Follower(opening=self.starts_shot)


class PoseExtractor:
    """Finds and tracks everyone in video files. Several threads may share one.

    Args:
        pose_model: a MediaPipe pose landmarker `.task` file, in place of the standard networks.
        workers: threads; by default one for each usable core.
    """

    def __init__(self, pose_model: Path | None = None, workers: int | None = None) -> None:
        check_mediapipe()
        networks = load_networks(pose_model)
        try:
            self._bundles = make_bundles(networks)
            self._idle = [Landmarker(self._bundles)]
        except Exception as error:  # flatbuffers and MediaPipe raise many kinds on a foreign file
            if pose_model is None:
                raise
            raise InputError(f"{pose_model}: MediaPipe cannot use its networks") from error
        self.workers = workers or min(usable_cores(), _MAX_WORKERS)
        self._pool = ThreadPoolExecutor(self.workers, "pose")

    def extract(
        self, path: Path, rate: float | None, progress: Progress | None = None
    ) -> Recording:
        """Track everyone in the video: in every frame, or in up to `rate` frames a second.

        With a `rate`, it looks only about five times a second while everyone is nearly still.
        """
        tracker, shot_start = Tracker(), 0.0
        seen: dict[int, list[tuple[float, NDArray[np.float32]]]] = defaultdict(list)
        with VideoReader(path) as video:
            for stretch in self._followed(video.frames(rate, _MAX_SIDE), skips=rate is not None):
                if stretch.starts_shot:
                    tracker.finish(stretch.frames[0].time - shot_start)
                    tracker.forget()
                    shot_start = stretch.frames[0].time
                for frame, sightings in zip(stretch.frames, stretch.sightings, strict=True):
                    zoom = max(video.size) / max(frame.image.shape[:2])
                    for person, sighting in tracker.identify(sightings, frame.time).items():
                        joints = np.c_[sighting.pose.joints * zoom, sighting.pose.confidence]
                        seen[person].append((frame.time, joints))
                if progress:
                    progress(stretch.frames[-1].time, video.stated_duration)
                stretch.frames.clear()
        tracker.finish(video.duration - shot_start)
        tracks = [as_sequence(seen[person], video.size) for person in sorted(tracker.confirmed)]
        return Recording(dict(enumerate(tracks, 1)), video.duration, video.size, video.warning)

    def _followed(self, frames: Iterable[Frame], skips: bool) -> Iterator[_Stretch]:
        previous, follow = None, partial(self._follow, skips=skips)
        for stretch in self._pool.map(follow, _stretches(frames), buffersize=self.workers):
            if previous and not stretch.starts_shot:
                self._mend_seam(previous, stretch)
            yield stretch
            previous = stretch

    def _follow(self, stretch: _Stretch, skips: bool) -> _Stretch:
        frames, sightings = [], stretch.sightings
        for frame in stretch.frames:
            if (
                not skips
                or frame is stretch.frames[-1]
                or not stretch.follower.can_skip(frame.time)
            ):
                frames.append(frame)
                sightings.append(self.sight(stretch.follower, frame))
        stretch.frames = frames
        # Following is surer than searching, so whoever was found late is followed backwards.
        with self._landmarker() as landmarker:
            for index in reversed(range(len(frames) - 1)):
                known, later = ([s.pose for s in sightings[i]] for i in (index, index + 1))
                image = frames[index].image
                sightings[index] += [
                    Sighting.in_image(image, p) for p in trace_back(landmarker, image, known, later)
                ]
        return stretch

    def _mend_seam(self, previous: _Stretch, stretch: _Stretch) -> None:
        """Carry the previous follower on until the stretch's own has found as many people."""
        for index, frame in enumerate(stretch.frames):
            own = stretch.sightings[index]
            if len(own) >= previous.follower.headcount:
                return
            stretch.sightings[index] = max(self.sight(previous.follower, frame), own, key=len)
        stretch.follower = previous.follower

    def sight(self, follower: Follower, frame: Frame) -> list[Sighting]:
        """Move `follower` on by one frame, in the calling thread."""
        with self._landmarker() as landmarker:
            return [Sighting.in_image(frame.image, p) for p in follower.step(frame, landmarker)]

    @contextmanager
    def _landmarker(self) -> Iterator[Landmarker]:
        try:
            landmarker = self._idle.pop()
        except IndexError:
            landmarker = Landmarker(self._bundles)
        try:
            yield landmarker
        finally:
            self._idle.append(landmarker)


def _stretches(frames: Iterable[Frame]) -> Iterator[_Stretch]:
    cuts, stretch = CutDetector(), _Stretch(starts_shot=True)
    for frame in frames:
        is_cut = cuts.is_cut(frame.image)
        if is_cut or len(stretch.frames) == _STRETCH_FRAMES:
            yield stretch
            stretch = _Stretch(starts_shot=is_cut)
        stretch.frames.append(frame)
    yield stretch


def as_sequence(
    samples: Iterable[tuple[float, NDArray[np.float32]]], size: tuple[int, int]
) -> PoseSequence:
    """From times and (33, 3) rows of x, y and confidence."""
    times, joints = zip(*samples, strict=True)
    return PoseSequence.from_joints(MEDIAPIPE_33, np.array([joints]), np.array(times), size)
