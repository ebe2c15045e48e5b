"""Order for formats that list each frame's people anew, without identities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def link_people(frames: list[list[NDArray[Any]]], joints: int) -> NDArray[np.float32]:
    """Each frame's two surest (V, 3) bodies as (M, T, V, 3), each in the slot where it was last."""
    people = np.zeros((2, len(frames), joints, 3), np.float32)
    last = np.full((2, 2), np.nan)
    for time, bodies in enumerate(frames):
        bodies = sorted((b for b in bodies if b[:, 2].sum() > 0), key=lambda b: -b[:, 2].sum())[:2]
        if not bodies:
            continue
        places = np.array([np.average(body[:, :2], 0, body[:, 2]) for body in bodies])
        distances = np.nan_to_num(np.linalg.norm(places[:, None] - last, axis=-1), nan=1e9)
        straight, crossed = np.trace(distances), np.trace(distances[:, ::-1])
        slots = [0, 1][:: 1 if straight <= crossed else -1][: len(bodies)]
        people[slots, time], last[slots] = bodies, places
    totals = people[..., 2].sum((1, 2))
    return people[np.argsort(-totals, kind="stable")[: 1 + totals.all()]]
