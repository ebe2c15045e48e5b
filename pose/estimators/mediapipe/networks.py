"""Where MediaPipe's two pose networks come from: Google's wheel, or the user's `.task` file."""

import os
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from pose.support.errors import InputError
from pose.support.storage import cache_folder, cached_files, require_file

MEDIAPIPE_VERSION = "0.10.32"  # later releases send usage data
DETECTOR_MEMBER = "pose_detector.tflite"
LANDMARKS_MEMBER = "pose_landmarks_detector.tflite"

# The last wheel that holds the networks. It is only unzipped, so one platform's serves all.
_WHEEL = "mediapipe==0.10.21"
_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
_HASHES = {
    "pose_detection.tflite": "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    "pose_landmark_full.tflite": "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}


@dataclass(frozen=True)
class PoseNetworks:
    """TensorFlow Lite files: one finds people, the other places 33 joints on one person."""

    detector: bytes
    landmarks: bytes


def load_networks(task_file: Path | None = None) -> PoseNetworks:
    """The networks in `task_file`, or else the standard ones, downloaded on first use."""
    if task_file is None:
        files = cached_files(_HASHES, _download)
        return PoseNetworks(*(files[name] for name in _HASHES))
    require_file(task_file)
    try:
        with zipfile.ZipFile(task_file) as bundle:
            return PoseNetworks(bundle.read(DETECTOR_MEMBER), bundle.read(LANDMARKS_MEMBER))
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{task_file}: not a MediaPipe pose landmarker .task file") from error


def _download() -> dict[str, bytes]:
    """Fetch the wheel with pip, which knows the user's index and proxy and draws the progress."""
    print(f"Downloading MediaPipe's pose networks (36 MB) into {cache_folder()}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        requirements = Path(folder, "requirements.txt")
        requirements.write_text(f"{_WHEEL} --hash=sha256:{_WHEEL_SHA256}\n")
        options = (
            "--no-deps --only-binary=:all: --platform=manylinux_2_28_x86_64 --python-version=3.11 "
            "--disable-pip-version-check --retries=2"
        )
        command = [sys.executable, "-m", "pip", "download", *options.split()]
        # What the user has set pip to install is not meant for this download. Naming our own file
        # outranks their pip.conf as well, which an empty value would not.
        settings = dict.fromkeys(("PIP_REQUIREMENT", "PIP_CONSTRAINT"), requirements.as_uri())
        environment = os.environ | settings | {"PIP_REQUIRE_VIRTUALENV": "false"}
        if subprocess.run([*command, "-d", folder], stdout=2, env=environment).returncode:
            raise InputError(
                "the pose networks could not be downloaded. With no network, copy "
                f"{' and '.join(_HASHES)} from another machine's cache into a folder "
                "and name it in STGCN_CACHE"
            )
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            members = {Path(member).name: member for member in wheel.namelist()}
            return {name: wheel.read(members[name]) for name in _HASHES}
