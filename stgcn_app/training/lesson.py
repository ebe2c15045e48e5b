"""What a classifier is taught from: moments of the takes, and of movements that are none of them.

The other movements are made up, or distorted from the takes, or recalled from the prototypes of a
model's old classes. The network's blocks stay as they are, so each goes through them only once.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from stgcn_app.data.features import masked_mean, presence
from stgcn_app.data.names import UNKNOWN, find_class
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.models.checkpoint import Checkpoint, Prototypes
from stgcn_app.models.spec import ModelSpec
from stgcn_app.training.moments import BATCH, Moments, Observer, Windows, class_means
from stgcn_app.training.outliers import distort
from stgcn_app.training.rehearsal.motion import CLASSES
from stgcn_app.training.rehearsal.windows import can_rehearse, made_up_windows

_WINDOWS_A_TAKE, _FEWEST_WINDOWS, _MOST_WINDOWS = 8, 1000, 10_000
_MADE_UP, _DISTORTED = 3000, 1000  # windows
_RECALLED = 12_000  # moments, if every old class has a prototype
_RECALLED_SPREAD = 1.3  # times that of the takes, who are fewer people than the model will meet
_AT_REST = 0.6  # score of the resting classes, from which a moment may be a take's lead-in
_RESTFUL = 0.7  # their mean score in a class, from which that stillness is the action itself
_KIN = 0.5  # mean score of a shipped class in a taught one, from which the two may be the same
_POSSIBLE, _LIKELY = 0.1, 0.5  # old scores from which a class may stay, and must stay


@dataclass(frozen=True)
class Lesson:
    """A row for each moment.

    Attributes:
        embeddings: (rows, width), what the classifier reads.
        allowed: (rows, classes), the answers that count as right.
        takes: (rows,) the clip that each shows; -1 for the other movements.
        labels: (rows,) that clip's class; -1 likewise.
    """

    embeddings: Tensor
    allowed: Tensor
    takes: Indices
    labels: Indices


def prepare_lesson(
    base: Checkpoint,
    spec: ModelSpec,
    store: ClipStore,
    clips: Indices,
    adding: bool,
    seed: int,
    device: str,
) -> Lesson:
    """For a model of `spec` with the blocks of `base`. When `adding`, its first classes are base's."""
    windows, observe = Windows(store, clips, spec, seed), Observer(base, device)
    count = int(np.clip(_WINDOWS_A_TAKE * len(clips), _FEWEST_WINDOWS, _MOST_WINDOWS))
    shown = windows.evenly(count)
    taken = observe(windows.varied(shown))
    takes = shown[taken.windows.numpy()]
    labels = windows.labels[takes]

    rehearses, body = can_rehearse(spec.inputs), windows.augmentation.body
    sources = windows.evenly(_DISTORTED)
    distorted = observe(distort(joints, body) for joints in windows.varied(sources)).embeddings
    others = [(distorted, _mask(spec, (UNKNOWN,)).expand(len(distorted), -1))]
    if rehearses:
        others.append(_rehearsal(windows, observe, spec, device))
    if adding:
        teaches = torch.tensor([number in windows.by_class for number in range(len(spec.classes))])
        others = [(rows, _allowed_as_before(observe.scores(rows), teaches)) for rows, _ in others]
        others += _recalled(base.prototypes, taken.embeddings, labels, teaches)

    numbers = torch.from_numpy(takes), torch.from_numpy(labels)
    own = taken.embeddings, _allowed_in_takes(taken, *numbers, base.spec, spec)
    embeddings, allowed = map(torch.cat, zip(own, *others, strict=True))
    rest = (0, len(allowed) - len(takes))
    takes, labels = (np.pad(some, rest, constant_values=-1) for some in (takes, labels))
    return Lesson(embeddings, allowed, takes, labels)


def _mask(spec: ModelSpec, names: tuple[str, ...]) -> Tensor:
    return torch.tensor([name in names for name in spec.classes])


