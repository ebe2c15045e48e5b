"""Trains a shipped model on composed windows, and calibrates it on people whom it has not seen."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import count, islice

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from pose.layouts import BODY_15
from stgcn_app.data.features import Features, presence
from stgcn_app.data.inputs import Inputs
from stgcn_app.graph.skeleton import SkeletonGraph
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network, frame_logits
from stgcn_app.models.spec import Architecture, ModelSpec
from stgcn_app.training.evaluation import calibrate
from stgcn_app.training.module import ActionModule, Batch
from stgcn_app.training.rehearsal.camera import Camera
from stgcn_app.training.rehearsal.composer import Composer
from stgcn_app.training.rehearsal.motion import CLASSES, RESTING, URGENT, Motion
from stgcn_app.training.rehearsal.synthetic import perform_all
from stgcn_app.training.rehearsal.windows import film
from stgcn_app.training.schedule import Schedule
from stgcn_app.training.settings import Hardware
from stgcn_app.training.trainer import make_trainer

INPUTS = Inputs(BODY_15, frames=40, window=4.0, rate=10, timed=True)
_DEFAULT = Architecture((48, 64, 96, 128, 160), (2, 1, 2, 1, 1), kernel=5, depthwise=True)
ARCHITECTURES = {
    "default": _DEFAULT,
    "asgcn": Architecture(
        (32, 48, 64, 96), (2, 2, 1, 1), 5, depthwise=True, order=2, link_width=16, future_frames=4
    ),
}
_EPOCHS, _PERFORMANCES = 40, 500
_BATCH = 512 if torch.cuda.is_available() else 64

_Raw = tuple[Tensor, Tensor, Tensor]


def train_model(
    name: str, motions: list[Motion], held_out: list[Motion], samples: int, workers: int, seed: int
) -> Checkpoint:
    architecture = ARCHITECTURES[name]
    with ProcessPoolExecutor(workers) as pool:
        seeds = range(seed * _PERFORMANCES, (seed + 1) * _PERFORMANCES)
        synthetic = [
            motion for some in pool.map(perform_all, seeds, chunksize=8) for motion in some
        ]
    composer = Composer(
        motions + synthetic, INPUTS.frames + architecture.future_frames, INPUTS.rate
    )
    spec = ModelSpec(architecture, INPUTS, CLASSES, RESTING, URGENT)
    torch.manual_seed(seed)
    network = Network(spec, SkeletonGraph(BODY_15, order=architecture.order).adjacency())
    links = 1 if architecture.link_width else 0
    schedule = Schedule(links, _EPOCHS - links, 0, learning_rate=6e-3)
    data = _Windows(_Batches(composer, seed), max(1, samples // _BATCH // _EPOCHS), workers)
    make_trainer(Hardware(), _EPOCHS, []).fit(
        ActionModule(spec, network, schedule, seed), datamodule=data
    )
    return Checkpoint.of(_calibrated(spec, network.eval(), held_out), network)


@torch.no_grad()
def _calibrated(spec: ModelSpec, network: Network, held_out: list[Motion]) -> ModelSpec:
    """Temperature and threshold, from the frames of held-out motions that have one right label."""
    composer, rng = Composer(held_out, INPUTS.frames, INPUTS.rate), np.random.default_rng(0)
    logits, labels = [], []
    for _ in range(40):
        batch = _film(Camera(), tuple(map(torch.from_numpy, composer.batch(128, rng))))
        clear = (batch.allowed.sum(-1) == 1) & (presence(batch.joints)[..., 0] > 0)
        logits.append(frame_logits(network(Features(INPUTS)(batch.joints)), INPUTS)[clear])
        labels.append(batch.allowed[clear].int().argmax(-1))
    all_logits, all_labels = torch.cat(logits), torch.cat(labels)
    temperature, threshold = calibrate(all_logits, all_labels)
    scores, guesses = (all_logits / temperature).softmax(-1).max(-1)
    misses, bins = (guesses == all_labels).float() - scores, (scores * 10).long()
    figures = {
        "held_out_frame_accuracy": float((guesses == all_labels).float().mean()),
        "calibration_error": float(torch.bincount(bins, misses).abs().sum() / len(bins)),
    }
    return replace(spec, temperature=temperature, threshold=threshold, scores=figures)


def _film(camera: Camera, raw: tuple[Tensor, ...]) -> Batch:
    return Batch(*film(camera, raw, INPUTS.frames))


class _Batches(Dataset[_Raw]):
    """Batch number n is the same in every run with one seed. It is pickled for each worker."""

    def __init__(self, composer: Composer, seed: int) -> None:
        self.composer, self.seed = composer, seed

    def __getitem__(self, number: int) -> _Raw:
        joints, labels, flat = self.composer.batch(
            _BATCH, np.random.default_rng([self.seed, number])
        )
        return torch.from_numpy(joints), torch.from_numpy(labels), torch.from_numpy(flat)


class _Windows(LightningDataModule):
    def __init__(self, batches: _Batches, steps: int, workers: int) -> None:
        super().__init__()
        self.batches, self.steps, self.workers = batches, steps, workers
        self.camera = Camera()

    def train_dataloader(self) -> DataLoader[_Raw]:
        return DataLoader(
            self.batches,
            batch_size=None,
            sampler=_Numbers(self.steps),
            num_workers=self.workers,
            persistent_workers=True,
            pin_memory=torch.cuda.is_available(),
        )

    def on_after_batch_transfer(self, batch: _Raw, dataloader_idx: int) -> Batch:
        return _film(self.camera.to(batch[0].device), batch)


class _Numbers:
    """`steps` new numbers in each pass."""

    def __init__(self, steps: int) -> None:
        self.steps, self.numbers = steps, count()

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[int]:
        return islice(self.numbers, self.steps)
