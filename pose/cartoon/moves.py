"""What the drawn figure does, as joints. It needs none of the video libraries."""

import numpy as np
from numpy.typing import NDArray

from pose.cartoon.rig import Angles, animate, posture

FRAME_RATE = 30

_AT_EASE = posture(arms=(4, 11, 12, 8), legs=(2, 4, -2, 3))


def perform(action: str, seconds: float) -> Angles:
    """(T, 24) angles of `stand`, `wave`, `squat` or `jumping_jack`, from rest to rest."""
    times = np.arange(round(seconds * FRAME_RATE)) / FRAME_RATE
    rest, one = np.tile(_AT_EASE, (len(times), 1)), np.ones(len(times))

    def repetitions(period: float) -> NDArray[np.float64]:
        return np.sin(np.pi * times * max(1, round(seconds / period)) / seconds)[:, None] ** 2

    if action == "wave":
        raised = posture(
            rest, right_arm=np.c_[10 * one, 72 * one, 0 * one, 150 + 45 * repetitions(0.7)]
        )
        return (
            rest + (raised - rest) * (np.minimum(times, seconds - times) / 0.4).clip(0, 1)[:, None]
        )
    if action == "squat":
        low = posture(lean=30, nod=-20, legs=(82, 22, -28, 0), arms=(60, 14, 150, -25))
        return rest + (low - rest) * repetitions(2.4)
    if action == "jumping_jack":
        spread = posture(arms=(0, 148, 0, 172), legs=(2, 19, -2, 17))
        return posture(rest + (spread - rest) * repetitions(1), lift=0.06 * repetitions(0.5)[:, 0])
    if action != "stand":
        raise ValueError(f"the figure cannot {action}")
    return rest


def place(angles: Angles, x: float, floor: float, metre: float) -> NDArray[np.float32]:
    """(T, 15, 2) pixels of a figure that stands at (`x`, `floor`), with `metre` pixels a metre."""
    return (animate(posture(angles, turn=14), "*_ankle")[..., :2] * metre + (x, floor)).astype(
        np.float32
    )
