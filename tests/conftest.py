import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from pose.cartoon.moves import perform
from pose.estimators.mediapipe.networks import load_networks
from pose.support.storage import cache_folder
from scripts.generated import write_ntu_arrays
from stgcn_app import Recognizer
from tests.helpers import write_video

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_NUM_THREADS"] = (
    "1"  # the networks are tiny, and spinning threads slow a busy machine
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Where MediaPipe has no wheel, and on GPU servers, the tests of skeleton work run alone.
HAS_VIDEO = find_spec("mediapipe") is not None
if not HAS_VIDEO:
    collect_ignore = [
        "pose/test_camera.py",
        "pose/test_extractor.py",
        "pose/test_tracking.py",
        "pose/test_video.py",
        "recognition/test_live.py",
        "recognition/test_manual.py",
        "recognition/test_recognizer.py",
        "recognition/test_session.py",
        "ui",
    ]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """A cache of the tests' own, with the user's copy of the pose networks."""
    folder = tmp_path_factory.mktemp("cache")
    if HAS_VIDEO:
        load_networks()
        for file in cache_folder().glob("*.tflite"):
            file.copy_into(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STGCN_CACHE", str(folder))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("STGCN_DATA"):
        pytest.skip("STGCN_DATA does not name the unpacked data sets")
    return Path(os.environ["STGCN_DATA"])


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer.load()


@pytest.fixture(scope="session")
def jack_frames():
    """1.5 s of standing, then 3 s of jumping jacks."""
    from pose.cartoon.figure import film

    return list(film(np.concatenate([perform("stand", 1.5), perform("jumping_jack", 3)]), 480, 360))


@pytest.fixture(scope="session")
def jack_video(tmp_path_factory, jack_frames):
    return write_video(tmp_path_factory.mktemp("video") / "jack.mp4", jack_frames)


@pytest.fixture(scope="session")
def ntu_arrays(tmp_path_factory):
    write_ntu_arrays(folder := tmp_path_factory.mktemp("ntu"), clips=121, frames=24, classes=5)
    return folder
