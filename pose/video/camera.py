"""A camera that is plugged into this machine."""

import logging
import os
import sys
import threading
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from pose.support.errors import InputError
from pose.video import Image

# OpenCV makes macOS ask for permission, but fails without waiting for the user's answer.
_PERMISSION_SECONDS = 20

log = logging.getLogger(__name__)


def open_camera(index: int, stop: threading.Event) -> Generator[Image]:
    """Open the camera now, and give its images to whichever thread reads them.

    macOS can ask for permission only if this is called on the main thread.
    """
    if sys.platform == "linux":
        _require_device(index)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Windows' default back end, Media Foundation, can take many seconds to open a camera.
    camera = cv2.VideoCapture(index, cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_ANY)
    if sys.platform == "darwin" and not camera.isOpened():
        log.warning("waiting for camera %d; if macOS asks, allow its use", index)
        for _ in range(_PERMISSION_SECONDS):
            if stop.wait(1) or camera.open(index):
                break
    return _images(camera, index)


def _require_device(index: int) -> None:
    device = Path(f"/dev/video{index}")
    if not device.exists():
        raise InputError(
            f"there is no camera {index}. Plug one in or name another index; on WSL, in a "
            "container or over SSH, use `stgcn studio`"
        )
    if not os.access(device, os.R_OK | os.W_OK):
        raise InputError(
            f"no permission for {device}: `sudo usermod -aG video $USER`, then log in again"
        )


def _images(camera: cv2.VideoCapture, index: int) -> Generator[Image]:
    try:
        while (read := camera.read())[0]:
            yield read[1][..., ::-1].astype(np.uint8)
    finally:
        camera.release()
    raise InputError(
        f"camera {index} gives no picture. Check that it is plugged in, close other programs that "
        "use it, and allow this terminal to use the camera in the system's privacy settings"
    )
