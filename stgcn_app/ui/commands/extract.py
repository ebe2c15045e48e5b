"""`stgcn extract`, and the cached extraction that training on videos uses."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pose import InputError, Recording
from pose.parallel import attempt_each
from pose.recording import POSE_SUFFIX, VIDEO_SUFFIXES
from pose.storage import cache_folder, fingerprint, sha256
from stgcn_app.ui.console import progress_bar, say
from stgcn_app.ui.process import import_mediapipe_quickly, tune_for_video
from stgcn_app.ui.sources import find_inputs, output_paths, protect

if TYPE_CHECKING:
    from pose.extractor import PoseExtractor

_CACHED_RATE = 10.0
_EXTRACTOR_REVISION = 1  # raise it when poses found before should be found again
_creation = threading.Lock()


@dataclass(frozen=True)
class Job:
    video: Path
    target: Path
    rate: float | None
    pose_model: Path | None = None

    def run(self) -> tuple[Recording, bool]:
        """The poses, and whether they were new: a pose file of this video and settings is kept."""
        settings = _EXTRACTOR_REVISION, self.rate, self.pose_model and fingerprint(self.pose_model)
        origin = [fingerprint(self.video), _digest(settings), _digest(self.video.resolve())]
        stored = None
        with suppress(InputError):  # absent or damaged, so it is made afresh
            stored = Recording.load(self.target)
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


def _digest(value: object) -> str:
    return sha256(ascii(value).encode())[:32]


@cache
def _extractor(pose_model: Path | None) -> "PoseExtractor":
    """One for each process, whether it is this one or a cluster's worker."""
    from pose.extractor import PoseExtractor

    return PoseExtractor(pose_model)


def _summary(job: Job) -> tuple[int, str | None, bool]:
    recording, new = job.run()
    return len(recording.tracks), recording.warning, new


def extract(
    sources: list[Path], out: Path, rate: float | None, pose_model: Path | None, dask: str | None
) -> bool:
    """Whether every source could be done. A cluster's workers must see the same paths."""
    tune_for_video()
    if not dask:
        import_mediapipe_quickly()
    inputs = find_inputs(sources, VIDEO_SUFFIXES)
    targets = output_paths(inputs, out, POSE_SUFFIX)
    protect(targets.keys(), targets.values())
    place = Path.absolute if dask else Path
    jobs = [
        Job(place(v), place(t), rate, pose_model and place(pose_model)) for v, t in targets.items()
    ]
    counts = dict.fromkeys(("extracted", "already done", "failed"), 0)
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar(f"{len(jobs)} videos"))
        outcomes = (
            attempt_each(_summary, jobs, *_cluster(dask, stack))
            if dask
            else attempt_each(_summary, jobs)
        )
        for done, (job, outcome) in enumerate(zip(jobs, outcomes, strict=True), 1):
            progress(done, len(jobs))
            if isinstance(outcome, InputError):
                counts["failed"] += 1
                say(f"error: {outcome}")
                continue
            people, warning, new = outcome
            counts["extracted" if new else "already done"] += 1
            if warning or not people:
                say(f"warning: {job.video}: {warning or 'nobody was found in it'}")
            print(os.fspath(job.target), flush=True)
    say(", ".join(f"{count} {state}" for state, count in counts.items()))
    return not counts["failed"]


def _cluster(address: str, stack: ExitStack) -> tuple[Executor, int]:
    """Its executor, and how many jobs keep it busy."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs an extra: pip install 'stgcn[dask]'") from None
    client = stack.enter_context(Client(address, timeout=10))
    return client.get_executor(pure=False), max(8, 4 * sum(client.nthreads().values()))


def extract_cached(videos: list[Path]) -> Iterator[Recording | InputError]:
    """Each video's poses, kept in the cache under the video's content."""

    def poses(video: Path) -> Recording:
        target = cache_folder() / "poses" / f"{fingerprint(video)}{POSE_SUFFIX}"
        return Job(video, target, _CACHED_RATE).run()[0]

    return attempt_each(poses, videos)
