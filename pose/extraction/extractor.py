"""Video files to tracks of joints, on all cores."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pose.estimators import Estimator
from pose.recording import Recording
from pose.sequence import PoseSequence, Sample
from pose.support.parallel import usable_cores
from pose.tracking.identities import Identity, TrackedFrame
from pose.tracking.settings import FollowingSettings, IdentitySettings
from pose.tracking.tracker import LookAhead, PeopleTracker
from pose.video import Video
from pose.video.pictures import PictureReader, open_video
from pose.video.reader import VideoReader

Progress = Callable[[float, float | None], None]  # seconds done, and in all if that is known

_MAX_SIDE = 960  # pixels; larger frames are shrunk
_MAX_THREADS = 8  # one decoder feeds no more than this


class PoseExtractor:
    """Finds and tracks everyone in video files. Several threads may share one.

    Args:
        threads: by default one for each usable core.
    """

    def __init__(self, estimator: Estimator, threads: int | None = None) -> None:
        self.estimator, self.threads = estimator, threads or min(usable_cores(), _MAX_THREADS)
        self._pool = ThreadPoolExecutor(self.threads, "pose")

    def extract(
        self, source: Video, rate: float | None, progress: Progress | None = None
    ) -> Recording:
        """Track everyone in the video: in every frame, or in up to `rate` frames a second.

        With a `rate`, it looks only about five times a second while everyone is nearly still.
        """
        seen: dict[Identity, list[Sample]] = defaultdict(list)
        crowd = frames = 0
        with open_video(source) as video:
            for frame in self._tracked(video, rate):
                zoom = max(1, max(video.size) / _MAX_SIDE)
                for identity, joints in frame.people.items():
                    seen[identity].append((frame.time, joints * np.float32([zoom, zoom, 1])))
                crowd, frames = max(crowd, len(frame.people)), frames + 1
                if progress:
                    progress(frame.time, video.stated_duration)
        tracks = [
            PoseSequence.from_samples(self.estimator.layout, samples, video.size)
            for identity, samples in seen.items()
            if identity.believed_with_hindsight
        ]
        warnings = [video.warning] if video.warning else []
        if crowd >= FollowingSettings.max_people:
            warnings.append(f"only {crowd} people are followed at once; any more were left out")
        if (spacing := video.duration / max(frames, 1)) > IdentitySettings.memory_seconds:
            warnings.append(f"its frames are {spacing:.0f} s apart, too far to follow anyone")
        warning = "; ".join(warnings) or None
        people, frame_rate = dict(enumerate(tracks, 1)), float(video.frame_rate)
        return Recording(people, video.duration, video.size, warning, frame_rate=frame_rate)

    def _tracked(
        self, video: VideoReader | PictureReader, rate: float | None
    ) -> Iterator[TrackedFrame]:
        look_ahead = LookAhead(self._pool, self.threads)
        tracker = PeopleTracker(self.estimator, look_ahead, skips=rate is not None)
        for frame in video.frames(rate, _MAX_SIDE):
            yield from tracker.push(frame)
        yield from tracker.finish(video.duration)
