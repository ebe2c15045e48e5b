"""From a data set and a few settings to a model and a schedule: the defaults live here."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pose import InputError, Layout
from stgcn_app.data.features import Features, masked_mean, split
from stgcn_app.data.inputs import FOREIGN_STYLES, Inputs
from stgcn_app.data.names import find_class, means_rest, means_urgency
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.files.layout_file import load_layout
from stgcn_app.graph.partitions import Partition
from stgcn_app.graph.skeleton import SkeletonGraph
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network
from stgcn_app.models.spec import ARCHITECTURES, Architecture, ModelSpec
from stgcn_app.training import teaching
from stgcn_app.training.moments import BIAS, WEIGHT
from stgcn_app.training.rehearsal.windows import can_rehearse
from stgcn_app.training.schedule import Schedule
from stgcn_app.training.settings import Settings

_LITTLE_DATA = 2000  # with fewer takes than this, the shipped model is taught
_FEW_CLIPS = 300  # with fewer than this, a network cannot spare any, and is cross-validated
_SAMPLES, _TUNING_SAMPLES = 30_000, 8_000  # in a default run; the first, for each dimension


class Validation(StrEnum):
    FOLDS = "folds"  # each part is held out of a model of its own; the saved one learns from all
    HELD_OUT = "held-out"  # one part is held out of the saved model
    HALF_WAY = "half-way"  # one part joins in half way; a test split gives the figure


@dataclass(frozen=True)
class Recipe:
    """
    Attributes:
        network: as it starts; None where only a new classifier is taught to `base`.
        adds: whether the classes of `base` are kept.
    """

    spec: ModelSpec
    base: Checkpoint | None
    network: Network | None
    schedule: Schedule
    batch_size: int
    validation: Validation
    seed: int
    adds: bool = False

    @property
    def teaches(self) -> bool:
        return self.network is None

    def used(self, settings: Settings) -> dict[str, Any]:
        """The value that each setting came to have; None for one that played no part."""
        spec, inputs, fresh = self.spec, self.spec.inputs, self.base is None
        return {
            "arch": (settings.arch or "compact") if fresh else None,
            "start_from": None if fresh else settings.start_from or "default",
            "add": self.adds,
            "epochs": self.schedule.fit_epochs + self.schedule.refit_epochs,
            "batch_size": self.batch_size,
            "learning_rate": self.schedule.learning_rate,
            "validation": self.validation,
            "seed": self.seed,
            "layout": inputs.layout.name,
            "partition": (settings.partition or Partition.SPATIAL) if fresh else None,
            "importance": spec.architecture.importance,
            "features": inputs.style,
            "frames": inputs.frames,
            "dimensions": inputs.dimensions,
            "urgent": spec.urgent,
            "resting": spec.resting,
        }


def make_recipe(
    store: ClipStore, clips: Indices, settings: Settings, has_test_split: bool = True
) -> Recipe:
    present = {store.entries[clip].label for clip in clips}
    classes = tuple(name for name in store.classes if name in present)
    if len(classes) < (1 if settings.add else 2):
        raise InputError(
            f"training needs two classes or more; found {', '.join(classes) or 'none'}. To add "
            "one class to a model, use --add"
        )
    seed, base = settings.seed, _starting_model(store, clips, settings)
    if base and (settings.add or store.footage):
        old = base.spec
        spec = ModelSpec(old.architecture, old.inputs, classes)
        if settings.add:
            new = [name for name in classes if not find_class(name, old.classes)]
            spec = replace(old, classes=(*old.classes, *new), scores={})
        spec = _with_roles(spec, old, settings)
        schedule = Schedule(0, settings.epochs or teaching.EPOCHS, 0, teaching.LEARNING_RATE)
        size = settings.batch_size or teaching.BATCH_SIZE
        return Recipe(spec, base, None, schedule, size, Validation.FOLDS, seed, settings.add)

    torch.manual_seed(seed)
    if base:
        spec, network = _retargeted(base, classes)
    else:
        spec = ModelSpec(_architecture(settings), _inputs(store, clips, settings), classes)
        partition = settings.partition or Partition.SPATIAL
        pose = _mean_pose(Sampler(store, spec.inputs), clips)
        graph = SkeletonGraph(spec.inputs.layout, partition, pose, spec.architecture.order)
        network = Network(spec, graph.adjacency())
    spec = _with_roles(spec, base.spec if base else spec, settings)
    validation = Validation.FOLDS if len(clips) < _FEW_CLIPS else Validation.HELD_OUT
    if has_test_split and not store.footage:
        validation = Validation.HALF_WAY

    batch_size = settings.batch_size or (64 if len(clips) > 10_000 else 32)
    per_epoch = max(len(clips), 8 * batch_size)
    samples = min(_SAMPLES * spec.inputs.dimensions, 400 * len(clips)) // spec.inputs.people
    samples = _TUNING_SAMPLES if base else samples
    epochs = settings.epochs or max(round(samples / per_epoch), 10 if base else 40)
    refit = epochs // 2 if validation is Validation.HALF_WAY else 0
    links = -(-epochs // 20) if spec.architecture.link_width and not base else 0
    schedule = Schedule(links, epochs - refit, refit, learning_rate=1.5e-3 if base else 5e-3)
    return Recipe(spec, base, network, schedule, batch_size, validation, seed)


def _starting_model(store: ClipStore, clips: Indices, settings: Settings) -> Checkpoint | None:
    if settings.start_from or settings.add:
        option = "--from" if settings.start_from else "--add"
        if settings.shapes_model():
            raise InputError(f"{option} fixes the model's shape; drop the options that change it")
        base = Checkpoint.load(settings.start_from)
        inputs = base.spec.inputs
        if inputs.style in FOREIGN_STYLES:
            raise InputError(f"{settings.start_from}: imported weights cannot be trained further")
        if settings.dimensions not in (None, inputs.dimensions):
            raise InputError(
                f"the model to start from reads {inputs.dimensions}D joints, so it cannot have "
                f"--dimensions {settings.dimensions}; drop {option} to train a new one"
            )
        inputs.check_source(store.layout, store.dimensions)
        if settings.add and not (base.prototypes or can_rehearse(inputs)):
            raise InputError(
                f"{settings.start_from}: an earlier release stored too little of this model's "
                "classes to keep them while others are added; train it again first"
            )
        return base
    if settings.shapes_model() or not store.footage or len(clips) >= _LITTLE_DATA:
        return None
    shipped = Checkpoint.load()
    try:
        shipped.spec.inputs.check_source(store.layout, store.dimensions)
    except InputError:
        return None  # a layout of the user's own
    return shipped if settings.dimensions in (None, shipped.spec.inputs.dimensions) else None


def _with_roles(spec: ModelSpec, old: ModelSpec, settings: Settings) -> ModelSpec:
    """A class has the role that the settings give it, or else the `old` model, or else its name."""
    roles = {name: "urgent" for name in spec.classes if means_urgency(name)}
    roles |= {name: "resting" for name in spec.classes if means_rest(name)}
    given: dict[str, str] = {}
    for role in ("resting", "urgent"):
        inherited = (find_class(name, spec.classes) for name in getattr(old, role))
        roles |= dict.fromkeys(filter(None, inherited), role)
        for name in getattr(settings, role):
            if not (known := find_class(name, spec.classes)):
                raise InputError(f"--{role} {name}: the classes are {', '.join(spec.classes)}")
            if given.setdefault(known, role) != role:
                raise InputError(f"the class {known} cannot be both resting and urgent")
    resting, urgent = (
        tuple(name for name in spec.classes if (roles | given).get(name) == role)
        for role in ("resting", "urgent")
    )
    return replace(spec, resting=resting, urgent=urgent)


def _retargeted(base: Checkpoint, classes: tuple[str, ...]) -> tuple[ModelSpec, Network]:
    """The base model with a classifier for `classes`; those that it knows keep their weights."""
    old = base.spec
    spec = ModelSpec(old.architecture, old.inputs, classes)
    head = {}
    for key in (WEIGHT, BIAS):
        rows = dict(zip(old.classes, base.weights[key], strict=True))
        head[key] = np.stack([rows.get(name, base.weights[key].mean(0)) for name in classes])
    return spec, Checkpoint(spec, base.weights | head).network()


def _architecture(settings: Settings) -> Architecture:
    architecture = ARCHITECTURES[settings.arch or "compact"]
    if settings.importance:
        architecture = replace(architecture, importance=settings.importance)
    return architecture


def _inputs(store: ClipStore, clips: Indices, settings: Settings) -> Inputs:
    entries = [store.entries[clip] for clip in clips]
    layout: Layout = load_layout(settings.layout) if settings.layout else store.layout
    frames = settings.frames or 32
    return Inputs(
        layout,
        dimensions=settings.dimensions or store.dimensions,
        frames=frames,
        people=2 if np.mean([entry.people == 2 for entry in entries]) > 0.05 else 1,
        window=frames / 10
        if store.footage
        else float(np.median([entry.seconds for entry in entries]).clip(0.5, 30)),
        timed=store.footage,
        style=settings.features or "body",
    )


def _mean_pose(sampler: Sampler, clips: Indices) -> NDArray[np.float32]:
    """(V, C) over the training set, made symmetric so that both sides are partitioned alike."""
    owners, moments = sampler.fixed_moments(clips[:: 1 + len(clips) // 500])
    step = 1 + len(owners) // 1000
    joints = sampler.gather(owners[::step], moments[::step])[:, :1]
    positions, seen = split(joints)
    placed = Features(sampler.inputs).body_frame(joints).place(positions)
    pose = masked_mean(placed - masked_mean(placed, seen, (3,)), seen, (0, 1, 2))[0, 0, 0].numpy()
    mirrored = pose[sampler.inputs.layout.mirror()]
    if np.array_equal(mirrored, pose):  # the layout names no sides
        return pose
    mirrored[:, 0] *= -1
    return (pose + mirrored) / 2
