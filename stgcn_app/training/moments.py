"""Windows as a trained network sees them: an embedding for each of a few moments."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from stgcn_app.data.augmentation import Augmentation
from stgcn_app.data.features import Features, presence
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.checkpoint import Checkpoint, Prototypes
from stgcn_app.models.spec import ModelSpec
from stgcn_app.training.batches import class_numbers, find_mirrorable

BATCH = 32
WEIGHT, BIAS = "classifier.weight", "classifier.bias"

_LIMBS = 5
_MOMENTS = 4  # that are kept of a window


def with_limbs(model: Checkpoint) -> Checkpoint:
    """The same scores, from a classifier that could also read each limb."""
    architecture = replace(model.spec.architecture, limbs=model.spec.architecture.limbs or _LIMBS)
    weight = model.weights[WEIGHT]
    wider = np.pad(weight, [(0, 0), (0, architecture.embedding_width - weight.shape[1])])
    spec = replace(model.spec, architecture=architecture)
    return replace(model, spec=spec, weights=model.weights | {WEIGHT: wider})


class Windows:
    """Random training windows of `clips`, for a model of `spec`."""

    def __init__(self, store: ClipStore, clips: Indices, spec: ModelSpec, seed: int) -> None:
        torch.manual_seed(seed)
        self.rng, self.sampler = np.random.default_rng(seed), Sampler(store, spec.inputs)
        self.labels = labels = class_numbers(store, spec.classes)
        self.by_class = {
            int(number): self.rng.permutation(clips[labels[clips] == number])
            for number in np.unique(labels[clips])
        }
        mirrorable = find_mirrorable(self.sampler, clips, labels, len(spec.classes))
        self.augmentation = Augmentation(Features(spec.inputs), mirrorable)

    def evenly(self, count: int) -> Indices:
        """At least `count` clips, as many of each class."""
        each = -(-count // len(self.by_class))
        return np.concatenate([np.resize(clips, each) for clips in self.by_class.values()])

    def plain(self, clips: Indices, sampler: Sampler | None = None) -> Tensor:
        sampler = sampler or self.sampler
        return sampler.gather(clips, sampler.random_moments(clips, 0, self.rng))

    def varied(self, clips: Indices) -> Iterator[Tensor]:
        """An augmented window of each, in batches."""
        for some in np.array_split(clips, -(-len(clips) // BATCH)):
            yield self.augmentation(self.plain(some), torch.from_numpy(self.labels[some]))


@dataclass(frozen=True)
class Moments:
    embeddings: Tensor  # (rows, width)
    scores: Tensor  # (rows, classes)
    windows: Tensor  # (rows,) the window that each is from
    frames: Tensor  # (rows,) and its frame there


class Observer:
    """Runs a model on batches of windows, and keeps a few moments of each with somebody in them."""

    def __init__(self, model: Checkpoint, device: str) -> None:
        self.spec, self.device = model.spec, device
        self.network = model.network().to(device)
        self.features = Features(self.spec.inputs).to(device)

    @torch.no_grad()
    def __call__(self, batches: Iterable[Tensor]) -> Moments:
        parts, done = [], 0
        for joints in batches:
            encoded = self.network.encode(self.features(joints.to(self.device)))
            embedded = self.network.embed(encoded, people=joints.shape[1]).cpu()
            present = presence(joints)[..., 0]
            if not self.spec.inputs.labels_frames:
                embedded, present = embedded.mean(1, keepdim=True), present.amax(1, keepdim=True)
            frames = torch.arange(embedded.shape[1]) * present.shape[1] // embedded.shape[1]
            luck = torch.rand(len(joints), len(frames)) * present[:, frames]
            least = luck.topk(min(_MOMENTS, len(frames))).values[:, -1:]
            windows, steps = ((luck >= least) & (luck > 0)).nonzero(as_tuple=True)
            kept = embedded[windows, steps]
            parts.append((kept, self.scores(kept), done + windows, frames[steps]))
            done += len(joints)
        return Moments(*map(torch.cat, zip(*parts, strict=True)))

    @torch.no_grad()
    def scores(self, embeddings: Tensor) -> Tensor:
        logits = self.network.classifier(embeddings.to(self.device))
        return (logits / self.spec.temperature).softmax(-1).cpu()


def class_means(embeddings: Tensor, labels: Indices) -> Prototypes:
    return {int(c): embeddings.numpy()[labels == c].mean(0) for c in np.unique(labels)}


def find_prototypes(model: Checkpoint, store: ClipStore, clips: Indices, device: str) -> Prototypes:
    windows = Windows(store, clips, model.spec, seed=0)
    shown = windows.evenly(BATCH * len(windows.by_class))
    moments = Observer(with_limbs(model), device)(windows.varied(shown))
    return class_means(moments.embeddings, windows.labels[shown[moments.windows.numpy()]])
