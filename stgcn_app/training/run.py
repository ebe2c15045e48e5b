"""A training run: the model, its calibration on clips that it has not seen, and its report."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pose import InputError
from pose.support.storage import sha256
from stgcn_app.data.names import UNKNOWN
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.files.runs import MODEL, REPORT, STATE
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training import run_folder, teaching
from stgcn_app.training.devices import check_hardware, choose_device
from stgcn_app.training.evaluation import Answer, answer, calibrate, evaluate
from stgcn_app.training.fitting import fit_network
from stgcn_app.training.moments import find_prototypes
from stgcn_app.training.recipe import Recipe, Validation, make_recipe
from stgcn_app.training.report import Report
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.training.teaching import Teacher
from stgcn_app.training.validation import folds, hold_out, is_by_group

OnEpoch = Callable[[int, int], None]  # told the epochs done, and in all

_TEACHING_FOLDS, _NETWORK_FOLDS = 5, 3


class Outcome(NamedTuple):
    model: Checkpoint
    report: Report


@dataclass(frozen=True)
class _Trial:
    """A model, and its (N, classes) logits and their labels, from clips that were `held` from it."""

    model: Checkpoint
    held: Indices
    logits: Tensor
    labels: Tensor


def train(
    store: ClipStore,
    out: Path,
    settings: Settings = Settings(),
    hardware: Hardware = Hardware(),
    resume: bool = False,
    on_epoch: OnEpoch | None = None,
    on_teaching: OnEpoch | None = None,
) -> Outcome | None:
    """Train into the folder `out`. Returns None in DDP's other processes."""
    if resume:
        settings = run_folder.stored_settings(out, settings)
    check_hardware(hardware)
    protocol, clips, _ = store.split(settings.protocol)
    recipe = make_recipe(store, clips, settings, has_test_split=protocol is not None)
    # The first is held out of the model that is saved, and each of the others out of one like it.
    if recipe.validation is Validation.FOLDS:
        most = _TEACHING_FOLDS if recipe.teaches else _NETWORK_FOLDS
        held_out = [clips[:0], *folds(store, clips, most, settings.seed)]
    else:
        held_out = [hold_out(store, clips, settings.seed)]
    data = sha256(ascii([(entry.digest, entry.label) for entry in store.entries]).encode())
    used = recipe.used(settings) | {"protocol": protocol}
    with run_folder.claimed(out, resume, data, settings, used):
        trials: list[_Trial] = []
        for held in [] if recipe.teaches else held_out:
            logged = (None, None) if trials else (out, on_epoch)
            model, *examined = fit_network(store, recipe, clips, held, hardware, *logged)
            trials.append(_Trial(model, held, *examined))
        if not run_folder.is_first_process():
            return None
        device = choose_device(hardware.device)
        alike: dict[str, list[str]] = {}
        if recipe.teaches or store.footage:
            trials, alike = _teach(store, recipe, clips, held_out, trials, device, out, on_teaching)
        model, report = _conclude(store, recipe, clips, trials, protocol, device)
        report = replace(report, resemblances=alike)
        run_folder.write_json(out / REPORT, asdict(report))
        model.save(out / MODEL)
        (out / STATE).unlink(missing_ok=True)
        return Outcome(model, report)


def _teach(
    store: ClipStore,
    recipe: Recipe,
    clips: Indices,
    held_out: list[Indices],
    trained: list[_Trial],
    device: str,
    out: Path,
    on_epoch: OnEpoch | None,
) -> tuple[list[_Trial], dict[str, list[str]]]:
    """Teach the recipe's base model; or networks that were just `trained`, to say `unknown`.

    Also returns the teacher's `resemblances`.
    """
    spec = recipe.spec
    if not (recipe.adds or UNKNOWN in spec.classes):
        spec = replace(spec, classes=(*spec.classes, UNKNOWN))
    epochs, batch_size = teaching.EPOCHS, teaching.BATCH_SIZE
    if recipe.teaches:
        epochs, batch_size = recipe.schedule.epochs, recipe.batch_size
    rows: list[dict[str, Any]] = []

    def log(loss: float) -> None:
        rows.append({"epoch": len(rows) + 1, "stage": "teach", "loss": loss})
        if on_epoch:
            on_epoch(len(rows), epochs * len(held_out))

    trials, teacher = [], None
    for number, held in enumerate(held_out):
        if trained or not teacher:
            base = trained[number].model if trained else recipe.base
            assert base
            teacher = Teacher(base, spec, store, clips, recipe.adds, recipe.seed, device)
        model = teacher.teach(np.setdiff1d(clips, held), epochs, batch_size, log)
        trials.append(_Trial(model, held, *teacher.examine(model, held)))
    if recipe.teaches:
        run_folder.write_metrics(out, rows[:epochs])
    assert teacher
    return trials, teacher.resemblances()


def _conclude(
    store: ClipStore,
    recipe: Recipe,
    clips: Indices,
    trials: list[_Trial],
    protocol: str | None,
    device: str,
) -> Outcome:
    spec, logits = trials[0].model.spec, torch.cat([trial.logits for trial in trials])
    if len(logits) and not recipe.adds:  # added classes share the old ones' calibration
        labels = torch.cat([trial.labels for trial in trials])
        temperature, threshold = calibrate(logits, labels, sum(len(trial.held) for trial in trials))
        spec = replace(spec, temperature=temperature, threshold=threshold)
    # The model that a run starts from may have seen some of the clips already.
    is_new = np.array([entry.digest not in trials[0].model.trained_on for entry in store.entries])
    joined_in = recipe.validation is Validation.HALF_WAY  # its held-out clips were trained on
    examined = [] if joined_in else [trial for trial in trials if len(trial.held)]
    held_out = [
        one
        for trial in examined
        for one in answer(
            replace(trial.model, spec=spec), store, trial.held[is_new[trial.held]], device
        )
    ]
    by_group = bool(examined) and all(is_by_group(store, clips, t.held) for t in examined)
    learnt = np.setdiff1d(clips, trials[0].held if examined else [])
    trained_on = trials[0].model.trained_on | {store.entries[clip].digest for clip in learnt}
    model = replace(trials[0].model, spec=spec, trained_on=trained_on)
    if not model.prototypes:
        model = replace(model, prototypes=find_prototypes(model, store, learnt, device))
    tested: list[Answer] = []
    if protocol:
        with suppress(InputError):  # the test split may hold nothing that can be scored
            tested = evaluate(model, store, protocol, device).answers
    report = Report.of(held_out, len(trials) - 1, by_group, tested)
    if figure := report.validation:
        scores = {
            "validation_accuracy": figure.right / figure.count,
            "validation_count": figure.count,
            "validation_by_group": by_group,
        }
        model = replace(model, spec=replace(spec, scores=scores))
    return Outcome(model, report)
