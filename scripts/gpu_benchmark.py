"""Times `stgcn train` on a GPU, with each form of step, beside a plain loop.

`python -m scripts.gpu_benchmark` generates its data, and takes about 6 minutes on an H200.
"""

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
from stgcn_app.training.module import ActionModule, Batch
from stgcn_app.training.recipe import make_recipe
from stgcn_app.training.settings import Settings

_BATCH = 64
_UNTIMED_STEPS, _TIMED_STEPS = 20, 60  # of the plain loop


class _PerClip(Dataset[tuple[Tensor, int]]):
    """The usual loader: one clip at a time."""

    def __init__(self, sampler: Sampler, future: int) -> None:
        self.sampler, self.future = sampler, future

    def __len__(self) -> int:
        return len(self.sampler.lengths)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        clip, store = np.array([index]), self.sampler.store
        moments = self.sampler.random_moments(clip, self.future, np.random.default_rng(index))
        return self.sampler.gather(clip, moments)[0], store.classes.index(
            store.entries[index].label
        )


def plain_speed(store: ClipStore, arch: str, frames: int) -> float:
    """Clips a second of the same network in an eager fp32 loop, with torch's defaults."""
    recipe = make_recipe(store, np.arange(len(store.entries)), Settings(arch, frames=frames))
    assert recipe.network
    module = ActionModule(recipe.spec, recipe.network, recipe.schedule, seed=0).cuda()
    clips = _PerClip(Sampler(store, recipe.spec.inputs), recipe.spec.architecture.future_frames)
    loader = DataLoader(clips, _BATCH, shuffle=True, num_workers=8, drop_last=True, pin_memory=True)
    optimiser = torch.optim.AdamW(module.parameters())
    classes = torch.arange(len(store.classes)).cuda()
    times = []
    for _, (joints, labels) in zip(range(_UNTIMED_STEPS + _TIMED_STEPS + 1), loader, strict=False):
        optimiser.zero_grad()
        module.loss(Batch(joints.cuda(), (labels.cuda()[:, None] == classes)[:, None])).backward()
        optimiser.step()
        times.append(time.perf_counter())
    return _BATCH / float(np.diff(times[_UNTIMED_STEPS:]).mean())


def time_training(data: Path, *options: str) -> tuple[float, float]:
    """Seconds of `stgcn train`'s last epoch, saving included, and of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [*STGCN, "train", data, "--out", Path(folder, "run"), *options]
        cold = os.environ | {"TORCHINDUCTOR_CACHE_DIR": folder, "TRITON_CACHE_DIR": folder}
        began, lines = time.perf_counter(), []
        with subprocess.Popen(
            command, env=cold, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            assert process.stdout
            lines = [(time.perf_counter(), line) for line in process.stdout]
        if process.returncode or any("uncompiled" in line for _, line in lines):
            raise SystemExit("".join(line for _, line in lines))
        ends = [moment for moment, line in lines if line.startswith("Epoch")]
        return ends[-1] - ends[-2], time.perf_counter() - began


def main(
    archs: str = "compact stgcn asgcn-paper",
    steps: str = "replay compile",
    frames: int = 100,
    clips: int = 12_000,
) -> None:
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STGCN_CACHE"] = str(Path(folder, "cache"))
        write_ntu_arrays(data := Path(folder, "data"), clips, frames=100)
        store = open_store(data)
        per_epoch = len(store.split(None)[1]) // _BATCH * _BATCH
        for arch in archs.split():
            plain = plain_speed(store, arch, frames)
            print(f"{arch:12} plain    {plain:6.0f} clips/s")
            for step in steps.split():
                options = f"--arch {arch} --step {step} --frames {frames} --batch-size {_BATCH}"
                epoch, whole = time_training(data, *options.split(), "--epochs", "2")
                speed = per_epoch / epoch
                print(
                    f"{arch:12} {step:8} {speed:6.0f} clips/s {speed / plain:4.1f}x, {whole:.0f} s in all"
                )


if __name__ == "__main__":
    typer.run(main)
