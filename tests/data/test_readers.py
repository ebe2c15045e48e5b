import json
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pose import InputError
from pose.layouts import MEDIAPIPE_33
from scripts.generated import ntu_clip, skeleton_text
from stgcn_app.data.clips import KINECT_AXES
from stgcn_app.data.store import open_store
from tests.helpers import drawn_track, recording_of

PAIR = ntu_clip(4, 20, np.random.default_rng(0))
NAMES = ["S001C002P001R001A001", "S002C001P003R001A050"]


def write_ntu(folder):
    chair = PAIR[0, 0] * [3, 0.3, 1]
    frames = [{"7": a, "8": b, "9": chair} for a, b in zip(*PAIR, strict=True)]
    for name in NAMES:
        (folder / f"{name}.skeleton").write_text(skeleton_text(frames))
    return folder


def write_pyskl(folder):
    annotations = [
        {"frame_dir": n, "label": int(n[-3:]) - 1, "keypoint": PAIR.astype("f2")} for n in NAMES
    ]
    content = {
        "split": {"xsub_train": NAMES[:1], "xsub_val": NAMES[1:]},
        "annotations": annotations,
    }
    (folder / "ntu.pkl").write_bytes(pickle.dumps(content))
    return folder / "ntu.pkl"


def write_arrays(folder):
    padded = np.pad(PAIR, [(0, 0), (0, 10), (0, 0), (0, 0)]).transpose(3, 1, 2, 0)[None]
    for split, name in zip(("train", "val"), NAMES, strict=True):
        np.save(folder / f"{split}_data.npy", np.ascontiguousarray(padded))
        (folder / f"{split}_label.pkl").write_bytes(pickle.dumps(([name], [int(name[-3:]) - 1])))
    return folder


def write_archive(folder):
    x = PAIR.swapaxes(0, 1).reshape(1, 20, 150)
    np.savez(
        folder / "NTU60_CS.npz",
        x_train=x,
        x_test=x,
        y_train=np.eye(60)[[0]],
        y_test=np.eye(60)[[49]],
    )
    return folder / "NTU60_CS.npz"


def write_kinetics(folder):
    body = {"pose": np.linspace(0.1, 0.9, 36).tolist(), "score": [0.8] * 18}
    for split in ("kinetics_train", "kinetics_val"):
        (folder / split).mkdir()
        frames = [
            {"frame_index": index, "skeleton": [body] * (index != 2)} for index in range(1, 5)
        ]
        (folder / split / "a.json").write_text(
            json.dumps({"data": frames, "label": "juggling", "label_index": 3})
        )
    return folder


def write_takes(folder):
    for name in ("wave", "挥手/ann", "clap"):
        (folder / name).mkdir(parents=True)
    recording_of(drawn_track(("wave", 2))).save(folder / "wave/a.pose")
    header = ",".join(f"{axis}{joint}" for joint in range(33) for axis in ("x", "y", "z", "v"))
    (folder / "挥手/ann/b.csv").write_text(header + ("\n" + "0.25,0.5,0,1," * 33) * 3)
    for frame in range(3):
        people = {"people": [{"pose_keypoints_2d": [10 + frame, 20, 0.9] * 25}]}
        (folder / f"clap/c_{frame:012}_keypoints.json").write_text(json.dumps(people))
    return folder


@pytest.mark.parametrize("write", [write_ntu, write_pyskl, write_arrays, write_archive])
def test_ntu_reads_alike_in_every_container(write, tmp_path):
    store = open_store(write(tmp_path))
    assert (store.layout.name, store.classes[0], len(store.classes)) == ("ntu25", "drink_water", 2)
    assert [part.tolist() for part in store.split(None)[1:]] == [[0], [1]]
    people = sorted(
        store.sequence(0).positions * KINECT_AXES, key=lambda person: person[..., 0].mean()
    )
    np.testing.assert_allclose(people, PAIR, atol=2e-3)


def test_ntu_protocols_empty_clips_and_faults(tmp_path):
    (empty := write_ntu(tmp_path) / "S001C001P001R001A002.skeleton").write_text(
        skeleton_text([{}] * 3)
    )
    store = open_store(tmp_path)
    assert [store.split(name)[2].tolist() for name in ("xsub", "xview", "xset")] == [[1], [1], [0]]
    assert [skipped.name for skipped in store.skipped] == [empty.stem]
    lines = skeleton_text([{"1": PAIR[0, 0]}]).splitlines()
    empty.write_text("\n".join([*lines[:6], "0.1 oops 3", *lines[7:]]))
    with pytest.raises(InputError, match=r"A002\.skeleton, line 7"):
        open_store(tmp_path)


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: [one]])
def test_bare_pyskl_annotations(wrap, tmp_path):
    one = {
        "label": 2,
        "keypoint": np.ones((1, 5, 17, 2)),
        "keypoint_score": np.ones((1, 5, 17)),
        "img_shape": (90, 160),
    }
    (path := tmp_path / "a.pkl").write_bytes(pickle.dumps(wrap(one)))
    store = open_store(path)
    assert (store.layout.name, store.dimensions, list(store.entries[0].picture)) == (
        "coco17",
        2,
        [160, 90],
    )


