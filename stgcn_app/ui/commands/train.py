"""`stgcn train` and `stgcn eval`."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from pose.extraction.cache import extract_cached
from stgcn_app.data.clips import Clip, Hints, Skipped
from stgcn_app.data.store import ClipStore, open_store
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.ui import PYTHON_FOR_VIDEO
from stgcn_app.ui.console import printable, progress_bar, say
from stgcn_app.ui.process import allow_relaunch, reuse_freed_memory

_LISTED = 20


def train(data: Path, out: Path, settings: Settings, hardware: Hardware, resume: bool) -> None:
    from stgcn_app.training import run

    reuse_freed_memory()
    allow_relaunch()
    if resume:
        settings = run.stored_settings(out, settings)
    else:
        run.check_free(out)
    store = _open(data, Hints.of(settings.fps, settings.layout, settings.size, settings.up))
    model = run.train(store, out, settings, hardware, resume)
    if model is None:
        return
    from stgcn_app.ui.plots import draw_curves

    draw_curves(out / run.METRICS, out / "curves.png")
    if scores := model.spec.scores:
        held_out = "other people's or groups'" if scores["validation_by_group"] else "held-out"
        print(
            f"Validation: {scores['validation_accuracy']:.1%} of {scores['validation_count']} {held_out} clips"
        )
    else:
        print("Validation: none, as no class has a clip to spare")
    print(printable(f"Model: {out / run.MODEL}"))


def evaluate(
    model: str,
    data: Path,
    protocol: str | None,
    hints: Hints,
    as_json: bool,
    confusion: Path | None,
    device: str,
) -> None:
    from stgcn_app.training import evaluation
    from stgcn_app.training.devices import choose_device

    checkpoint = Checkpoint.load(model)
    found = evaluation.evaluate(checkpoint, _open(data, hints), protocol, choose_device(device))
    summary = found.summary()
    if confusion:
        from stgcn_app.ui.plots import draw_confusion

        draw_confusion(found.confusion(), found.classes, confusion)
    if as_json:
        print(json.dumps(summary))
        return
    lines = [
        f"Top-1 {summary['accuracy']:.1%}, top-5 {summary['top5']:.1%}, mean of classes "
        f"{summary['mean_class_accuracy']:.1%}, on {summary['count']} clips"
        + (f" ({found.protocol})" if found.protocol else "")
    ]
    if twins := summary.get("repeated_in_training"):
        lines.append(
            f"{twins} repeat a training clip; without them {summary['accuracy_on_new']:.1%}"
        )
    lines += [f"Left out, {why.replace('_', ' ')}: {n}" for why, n in found.left_out.items() if n]
    lines += [
        f"{name.replace('_', ' ').capitalize()}: {value:.3f} bone lengths"
        for name, value in found.future.items()
    ]
    lines += [
        "",
        *(
            f"{c['accuracy']:7.1%} of {c['count']:<5} {name}"
            for name, c in summary["classes"].items()
        ),
    ]
    lines += ["", "Worst mistakes"] * bool(summary["worst"])
    lines += [
        f"{m['score']:7.0%} {m['predicted']}, not {m['label']}: {m['clip']}"
        for m in summary["worst"]
    ]
    print("\n".join(map(printable, lines)))


def _open(data: Path, hints: Hints) -> ClipStore:
    with progress_bar(f"Reading {data}") as progress:

        def watch(clips: Iterable[Clip | Skipped]) -> Iterator[Clip | Skipped]:
            for done, clip in enumerate(clips):
                progress(done, None)
                yield clip

        extract = extract_cached if sys.version_info >= PYTHON_FOR_VIDEO else None
        store = open_store(data, hints, extract, watch)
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
