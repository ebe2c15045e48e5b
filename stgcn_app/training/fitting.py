"""Training a whole network with Lightning."""

import math
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from pose import InputError
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.files.runs import STATE
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network
from stgcn_app.training.batches import TrainingBatches
from stgcn_app.training.devices import choose_step
from stgcn_app.training.evaluation import clip_logits
from stgcn_app.training.module import ActionModule
from stgcn_app.training.recipe import Recipe
from stgcn_app.training.run_folder import write_metrics
from stgcn_app.training.schedule import Stage
from stgcn_app.training.settings import Hardware
from stgcn_app.training.trainer import make_trainer


def fit_network(
    store: ClipStore,
    recipe: Recipe,
    clips: Indices,
    validation: Indices,
    hardware: Hardware,
    out: Path | None = None,
    on_epoch: Callable[[int, int], None] | None = None,
) -> tuple[Checkpoint, Tensor, Tensor]:
    """The model; and the logits and labels of `validation`, from before it joined the training.

    With `out`, each epoch is logged and saved there, and a state that lies there is resumed.
    """
    assert recipe.network
    spec, schedule, network = recipe.spec, recipe.schedule, deepcopy(recipe.network)
    sampler = Sampler(store, spec.inputs)
    data = TrainingBatches(
        sampler, spec, clips, validation, schedule, recipe.batch_size, recipe.seed
    )
    module = ActionModule(spec, network, schedule, recipe.seed, data.prepare, choose_step(hardware))
    record = _Record(out, data, validation, on_epoch)
    state = out / STATE if out and (out / STATE).exists() else None
    trainer = make_trainer(hardware, schedule.epochs, [record])
    trainer.fit(module, datamodule=data, ckpt_path=state, weights_only=True)
    model = Checkpoint.of(spec, network, recipe.base.trained_on if recipe.base else ())
    if not all(math.isfinite(float(weights.sum())) for weights in model.weights.values()):
        raise InputError("training diverged: the weights are no longer finite numbers")
    return model, record.logits, record.labels


class _Record(Callback):
    """After each epoch: validates, writes the log and saves the state to resume from."""

    def __init__(
        self,
        out: Path | None,
        data: TrainingBatches,
        validation: Indices,
        on_epoch: Callable[[int, int], None] | None,
    ) -> None:
        self.out, self.data, self.on_epoch = out, data, on_epoch
        self.validation, self.labels = validation, torch.from_numpy(data.labels[validation])
        self.rows: list[dict[str, Any]] = []
        self.logits = torch.zeros(0, len(data.spec.classes))

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "logits": self.logits}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if "logits" not in state_dict:
            raise InputError(f"{self.out}: an earlier release began this run; start it again")
        self.rows, self.logits = state_dict["rows"], state_dict["logits"]

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, ActionModule)
        schedule, epoch = self.data.schedule, trainer.current_epoch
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
            row |= self._validate(pl_module.network, together=trainer.world_size > 1)
            pl_module.log("validation_accuracy", row["validation_accuracy"], rank_zero_only=True)
        self.rows.append(row)
        if self.out:
            trainer.save_checkpoint(self.out / STATE, weights_only=False)
            if trainer.is_global_zero:
                write_metrics(self.out, self.rows)
        if self.on_epoch:
            self.on_epoch(epoch + 1, schedule.epochs)

    def _validate(self, network: Network, together: bool) -> dict[str, float]:
        self.logits = clip_logits(network, self.data.sampler, self.validation, together)
        loss = float(torch.nn.functional.cross_entropy(self.logits, self.labels))
        accuracy = float((self.logits.argmax(1) == self.labels).double().mean())
        return {"validation_loss": loss, "validation_accuracy": accuracy}
