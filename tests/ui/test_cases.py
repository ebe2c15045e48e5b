"""Small inputs of the kinds that users bring, all of the drawn figure."""

import json
import tarfile
from pathlib import Path

import pytest

from pose.extraction.cache import extract_cached
from stgcn_app import Recognizer
from stgcn_app.data.store import open_store
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.evaluation import evaluate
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


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("frame_npy/MP_Data", ("jumping_jack", "wave")),
        ("class_column/coords.csv", ("squat", "wave")),
    ],
)
def test_each_teaches_its_classes(name, classes, cases, tmp_path):
    done = stgcn("train", cases / name, "--out", tmp_path)
    assert "6 clips of 2 classes" in done.stderr and "Validation: 100.0% of 6" in done.stdout
    assert Checkpoint.load(tmp_path).spec.classes == (*classes, "unknown")


@pytest.mark.parametrize("name", ["seconds.csv", "frames.csv", "milliseconds.csv", "elan.txt"])
def test_each_label_table_gives_the_same_takes_and_timeline(name, cases):
    store = open_store(table := cases / "label_tables" / name, extract=extract_cached)
    assert [(entry.label, entry.name) for entry in store.entries] == [
        ("wave", "workout.mp4 0.4-3.6 s"),
        ("squat", "workout.mp4 4-8.4 s"),
        ("jumping_jack", "workout.mp4 8.8-11.8 s"),
    ]
    figures = json.loads(stgcn("eval", "default", table, "--json").stdout)
    assert (figures["count"], figures["accuracy"], figures["segment_f1"]) == (3, 1, 1)
    assert figures["urgent"]["fall"]["false_alarms_per_hour"] == 0


@pytest.mark.parametrize("name", ["annotation.pkl", "keypoints.csv"])
def test_a_take_is_of_the_one_who_acts(name, cases, tmp_path):
    (tmp_path / "Jumping Jack").mkdir()
    (cases / "bystander" / name).copy_into(tmp_path / "Jumping Jack")
    assert evaluate(Checkpoint.load(), open_store(tmp_path)).summary()["accuracy"] == 1


def test_a_data_set_puts_the_one_who_acts_first(cases, recognizer):
    first = open_store(cases / "bystander/annotation.pkl").sequence(0).people()[0]
    assert recognizer.classify(first).label == "jumping_jack"


def test_a_corrected_csv_is_a_label_table_and_is_never_overwritten(cases, tmp_path):
    (cases / "two_people_csv/keypoints.csv").copy_into(tmp_path)
    command, table = ("classify", "keypoints.csv", "--csv", "out/a.csv"), tmp_path / "out/a.csv"
    assert [stgcn(*command, cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    table.write_text(corrected := table.read_text().replace("squat", "dip"))
    refused = stgcn(*command, cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (1, "") and "not overwritten" in refused.stderr
    assert table.read_text() == corrected
    store, recognizer = open_store(table), Recognizer.load()
    said = {
        e.label: recognizer.classify(store.sequence(i)).label for i, e in enumerate(store.entries)
    }
    assert (said["dip"], said["jumping_jack"]) == ("squat", "jumping_jack")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.png", "classify label_tables/workout.mp4 --timeline"),
        ("a.mp4", "classify label_tables/workout.mp4 --save"),
        ("a.mp4", "live label_tables/workout.mp4 --headless --save"),
        ("a.mp4", "demo --out"),
        ("a.png", "eval default label_tables/seconds.csv --confusion"),
        ("a.png", "graph coco17 --out"),
        ("a.png", "gcn karate --plot"),
        ("a.onnx", "export default --out"),
        ("workout.pose", "extract label_tables/workout.mp4 --out"),
    ],
)
def test_no_output_replaces_a_file_of_the_user(name, command, cases, tmp_path):
    (file := tmp_path / name).write_text("mine")
    done = stgcn(*command.split(), tmp_path if "extract" in command else file, cwd=cases)
    assert (done.returncode, done.stdout, file.read_text()) == (1, "", "mine")
    assert name in done.stderr and "delete it" in done.stderr


def test_a_folder_lists_what_it_skips_and_pictures_can_be_drawn_on(cases, tmp_path):
    (cases / "png_frames/frames/notes.xyz").write_text("?")
    done = stgcn("classify", cases / "png_frames/frames", "--fps", 15, "--save", tmp_path / "a.mp4")
    assert done.returncode == 0 and "skipped notes.xyz" in done.stderr
    assert "0:02.0" in done.stdout and (tmp_path / "a.mp4").exists()
