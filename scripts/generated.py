"""Made-up data in NTU RGB+D's shapes, for checks and benchmarks. Each class sways its own way."""

import pickle
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pose.layouts import NTU_25

_BODY = np.c_[NTU_25.rest_pose() * -1, np.full(25, 3.0)]  # a Kinect's axes


def ntu_clip(label: int, frames: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """(M, T, 25, 3) metres. Every fifth class has two people."""
    style = np.random.default_rng(label)
    people = 1 + (label % 5 == 4)
    phase = np.linspace(0, style.uniform(3, 12), frames)[:, None, None] + rng.uniform(0, 6)
    sway = np.sin(phase) * style.normal(0, 0.1, (25, 3)) * (style.random((25, 1)) < 0.3)
    places = np.arange(people)[:, None, None, None] * [1.0, 0, 0] + rng.normal(0, 0.3, 3)
    noise = rng.normal(0, 0.03, (people, 1, 25, 3)) + rng.normal(0, 0.01, (people, frames, 25, 3))
    return (_BODY + sway + places + noise).astype(np.float32)


def write_ntu_arrays(folder: Path, clips: int, frames: int, classes: int = 60) -> None:
    """ST-GCN's `.npy` files, with three quarters of the clips for training."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for split, numbers in (("train", range(clips * 3 // 4)), ("val", range(clips * 3 // 4, clips))):
        shape = (len(numbers), 3, frames, 25, 2)
        data = np.lib.format.open_memmap(folder / f"{split}_data.npy", "w+", np.float32, shape)
        for row, number in zip(data, numbers, strict=True):
            clip = ntu_clip(number % classes, int(frames * rng.uniform(0.6, 1)), rng)
            row[:, : clip.shape[1], :, : len(clip)] = clip.transpose(3, 1, 2, 0)
        names = [
            f"S001C001P{1 + 40 * n // clips:03}R{n % 999:03}A{1 + n % classes:03}" for n in numbers
        ]
        (folder / f"{split}_label.pkl").write_bytes(
            pickle.dumps((names, [n % classes for n in numbers]))
        )


def skeleton_text(frames: list[dict[str, NDArray[np.float32]]]) -> str:
    """A `.skeleton` file from each frame's (25, 3) bodies by id."""
    lines = [str(len(frames))]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body, joints in bodies.items():
            lines += [f"{body} 0 1 1 1 1 0 0.02764709 0.05745083 2", "25"]
            rest = "277.419 191.8218 1036.233 519.1677 -0.2059419 0.05349901 0.9692109 -0.1239193 2"
            lines += [f"{x:.7f} {y:.7f} {z:.6f} {rest}" for x, y, z in joints]
    return "\r\n".join(lines) + "\r\n"
