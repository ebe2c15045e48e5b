"""The Lightning module that trains every architecture."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional

from stgcn_app.data.features import Features, future_targets, masked_mean
from stgcn_app.models.links import LinkDecoder, prior_divergence
from stgcn_app.models.network import Network, frame_logits, frame_weights
from stgcn_app.models.spec import ModelSpec
from stgcn_app.training.gpu_step import GpuStep, Objective
from stgcn_app.training.schedule import Schedule, Stage
from stgcn_app.training.settings import StepForm

_SMOOTHING = 0.1
_FUTURE_WEIGHT = 0.3
_PRIOR_WEIGHT = 0.01  # keeps the links sparse while the classifier tunes them
_DECODER_VARIANCE = 5e-4
_DECODER_FRAMES = 8
_SETTLING_STEPS = 10  # batch norm's momentum falls from 1 to 1 over this


class Batch(NamedTuple):
    joints: Tensor  # (N, M, T + future frames, V, C + 1), confidence last
    allowed: Tensor  # (N, T or 1, classes): the labels that count as right at each frame


def partial_label_loss(logits: Tensor, allowed: Tensor, smoothing: float = _SMOOTHING) -> Tensor:
    """(..., 1) cross-entropy of (..., classes) logits, where any of the `allowed` classes is right."""
    log_shares = logits.log_softmax(-1)
    right = log_shares.masked_fill(~allowed, -1e4).logsumexp(-1, keepdim=True)
    return -(1 - smoothing) * right - smoothing * log_shares.mean(-1, keepdim=True)


class ActionModule(LightningModule):
    """
    Args:
        prepare: makes a batch of the loader's tensors. It is part of the step, so that a GPU
            replays it with the rest.
        form: how steps are run; any but `eager` needs a single CUDA process.
    """

    def __init__(
        self,
        spec: ModelSpec,
        network: Network,
        schedule: Schedule,
        seed: int,
        prepare: Callable[..., Batch] = Batch,
        form: StepForm = "eager",
    ) -> None:
        super().__init__()
        self.automatic_optimization = False  # the whole step must be one call, to be recorded
        self.spec, self.network, self.schedule, self.seed = spec, network.train(), schedule, seed
        self.prepare, self.form = prepare, form
        self.linking, self._steps_done = False, 0
        self._gpu_step: GpuStep | None = None
        self.features = Features(spec.inputs)
        self.link_decoder = None
        if schedule.link_epochs:
            self.link_decoder = LinkDecoder(spec.inputs.dimensions, spec.architecture.link_width)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        weights = [p for name, p in self.named_parameters() if p.ndim > 1 and "weight" in name]
        others = [p for p in self.parameters() if all(p is not weight for weight in weights)]
        groups: list[dict[str, Any]] = [
            {"params": weights, "weight_decay": self.schedule.weight_decay},
            {"params": others},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)

    def on_train_start(self) -> None:
        self._rate = torch.zeros((), device=self.device)  # a recorded step reads it from here
        for group in self.trainer.optimizers[0].param_groups:
            group["capturable"] = self.form != "eager"

    def on_train_epoch_start(self) -> None:
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        torch.manual_seed(hash((self.seed, self.current_epoch, self.global_rank)))
        self._loss_sum = torch.zeros((), device=self.device)
        linking = self.schedule.stage(self.current_epoch) is Stage.LINKS
        if linking != self.linking:  # another objective, which has to settle and be recorded anew
            self.linking, self._steps_done, self._gpu_step = linking, 0, None

    def training_step(self, tensors: Sequence[Tensor], batch_idx: int) -> None:
        steps_an_epoch = self.trainer.num_training_batches
        rate = self.schedule.rate(self.current_epoch + (batch_idx + 0.5) / steps_an_epoch)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = rate if self.form == "eager" else self._rate.fill_(rate)
        if self._steps_done < _SETTLING_STEPS:
            self._settle_batch_norm()
        elif self._steps_done == _SETTLING_STEPS and self.form != "eager":
            end = self.schedule.link_epochs if self.linking else self.schedule.epochs
            steps = int((end - self.current_epoch) * steps_an_epoch)
            self._gpu_step = GpuStep(self._update, self.objective, self.network, steps, self.form)
        self._steps_done += 1
        step = self._gpu_step or partial(self._update, self.objective)
        self._loss_sum += step(tensors)
        if self.trainer.is_last_batch:  # logging every step would take as long as a small step
            name, mean = "link_loss" if self.linking else "loss", self._loss_sum / steps_an_epoch
            self.log(name, mean, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)

    def objective(self, *tensors: Tensor) -> Tensor:
        """The present stage's loss, from the loader's tensors."""
        with self._full_precision():
            batch = self.prepare(*tensors)
        return self._link_loss(batch.joints) if self.linking else self.loss(batch)

    def _settle_batch_norm(self) -> None:
        """Batch norm starts as a plain mean, or short runs would keep its initial guess."""
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                assert layer.num_batches_tracked is not None
                layer.momentum = 1 / min(_SETTLING_STEPS, 1 + int(layer.num_batches_tracked))

    def _update(self, objective: Objective, tensors: Sequence[Tensor]) -> Tensor:
        optimiser: Any = self.optimizers()
        optimiser.zero_grad()
        loss = objective(*tensors)
        with self._full_precision():
            self.manual_backward(loss)
            optimiser.step()
        return loss.detach()

    def _full_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, enabled=False)

    def loss(self, batch: Batch) -> Tensor:
        observed = batch.joints[:, :, : self.spec.inputs.frames]
        encoded = self.network.encode(self._features(observed))
        logits = self.network.classify(encoded, observed.shape[1]).float()
        losses = partial_label_loss(frame_logits(logits, self.spec.inputs), batch.allowed)
        loss = masked_mean(losses, frame_weights(observed, self.spec.inputs), (0, 1)).sum()
        if encoded.link_logits is not None:
            loss = loss + _PRIOR_WEIGHT * prior_divergence(encoded.link_logits.float())
        if self.network.future_head:
            last, future, known = future_targets(self.features, batch.joints)
            errors = functional.smooth_l1_loss(
                self.network.future_head(encoded, last).float(), future, reduction="none", beta=0.1
            )
            loss = loss + _FUTURE_WEIGHT * masked_mean(errors, known, (0, 1, 2)).mean()
        return loss

    def _link_loss(self, joints: Tensor) -> Tensor:
        assert self.link_decoder is not None
        observed = joints[:, :, : self.spec.inputs.frames]
        features = self._features(observed)
        logits = self.network.link_logits(features).float()
        step = max(1, observed.shape[2] // _DECODER_FRAMES)
        poses = features[:, :, ::step, :, : self.spec.inputs.dimensions].flatten(0, 1)
        errors = (self.link_decoder(poses, logits).float() - poses[:, 1:]) ** 2
        return errors.sum((1, 3)).mean() / (2 * _DECODER_VARIANCE) + prior_divergence(logits)

    def _features(self, joints: Tensor) -> Tensor:
        with self._full_precision():
            return self.features(joints)
