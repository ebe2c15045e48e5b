"""Scoring stored clips, and the figures that follow from the scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pose import InputError
from stgcn_app.data.features import Features, future_targets, masked_mean
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network, frame_logits, frame_weights

_BATCH = 64


@torch.no_grad()
def clip_logits(network: Network, sampler: Sampler, clips: Indices) -> Tensor:
    """(clips, classes). Under DDP each process scores its share, and all get the whole."""
    together = torch.distributed.is_available() and torch.distributed.is_initialized()
    share = clips
    if together:
        share = clips[torch.distributed.get_rank() :: torch.distributed.get_world_size()]
    device, was_training = network.classifier.weight.device, network.training
    features = Features(sampler.inputs).to(device)
    network.eval()
    # For each stored clip: its summed logits, then the weight of that sum.
    totals = torch.zeros(len(sampler.lengths), network.classifier.out_features + 1)
    if len(share):
        owners, moments = sampler.fixed_moments(share)
        for start in range(0, len(owners), _BATCH):
            part = slice(start, start + _BATCH)
            joints = sampler.gather(owners[part], moments[part]).to(device)
            logits = frame_logits(network(features(joints)).float(), sampler.inputs)
            weights = frame_weights(joints, sampler.inputs) + 1e-6
            sums = torch.cat([logits * weights, weights], -1).sum(1)
            totals.index_add_(0, torch.from_numpy(owners[part]), sums.cpu())
    network.train(was_training)
    totals = totals[clips].to(device)
    if together:
        torch.distributed.all_reduce(totals)
    return (totals[:, :-1] / totals[:, -1:]).cpu()


@torch.no_grad()
def future_errors(network: Network, sampler: Sampler, clips: Indices) -> dict[str, float]:
    """Mean distance, in bone lengths, of predicted poses and of the last pose from the true ones."""
    assert network.future_head
    device = network.classifier.weight.device
    features, frames = Features(sampler.inputs).to(device), sampler.inputs.frames
    rng, errors = np.random.default_rng(0), []
    for part in np.array_split(clips, -(-len(clips) // _BATCH)):
        moments = sampler.random_moments(part, network.future_head.frames, rng)
        joints = sampler.gather(part, moments).to(device)
        last, future, known = future_targets(features, joints)
        predicted = network.future_head(network.encode(features(joints[:, :, :frames])), last)
        distances = [
            (guess - future).norm(dim=-1, keepdim=True) for guess in (predicted, last[:, None])
        ]
        errors.append(torch.cat([*distances, known], -1).flatten(0, 2))
    table = torch.cat(errors)
    model, repeated = masked_mean(table[:, :2], table[:, 2:], (0,))[0].tolist()
    return {"future_error": model, "last_pose_error": repeated}


def calibrate(logits: Tensor, labels: Tensor) -> tuple[float, float]:
    """The temperature and the `unknown` threshold, from held-out (N, classes) logits.

    The temperature maximises the likelihood, with one mistake assumed so that a small, flawless
    sample does not claim certainty. The threshold keeps 98% of the right answers.
    """
    doubt = 1 / (len(labels) + 1)
    temperatures = torch.logspace(-0.6, 0.6, 49).tolist()
    temperature = min(
        temperatures,
        key=lambda t: float(
            torch.nn.functional.cross_entropy(logits / t, labels, label_smoothing=doubt)
        ),
    )
    scores, guesses = (logits / temperature).softmax(-1).max(-1)
    right = scores[guesses == labels]
    ceiling = 0.4 + 0.6 / logits.shape[1]
    return temperature, min(float(right.quantile(0.02)), ceiling) if len(right) else 0.0


@dataclass(frozen=True)
class Evaluation:
    """
    Attributes:
        scores: (clips, classes).
        twins: which test clips the data set itself repeats in its training split.
        left_out: the number of clips not scored, by reason.
    """

    classes: tuple[str, ...]
    protocol: str | None
    names: list[str]
    labels: Indices
    scores: NDArray[np.float32]
    twins: NDArray[np.bool_]
    left_out: dict[str, int]
    future: dict[str, float]

    def confusion(self) -> Indices:
        """(classes, classes) counts, indexed [true, predicted]."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        np.add.at(counts, (self.labels, self.scores.argmax(1)), 1)
        return counts

    def summary(self) -> dict[str, Any]:
        ranks = (np.argsort(-self.scores, 1, kind="stable") == self.labels[:, None]).argmax(1)
        right, confusion = ranks == 0, self.confusion()
        per_class = {
            name: {"accuracy": row[index] / row.sum(), "count": int(row.sum())}
            for index, (name, row) in enumerate(zip(self.classes, confusion, strict=True))
            if row.any()
        }
        wrong = sorted(np.flatnonzero(~right), key=lambda clip: -self.scores[clip].max())
        summary = {
            "accuracy": right.mean(),
            "top5": (ranks < 5).mean(),
            "mean_class_accuracy": np.mean([figures["accuracy"] for figures in per_class.values()]),
            "count": len(right),
            "protocol": self.protocol,
            "left_out": self.left_out,
            "classes": per_class,
            "worst": [
                {
                    "clip": self.names[clip],
                    "label": self.classes[self.labels[clip]],
                    "predicted": self.classes[self.scores[clip].argmax()],
                    "score": round(float(self.scores[clip].max()), 4),
                }
                for clip in wrong[:10]
            ],
        }
        if self.twins.any():
            summary["repeated_in_training"] = int(self.twins.sum())
            summary["accuracy_on_new"] = right[~self.twins].mean()
        return summary | self.future


def evaluate(
    checkpoint: Checkpoint, store: ClipStore, protocol: str | None = None, device: str = "cpu"
) -> Evaluation:
    """Score the protocol's test split, or everything, less the clips that the model trained on."""
    spec = checkpoint.spec
    sampler = Sampler(store, spec.inputs)
    protocol, training, test = store.split(protocol)
    in_training_split = {store.entries[clip].digest for clip in training} if protocol else set()
    kept, left_out = [], {"trained_on": 0, "class_not_in_model": 0}
    for clip in test:
        entry = store.entries[clip]
        if entry.label not in spec.classes:
            left_out["class_not_in_model"] += 1
        elif entry.digest in checkpoint.trained_on and entry.digest not in in_training_split:
            left_out["trained_on"] += 1
        else:
            kept.append(clip)
    entries, clips = [store.entries[clip] for clip in kept], np.array(kept, np.int64)
    twins = np.array([entry.digest in checkpoint.trained_on for entry in entries], bool)
    if twins.all():
        raise InputError(
            f"no clip to score: of {len(test)}, the model trained on "
            f"{left_out['trained_on'] + len(twins)}, and {left_out['class_not_in_model']} are of "
            "classes that it lacks"
        )
    network = checkpoint.network().to(device)
    return Evaluation(
        spec.classes,
        protocol,
        [entry.name for entry in entries],
        np.array([spec.classes.index(entry.label) for entry in entries]),
        (clip_logits(network, sampler, clips) / spec.temperature).softmax(-1).numpy(),
        twins,
        left_out,
        future_errors(network, sampler, clips[~twins]) if network.future_head else {},
    )
