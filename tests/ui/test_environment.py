"""What the command needs of the Python that it runs in, and what it leaves there."""

import sys
from types import SimpleNamespace

import pytest

from stgcn_app.ui import cli
from tests.helpers import drawn_track, recording_of, run, stgcn_after, stgcn_without

VIDEO_COMMANDS = [
    "demo",
    "classify videos",
    "live videos/a/jack.mp4 --headless",
    "studio --port 0",
    "extract videos --out poses",
    "train videos --out run",
]


@pytest.fixture
def folder(tmp_path, jack_video, monkeypatch):
    (tmp_path / "videos/a").mkdir(parents=True)
    jack_video.copy_into(tmp_path / "videos/a")
    monkeypatch.setenv("STGCN_CACHE", str(tmp_path / "cache"))
    return tmp_path


def only_line(done):
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line


@pytest.mark.parametrize("command", VIDEO_COMMANDS)
def test_without_mediapipe_video_commands_say_why(command, folder):
    line = only_line(stgcn_without(["mediapipe"], *command.split(), cwd=folder))
    assert "needs the package mediapipe" in line and "Apple silicon" in line


def test_without_mediapipe_pose_files_are_classified(tmp_path):
    recording_of(drawn_track(("wave", 4))).save(poses := tmp_path / "a.pose")
    assert "a.pose: wave" in stgcn_without(["mediapipe"], "classify", poses).stdout


def test_a_mediapipe_that_sends_usage_data_is_refused(folder):
    later = "import mediapipe; mediapipe.__version__ = '1.5.0'"
    line = only_line(stgcn_after(later, "classify", "videos", cwd=folder))
    assert "usage data" in line and "1.5.0 is installed" in line


@pytest.mark.parametrize(
    ("command", "version", "needed"),
    [("classify a.mp4", (3, 13), "3.14"), ("train data --out run", (3, 11), "3.12")],
)
def test_an_old_python_gets_one_line(command, version, needed, monkeypatch):
    monkeypatch.setattr(cli, "sys", SimpleNamespace(version_info=version, exit=sys.exit))
    with pytest.raises(SystemExit, match=f"^error: .* needs Python {needed} or newer$"):
        cli.app(command.split())


def test_classifying_needs_no_lightning_and_help_no_numpy(jack_video):
    for absent, arguments in (
        (["pytorch_lightning"], ["classify", jack_video]),
        (["numpy", "rich"], ["--help"]),
    ):
        done = stgcn_without(absent, *arguments)
        assert done.returncode == 0, done.stderr


def test_a_video_command_leaves_no_stand_in_behind(jack_video):
    program = """
import sys
from stgcn_app.ui.cli import app
app(["classify", sys.argv[1]], standalone_mode=False)
print(sorted({"matplotlib", "matplotlib.pyplot", "sounddevice"} & sys.modules.keys()))
import pytorch_lightning, matplotlib.pyplot
print(matplotlib.pyplot.figure.__name__)
"""
    done = run(sys.executable, "-c", program, jack_video)
    assert done.stdout.splitlines()[-2:] == ["[]", "figure"], done.stderr
