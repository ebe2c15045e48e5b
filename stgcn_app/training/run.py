"""A training run and its folder: start, log, resume, and the model at the end."""

import json
import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.utilities import rank_zero_only

from pose import InputError
from pose.support.storage import atomic_path, sha256
from stgcn_app.data.clips import parsing, read_json
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.files.tables import write_table
from stgcn_app.graph.partitions import Partition
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.batches import TrainingBatches, hold_out
from stgcn_app.training.devices import choose_step
from stgcn_app.training.evaluation import calibrate, clip_logits
from stgcn_app.training.module import ActionModule
from stgcn_app.training.recipe import Recipe, make_recipe
from stgcn_app.training.schedule import Stage
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.training.trainer import make_trainer

MODEL, METRICS, SETTINGS, STATE = "model.safetensors", "metrics.csv", "settings.json", "last.ckpt"

_COLUMNS = ("epoch", "stage", "loss", "link_loss", "validation_loss", "validation_accuracy")


def train(
    store: ClipStore,
    out: Path,
    settings: Settings = Settings(),
    hardware: Hardware = Hardware(),
    resume: bool = False,
    on_epoch: Callable[[int, int], None] | None = None,
) -> Checkpoint | None:
    """Train into the folder `out`. Returns the model, or None in DDP's other processes.

    `on_epoch` is told the epochs done and in all.
    """
    data_digest = sha256(ascii([(entry.digest, entry.label) for entry in store.entries]).encode())
    if resume:
        settings = stored_settings(out, settings)
        if read_json(out / SETTINGS)["data"] != data_digest:
            raise InputError(f"{out}: the run began on other data")
    _, clips, _ = store.split(settings.protocol)
    recipe = make_recipe(store, clips, settings)
    sampler, validation = Sampler(store, recipe.spec.inputs), hold_out(store, clips, settings.seed)
    data = TrainingBatches(
        sampler, recipe.spec, clips, validation, recipe.schedule, recipe.batch_size, settings.seed
    )
    record = _Record(out, recipe, data, validation, on_epoch)
    trainer = make_trainer(hardware, recipe.schedule.epochs, [record])
    module = ActionModule(
        recipe.spec,
        recipe.network,
        recipe.schedule,
        settings.seed,
        data.prepare,
        choose_step(hardware),
    )

    with ExitStack() as stack:
        if rank_zero_only.rank == 0:  # type: ignore[attr-defined]
            _claim(out, resume, stack)
            with atomic_path(out / SETTINGS) as partial:
                partial.write_text(json.dumps({"data": data_digest, **asdict(settings)}, indent=1))
        state = out / STATE if resume and (out / STATE).exists() else None
        trainer.fit(module, datamodule=data, ckpt_path=state, weights_only=True)
        if not trainer.is_global_zero:
            return None
        trained_on = recipe.inherited | {store.entries[clip].digest for clip in clips}
        model = Checkpoint.of(replace(recipe.spec, **record.findings), recipe.network, trained_on)
        if not all(math.isfinite(float(weights.sum())) for weights in model.weights.values()):
            raise InputError("training diverged: the weights are no longer finite numbers")
        model.save(out / MODEL)
        (out / STATE).unlink(missing_ok=True)
        return model


def check_free(out: Path) -> None:
    """Refuse a folder that holds a run, or files that a run would replace."""
    if rank_zero_only.rank == 0 and any(  # type: ignore[attr-defined]
        (out / name).exists() for name in (MODEL, METRICS, SETTINGS, STATE)
    ):
        raise InputError(f"{out}: already holds a run; go on with --resume, or name a new folder")


def _claim(out: Path, resume: bool, stack: ExitStack) -> None:
    try:
        with parsing(out):
            out.mkdir(parents=True, exist_ok=True)
        stack.enter_context(FileLock(out / ".lock", timeout=0))
    except Timeout:
        raise InputError(f"{out}: another process is training into this folder") from None
    if not resume:
        check_free(out)


def stored_settings(out: Path, given: Settings) -> Settings:
    """The settings of the run to resume, which those `given` must not contradict."""
    if not (out / SETTINGS).exists():
        raise InputError(f"{out}: holds no run to resume")
    if (out / MODEL).exists():
        raise InputError(f"{out}: this run has finished; to train on, use --from and a new folder")
    fields = read_json(out / SETTINGS)
    with parsing(out / SETTINGS):
        del fields["data"]
        fields = asdict(Settings()) | fields  # a run of an earlier release has fewer
        for name, value in asdict(given).items():
            if value not in (getattr(Settings, name), fields[name]):
                raise InputError(f"the run began with {name} {fields[name]}, not {value}")
        return Settings(
            **fields | {"partition": fields["partition"] and Partition(fields["partition"])}
        )


class _Record(Callback):
    """After each epoch: validates, writes the log and saves the state to resume from."""

    def __init__(
        self,
        out: Path,
        recipe: Recipe,
        data: TrainingBatches,
        validation: Indices,
        on_epoch: Callable[[int, int], None] | None,
    ) -> None:
        self.out, self.recipe, self.data = out, recipe, data
        self.validation, self.labels = validation, torch.from_numpy(data.labels[validation])
        self.on_epoch = on_epoch
        self.rows: list[dict[str, Any]] = []
        self.findings: dict[str, Any] = {}  # the fields of the spec that validation sets

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "findings": self.findings}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows, self.findings = state_dict["rows"], state_dict["findings"]

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        schedule, epoch = self.recipe.schedule, trainer.current_epoch
        stage = schedule.stage(epoch)
        loss = "link_loss" if stage is Stage.LINKS else "loss"
        row: dict[str, Any] = {
            "epoch": epoch + 1,
            "stage": str(stage),
            loss: float(trainer.callback_metrics[loss]),
        }
        epochs_left = schedule.link_epochs + schedule.fit_epochs - epoch - 1
        due = epochs_left % max(1, schedule.fit_epochs // 8) == 0
        if stage is Stage.FIT and due and len(self.validation):
            row |= self._validate()
            pl_module.log("validation_accuracy", row["validation_accuracy"], rank_zero_only=True)
        self.rows.append(row)
        trainer.save_checkpoint(self.out / STATE, weights_only=False)
        if trainer.is_global_zero:
            table = [[row.get(column, "") for column in _COLUMNS] for row in self.rows]
            write_table(self.out / METRICS, [_COLUMNS, *table])
        if self.on_epoch:
            self.on_epoch(epoch + 1, schedule.epochs)

    def _validate(self) -> dict[str, Any]:
        logits = clip_logits(self.recipe.network, self.data.sampler, self.validation)
        accuracy = float((logits.argmax(1) == self.labels).double().mean())
        temperature, threshold = calibrate(logits, self.labels)
        scores = {"validation_accuracy": accuracy, "validation_count": len(logits)}
        entries = self.data.sampler.store.entries
        held, fitted = (
            {entries[clip].group for clip in part} for part in (self.validation, self.data.fitting)
        )
        scores["validation_by_group"] = None not in held and not held & fitted
        self.findings = {"temperature": temperature, "threshold": threshold, "scores": scores}
        loss = float(torch.nn.functional.cross_entropy(logits, self.labels))
        return {"validation_loss": loss, "validation_accuracy": accuracy}
