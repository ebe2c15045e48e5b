"""MediaPipe's `PoseLandmarker` as two stateless steps: search a picture, and measure a region."""

import os
import re
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import mediapipe as mp
import numpy as np
from numpy.typing import NDArray

from pose.estimators import Points, Pose, Region
from pose.estimators.mediapipe.bundles import REGION_MARGIN, Bundles
from pose.layouts import MEDIAPIPE_33
from pose.video import Image
from pose.video.scaling import interpolation

_CROP_SIDE = 256  # the landmark network's input
_CANDIDATES = 3  # from one search
_EDGE_RADII = 0.03  # a joint this far outside the picture still counts as in it
_NATIVE_CHATTER = re.compile(
    rb"^(?:INFO: Created TensorFlow|WARNING: All log messages|[IW]\d{4} \d\d:).*\n", re.MULTILINE
)
_stderr_lock = threading.Lock()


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
        inside = (np.abs(joints - size / 2) < size / 2 + _EDGE_RADII * region.radius).all(1)
        state = result.pose_world_landmarks[0][:2]  # see `bundles`
        centre, top = to_image([(point.x, point.y) for point in state])
        wanted = Region(centre, (top - centre) * REGION_MARGIN)
        return Pose(MEDIAPIPE_33, joints, landmarks[:, 2] * inside, wanted, presence=state[0].z)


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
