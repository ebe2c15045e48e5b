"""Scoring stored clips, and the figures that follow from the scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pose import InputError, Recording
from stgcn_app.data.features import Features, future_targets, masked_mean
from stgcn_app.data.names import UNKNOWN
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network, frame_logits, frame_weights
from stgcn_app.recognition.hindsight import recognise
from stgcn_app.recognition.result import top_scores
from stgcn_app.recognition.scorer import Scorer
from stgcn_app.recognition.timeline import Timeline
from stgcn_app.training.batches import class_numbers

_BATCH = 64


@torch.no_grad()
def clip_logits(
    network: Network, sampler: Sampler, clips: Indices, together: bool = False
) -> Tensor:
    """(clips, classes). DDP's processes may score them `together`: each its share, and all get all."""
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


def calibrate(logits: Tensor, labels: Tensor, clips: int | None = None) -> tuple[float, float]:
    """The temperature and the `unknown` threshold, from held-out (N, classes) logits.

    The temperature maximises the likelihood, with one mistake assumed so that a small, flawless
    sample does not claim certainty. The threshold keeps 98% of the right answers. `clips` is the
    size of the sample, if each gave several rows.
    """
    doubt = 1 / ((clips or len(labels)) + 1)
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
class Answer:
    """What a model made of one clip: its `score` for the class that it `predicted`."""

    clip: str
    label: str
    predicted: str
    score: float
    in_top5: bool


def answer(checkpoint: Checkpoint, store: ClipStore, clips: Indices, device: str) -> list[Answer]:
    """For clips of classes that the model has.

    A take gets the label that `classify` would give it. A benchmark's clip gets its best class,
    as in the papers.
    """
    spec, sampler = checkpoint.spec, Sampler(store, checkpoint.spec.inputs)
    said: list[tuple[str, dict[str, float]]] = []
    if store.footage:
        timeline, scorer = Timeline(spec), Scorer(checkpoint)
        for clip in clips:
            recording = Recording.of_sequence(store.sequence(clip))
            result = recognise(recording, "", timeline, scorer.scores)
            said.append((result.label or UNKNOWN, result.scores))
    else:
        logits = clip_logits(checkpoint.network().to(device), sampler, clips)
        for scores in (logits / spec.temperature).softmax(-1).tolist():
            best = top_scores(dict(zip(spec.classes, scores, strict=True)))
            said.append((next(iter(best)), best))
    numbers, answers = class_numbers(store, spec.classes), []
    for clip, (predicted, best) in zip(clips, said, strict=True):
        name, label = store.entries[clip].name, spec.classes[numbers[clip]]
        score = round(best.get(predicted, 0), 4)
        answers.append(Answer(name, label, predicted, score, label in (predicted, *best)))
    return answers


@dataclass(frozen=True)
class Evaluation:
    """
    Attributes:
        classes: the model's, and `unknown` if that was an answer.
        twins: which test clips the data set itself repeats in its training split.
        left_out: the number of clips not scored, by reason.
    """

    classes: tuple[str, ...]
    protocol: str | None
    answers: list[Answer]
    twins: NDArray[np.bool_]
    left_out: dict[str, int]
    future: dict[str, float]

    def confusion(self) -> Indices:
        """(classes, classes) counts, indexed [true, predicted]."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        for one in self.answers:
            counts[self.classes.index(one.label), self.classes.index(one.predicted)] += 1
        return counts

    def summary(self) -> dict[str, Any]:
        right = np.array([one.predicted == one.label for one in self.answers])
        per_class = {
            name: {"accuracy": row[index] / row.sum(), "count": int(row.sum())}
            for index, (name, row) in enumerate(zip(self.classes, self.confusion(), strict=True))
            if row.any()
        }
        wrong = [one for one in self.answers if one.predicted != one.label]
        summary = {
            "accuracy": right.mean(),
            "top5": np.mean([one.in_top5 for one in self.answers]),
            "mean_class_accuracy": np.mean([figures["accuracy"] for figures in per_class.values()]),
            "count": len(right),
            "protocol": self.protocol,
            "left_out": self.left_out,
            "classes": per_class,
            "worst": [
                {key: getattr(one, key) for key in ("clip", "label", "predicted", "score")}
                for one in sorted(wrong, key=lambda one: -one.score)[:10]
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
    sampler, numbers = Sampler(store, spec.inputs), class_numbers(store, spec.classes)
    protocol, training, test = store.split(protocol)
    in_training_split = {store.entries[clip].digest for clip in training} if protocol else set()
    kept, left_out = [], {"trained_on": 0, "class_not_in_model": 0}
    for clip in test:
        entry = store.entries[clip]
        if numbers[clip] < 0:
            left_out["class_not_in_model"] += 1
        elif entry.digest in checkpoint.trained_on and entry.digest not in in_training_split:
            left_out["trained_on"] += 1
        else:
            kept.append(clip)
    clips = np.array(kept, np.int64)
    twins = np.array([store.entries[clip].digest in checkpoint.trained_on for clip in kept], bool)
    if twins.all():
        raise InputError(
            f"no clip to score: of {len(test)}, the model trained on "
            f"{left_out['trained_on'] + len(twins)}, and {left_out['class_not_in_model']} are of "
            "classes that it lacks"
        )
    answers, future = answer(checkpoint, store, clips, device), {}
    if spec.architecture.future_frames:
        future = future_errors(checkpoint.network().to(device), sampler, clips[~twins])
    classes = tuple(dict.fromkeys([*spec.classes, *(one.predicted for one in answers)]))
    return Evaluation(classes, protocol, answers, twins, left_out, future)
