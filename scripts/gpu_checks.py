"""The GPU checks, on data generated here: `python -m scripts.gpu_checks`. Takes about 3 minutes.

Trains, kills and resumes through the command line, sets mixed precision beside fp32, and times
the paper-size networks beside plain eager training.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from scripts.generated import write_ntu_arrays
from scripts.timing import STGCN
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import ClipStore, open_store
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training import run
from stgcn_app.training.module import ActionModule, Batch
from stgcn_app.training.recipe import make_recipe
from stgcn_app.training.settings import Settings

_FRAMES, _BATCH = 100, 64


def check_training(data: Path, work: Path) -> None:
    def start(name: str, *options: str) -> "subprocess.Popen[bytes]":
        command: list[str | Path] = [
            *STGCN,
            "train",
            data,
            "--out",
            work / name,
            "--epochs",
            "8",
            "--device",
            "cuda",
        ]
        return subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL)

    runs = {"mixed": (), "fp32": ("--full-precision",), "asgcn": ("--arch", "asgcn"), "resumed": ()}
    processes = {name: start(name, *options) for name, options in runs.items()}
    while not (work / "resumed" / run.METRICS).exists() and processes["resumed"].poll() is None:
        time.sleep(0.02)
    processes["resumed"].kill()
    processes["resumed"].wait()
    processes["resumed"] = start("resumed", "--resume")
    if any(process.wait() for process in processes.values()):
        raise SystemExit("a run failed")
    evaluations = {
        name: subprocess.Popen(
            [*STGCN, "eval", work / name, data, "--json"], stdout=subprocess.PIPE
        )
        for name in runs
    }
    accuracy = {name: json.loads(p.communicate()[0])["accuracy"] for name, p in evaluations.items()}
    unbroken, resumed = (Checkpoint.load(work / name).weights for name in ("mixed", "resumed"))
    difference = max(np.abs(unbroken[name] - resumed[name]).max() for name in unbroken)
    print(
        f"accuracy: {accuracy}\nlargest weight difference after a kill and --resume: {difference:g}"
    )
    if min(accuracy.values()) < 0.8 or abs(accuracy["mixed"] - accuracy["fp32"]) > 0.03:
        raise SystemExit("accuracy is too low, or depends on the precision")


class _PerClip(Dataset[tuple[Tensor, int]]):
    """The usual loader: one clip at a time."""

    def __init__(self, sampler: Sampler, future: int) -> None:
        self.sampler, self.future = sampler, future

    def __len__(self) -> int:
        return len(self.sampler.lengths)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        clip, store = np.array([index]), self.sampler.store
        moments = self.sampler.random_moments(clip, self.future, np.random.default_rng(index))
        label = store.classes.index(store.entries[index].label)
        return torch.from_numpy(self.sampler.gather(clip, moments)[0]), label


def plain_speed(store: ClipStore, settings: Settings) -> float:
    """Clips a second of the same network in an eager fp32 loop, with torch's defaults."""
    recipe = make_recipe(store, np.arange(len(store.entries)), settings)
    module = ActionModule(recipe.spec, recipe.network, recipe.schedule, seed=0).cuda()
    clips = _PerClip(Sampler(store, recipe.spec.inputs), recipe.spec.architecture.future_frames)
    loader = DataLoader(clips, _BATCH, shuffle=True, num_workers=8, drop_last=True, pin_memory=True)
    optimiser, classes = (
        torch.optim.AdamW(module.parameters()),
        torch.arange(len(store.classes)).cuda(),
    )
    times = []
    for joints, labels in loader:
        optimiser.zero_grad()
        module.loss(Batch(joints.cuda(), (labels.cuda()[:, None] == classes)[:, None])).backward()
        optimiser.step()
        times.append(time.perf_counter())
    return _BATCH * (len(times) - 11) / (times[-1] - times[10])


def our_speed(store: ClipStore, settings: Settings, out: Path) -> tuple[float, float]:
    """Clips a second in `train`'s last epochs, saving included, and seconds in all."""
    times, began = [], time.perf_counter()
    run.train(store, out, settings, on_epoch=lambda *_: times.append(time.perf_counter()))
    clips = len(store.split(None)[1]) // _BATCH * _BATCH
    return 2 * clips / (times[-1] - times[-3]), time.perf_counter() - began


def main(training: bool = True, speed: bool = True) -> None:
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["STGCN_CACHE"] = str(work / "cache")
        write_ntu_arrays(data := work / "data", clips=6000, frames=_FRAMES)
        store = open_store(data)
        if training:
            check_training(data, work)
        for arch in ("stgcn", "asgcn-paper") if speed else ():
            settings = Settings(arch, epochs=4, frames=_FRAMES, batch_size=_BATCH)
            plain = plain_speed(store, settings)
            ours, seconds = our_speed(store, settings, work / f"speed-{arch}")
            print(
                f"{arch}: {ours:.0f} clips/s beside {plain:.0f}: {ours / plain:.1f}x; run of {seconds:.0f} s"
            )


if __name__ == "__main__":
    typer.run(main)
