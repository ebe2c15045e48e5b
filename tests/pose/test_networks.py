"""The download of the pose networks, by the real pip, from a folder with a made-up wheel."""

import os
import zipfile

import pytest

from pose import InputError
from pose.estimators.mediapipe import networks
from pose.support.storage import sha256

FILES = {"pose_detection.tflite": b"detector", "pose_landmark_full.tflite": b"landmarks"}


@pytest.fixture(autouse=True)
def own_index(tmp_path, monkeypatch):
    wheel = tmp_path / "mediapipe-0.10.21-py3-none-any.whl"
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n",
        "WHEEL": "Wheel-Version: 1.0\n",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in FILES.items():
            archive.writestr(f"mediapipe/modules/{name}", content)
        for name, text in about.items():
            archive.writestr(f"mediapipe-0.10.21.dist-info/{name}", text)
    monkeypatch.setattr(networks, "_WHEEL_SHA256", sha256(wheel.read_bytes()))
    monkeypatch.setattr(networks, "_HASHES", {name: sha256(data) for name, data in FILES.items()})
    (spaced := tmp_path / "Temp files").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(spaced))
    monkeypatch.setenv("STGCN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())


@pytest.mark.parametrize("setting", ["constraint", "requirement"])
@pytest.mark.parametrize("place", ["environment", "pip.conf"])
def test_the_users_own_pins_do_not_apply(setting, place, tmp_path, monkeypatch):
    (pins := tmp_path / "pins.txt").write_text("mediapipe==0.10.32\n")
    if place == "environment":
        monkeypatch.setenv(f"PIP_{setting.upper()}", pins.as_uri())
    else:
        (tmp_path / place).write_text(f"[global]\n{setting} = {pins.as_uri()}\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / place))
    assert networks.load_networks() == networks.PoseNetworks(b"detector", b"landmarks")


def test_pip_refuses_another_wheel(monkeypatch):
    monkeypatch.setattr(networks, "_WHEEL_SHA256", sha256(b"another"))
    with pytest.raises(InputError, match="could not be downloaded"):
        networks.load_networks()
