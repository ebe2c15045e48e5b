"""The GPU checks, on data generated here: `python -m scripts.gpu_checks`.

Trains, kills and resumes through the command line, and sets mixed precision beside fp32.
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

from scripts.generated import write_ntu_arrays
from scripts.timing import STGCN
from stgcn_app.data.store import open_store
from stgcn_app.files.runs import METRICS
from stgcn_app.models.checkpoint import Checkpoint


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
    while not (work / "resumed" / METRICS).exists() and processes["resumed"].poll() is None:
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


def main() -> None:
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["STGCN_CACHE"] = str(work / "cache")
        write_ntu_arrays(data := work / "data", clips=6000, frames=100)
        open_store(data)  # once, before the runs share it
        check_training(data, work)


if __name__ == "__main__":
    typer.run(main)
