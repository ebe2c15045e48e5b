"""The public interface: classify a file, or follow a stream."""

import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Recording
from pose.layouts import MEDIAPIPE_33
from pose.recording import POSE_SUFFIX
from pose.support.parallel import attempt_each
from stgcn_app.models.checkpoint import Checkpoint, shipped_folder
from stgcn_app.models.spec import UNKNOWN
from stgcn_app.recognition.result import Person, Result, top_scores
from stgcn_app.recognition.timeline import Timeline, mean_score
from stgcn_app.recognition.windows import UnbrokenTrack, WindowFunction, unbroken_tracks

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
    def load(cls, model: str | Path = "default", pose_model: str | Path | None = None) -> Self:
        """`model` is `default`, `asgcn`, a checkpoint, or a training run's folder."""
        recognizer = cls(Checkpoint.load(model), pose_model)
        if model == "default":
            recognizer._export = shipped_folder() / "default.onnx"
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
        self, source: str | Path | Recording, progress: "Progress | None" = None
    ) -> Result:
        """Classify a video, a pose file or a `Recording`. Bad input raises `InputError`."""
        if isinstance(source, Recording):
            return self._read(source, "", self.scorer.scores)
        path = Path(source)
        if path.suffix.lower() == POSE_SUFFIX:
            return self._read(Recording.load(path), str(source), self.scorer.scores)
        extractor = self.extractor
        # Importing torch can take a second, in which the first poses can be found. It must be over
        # before the caller goes on: SciPy, for one, trips over a half-imported torch.
        with ThreadPoolExecutor(1, "model") as loader:
            loader.submit(lambda: self.video_scorer)
            recording = extractor.extract(path, self.spec.inputs.rate, progress)
        return self._read(recording, str(source), self.video_scorer.scores)

    def classify_all(self, sources: Iterable[str | Path]) -> Iterator[Result | InputError]:
        """For each source in turn its result, or what is wrong with it. Keeps all cores busy."""
        return attempt_each(self.classify, sources)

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
        parts = [
            (part.times, part.blend(scorer.responses, frames), part.blend(scorer.links, frames))
            for part in self._stays(recording, person)
        ]
        return Explanation(*map(np.concatenate, zip(*parts, strict=True)))

    def _stays(self, recording: Recording, person: int) -> Iterator[UnbrokenTrack]:
        absence = self._timeline.settings.absence_seconds
        return unbroken_tracks(recording, person, self.spec.inputs, absence)

    def _read(self, recording: Recording, source: str, score: WindowFunction) -> Result:
        people, scored = {}, {}
        for person in recording.tracks:
            people[person] = Person(person, [])
            for part in self._stays(recording, person):
                scores = part.blend(score, self.spec.inputs.frames)
                for segment in self._timeline.segments(part.times, part.end, scores):
                    people[person].segments.append(segment)
                    first, last = np.searchsorted(part.times, (segment.start, segment.end))
                    scored[segment] = scores[first : max(last, first + 1)]
        if not people:
            return Result(source, None, 0.0, {}, [], recording)
        everyones = [segment for person in people.values() for segment in person.segments]
        leading = [segment for lead in recording.leads() for segment in people[lead].segments]
        chosen = self._timeline.main_segments(leading, everyones)
        means = np.concatenate([scored[segment] for segment in chosen]).mean(0).tolist()
        label, by_class = chosen[0].label, dict(zip(self.spec.classes, means, strict=True))
        if label == UNKNOWN:
            by_class[label] = mean_score(chosen)
        best = top_scores(by_class)
        return Result(source, label, by_class[label], best, list(people.values()), recording)
