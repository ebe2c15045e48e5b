"""Small inputs of the kinds that users bring, all of the drawn figure."""

import json
import tarfile
from pathlib import Path

import pytest

from stgcn_app.data.store import open_store
from tests.helpers import stgcn

# For each input, every person's labels at the given seconds.
EXPECTED = {
    "two_people_csv/keypoints.csv": (4, {2: ["squat", "jumping_jack"]}),
    "yolo_txt/labels": (3, {1.5: ["wave", "squat"]}),
    "alphapose_halpe26/alphapose-results.json": (3, {1.5: ["jumping_jack"]}),
    "pandas_txt/landmarks.txt": (3, {1.5: ["squat"]}),
    "long_format/landmarks.csv": (3, {1.5: ["jumping_jack"]}),
    "named_columns/landmarks.csv": (6, {1.6: ["stand"], 2.4: ["wave"]}),
    "y_up/joints.csv": (3, {1.5: ["wave"]}),
    "png_frames/frames": (1, {0.5: ["squat"]}),
    "mirrored_tag/mirrored.mp4": (6, {2.6: ["stand"], 3.4: ["wave"]}),
    "two_fps/squat_2fps.mp4": (10, {1.5: ["stand"], **{t: ["squat"] for t in range(3, 9)}}),
    "bystander/annotation.pkl": (4, {2: ["stand", "stand", "jumping_jack"]}),
    "bystander/keypoints.csv": (4, {2: ["stand", "stand", "jumping_jack"]}),
    "upper_body/keypoints.csv": (3, {1.5: ["wave"]}),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    with tarfile.open(Path(__file__).parents[1] / "stored/cases.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("cases"))
    return folder


@pytest.fixture(scope="module")
def results(cases):
    done = stgcn("classify", *EXPECTED, "--json", cwd=cases)
    assert done.returncode == 0, done.stderr
    return {result["source"]: result for result in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_gives_its_right_result(name, results):
    (duration, labels), result = EXPECTED[name], results[str(Path(name))]
    assert result["duration"] == pytest.approx(duration, abs=0.1)
    for time, expected in labels.items():
        segments = [segment for person in result["people"] for segment in person["segments"]]
        assert [s["label"] for s in segments if s["start"] <= time < s["end"]] == expected
    assert result["label"] in set(expected) - {"stand"}


def test_what_is_assumed_or_doubtful_is_said(results):
    assert "30 frames a second" in results[str(Path("png_frames/frames"))]["warning"]
    assert "2 frames a second" in results[str(Path("two_fps/squat_2fps.mp4"))]["warning"]


@pytest.mark.parametrize(
    ("name", "frames"),
    [("frame_npy/MP_Data", [30] * 6), ("class_column/coords.csv", [60, 66, 72] * 2)],
)
def test_each_trains_on_its_takes(name, frames, cases):
    store = open_store(cases / name)
    assert len(store.classes) == 2
    assert sorted(entry.frames for entry in store.entries) == sorted(frames)


def test_a_folder_lists_what_it_skips_and_pictures_can_be_drawn_on(cases, tmp_path):
    (cases / "png_frames/frames/notes.xyz").write_text("?")
    done = stgcn("classify", cases / "png_frames/frames", "--fps", 15, "--save", tmp_path / "a.mp4")
    assert done.returncode == 0 and "skipped notes.xyz" in done.stderr
    assert "0:02.0" in done.stdout and (tmp_path / "a.mp4").exists()
