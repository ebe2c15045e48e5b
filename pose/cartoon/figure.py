"""A cartoon figure that MediaPipe takes for a person: the demo's clip, and video with known joints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from pose.cartoon.moves import FRAME_RATE, perform, place
from pose.cartoon.rig import Angles
from pose.layouts import BODY_15
from pose.video import Frame, Image
from pose.video.encoding import video_writer

DEMO_ACTIONS = {"wave": 3.0, "squat": 5.0, "jumping_jack": 4.0}  # seconds of each

_SKIN, _HAIR, _TROUSERS, _SHOES = (226, 178, 146), (62, 40, 28), (44, 58, 104), (36, 34, 38)
_SHIRT = (128, 84, 168)


def backdrop(width: int, height: int) -> Image:
    image = np.full((height, width, 3), (226, 230, 234), np.uint8)
    image[round(0.78 * height) :] = (186, 170, 148)
    return image


def draw_figure(
    image: Image, joints: NDArray[np.float32], metre: float, shirt: tuple[int, int, int] = _SHIRT
) -> None:
    """Draw a figure with these (15, 2) joints."""
    at = dict(zip(BODY_15.joints, joints, strict=True))

    def stroke(
        a: NDArray[np.float32], b: NDArray[np.float32], width: float, colour: Sequence[int]
    ) -> None:
        ends = [(round(16 * float(x)), round(16 * float(y))) for x, y in (a, b)]
        cv2.line(image, ends[0], ends[1], colour, max(1, round(width * metre)), cv2.LINE_AA, 4)

    def offset(x: float, y: float) -> NDArray[np.float32]:
        return np.array([x, y], np.float32) * metre

    for side, out in (("left", 1), ("right", -1)):
        hip, knee, ankle = (at[f"{side}_{part}"] for part in ("hip", "knee", "ankle"))
        stroke(ankle + offset(0, 0.05), ankle + offset(0.08 * out, 0.07), 0.08, _SHOES)
        stroke(hip, knee, 0.16, _TROUSERS)
        stroke(knee, ankle, 0.12, _TROUSERS)
    stroke(at["neck"], at["head"], 0.1, _SKIN)
    trunk = [at[name] for name in ("left_shoulder", "right_shoulder", "right_hip", "left_hip")]
    cv2.fillConvexPoly(image, np.round(trunk).astype(np.int32), shirt, cv2.LINE_AA)
    for a, b in zip(trunk, np.roll(trunk, 1, 0), strict=True):
        stroke(a, b, 0.1, shirt)
    head = at["head"]
    stroke(head + offset(0, -0.04), head + offset(0, -0.02), 0.21, _HAIR)
    stroke(head + offset(0, -0.005), head + offset(0, 0.035), 0.175, _SKIN)
    for out in (1, -1):
        eye = head + offset(0.038 * out, -0.005)
        stroke(eye - offset(0.008, 0), eye + offset(0.008, 0), 0.022, (250, 250, 250))
        stroke(eye, eye, 0.018, _SHOES)
        stroke(eye + offset(-0.018, -0.027), eye + offset(0.018, -0.027), 0.008, _HAIR)
    stroke(head + offset(0, 0.01), head + offset(0, 0.035), 0.014, (198, 146, 118))
    stroke(head + offset(-0.025, 0.07), head + offset(0.025, 0.07), 0.014, (160, 74, 70))
    for side in ("left", "right"):
        shoulder, elbow, wrist = (at[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist"))
        stroke(shoulder, elbow, 0.085, _SKIN)
        stroke(shoulder, (shoulder + elbow) / 2, 0.11, shirt)
        stroke(elbow, wrist, 0.07, _SKIN)
        stroke(wrist + 0.15 * (wrist - elbow), wrist + 0.3 * (wrist - elbow), 0.085, _SKIN)


def film(angles: Angles, width: int = 640, height: int = 480) -> Iterator[Frame]:
    """The figure alone, in the middle of the picture."""
    metre = height / 2.5
    for index, joints in enumerate(place(angles, width / 2, 0.9 * height, metre)):
        draw_figure(image := backdrop(width, height), joints, metre)
        yield Frame(
            index / FRAME_RATE, cv2.GaussianBlur(image, (3, 3), 0).astype(np.uint8, copy=False)
        )


def write_demo_clip(path: Path) -> None:
    pause = perform("stand", 1.5)
    parts = [
        part
        for action, seconds in DEMO_ACTIONS.items()
        for part in (pause, perform(action, seconds))
    ]
    with video_writer(path, FRAME_RATE) as write:
        for frame in film(np.concatenate(parts)):
            write(frame)
