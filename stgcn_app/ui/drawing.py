"""Skeletons, labels and bars on RGB pictures, sized to the picture."""

import colorsys
import zlib
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pose import Layout
from pose.sequence import SEEN
from pose.video import Image
from stgcn_app.data.names import UNKNOWN

Colour = tuple[int, int, int]

WHITE, INK, GREY = (255, 255, 255), (24, 26, 32), (150, 156, 168)
_BONE_BLUE, _LINK_YELLOW = (40, 110, 255), (255, 214, 0)
_PEOPLE = [
    (0, 200, 140),
    (255, 140, 40),
    (80, 160, 255),
    (240, 90, 170),
    (190, 130, 255),
    (230, 200, 40),
]


def person_colour(person: int) -> Colour:
    return _PEOPLE[(person - 1) % len(_PEOPLE)]


def label_colour(label: str) -> Colour:
    if label == UNKNOWN:
        return 205, 208, 214
    hue = zlib.crc32(label.encode(errors="replace")) % 360 / 360
    red, green, blue = (round(255 * c) for c in colorsys.hls_to_rgb(hue, 0.72, 0.65))
    return red, green, blue


def text_size(image: Image) -> int:
    return max(11, round(min(image.shape[:2]) / 26))


@cache
def _font(ascii_only: bool) -> cv2.FontFace:
    if ascii_only:
        return cv2.FontFace("sans")
    from noto_cjk_sans_jp_regular import FONT_PATH

    return cv2.FontFace(str(FONT_PATH))


def text_width(text: str, size: int) -> int:
    text = text.encode(errors="replace").decode()
    return int(cv2.getTextSize((0, 0), text, (0, 0), _font(text.isascii()), size, 500)[2])


def draw_text(image: Image, text: str, x: float, y: float, size: int, colour: Colour) -> None:
    """`y` is the middle of the line."""
    text = text.encode(errors="replace").decode()
    cv2.putText(
        image, text, (round(x), round(y + 0.36 * size)), colour, _font(text.isascii()), size, 500
    )


def draw_box(image: Image, x: float, y: float, width: float, height: float, colour: Colour) -> None:
    cv2.rectangle(image, (round(x), round(y)), (round(x + width), round(y + height)), colour, -1)


def draw_skeleton(
    image: Image, layout: Layout, joints: NDArray[np.float32], colour: Colour
) -> None:
    """`joints` is (V, 3): x and y in pixels, and confidence."""
    width = _line_width(joints)
    for a, b in layout.bones:
        _line(image, joints[a], joints[b], colour, width)
    for joint in joints[joints[:, 2] >= SEEN]:
        cv2.circle(image, _point(joint), width, WHITE, -1, cv2.LINE_AA)


def draw_tag(image: Image, joints: NDArray[np.float32], text: str, colour: Colour) -> None:
    """A caption over the head, kept inside the picture."""
    if not len(seen := joints[joints[:, 2] >= SEEN]):
        return
    size = text_size(image)
    width, height = text_width(text, size) + size, 1.6 * size
    x = max(min(float(seen[:, 0].mean()) - width / 2, image.shape[1] - width), 0)
    y = max(float(seen[:, 1].min() - 0.14 * np.ptp(seen[:, :2], axis=0).max()) - height, 0)
    draw_box(image, x, y, width, height, colour)
    draw_text(image, text, x + size / 2, y + height / 2, size, INK)


def caption(person: int, label: str | None, score: float) -> str:
    return f"{person}  {label} {score:.0%}" if label else str(person)


def draw_responses(
    image: Image,
    layout: Layout,
    joints: NDArray[np.float32],
    responses: NDArray[np.float32],
    links: NDArray[np.float32],
) -> None:
    """Blue bones, yellow actional links (V, V), and red circles for responses (V,), all 0 to 1."""
    width = _line_width(joints)
    links = np.triu(np.maximum(links, links.T), 1)
    for a, b in zip(*np.unravel_index(links.argsort(None)[-8:], links.shape), strict=True):
        if links[a, b] > 0.05:
            _line(
                image, joints[a], joints[b], _LINK_YELLOW, max(1, round(1.2 * width * links[a, b]))
            )
    for a, b in layout.bones:
        _line(image, joints[a], joints[b], _BONE_BLUE, width)
    for joint, response in zip(joints, responses.tolist(), strict=True):
        if joint[2] >= SEEN:
            shade = (round(255 - 95 * response), *[round(170 * (1 - response) ** 2)] * 2)
            cv2.circle(
                image, _point(joint), round(width * (1 + 5 * response)), shade, -1, cv2.LINE_AA
            )


def draw_scores(image: Image, scores: dict[str, float], status: str, colour: Colour) -> None:
    """A panel in the top left corner: a status line, and a bar for each score."""
    size = round(0.8 * text_size(image))
    row, width = 1.6 * size, max(text_width(text, size) for text in (status, *scores)) + 2 * size
    image[: round(row * (len(scores) + 1.5)), :width] //= 3
    draw_text(image, status, size, 0.75 * row, size, WHITE)
    for place, (label, score) in enumerate(scores.items(), 1):
        darker = (colour[0] * 3 // 4, colour[1] * 3 // 4, colour[2] * 3 // 4)
        draw_box(image, size / 2, (place + 0.32) * row, score * (width - size), 0.86 * row, darker)
        draw_text(image, label, size, (place + 0.75) * row, size, WHITE)


def _line_width(joints: NDArray[np.float32]) -> int:
    seen = joints[joints[:, 2] >= SEEN, :2]
    return int(np.clip(np.ptp(seen, axis=0).max() / 130, 1, 12).round()) if len(seen) else 1


def _line(
    image: Image, a: NDArray[np.float32], b: NDArray[np.float32], colour: Colour, width: int
) -> None:
    if min(a[2], b[2]) >= SEEN:
        cv2.line(image, _point(a), _point(b), colour, width, cv2.LINE_AA)


def _point(joint: NDArray[np.float32]) -> tuple[int, int]:
    return round(float(joint[0])), round(float(joint[1]))
