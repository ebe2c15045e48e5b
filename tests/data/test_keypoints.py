"""Other people's keypoints. One drawn clip is written in many ways, and must read the same."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

from pose import LAYOUTS, InputError, PoseSequence, Recording
from pose.layouts import BODY_15, COCO_17
from stgcn_app.data.clips import Hints
from stgcn_app.data.readers.media import find_media, media_at
from stgcn_app.data.store import open_store
from tests.helpers import drawn_track

FRAMES = 12


def body(layout, x=200):
    """(FRAMES, V, 3): someone who drifts to the right, in pixels."""
    points = layout.rest_pose() * 150 + [x, 250] + np.arange(FRAMES)[:, None, None] * [2.5, 0]
    return np.concatenate([points, np.full((*points.shape[:2], 1), 0.75)], -1).round(3)


ONE, OTHER = body(COCO_17), body(COCO_17, 500)


def read(path, **hints):
    (part,) = media_at(path).clips(Hints.of(**hints))
    return part.recording


def table(path, columns, separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows))
    return path


def wide(joints, title=lambda name, number, axis: f"{name}_{axis}", axes=("x", "y", "conf")):
    return {
        title(name, number, axis): joints[:, number, place]
        for number, name in enumerate(COCO_17.joints)
        for place, axis in enumerate(axes)
    }


def assert_reads(recording, *people, rate=30):
    assert len(recording.tracks) == len(people)
    for track, joints in zip(recording.tracks.values(), people, strict=True):
        np.testing.assert_allclose(track.stacked()[0], joints, atol=1e-3)
        np.testing.assert_allclose(track.times, np.arange(FRAMES) / rate, atol=2e-3)


def camel(name):
    return name.title().replace("_", "")


@pytest.mark.parametrize(
    "title",
    [
        lambda name, number, axis: f"{name.upper()} {axis.upper()}",
        lambda name, number, axis: f"{axis}_{name}",
        lambda name, number, axis: (
            camel(name).replace("Left", "L").replace("Right", "R") + axis.title()
        ),
        lambda name, number, axis: ".".join([*name.split("_")[::-1], axis]),
        lambda name, number, axis: f"{number}_{name}_{axis}",
        lambda name, number, axis: f"kp{number}_{axis}",
        lambda name, number, axis: f"keypoint_{axis}{number + 1}",
    ],
)
def test_columns_are_known_by_name_in_any_order(title, tmp_path):
    box = {name: np.ones(FRAMES) for name in ("x1", "y1", "x2", "y2", "conf", "tail_x", "tail_y")}
    columns = box | dict(sorted(wide(ONE, title).items()))
    assert_reads(read(table(tmp_path / "a.csv", columns, ";")), ONE)


@pytest.mark.parametrize(
    ("title", "stamp"),
    [
        ("time", lambda t: t),
        ("Timestamp (ms)", lambda t: 1000 * t),
        ("time_ms", lambda t: f'"{1000 * t:,.0f}"'),
        ("time_ms", lambda t: f"{1000 * t:,.0f}".replace(",", ".")),
        ("time", lambda t: f"{t + 1:.3f}"),
        ("timestamp", lambda t: round(1.7e12 + 1000 * t)),
        ("time", lambda t: f"0:{t:06.3f}"),
        ("time", lambda t: datetime(2027, 1, 1) + timedelta(seconds=t)),
        ("time_s", lambda t: int(t)),  # a clock of whole seconds
    ],
)
def test_times_come_from_the_file(title, stamp, tmp_path):
    columns = {title: [stamp(frame / 4) for frame in range(FRAMES)]} | wide(ONE)
    assert_reads(read(table(tmp_path / "a.csv", columns), fps=60), ONE, rate=4)


def test_a_missing_rate_is_assumed_aloud_or_given(tmp_path):
    path = table(tmp_path / "a.csv", wide(ONE))
    assert "30 frames a second" in read(path).warning
    assert_reads(given := read(path, fps=12), ONE, rate=12)
    assert given.warning is None


@pytest.mark.parametrize(
    "keys",
    [
        {"frame": np.arange(FRAMES).repeat(2), "track_id": [4, 9] * FRAMES},
        {"Frame": np.arange(FRAMES).repeat(2)},
        {"time": np.arange(FRAMES).repeat(2) / 30},
        {"person": ["ann", "bob"] * FRAMES},
        {"image": [f"{n // 2}.jpg" for n in range(2 * FRAMES)], "id": range(2 * FRAMES)},
    ],
)
def test_two_people_stay_two(keys, tmp_path):
    rows = np.stack([ONE, OTHER], 1).reshape(-1, 17, 3)
    assert_reads(read(table(tmp_path / "a.csv", keys | wide(rows))), ONE, OTHER)


def test_two_people_may_share_a_row(tmp_path):
    first, second = (
        wide(j, lambda name, _, axis, p=p: f"p{p}_{name}_{axis}")
        for p, j in enumerate((ONE, OTHER))
    )
    assert_reads(read(table(tmp_path / "a.csv", first | second)), ONE, OTHER)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("people", [[ONE], [ONE, OTHER]])
def test_a_header_of_several_rows(people, merged, tmp_path):
    columns = [("scorer", "individuals", "bodyparts", "coords", *range(FRAMES))]
    for person, joints in enumerate(people, 1):
        for number, name in enumerate(COCO_17.joints):
            for place, axis in enumerate(("x", "y", "likelihood")):
                over = ("", "") if merged and place else (f"individual{person}", name)
                columns.append(("DLC_x_shuffle1", *over, axis, *joints[:, number, place]))
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    (path := tmp_path / "a.csv").write_text("\n".join(rows))
    assert_reads(read(path), *people)


@pytest.mark.parametrize("names", [list(map(camel, COCO_17.joints)), range(17)])
def test_a_long_table_in_any_order(names, tmp_path):
    rows = [
        (frame, person, name, *joints[frame, place])
        for place, name in enumerate(names)
        for person, joints in enumerate((ONE, OTHER))
        for frame in range(FRAMES)
    ]
    columns = dict(
        zip(("frame", "person", "joint", "x", "y", "score"), zip(*rows, strict=True), strict=True)
    )
    assert_reads(read(table(tmp_path / "a.tsv", columns, "\t")), ONE, OTHER)


@pytest.mark.parametrize("counted", [False, True])
def test_bare_numbers(counted, tmp_path):
    rows = np.c_[np.arange(FRAMES), ONE.reshape(FRAMES, -1)][:, 1 - counted :]
    np.savetxt(path := tmp_path / "a.txt", rows)
    assert_reads(read(path), ONE)


def test_shares_of_a_picture_are_scaled_by_its_size(tmp_path):
    path = table(tmp_path / "a.csv", wide(ONE / [640, 360, 1]))
    assert "--size" in read(path).warning
    assert_reads(read(path, size="640x360"), ONE)


@pytest.mark.parametrize(("up", "order"), [("y", [0, 1, 2]), ("z", [0, 2, 1])])
def test_the_upward_axis_is_found_from_the_bodies(up, order, tmp_path):
    metres = (ONE * [0.01, -0.01, 0.1])[..., order]
    path = table(tmp_path / "a.csv", wide(metres, axes="xyz"))
    for hints, sign in ({}, 1), ({"up": up}, 1), ({"up": "-y"}, -1 if up == "y" else 0):
        nose, ankle = read(path, **hints).tracks[1].positions[0, 0, [0, 16], 1]
        assert np.sign(ankle - nose) == sign


def write_openpose(folder):
    for frame, people in enumerate(
        zip(*(body(LAYOUTS["body25"], x) for x in (200, 500)), strict=True)
    ):
        listed = [
            {"pose_keypoints_2d": joints.ravel().tolist()} for joints in people[:: (-1) ** frame]
        ]
        (folder / f"v_{frame:012}_keypoints.json").write_text(json.dumps({"people": listed}))
    return "body25"


def write_ultralytics(folder):
    for frame, people in enumerate(zip(ONE, OTHER, strict=True), 1):
        lines = [
            f"0 0.5 0.5 0.2 0.7 {' '.join(map(str, (joints / [640, 480, 1]).ravel()))} 0.91 {id}"
            for id, joints in enumerate(people, 1)
        ]
        (folder / f"clip_{frame}.txt").write_text("\n".join(lines[:: (-1) ** frame]))
    return "coco17"


def write_alphapose(folder):
    listed = [
        {
            "image_id": f"{frame}.jpg",
            "keypoints": body(LAYOUTS["halpe26"], x)[frame].ravel().tolist(),
            "idx": [0.0],
        }
        for frame in range(FRAMES)
        for x in (200, 500)
    ]
    (folder / "alphapose-results.json").write_text(json.dumps(listed))
    return "halpe26"


def write_array(folder):
    np.save(folder / "clip.npy", np.stack([ONE, OTHER]))
    return "coco17"


@pytest.mark.parametrize("write", [write_openpose, write_ultralytics, write_alphapose, write_array])
def test_estimators_own_files(write, tmp_path):
    layout = LAYOUTS[write(tmp_path)]
    assert_reads(read(tmp_path, size=(640, 480)), body(layout), body(layout, 500))


def test_an_array_for_each_frame_is_a_take(tmp_path):
    joints = body(LAYOUTS["mediapipe33"])[..., [0, 1, 2, 2]]
    for take in ("wave/0", "wave/1", "squat/0"):
        (tmp_path / take).mkdir(parents=True)
        for frame, row in enumerate(joints):
            np.save(tmp_path / take / f"{frame}.npy", np.r_[row.ravel(), np.zeros(1530)])
    store = open_store(tmp_path)
    assert [(e.label, e.group, e.frames) for e in store.entries] == [
        ("squat", None, 12),
        *[("wave", None, 12)] * 2,
    ]
    np.testing.assert_allclose(store.sequence(0).stacked()[0], joints[..., :3], atol=1e-3)


def test_a_class_column_makes_takes(tmp_path):
    labels = ["wave"] * 4 + ["Wave", "squat", "squat", "squat"] + ["wave"] * 4
    store = open_store(table(tmp_path / "a.csv", {"class": labels} | wide(ONE)))
    assert [(e.label, e.frames) for e in store.entries] == [("wave", 5), ("squat", 3), ("wave", 4)]


def test_frames_that_start_again_are_another_clip(tmp_path):
    path = table(tmp_path / "a.csv", {"frame": [*range(6)] * 2} | wide(ONE))
    assert [part.name for part in media_at(path).clips(Hints())] == ["line 2", "line 8"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (wide(np.stack([ONE, OTHER], 1).reshape(-1, 17, 3)), "column for the frame or the person"),
        ({"frame": [0] * FRAMES, "person": [1] * FRAMES} | wide(ONE), "in frame 0 twice"),
        (
            wide(
                np.roll(ONE, 7, 1)[:, ::-1][:, [*range(0, 17, 2), *range(1, 17, 2)]],
                lambda _, n, a: f"{a}{n}",
            ),
            "--layout",
        ),
        ({f"{axis}{n}": [1.5] for n in range(21) for axis in "xy"}, "21 joints.*--layout"),
        ({"file": ["a.mp4"], "label": ["wave"]}, "no keypoints"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_remedy(columns, cause, tmp_path):
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        read(table(tmp_path / "a.csv", columns))


def test_other_files_in_a_folder_are_told_from_keypoints(tmp_path):
    files = [tmp_path / name for name in ("a.vob", "notes.txt", "1.jpg", "2.jpg", "model.pkl")]
    for file in files:
        file.write_text("file,label\na.vob,wave\n")
    media, others = find_media(files)
    assert [one.path.name for one in media] == ["a.vob"] and set(others) == set(files[1:])


def test_a_sequence_of_two_people_loses_neither(recognizer):
    pair = [drawn_track((action, 3), x=x) for action, x in (("wave", 150), ("squat", 450))]
    both = PoseSequence.from_joints(
        BODY_15, np.concatenate([t.stacked() for t in pair]), pair[0].times
    )
    for source in both, Recording({1: both}, 3, (640, 480)):
        people = recognizer.classify(source).people
        assert [person.segment_at(1.5).label for person in people] == ["wave", "squat"]


@pytest.mark.parametrize("depth", [-0.2, 2.5])
def test_depth_is_not_taken_for_confidence(depth):
    with pytest.raises(InputError, match="x, y, z and confidence"):
        PoseSequence.from_joints(COCO_17, ONE[None] * [1, 1, depth], np.arange(FRAMES))