def _allowed_in_takes(
    taken: Moments, takes: Tensor, labels: Tensor, old: ModelSpec, spec: ModelSpec
) -> Tensor:
    """A take's label; or rest, in the still moments before, between and after its action.

    An urgent action is brief. Where the `old` model finds one, the rest of its take may be anything.
    """
    own = torch.nn.functional.one_hot(labels, len(spec.classes)).bool()
    rest, alarm = (taken.scores[:, _mask(old, names)].sum(1) for names in (old.resting, old.urgent))
    urgent, acts = _mask(spec, spec.urgent)[labels], ~_mask(spec, spec.resting)[labels]
    restful = masked_mean(rest[:, None], own, (0,))[0, labels] > _RESTFUL
    pauses = acts & ~restful & (rest > _AT_REST)
    around = urgent & torch.isin(takes, takes[alarm > _LIKELY]) & (alarm < _POSSIBLE)
    return own | pauses[:, None] & _mask(spec, (*spec.resting, UNKNOWN)) | around[:, None]


def _rehearsal(
    windows: Windows, observe: Observer, spec: ModelSpec, device: str
) -> tuple[Tensor, Tensor]:
    """Embeddings of made-up actions, most of them like the takes; and what each may be called.

    That is `unknown`, unless the action was taught by its name, or perhaps by another.
    """
    shipped = Checkpoint.load()
    judge, sampler = Observer(shipped, device), Sampler(windows.sampler.store, shipped.spec.inputs)
    likeness = torch.zeros(len(spec.classes), len(CLASSES))
    for number, clips in windows.by_class.items():
        likeness[number] = judge([windows.plain(np.resize(clips, BATCH), sampler)]).scores.mean(0)
    emphasis = dict(zip(CLASSES, likeness.mean(0).sqrt().tolist(), strict=True))
    emphasis |= {name: max(emphasis.values()) for name in spec.urgent if name in CLASSES}
    joints, shown = made_up_windows(_MADE_UP, spec.inputs, emphasis, windows.rng)
    # Half are cut as the takes are, or a class could be told by the length of its takes.
    models = windows.rng.choice(windows.evenly(_MADE_UP), len(joints[::2]))
    joints[::2, ..., -1] *= presence(windows.plain(models))[:, None]
    moments = observe(joints.split(BATCH))

    named = torch.stack([_mask(spec, (find_class(n, spec.classes) or UNKNOWN,)) for n in CLASSES])
    kin = (likeness.T > _KIN) & torch.tensor([[name != UNKNOWN] for name in CLASSES])
    shown = shown[moments.windows, moments.frames]
    shown |= ~shown.any(1, keepdim=True)  # in a window's unlabelled part, anything goes
    return moments.embeddings, shown.float() @ (named | kin).float() > 0


def _allowed_as_before(scores: Tensor, teaches: Tensor) -> Tensor:
    """No class that has takes may gain or lose a moment, given the base model's `scores`."""
    scores = torch.nn.functional.pad(scores, (0, len(teaches) - scores.shape[1]))
    kept = teaches & (scores > _LIKELY)
    return torch.where(kept.any(1, keepdim=True), kept, ~teaches | (scores > _POSSIBLE))


def _recalled(
    prototypes: Prototypes, embeddings: Tensor, labels: Indices, teaches: Tensor
) -> list[tuple[Tensor, Tensor]]:
    """Moments of each old class, which vary about its prototype as the takes' do about theirs."""
    means = class_means(embeddings, labels)
    deviations = embeddings - torch.from_numpy(np.stack([means[label] for label in labels]))
    deviations *= _RECALLED_SPREAD
    count, recalled = _RECALLED // len(teaches) + 1, []
    for number, prototype in prototypes.items():
        rows = torch.from_numpy(prototype) + deviations[torch.randint(len(deviations), (count,))]
        allowed = torch.arange(len(teaches)) == number if teaches[number] else ~teaches
        recalled.append((rows, allowed.expand(count, -1)))
    return recalled
