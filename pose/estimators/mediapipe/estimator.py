"""MediaPipe behind the `Estimator` protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mediapipe as mp

from pose.estimators import Pose, Region
from pose.estimators.mediapipe.bundles import make_bundles
from pose.estimators.mediapipe.landmarker import Landmarker
from pose.estimators.mediapipe.networks import MEDIAPIPE_VERSION, load_networks
from pose.layouts import MEDIAPIPE_33
from pose.support.errors import InputError
from pose.video import Image


class MediaPipeEstimator:
    """Keeps a landmarker for each thread that calls it at once.

    Args:
        pose_model: a pose landmarker `.task` file, in place of the standard networks.
    """

    layout = MEDIAPIPE_33

    def __init__(self, pose_model: Path | None = None) -> None:
        # The pin does not hold where that release has no wheel, nor against a later `pip install`.
        if mp.__version__ != MEDIAPIPE_VERSION:
            raise InputError(
                f"video needs MediaPipe {MEDIAPIPE_VERSION}, as later releases send usage data, "
                f"but {mp.__version__} is installed"
            )
        networks = load_networks(pose_model)
        try:
            self._bundles = make_bundles(networks)
            self._idle = [Landmarker(self._bundles)]
        except Exception as error:  # flatbuffers and MediaPipe raise many kinds on a foreign file
            if pose_model is None:
                raise
            raise InputError(f"{pose_model}: MediaPipe cannot use its networks") from error

    def search(self, image: Image) -> list[Region]:
        with self._landmarker() as landmarker:
            return landmarker.search(image)

    def measure(self, image: Image, region: Region) -> Pose | None:
        with self._landmarker() as landmarker:
            return landmarker.measure(image, region)

    @contextmanager
    def _landmarker(self) -> Iterator[Landmarker]:
        try:
            landmarker = self._idle.pop()
        except IndexError:
            landmarker = Landmarker(self._bundles)
        try:
            yield landmarker
        finally:
            self._idle.append(landmarker)
