"""Teaching: a new classifier on a trained network, whose blocks stay as they are.

With a few takes this is both more accurate and far quicker than training the blocks further, and
when classes are added, the old ones keep their logits exactly.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from stgcn_app.data.names import UNKNOWN
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.spec import ModelSpec
from stgcn_app.training.lesson import prepare_lesson
from stgcn_app.training.module import partial_label_loss
from stgcn_app.training.moments import BIAS, WEIGHT, class_means, with_limbs
from stgcn_app.training.schedule import Schedule

EPOCHS, BATCH_SIZE, LEARNING_RATE = 8, 512, 2e-3

_FEWEST_MOMENTS = 25_600  # in an epoch
_SMOOTHING = 0.05
# Half of each batch is takes, which is far more than their share of what the model will be shown.
_NEW_CLASS_HANDICAP = 0.25  # logits
_RESEMBLANCE = 0.3  # mean score of an old class in the takes of a new one


class Teacher:
    """Teaches the classes of `spec` from any part of `clips`.

    When `adding`, the first of them are those of `base`. Otherwise one of them must be `unknown`.
    """

    def __init__(
        self,
        base: Checkpoint,
        spec: ModelSpec,
        store: ClipStore,
        clips: Indices,
        adding: bool,
        seed: int,
        device: str,
    ) -> None:
        self.base, self.seed, self.device = with_limbs(base), seed, device
        self.spec = replace(spec, architecture=self.base.spec.architecture)
        self.lesson = prepare_lesson(self.base, self.spec, store, clips, adding, seed, device)
        old = np.c_[self.base.weights[WEIGHT], self.base.weights[BIAS]]
        self._kept = len(old) if adding else 0
        self._start = torch.zeros(len(spec.classes), old.shape[1])  # weights, then the bias
        self._start[: self._kept] = torch.from_numpy(old[: self._kept])
        self._learning = torch.tensor(
            [not adding or number in self.lesson.labels for number in range(len(spec.classes))]
        )

    def teach(
        self, takes: Indices, epochs: int, batch_size: int, on_epoch: Callable[[float], None]
    ) -> Checkpoint:
        """`batch_size` counts moments, and `on_epoch` is told each epoch's loss."""
        lesson, device, rng = self.lesson, self.device, np.random.default_rng(self.seed)
        own, others = np.flatnonzero(np.isin(lesson.takes, takes)), np.flatnonzero(lesson.takes < 0)
        shares = 1 / np.bincount(lesson.labels[own])[lesson.labels[own]]
        steps, half = -(-max(_FEWEST_MOMENTS, 4 * len(own)) // batch_size), batch_size // 2
        embeddings, allowed = lesson.embeddings.to(device), lesson.allowed.to(device)
        spread, mean = torch.std_mean(embeddings, 0)
        spread += 0.1 * spread.mean() + 1e-6  # a channel that is dead here may not be elsewhere
        start, learning = self._start.to(device), self._learning.to(device)
        change = torch.zeros_like(start, requires_grad=True)  # for standardised embeddings

        def classifier() -> Tensor:
            weight = change[:, :-1] / spread
            learnt = torch.cat([weight, (change[:, -1] - weight @ mean)[:, None]], 1)
            return start + learning[:, None] * learnt

        schedule = Schedule(0, epochs, 0, LEARNING_RATE)
        optimiser = torch.optim.AdamW([change], weight_decay=schedule.weight_decay)
        for epoch in range(epochs):
            shown = rng.choice(own, (steps, half), p=shares / shares.sum())
            order = torch.from_numpy(np.c_[shown, rng.choice(others, (steps, half))]).to(device)
            total = torch.zeros((), device=device)
            for step, rows in enumerate(order):
                optimiser.param_groups[0]["lr"] = schedule.rate(epoch + (step + 0.5) / steps)
                optimiser.zero_grad()
                logits = _logits(classifier(), embeddings[rows])
                loss = partial_label_loss(logits, allowed[rows], _SMOOTHING).mean()
                loss.backward()
                optimiser.step()
                total += loss.detach()
            on_epoch(float(total) / steps)
        learnt = classifier().detach().cpu().numpy()
        is_new = np.arange(len(learnt)) >= self._kept
        learnt[is_new & (np.array(self.spec.classes) != UNKNOWN), -1] -= _NEW_CLASS_HANDICAP
        head = {WEIGHT: learnt[:, :-1].copy(), BIAS: learnt[:, -1].copy()}
        prototypes = class_means(lesson.embeddings[torch.from_numpy(own)], lesson.labels[own])
        prototypes = (self.base.prototypes if self._kept else {}) | prototypes
        return Checkpoint(self.spec, self.base.weights | head, self.base.trained_on, prototypes)

    def resemblances(self) -> dict[str, list[str]]:
        """For an added class, the old ones without takes that it may take the place of."""
        lesson, names, found = self.lesson, self.spec.classes, {}
        for new in range(self._kept, len(names)) if self._kept else ():
            rows = torch.from_numpy(lesson.labels == new)
            logits = _logits(self._start[: self._kept], lesson.embeddings[rows])
            scores = (logits / self.spec.temperature).softmax(-1).mean(0)
            alike = (scores > _RESEMBLANCE) & ~self._learning[: self._kept]
            if old := [names[i] for i in np.flatnonzero(alike) if names[i] != UNKNOWN]:
                found[names[new]] = old
        return found

    def examine(self, model: Checkpoint, takes: Indices) -> tuple[Tensor, Tensor]:
        """A taught model's logits for those moments of `takes` that have one right label, and that."""
        lesson = self.lesson
        rows = np.isin(lesson.takes, takes) & (lesson.allowed.sum(1) == 1).numpy()
        classifier = torch.from_numpy(np.c_[model.weights[WEIGHT], model.weights[BIAS]])
        return _logits(classifier, lesson.embeddings[rows]), torch.from_numpy(lesson.labels[rows])


def _logits(classifier: Tensor, embeddings: Tensor) -> Tensor:
    return torch.nn.functional.linear(embeddings, classifier[:, :-1], classifier[:, -1])
