"""Pose files that are made once for each video and kept."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pose.extraction import EXTRACTOR_REVISION
from pose.recording import POSE_SUFFIX, Recording
from pose.support.errors import InputError
from pose.support.parallel import attempt_each
from pose.support.storage import cache_folder, fingerprint, sha256
from pose.video import Pictures, Video

if TYPE_CHECKING:
    from pose.extraction.extractor import PoseExtractor

_CACHED_RATE = 10.0
_creation = threading.Lock()


@dataclass(frozen=True)
class Extraction:
    video: Video
    target: Path
    rate: float | None
    pose_model: Path | None = None
    in_cache: bool = False  # where a file that cannot be read is nobody's loss

    def run(self) -> tuple[Recording, bool]:
        """The poses, and whether they were new: a pose file of this video and settings is kept."""
        settings = EXTRACTOR_REVISION, self.rate, self.pose_model and fingerprint(self.pose_model)
        path = self.video.folder if isinstance(self.video, Pictures) else self.video
        origin = [_content(self.video), _digest(settings), _digest(path.resolve())]
        stored = None
        try:
            stored = Recording.load(self.target)
        except InputError as error:
            if not self.in_cache and self.target.exists() and self.target.stat().st_size:
                raise InputError(f"{error}; delete it, or name another folder") from error
        if stored and stored.origin[:2] == origin[:2]:
            return stored, False
        if stored and not {origin[0], origin[2]} & set(stored.origin):
            raise InputError(
                f"{self.target}: holds another video's poses; delete it, or name another folder"
            )
        with _creation:
            extractor = _extractor(self.pose_model)
        recording = replace(extractor.extract(self.video, self.rate), origin=origin)
        recording.save(self.target)
        return recording, True


def _content(video: Video) -> str:
    if isinstance(video, Pictures):
        return _digest((video.rate, video.warning, list(map(fingerprint, video.files))))
    return fingerprint(video)


def _digest(value: object) -> str:
    return sha256(ascii(value).encode())[:32]


@cache
def _extractor(pose_model: Path | None) -> "PoseExtractor":
    """One for each process, whether it is this one or a cluster's worker."""
    from pose.estimators.mediapipe.estimator import MediaPipeEstimator
    from pose.extraction.extractor import PoseExtractor

    return PoseExtractor(MediaPipeEstimator(pose_model))


def extract_cached(videos: list[Video]) -> Iterator[Recording | InputError]:
    """Each video's poses, kept in the cache under the video's content."""

    def poses(video: Video) -> Recording:
        target = cache_folder() / "poses" / f"{_content(video)}{POSE_SUFFIX}"
        return Extraction(video, target, _CACHED_RATE, in_cache=True).run()[0]

    return attempt_each(poses, videos)