def test_kinetics(tmp_path):
    store = open_store(write_kinetics(tmp_path))
    assert (store.layout.name, store.classes, store.split(None)[2].tolist()) == (
        "openpose18",
        ("juggling",),
        [1],
    )
    assert store.sequence(0).positions[0, 0, 0, 0] == pytest.approx(34)


def test_class_folders_may_mix_estimators(tmp_path):
    store = open_store(write_takes(tmp_path))
    assert [(e.label, e.group, e.frames) for e in store.entries] == [
        ("clap", None, 3),
        ("wave", None, 20),
        ("挥手", "ann", 3),
    ]


def test_landmark_columns_may_come_in_any_order_under_a_title(tmp_path):
    cells = [
        (f"{name.upper()}_{axis}", str(index + 1))
        for index, name in enumerate(MEDIAPIPE_33.joints)
        for axis in "xy"
    ]
    (tmp_path / "a").mkdir()
    (tmp_path / "a/t.csv").write_text(
        "\n".join(["Monday" + "," * 65, *map(",".join, zip(*sorted(cells), strict=True))])
    )
    assert open_store(tmp_path).sequence(0).positions[0, 0, :, 0].tolist() == list(range(1, 34))


def test_a_label_table_cuts_spans_and_groups_them_by_file(tmp_path):
    recording_of(drawn_track(("wave", 2), ("squat", 3))).save(tmp_path / "a.pose")
    (table := tmp_path / "l.csv").write_text(
        "File;Label;Start;End\na.pose;wave;;0:02\na.pose;squat;2,0;\n"
    )
    first, second = open_store(table).entries
    assert (first.frames, second.frames, first.group) == (20, 30, second.group)


def test_a_passing_failure_to_find_poses_is_not_cached(tmp_path):
    (write_takes(tmp_path) / "wave/b.mp4").write_bytes(b"video")
    outcomes = InputError("no disk space"), recording_of(drawn_track(("wave", 2)))
    stores = [open_store(tmp_path, extract=lambda _, o=o: iter([o])) for o in outcomes]
    assert [(len(store.entries), len(store.skipped)) for store in stores] == [(3, 1), (4, 0)]


def test_the_cache_is_reused_until_a_file_changes(tmp_path):
    first = open_store(write_ntu(tmp_path))
    assert (
        open_store(tmp_path, watch=lambda clips: pytest.fail("parsed again")).entries
        == first.entries
    )
    (tmp_path / f"{NAMES[0]}.skeleton").write_text(skeleton_text([{"1": PAIR[0, 0]}]))
    assert open_store(tmp_path).entries[0].frames == 1


@pytest.mark.parametrize(
    "write", [write_ntu, write_pyskl, write_arrays, write_archive, write_kinetics, write_takes]
)
@given(
    st.integers(0, 9),
    st.floats(0, 1),
    st.integers(0, 30),
    st.sampled_from([b"", b"\n", b"-1", b"nan", b"9" * 12, b"\xff", b"[]", b"1e999"]),
)
def test_damage_gives_a_clear_error_or_finite_joints(
    tmp_path_factory, write, which, place, length, patch
):
    data = write(folder := tmp_path_factory.mktemp("fuzz"))
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    content = (file := files[which % len(files)]).read_bytes()
    start = int(place**4 * len(content))
    file.write_bytes(content[:start] + patch + content[start + length :])
    with suppress(InputError):
        assert np.isfinite(open_store(data).rows()).all()


@pytest.mark.parametrize("name", ["mediapipe_csv", "kinetics_skeleton"])
def test_real_files_of_other_estimators(real_data, name):
    store = open_store(real_data / "format_samples" / name)
    assert store.entries and not store.skipped


@pytest.mark.parametrize(
    ("name", "protocol", "sizes"),
    [
        ("penn_action", None, (1258, 1068)),
        ("nw_ucla", None, (1020, 464)),
        ("nw_ucla", "xview-clean", (925, 464)),
        ("utd_mhad", None, (431, 430)),
        ("msr_action3d", None, (284, 273)),
        ("sbu", "fold1", (227, 55)),
    ],
)
def test_benchmarks_have_their_standard_splits(real_data, name, protocol, sizes):
    assert tuple(map(len, open_store(real_data / name).split(protocol)[1:])) == sizes
