"""Accuracy and training time on the public data sets.

    python -m scripts.data_sets DATA WORK [--only "standard asgcn"]

Each run is `stgcn train` and `stgcn eval`. WORK keeps the runs, and finished ones are not redone.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import typer

from scripts.timing import STGCN, timed

# The command line, with AS-GCN stripped of the parts that `sys.argv[1]` names.
_ABLATED = (
    "import dataclasses, json, sys; from stgcn_app.models.spec import ARCHITECTURES as known;"
    "known['asgcn'] = dataclasses.replace(known['asgcn'], **json.loads(sys.argv.pop(1)));"
    "from stgcn_app.ui.cli import main; main()"
)


class Runs:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work

    def run(
        self,
        name: str,
        options: str = "",
        without: dict[str, int] | None = None,
    ) -> dict[str, Any]:
        """Train on the set `name`, and score its test split."""
        out = self.work / "_".join(
            [Path(name).stem, *options.replace("--", "").split(), *(without or ())]
        )
        if not (record := out / "figures.json").exists():
            program = (sys.executable, "-c", _ABLATED, json.dumps(without)) if without else STGCN
            timing = timed(*program, "train", self.data / name, "--out", out, *options.split())
            protocol = options.split() if "--protocol" in options else []
            command = [
                *STGCN,
                "eval",
                str(out),
                str(self.data / name),
                "--json",
                *protocol,
            ]
            figures = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
            record.write_text(
                json.dumps(figures | {"seconds": timing.seconds, "cpu": timing.cpu_seconds})
            )
        figures = json.loads(record.read_text())
        extras = {
            k: round(figures[k], 3)
            for k in ("future_error", "last_pose_error", "accuracy_on_new")
            if k in figures
        }
        print(
            f"{out.name}: {figures['accuracy']:.1%} of {figures['count']}, {figures['seconds']:.0f} s, "
            f"{figures['cpu']:.0f} CPU-s {extras or ''}",
            flush=True,
        )
        return figures

    def standard(self) -> None:
        penn = [
            self.run("penn_action", f"--seed {seed}" * bool(seed))["accuracy"] for seed in range(3)
        ]
        for name in ("nw_ucla", "utd_mhad", "msr_action3d"):
            self.run(name)
        self.run("nw_ucla", "--protocol xview-clean")
        sbu = [self.run("sbu", f"--protocol fold{fold}")["accuracy"] for fold in range(1, 6)]
        print(f"means: Penn Action {np.mean(penn):.1%}, SBU {np.mean(sbu):.1%}")

    def asgcn(self) -> None:
        for name in ("penn_action", "nw_ucla"):
            self.run(name)
            self.run(name, "--arch asgcn")

    def ablation(self) -> None:
        self.run("penn_action", "--epochs 20")
        for without in ({"link_width": 0, "future_frames": 0}, {"future_frames": 0}, None):
            self.run("penn_action", "--epochs 20 --arch asgcn", without=without)

    def partitions(self) -> None:
        """With the paper's mask: a free adjacency would soon learn its way out of the partition."""
        for partition in ("uniform", "distance", "spatial"):
            self.run("penn_action", f"--epochs 20 --importance mask --partition {partition}")

    def paper_size(self) -> None:
        self.run("penn_action", "--arch stgcn --epochs 15")

    def race(self) -> None:
        """CPU time to 97% on Penn Action, beside the paper's network and input in fp32."""
        ours = self.run("penn_action", "--epochs 10")
        peer = self.run(
            "penn_action", "--arch stgcn --features joints --epochs 30 --full-precision"
        )
        print(f"{peer['cpu'] / ours['cpu']:.0f}x less CPU time")


def main(
    data: Path,
    work: Path,
    only: str = "standard asgcn ablation partitions paper_size race",
) -> None:
    for name in only.split():
        getattr(Runs(data, work), name)()


if __name__ == "__main__":
    typer.run(main)
