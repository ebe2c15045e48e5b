"""From a data set and a few settings to a model and a schedule: the defaults live here."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from pose import InputError, Layout
from stgcn_app.data.features import Features, masked_mean, split
from stgcn_app.data.inputs import FOREIGN_STYLES, Inputs
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, Indices
from stgcn_app.files.layout_file import load_layout
from stgcn_app.graph.partitions import Partition
from stgcn_app.graph.skeleton import SkeletonGraph
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network
from stgcn_app.models.spec import ARCHITECTURES, Architecture, ModelSpec
from stgcn_app.training.schedule import Schedule
from stgcn_app.training.settings import Settings

_LITTLE_DATA = 2000  # with fewer takes than this, start from the shipped model
_SAMPLES, _TUNING_SAMPLES = 30_000, 8_000  # in a default run; the first, for each dimension


@dataclass(frozen=True)
class Recipe:
    spec: ModelSpec
    network: Network
    schedule: Schedule
    batch_size: int
    inherited: frozenset[int]  # clips that the starting model trained on


def make_recipe(store: ClipStore, clips: Indices, settings: Settings) -> Recipe:
    present = {store.entries[clip].label for clip in clips}
    classes = tuple(name for name in store.classes if name in present)
    if len(classes) < 2:
        raise InputError(
            f"training needs two classes or more; found {', '.join(classes) or 'none'}"
        )
    torch.manual_seed(settings.seed)
    base = _starting_model(store, clips, settings)
    if base:
        spec, network = _retargeted(base, classes)
    else:
        spec = ModelSpec(_architecture(settings), _inputs(store, clips, settings), classes)
        partition = settings.partition or Partition.SPATIAL
        pose = _mean_pose(Sampler(store, spec.inputs), clips)
        graph = SkeletonGraph(spec.inputs.layout, partition, pose, spec.architecture.order)
        network = Network(spec, graph.adjacency())

    batch_size = settings.batch_size or (64 if len(clips) > 10_000 else 32)
    per_epoch = max(len(clips), 8 * batch_size)
    samples = min(_SAMPLES * spec.inputs.dimensions, 400 * len(clips)) // spec.inputs.people
    samples = _TUNING_SAMPLES if base else samples
    epochs = settings.epochs or max(round(samples / per_epoch), 10 if base else 40)
    refit = int(0.5 * epochs)
    links = -(-epochs // 20) if spec.architecture.link_width and not base else 0
    schedule = Schedule(links, epochs - refit, refit, learning_rate=1.5e-3 if base else 5e-3)
    return Recipe(spec, network, schedule, batch_size, base.trained_on if base else frozenset())


def _starting_model(store: ClipStore, clips: Indices, settings: Settings) -> Checkpoint | None:
    if settings.start_from:
        if settings.shapes_model():
            raise InputError("--from fixes the model's shape; drop the options that change it")
        base = Checkpoint.load(settings.start_from)
        if base.spec.inputs.style in FOREIGN_STYLES:
            raise InputError(f"{settings.start_from}: imported weights cannot be trained further")
        return base
    if settings.shapes_model() or not store.footage or len(clips) >= _LITTLE_DATA:
        return None
    shipped = Checkpoint.load()
    try:
        shipped.spec.inputs.check_source(store.layout, store.dimensions)
    except InputError:
        return None  # a layout of the user's own
    return shipped


def _retargeted(base: Checkpoint, classes: tuple[str, ...]) -> tuple[ModelSpec, Network]:
    """The base model with a classifier for `classes`; those that it knows keep their weights."""
    old = base.spec
    spec = ModelSpec(
        old.architecture,
        old.inputs,
        classes,
        resting=tuple(name for name in old.resting if name in classes),
        urgent=tuple(name for name in old.urgent if name in classes),
    )
    head = {}
    for key in ("classifier.weight", "classifier.bias"):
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
