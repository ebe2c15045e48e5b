"""MediaPipe's `PoseLandmarker` as two stateless steps: search a picture, and measure a region."""

import math
import os
import re
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import mediapipe as mp
import numpy as np
from numpy.typing import NDArray

from pose.bundles import REGION_MARGIN, Bundles
from pose.errors import InputError
from pose.networks import MEDIAPIPE_VERSION
from pose.video import Image

Points = NDArray[np.float32]  # (..., 2) pixels

_CROP_SIDE = 256  # the landmark network's input
_CANDIDATES = 3  # from one search
_NATIVE_CHATTER = re.compile(
    rb"^(?:INFO: Created TensorFlow|WARNING: All log messages|[IW]\d{4} \d\d:).*\n", re.MULTILINE
)
_stderr_lock = threading.Lock()


@dataclass(frozen=True)
class Region:
    """A square around one person, in pixels, turned so that the body stands upright in it."""

    centre: Points  # the middle of the hips
    up: Points  # from the centre to the middle of the top edge

    @property
    def radius(self) -> float:
        return math.hypot(*self.up)


@dataclass(frozen=True)
class Pose:
    joints: Points  # (33, 2)
    confidence: NDArray[np.float32]  # (33,) visibility; 0 outside the picture
    region: Region  # where the network would have liked to look
    presence: float  # how sure it is that this is a person


class Landmarker:
    """Uses one core, and serves one thread at a time."""

    def __init__(self, bundles: Bundles) -> None:
        with quiet_native_logs():
            self._searching, self._aimed = (
                mp.tasks.vision.PoseLandmarker.create_from_options(
                    mp.tasks.vision.PoseLandmarkerOptions(
                        mp.tasks.BaseOptions(model_asset_buffer=bundle),
                        num_poses=count,
                    )
                )
                for bundle, count in ((bundles.searching, _CANDIDATES), (bundles.aimed, 1))
            )
            _detect(self._aimed, np.zeros((8, 8, 3), np.uint8))  # the first call logs too
        for landmarker in (self._searching, self._aimed):
            weakref.finalize(self, _close, landmarker)

    def search(self, image: Image) -> list[Region]:
        """Where the detector suspects people, the likeliest first."""
        size = np.array(image.shape[1::-1], np.float32)
        ends = (
            np.array([(point.x, point.y) for point in found[:2]], "f4") * size
            for found in _detect(self._searching, image).pose_landmarks
        )
        return [Region(centre, top - centre) for centre, top in ends]

    def measure(self, image: Image, region: Region) -> Pose | None:
        """The person in `region`, if there is one."""
        x, y = region.up * (2 / _CROP_SIDE)
        axes = np.array([[-y, -x], [x, -y]], np.float32)  # columns: the crop's right and down

        def to_image(points: Any) -> Points:
            return region.centre + (np.asarray(points, np.float32) - _CROP_SIDE / 2) @ axes.T

        crop = cv2.warpAffine(
            image,
            np.column_stack([axes, to_image((0.5, 0.5)) - 0.5]),
            (_CROP_SIDE, _CROP_SIDE),
            flags=interpolation(_CROP_SIDE / 2 / region.radius) | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        result = _detect(self._aimed, crop)
        if not result.pose_landmarks:
            return None
        landmarks = np.array([(p.x, p.y, p.visibility) for p in result.pose_landmarks[0]], "f4")
        joints = to_image(landmarks[:, :2] * _CROP_SIDE)
        size = np.array(image.shape[1::-1])
        inside = (np.abs(joints - size / 2) < size / 2 + 0.03 * region.radius).all(1)
        state = result.pose_world_landmarks[0][:2]  # see `bundles`
        centre, top = to_image([(point.x, point.y) for point in state])
        wanted = Region(centre, (top - centre) * REGION_MARGIN)
        return Pose(joints, landmarks[:, 2] * inside, wanted, presence=state[0].z)


def check_mediapipe() -> None:
    """The pin does not hold where that release has no wheel, nor against a later `pip install`."""
    if mp.__version__ != MEDIAPIPE_VERSION:
        raise InputError(
            f"video needs MediaPipe {MEDIAPIPE_VERSION}, as later releases send usage data, "
            f"but {mp.__version__} is installed"
        )


def interpolation(zoom: float) -> int:
    """The networks find small people far more often in the sharper, slower kind."""
    return cv2.INTER_CUBIC if zoom > 2 else cv2.INTER_LINEAR


def _close(landmarker: Any) -> None:
    try:
        landmarker.close()
    except RuntimeError:  # at exit its thread is gone; without this its destructor would try again
        landmarker._handle = None


def _detect(landmarker: Any, image: NDArray[Any]) -> Any:
    return landmarker.detect(mp.Image(mp.ImageFormat.SRGB, np.ascontiguousarray(image)))


@contextmanager
def quiet_native_logs() -> Iterator[None]:
    """Hold back what is written to file descriptor 2, then pass on all but MediaPipe's chatter."""
    with _stderr_lock, tempfile.TemporaryFile() as held:
        sys.stderr.flush()
        original = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
            held.seek(0)
            os.write(2, _NATIVE_CHATTER.sub(b"", held.read()))
