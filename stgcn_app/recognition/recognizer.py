"""The public interface: classify a file, or follow a stream."""

import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout, PoseSequence, Recording
from pose.axes import Up
from pose.layouts import MEDIAPIPE_33
from pose.support.parallel import attempt_each
from stgcn_app.data.clips import Hints, parsing
from stgcn_app.data.readers.media import Media, media_at
from stgcn_app.models.checkpoint import Checkpoint, locate
from stgcn_app.recognition.hindsight import recognise
from stgcn_app.recognition.result import Result
from stgcn_app.recognition.timeline import Timeline
from stgcn_app.recognition.windows import unbroken_tracks

if TYPE_CHECKING:
    from pose.extraction.extractor import PoseExtractor, Progress
    from pose.video.capture import Source
    from stgcn_app.recognition.onnx_scorer import OnnxScorer
    from stgcn_app.recognition.scorer import Scorer
    from stgcn_app.recognition.session import FrameUpdate, Session


@dataclass(frozen=True)
class Explanation:
    """What the network responded to in one person, on the joints of the model's layout."""

    times: NDArray[np.float64]  # (T,)
    responses: NDArray[np.float32]  # (T, V)
    links: NDArray[np.float32]  # (T, V, V), zeros but for AS-GCN


class Recognizer:
    """Says who did what, and when. Several threads may share one."""

    def __init__(self, checkpoint: Checkpoint, pose_model: str | Path | None = None) -> None:
        self.spec, self._checkpoint = checkpoint.spec, checkpoint
        self._timeline = Timeline(self.spec)
        self._pose_model = Path(pose_model) if pose_model else None
        self._extractor: PoseExtractor | None = None
        self._scorer: Scorer | None = None
        self._export: Path | None = None  # of the same model, for OpenCV to run
        self._exported: OnnxScorer | None = None
        self._extractor_lock, self._scorer_lock = threading.Lock(), threading.Lock()

    @classmethod
    def load(cls, model: str | Path | None = None, pose_model: str | Path | None = None) -> Self:
        """`model` is a checkpoint, a training run's folder, `asgcn`, or `default`, as without it."""
        recognizer = cls(Checkpoint.load(model), pose_model)
        if locate(model) == locate(None):
            recognizer._export = locate(None).with_suffix(".onnx")
        return recognizer

    @property
    def scorer(self) -> "Scorer":
        with self._scorer_lock:
            if self._scorer is None:
                from stgcn_app.recognition.scorer import Scorer

                self._scorer = Scorer(self._checkpoint)
        return self._scorer

    @property
    def video_scorer(self) -> "Scorer | OnnxScorer":
        """The same scores, by the quickest means where OpenCV is loaded anyway."""
        if self._export is None:
            return self.scorer
        with self._scorer_lock:
            if self._exported is None:
                from stgcn_app.recognition.onnx_scorer import OnnxScorer

                self._exported = OnnxScorer(self._export)
        return self._exported

    @property
    def extractor(self) -> "PoseExtractor":
        self.spec.inputs.check_source(MEDIAPIPE_33, dimensions=2)
        with self._extractor_lock:
            if self._extractor is None:
                from pose.estimators.mediapipe.estimator import MediaPipeEstimator
                from pose.extraction.extractor import PoseExtractor

                self._extractor = PoseExtractor(MediaPipeEstimator(self._pose_model))
        return self._extractor

    def classify(
        self,
        source: str | Path | Recording | PoseSequence,
        progress: "Progress | None" = None,
        *,
        fps: float | None = None,
        layout: Layout | str | None = None,
        size: tuple[int, int] | str | None = None,
        up: Up | None = None,
    ) -> Result:
        """Classify one clip: a video, pictures, a pose file, or keypoints in a file or in memory.

        The keywords supply what a file lacks. Bad input raises `InputError`.
        """
        if isinstance(source, PoseSequence):
            source = Recording.of_sequence(source)
        if isinstance(source, Recording):
            return recognise(source, "", self._timeline, self.scorer.scores)
        hints = Hints.of(fps, layout, size, up)
        result, *more = islice(self.classify_clips(media_at(Path(source)), hints, progress), 2)
        if more:
            raise InputError(f"{source}: holds several clips; use classify_clips")
        return replace(result, source=str(source))

    def classify_clips(
        self, source: str | Path | Media, hints: Hints = Hints(), progress: "Progress | None" = None
    ) -> Iterator[Result]:
        """A result for each clip in a file. Where there are several, their names follow a `#`."""
        media = source if isinstance(source, Media) else media_at(Path(source))
        if video := media.video(hints):
            extractor = self.extractor
            # Importing torch can take a second, in which the first poses can be found. It must be
            # over before the caller goes on: SciPy, for one, trips over a half-imported torch.
            with ThreadPoolExecutor(1, "model") as loader:
                loader.submit(lambda: self.video_scorer)
                recording = extractor.extract(video, self.spec.inputs.rate, progress)
            yield recognise(recording, str(media.path), self._timeline, self.video_scorer.scores)
            return
        parts = media.clips(hints)
        if not (first := list(islice(parts, 2))):
            raise InputError(f"{media.path}: holds no clip")
        for part in chain(first, parts):
            name = f"{media.path}#{part.name}" if len(first) > 1 else str(media.path)
            with parsing(name):
                result = recognise(part.recording, name, self._timeline, self.scorer.scores)
            yield result

    def classify_all(
        self, sources: Iterable[str | Path], **hints: Any
    ) -> Iterator[Result | InputError]:
        """For each source in turn its result, or what is wrong with it. Keeps all cores busy.

        `hints` are the keywords of `classify`.
        """
        return attempt_each(partial(self.classify, **hints), sources)

    def stream(
        self, source: "Source", fps: float = 30, stop: threading.Event | None = None
    ) -> Generator["FrameUpdate"]:
        """Follow a camera's index, a URL, a file at its real speed, or an iterable of frames.

        Of the first three, only the newest frame is looked at. Frames are `pose.video.Frame`s, or
        RGB arrays at `fps`. When the source ends or `stop` is set, a last update closes the open
        segments.
        """
        from pose.video.capture import live_frames

        self.extractor  # noqa: B018  # loaded before the source starts, or its first frames are lost
        session, update = self.session(), None
        with live_frames(source, fps, stop) as frames:
            for frame, captured in frames:
                yield (update := replace(session.push(frame.image, frame.time), captured=captured))
        if update and (events := session.finish().events):
            yield replace(update, people=[], events=events)

    def session(self) -> "Session":
        """The state of one stream, for callers that push pictures or joints."""
        from stgcn_app.recognition.session import Session

        return Session(self._timeline, self.video_scorer.scores, lambda: self.extractor.estimator)

    def explain(self, recording: Recording, person: int) -> Explanation:
        scorer, frames = self.scorer, self.spec.inputs.frames
        absence = self._timeline.settings.absence_seconds
        parts = [
            (part.times, part.blend(scorer.responses, frames), part.blend(scorer.links, frames))
            for part in unbroken_tracks(recording, person, self.spec.inputs, absence)
        ]
        return Explanation(*map(np.concatenate, zip(*parts, strict=True)))
