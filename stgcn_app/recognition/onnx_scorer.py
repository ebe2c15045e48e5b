"""Runs a model's ONNX export in OpenCV, which spares video work the second that torch takes to load."""

import threading
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray


class OnnxScorer:
    """Gives what `Scorer.scores` does. Several threads may share one."""

    def __init__(self, path: Path) -> None:
        self._network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        self._lock = threading.Lock()

    def scores(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        # One at a time, so that the shape never changes: OpenCV 5.0 crashes when a batch grows.
        answers = []
        with self._lock:
            for window in windows:
                self._network.setInput(np.ascontiguousarray(window[None], np.float32))
                answers.append(self._network.forward()[0].copy())
        return np.array(answers, np.float32)
