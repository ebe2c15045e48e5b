import csv
import json
import shutil
import signal
import subprocess
from dataclasses import astuple

import numpy as np
import pytest
from distributed import LocalCluster

from pose import Recording
from pose.cartoon.figure import DEMO_ACTIONS, backdrop
from pose.video import Frame
from pose.video.reader import VideoReader
from stgcn_app.ui import drawing
from stgcn_app.ui.sources import find_inputs, output_paths
from tests.helpers import STGCN, stgcn, write_video


def frame_count(path):
    with VideoReader(path) as video:
        return sum(1 for _ in video.frames())


def test_the_demo(tmp_path):
    done = stgcn("demo", cwd=tmp_path)
    labels = [line.split()[-1] for line in done.stdout.splitlines()[2:]]
    assert [label for label in labels if label != "stand"] == list(DEMO_ACTIONS)
    assert "drawn" in done.stderr and len(done.stderr.splitlines()) == 2  # no native chatter
    assert frame_count(tmp_path / "demo.mp4") == 495


def test_bad_files_get_a_line_each_and_the_rest_are_done(tmp_path, jack_video):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("hello")
    write_video(tmp_path / "room.mp4", (Frame(i / 30, backdrop(160, 120)) for i in range(9)))
    shutil.copy(jack_video, tmp_path / "=jack.mp4")
    names = ["missing.mp4", "empty.mp4", "text.mp4", "room.mp4", "=jack.mp4"]
    options = "--json --csv s.csv --save out --timeline out --explain --model asgcn".split()
    done = stgcn("classify", *names, *options, cwd=tmp_path)
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert (done.returncode, [line["source"] for line in lines]) == (1, names)
    assert [line.get("label", "error") for line in lines] == ["error"] * 3 + [None, "jumping_jack"]
    for line, cause in zip(
        done.stderr.splitlines(), ("missing.mp4: no such", "is empty", "not a video"), strict=True
    ):
        assert cause in line
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert (rows[-1]["source"], rows[-1]["label"]) == ("'=jack.mp4", "jumping_jack")
    assert frame_count(tmp_path / "out/=jack.mp4") == 135
    assert (tmp_path / "out/=jack.png").exists()


@pytest.mark.parametrize(
    ("options", "status"),
    [(["--save", "jack.mp4"], 1), (["--save", "."], 1), (["--csv", "jack.mp4"], 2)],
)
def test_no_output_replaces_an_input(options, status, tmp_path, jack_video):
    shutil.copy(jack_video, tmp_path)
    assert stgcn("classify", "jack.mp4", *options, cwd=tmp_path).returncode == status
    assert (tmp_path / "jack.mp4").read_bytes() == jack_video.read_bytes()


def test_a_failed_write_leaves_no_file(tmp_path, jack_video):
    resource = pytest.importorskip("resource")  # Windows lacks it

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = stgcn("classify", jack_video, "--save", tmp_path / "out.mp4", preexec_fn=small_disk)
    assert (
        done.returncode == 1
        and "cannot be written" in done.stderr
        and "Traceback" not in done.stderr
    )
    assert not list(tmp_path.iterdir())


def test_namesakes_get_outputs_of_their_own(tmp_path):
    paths = [tmp_path / name for name in ("a/x.mp4", "b/x.mp4", "a/y.mp4", "a/y.mov", "z.mp4")]
    targets = output_paths(find_inputs(paths, ()), tmp_path, ".pose").values()
    expected = ["a/x.mp4.pose", "b/x.mp4.pose", "y.mp4.pose", "y.mov.pose", "z.pose"]
    assert [target.relative_to(tmp_path).as_posix() for target in targets] == expected


def test_extract_skips_what_is_done_and_runs_on_dask(tmp_path, jack_video, jack_frames, recognizer):
    (videos := tmp_path / "in/sub").mkdir(parents=True)
    shutil.copy(jack_video, videos)
    (videos / "bad.mp4").write_text("hello")
    command = ("extract", videos.parent, "--out", tmp_path / "out")
    with LocalCluster(
        n_workers=1, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
    ) as cluster:
        assert (
            "1 extracted, 0 already done, 1 failed"
            in stgcn(*command, "--dask", cluster.scheduler_address).stderr
        )
    assert "0 extracted, 1 already done" in stgcn(*command).stderr
    poses = tmp_path / "out/sub/jack.pose"
    stored, fresh = recognizer.classify(poses), recognizer.classify(jack_video)
    np.testing.assert_array_equal(*(r.recording.tracks[1].stacked() for r in (stored, fresh)))
    # Pose files are scored in torch and videos in OpenCV, so the last digit may differ.
    assert [astuple(s) for p in stored.people for s in p.segments] == [
        pytest.approx(astuple(s), abs=1e-6) for p in fresh.people for s in p.segments
    ]
    write_video(videos / "jack.mp4", jack_frames[:30])
    assert "1 extracted" in stgcn(*command).stderr
    assert Recording.load(poses).duration == pytest.approx(1)
    assert "another video's poses" in stgcn("extract", jack_video, "--out", poses.parent).stderr


def test_ctrl_c_leaves_a_playable_recording(tmp_path, jack_video):
    command = [*STGCN, "live", jack_video, "--headless", "--json", "--save", tmp_path / "live.mp4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        first = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
    assert (first["event"], last["event"], process.returncode) == ("start", "end", 0)
    assert first.keys() == {"event", "time", "person", "label", "score"}
    assert 0 < frame_count(tmp_path / "live.mp4") < 135


def test_live_says_what_is_missing(jack_video, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "--headless" in stgcn("live", jack_video).stderr
    assert "there is no camera 99" in stgcn("live", "99", "--headless").stderr


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_q_closes_the_real_window(tmp_path, jack_frames):
    video = write_video(
        tmp_path / "long.mp4", (Frame(i / 2, jack_frames[0].image) for i in range(120)), 2
    )
    press = "w=$(xdotool search --sync --onlyvisible --name 'stgcn live'); sleep 1; xdotool windowfocus --sync $w key q"
    command = [
        "xvfb-run",
        "-a",
        "sh",
        "-c",
        f'({press}) & exec "$@"',
        "sh",
        *STGCN,
        "live",
        video,
        "--save",
        tmp_path / "o.mp4",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr
    assert 0 < frame_count(tmp_path / "o.mp4") < 60


def test_chinese_is_drawn_in_its_own_glyphs():
    pictures = np.zeros((2, 40, 80, 3), np.uint8)
    for picture, text in zip(pictures, ("挥手", "鼓掌"), strict=True):
        drawing.draw_text(picture, text, 2, 20, 24, drawing.WHITE)
    assert pictures[0].any() and not np.array_equal(*pictures)


def test_graph_picture(tmp_path):
    assert (
        stgcn("graph", "ntu25", "--partition", "distance", "--out", tmp_path / "g.png").returncode
        == 0
    )
    assert (tmp_path / "g.png").stat().st_size > 10_000
