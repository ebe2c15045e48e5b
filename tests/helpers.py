import subprocess
import sys
from dataclasses import replace

import numpy as np
import torch

from pose import PoseSequence, Recording
from pose.cartoon.moves import perform, place
from pose.layouts import BODY_15
from stgcn_app.data.inputs import Inputs
from stgcn_app.graph.skeleton import SkeletonGraph
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.network import Network
from stgcn_app.models.spec import ARCHITECTURES, ModelSpec

STGCN = [sys.executable, "-m", "stgcn_app"]


def run(*command, **options):
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, text=True, timeout=240, **options)


def stgcn(*arguments, **options):
    return run(*STGCN, *arguments, **options)


def stgcn_after(statement, *arguments, **options):
    """The command, in a Python that has first run `statement`."""
    code = f"import sys; {statement}; from stgcn_app.ui.cli import main; main()"
    return run(sys.executable, "-c", code, *arguments, **options)


def stgcn_without(modules, *arguments, **options):
    return stgcn_after(f"sys.modules.update(dict.fromkeys({modules}))", *arguments, **options)


def write_video(path, frames, rate=30):
    from pose.video.encoding import video_writer

    with video_writer(path, rate) as write:
        for frame in frames:
            write(frame)
    return path


def drawn_track(*parts, start=0.0, x=320, metre=190, seed=0):
    """The figure's true joints at 10 fps, for (action, seconds) parts."""
    angles = np.concatenate([perform(*part) for part in parts])
    points = place(angles, x, 430, metre)[None, ::3]
    points += np.random.default_rng(seed).normal(0, 0.8, points.shape)
    times = start + np.arange(points.shape[1]) / 10
    return PoseSequence(BODY_15, points, np.ones(points.shape[:3], np.float32), times, (640, 480))


def recording_of(*tracks):
    return Recording(dict(enumerate(tracks, 1)), max(t.times[-1] for t in tracks) + 0.1, (640, 480))


def write_drawn_takes(folder, actions, people=("ann", "bob", "cy")):
    """`actions` gives the figure's action for each class."""
    for name, action in actions.items():
        for seed, person in enumerate(people):
            track = drawn_track((action, 3 + seed / 2), seed=seed)
            recording_of(track).save(folder / name / person / "1.pose")
    return folder


def untrained(arch="compact", classes=("a", "b", "c"), layout=BODY_15, **inputs):
    torch.manual_seed(0)
    architecture = ARCHITECTURES[arch]
    if arch != "stgcn":
        architecture = replace(architecture, widths=(4,) * len(architecture.widths))
    spec = ModelSpec(architecture, Inputs(layout, **inputs), classes)
    return Checkpoint.of(
        spec, Network(spec, SkeletonGraph(layout, order=architecture.order).adjacency())
    )
