"""`stgcn train` and `stgcn eval`."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from pose.extraction.cache import extract_cached
from stgcn_app.data.clips import Clip, Hints, Listing, Skipped
from stgcn_app.data.readers import labels
from stgcn_app.data.readers.takes import labelled_recordings
from stgcn_app.data.store import ClipStore, open_store
from stgcn_app.files.outputs import check_replaceable, replacing
from stgcn_app.files.runs import CURVES, METRICS, MODEL
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.ui import PYTHON_FOR_VIDEO
from stgcn_app.ui.console import printable, progress_bar, say
from stgcn_app.ui.process import allow_relaunch, reuse_freed_memory
from stgcn_app.ui.reports import describe_evaluation, describe_run

_LISTED = 20
_EXTRACT = extract_cached if sys.version_info >= PYTHON_FOR_VIDEO else None


def train(data: Path, out: Path, settings: Settings, hardware: Hardware, resume: bool) -> None:
    from stgcn_app.training import run, run_folder

    reuse_freed_memory()
    allow_relaunch()
    if resume:
        settings = run_folder.stored_settings(out, settings)
    else:
        run_folder.check_free(out)
    store = _open(data, Hints.of(settings.fps, settings.layout, settings.size, settings.up))
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(progress_bar("Teaching")))

        def show(done: int, total: int) -> None:
            bar()(done, total)
            if not sys.stderr.isatty() and done % max(1, total // 6) == 0:
                say(f"Epoch {done}/{total}")

        outcome = run.train(store, out, settings, hardware, resume, on_teaching=show)
    if outcome is None:
        return
    from stgcn_app.ui.plots import draw_curves

    draw_curves(out / METRICS, out / CURVES)
    lines = [*describe_run(outcome.model.spec, outcome.report), f"Model: {out / MODEL}"]
    print("\n".join(map(printable, lines)))


def evaluate(
    model: str,
    data: Path,
    protocol: str | None,
    hints: Hints,
    as_json: bool,
    confusion: Path | None,
    device: str,
) -> None:
    if confusion:
        check_replaceable(confusion)
    from stgcn_app.training import evaluation
    from stgcn_app.training.devices import choose_device

    checkpoint, store = Checkpoint.load(model), _open(data, hints)
    found = evaluation.evaluate(checkpoint, store, protocol, choose_device(device))
    summary = found.summary()
    if store.format == labels.FORMAT:
        from stgcn_app.training.timelines import score_timelines

        listing = Listing(data, [data], hints, _EXTRACT)
        summary |= score_timelines(
            checkpoint, labelled_recordings(labels.read_takes(data), listing)
        )
    lines = [json.dumps(summary)] if as_json else describe_evaluation(summary)
    print("\n".join(map(printable, lines)))
    if confusion:
        from stgcn_app.ui.plots import draw_confusion

        with replacing(confusion):
            draw_confusion(found.confusion(), found.classes, confusion)


def _open(data: Path, hints: Hints) -> ClipStore:
    with progress_bar(f"Reading {data}") as progress:

        def watch(clips: Iterable[Clip | Skipped]) -> Iterator[Clip | Skipped]:
            for done, clip in enumerate(clips):
                progress(done, None)
                yield clip

        store = open_store(data, hints, _EXTRACT, watch)
    if os.environ.get("LOCAL_RANK", "0") == "0":
        say(
            f"{store.format}: {len(store.entries)} clips of {len(store.classes)} classes, "
            f"{store.layout.name} in {store.dimensions}D"
            + (f"; {len(store.skipped)} skipped" if store.skipped else "")
        )
        for skipped in store.skipped[:_LISTED]:
            say(f"  skipped {skipped.name}: {skipped.reason}")
        if len(store.skipped) > _LISTED:
            say(f"  and more: all are listed in {store.joints_file.with_suffix('.json')}")
        for warning, names in list(store.warnings.items())[:_LISTED]:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            say(f"warning: {names[0]}{more}: {warning}")
    return store
