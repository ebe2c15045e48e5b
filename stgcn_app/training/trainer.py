"""A Lightning trainer set up for the hardware at hand."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from pose.support.storage import atomic_path
from stgcn_app.training.devices import choose_device
from stgcn_app.training.settings import Hardware


def make_trainer(hardware: Hardware, epochs: int, callbacks: list[Callback]) -> Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", ".*(LeafSpec|GPU available but not used|you didn't set).*")
    warnings.filterwarnings("ignore", ".*capturable=True")  # the first steps are not yet recorded
    device = choose_device(hardware.device)
    precision: Any = "32-true"
    if device == "cuda":
        if not hardware.full_precision:  # fused AdamW and bfloat16 need no loss scaling
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            precision = "bf16-mixed" if native else "16-mixed"
    elif device == "cpu" and not hardware.full_precision and _cpu_has_bfloat16():
        precision = "bf16-mixed"  # about 1.7 times as fast
    return Trainer(
        accelerator=device,
        devices=hardware.devices,
        num_nodes=hardware.nodes,
        strategy=_several_processes(device) if hardware.devices * hardware.nodes > 1 else "auto",
        precision=precision,
        max_epochs=epochs,
        callbacks=[*callbacks, _RunProgress()],
        plugins=[_AtomicCheckpoints()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        use_distributed_sampler=False,
    )


def _cpu_has_bfloat16() -> bool:
    return torch.cpu.get_capabilities().get("avx512_bf16", False)


def _several_processes(device: str) -> DDPStrategy:
    # Lightning takes NCCL for every GPU, but torch has it on Linux alone.
    backend = "nccl" if device == "cuda" and torch.distributed.is_nccl_available() else "gloo"
    # AS-GCN's stages each leave some weights without a gradient.
    return DDPStrategy(process_group_backend=backend, find_unused_parameters=True)


class _AtomicCheckpoints(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with atomic_path(Path(path)) as partial:
            super().save_checkpoint(checkpoint, partial)


class _RunProgress(Callback):
    """One bar for the whole run, with the time left; in a log, a line for each tenth."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        shown = trainer.is_global_zero and sys.stderr.isatty()
        self.bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            disable=not shown,
            transient=True,
        )
        self.task = self.bar.add_task("", total=trainer.max_epochs, completed=trainer.current_epoch)
        if shown:
            self.bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.bar.advance(self.task, 1 / trainer.num_training_batches)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        done, epochs = trainer.current_epoch + 1, trainer.max_epochs or 1
        metrics = dict(trainer.callback_metrics)
        if "loss" in metrics:
            metrics.pop("link_loss", None)
        figures = "".join(f", {k.replace('_', ' ')} {v:.3f}" for k, v in metrics.items())
        line = f"Epoch {done}/{epochs}{figures}"
        self.bar.update(self.task, description=line)
        if self.bar.disable and trainer.is_global_zero and done % max(1, epochs // 10) == 0:
            print(f"{line}, {self.bar.tasks[0].time_remaining or 0:.0f} s left", file=sys.stderr)

    def teardown(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if hasattr(self, "bar") and not self.bar.disable:
            self.bar.stop()

    def on_exception(self, trainer: Trainer, *_: Any) -> None:
        self.teardown(trainer)
