"""Joint positions from a BVH motion capture file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation


def read_bvh(path: Path) -> tuple[dict[str, NDArray[np.float64]], float]:
    """Each joint's (T, 3) positions, and the frame rate. An end site is named `<parent>End`."""
    hierarchy, _, motion = path.read_text().partition("MOTION")
    _, timing, *rows = motion.strip().splitlines()
    columns = iter(np.loadtxt(rows, ndmin=2).T)
    positions = {"": np.zeros((len(rows), 3))}
    rotations = {"": Rotation.identity(len(rows))}
    stack = [""]
    for keyword, *words in filter(None, map(str.split, hierarchy.splitlines())):
        if keyword in ("ROOT", "JOINT", "End"):
            stack.append(f"{stack[-1]}End" if keyword == "End" else words[0])
        elif keyword == "}":
            stack.pop()
        elif keyword == "OFFSET":
            parent, joint = stack[-2:]
            positions[joint] = positions[parent] + rotations[parent].apply(np.array(words, float))
        elif keyword == "CHANNELS":
            parent, joint = stack[-2:]
            channels = {name: next(columns) for name in words[1:]}
            if "Xposition" in channels:
                place = np.column_stack([channels.pop(f"{axis}position") for axis in "XYZ"])
                positions[joint] = positions[parent] + rotations[parent].apply(place)
            order, angles = (
                "".join(name[0] for name in channels),
                np.column_stack(list(channels.values())),
            )
            rotations[joint] = rotations[parent] * Rotation.from_euler(order, angles, degrees=True)
    return positions, 1 / float(timing.split()[-1])
