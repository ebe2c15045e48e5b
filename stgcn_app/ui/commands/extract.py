"""`stgcn extract`."""

import os
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path

from pose import InputError
from pose.extraction.cache import Extraction
from pose.recording import POSE_SUFFIX
from pose.support.parallel import attempt_each
from stgcn_app.data.readers.media import Kind
from stgcn_app.ui.console import progress_bar, say
from stgcn_app.ui.process import import_mediapipe_quickly, tune_for_video
from stgcn_app.ui.sources import find_inputs, keep_inputs, output_paths


def _summary(job: Extraction) -> tuple[int, str | None, bool]:
    recording, new = job.run()
    return len(recording.tracks), recording.warning, new


def extract(
    sources: list[Path], out: Path, rate: float | None, pose_model: Path | None, dask: str | None
) -> bool:
    """Whether every source could be done. A cluster's workers must see the same paths."""
    tune_for_video()
    if not dask:
        import_mediapipe_quickly()
    inputs = find_inputs(sources, [Kind.VIDEO])
    targets = output_paths(inputs, out, POSE_SUFFIX)
    keep_inputs(targets.keys(), targets.values())
    place = Path.absolute if dask else Path
    jobs = [
        Extraction(place(v), place(t), rate, pose_model and place(pose_model))
        for v, t in targets.items()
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
