"""Splits and batches of a clip store."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from pytorch_lightning.utilities import suggested_max_num_workers
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from stgcn_app.data.augmentation import Augmentation, mirrorable_classes
from stgcn_app.data.features import Features
from stgcn_app.data.names import find_class
from stgcn_app.data.sampling import ResidentSampler, Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.spec import ModelSpec
from stgcn_app.training.module import Batch
from stgcn_app.training.schedule import Schedule, Stage

_MIN_STEPS = 8  # an epoch of a tiny data set goes through it several times
_RESIDENT_SHARE = 0.3  # of a GPU's free memory that the clips may take; the rest is the network's


def class_numbers(store: ClipStore, classes: Sequence[str]) -> Indices:
    """Each stored clip's place in `classes`, however it is spelt there; -1 if it has none."""
    known = {label: find_class(label, classes) for label in store.classes}
    numbers = {label: classes.index(name) for label, name in known.items() if name}
    return np.array([numbers.get(entry.label, -1) for entry in store.entries])


def find_mirrorable(sampler: Sampler, clips: Indices, labels: Indices, classes: int) -> Tensor:
    """(classes,) whether each looks like itself in a mirror, going by some of `clips`."""
    some = np.random.default_rng(0).permutation(clips)[:1000]
    owners, moments = sampler.fixed_moments(some)
    first = np.unique(owners, return_index=True)[1]
    joints = sampler.gather(owners[first], moments[first])
    own = torch.from_numpy(labels[owners[first]])
    return mirrorable_classes(Features(sampler.inputs), joints, own, classes)


class TrainingBatches(LightningDataModule):
    """Each batch follows from the seed, the epoch and the step, whichever process makes it."""

    def __init__(
        self,
        sampler: Sampler,
        spec: ModelSpec,
        clips: Indices,
        validation: Indices,
        schedule: Schedule,
        batch_size: int,
        seed: int,
    ) -> None:
        super().__init__()
        self.sampler, self.spec, self.schedule = sampler, spec, schedule
        self.clips, self.fitting = clips, np.setdiff1d(clips, validation)
        self.batch_size, self.seed = batch_size, seed
        self.labels = class_numbers(sampler.store, spec.classes)
        mirrorable = find_mirrorable(sampler, self.fitting, self.labels, len(spec.classes))
        self.augmentation = Augmentation(Features(spec.inputs), mirrorable)

    def setup(self, stage: str) -> None:
        assert self.trainer
        device = self.trainer.strategy.root_device
        self.augmentation.to(device)
        if device.type == "cuda":
            size = torch.float32.itemsize * math.prod(
                ResidentSampler.shape(self.sampler, self.clips)
            )
            if size < _RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]:
                self.sampler = ResidentSampler(self.sampler, self.clips, device)

    def train_dataloader(self) -> DataLoader[tuple[Tensor, ...]]:
        assert self.trainer
        on_gpu = self.trainer.strategy.root_device.type == "cuda"
        workers = 0
        if on_gpu and not isinstance(self.sampler, ResidentSampler):
            workers = min(8, suggested_max_num_workers(self.trainer.num_devices))
        return DataLoader(
            _Samples(self.sampler, self.labels, self.spec.architecture.future_frames),
            batch_size=None,
            sampler=_Steps(self),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # so that starting a pass draws nothing from the global one
        )

    def prepare(self, labels: Tensor, *samples: Tensor) -> Batch:
        """On the device, make a batch of what the loader gave."""
        resident = isinstance(self.sampler, ResidentSampler)
        joints = self.sampler.gather(*samples) if resident else samples[0]
        allowed = functional.one_hot(labels, len(self.spec.classes)).bool()[:, None]
        return Batch(self.augmentation(joints, labels), allowed)


_Step = tuple[Indices, tuple[int, ...]]  # a batch's clips, and the seed of its sampling


class _Steps:
    """This process's share of each batch of an epoch. Lightning calls `set_epoch`."""

    def __init__(self, data: TrainingBatches) -> None:
        assert data.trainer
        self.data, self.epoch = data, data.trainer.current_epoch
        self.rank, self.processes = data.trainer.global_rank, data.trainer.world_size

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return max(_MIN_STEPS, len(self.data.clips) // (self.data.batch_size * self.processes))

    def __iter__(self) -> Iterator[_Step]:
        data, epoch = self.data, self.epoch
        pool = data.clips if data.schedule.stage(epoch) is Stage.REFIT else data.fitting
        rng = np.random.default_rng([data.seed, epoch])
        shape = (len(self), self.processes, data.batch_size)
        if data.sampler.store.footage:  # people record more of some actions than of others
            shares = 1 / np.bincount(data.labels[pool])[data.labels[pool]]
            order = rng.choice(pool, shape, p=shares / shares.sum())
        else:
            order = np.resize(rng.permutation(pool), shape)
        for step, clips in enumerate(order[:, self.rank]):
            yield clips, (data.seed, epoch, step, self.rank)


class _Samples(Dataset[tuple[Tensor, ...]]):
    """A step's labels, then its joints or, if those are on the device, its clips and moments."""

    def __init__(self, sampler: Sampler, labels: Indices, future: int) -> None:
        self.sampler, self.labels, self.future = sampler, labels, future

    def __getitem__(self, step: _Step) -> tuple[Tensor, ...]:
        clips, seed = step
        labels = torch.from_numpy(self.labels[clips])
        moments = self.sampler.random_moments(clips, self.future, np.random.default_rng(seed))
        if isinstance(self.sampler, ResidentSampler):
            return labels, torch.from_numpy(clips), torch.from_numpy(moments)
        return labels, self.sampler.gather(clips, moments)
