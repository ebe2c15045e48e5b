import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pose import InputError
from pose.cartoon.figure import backdrop, draw_figure
from pose.cartoon.moves import perform, place
from pose.estimators.mediapipe.bundles import stock_bundle
from pose.estimators.mediapipe.landmarker import Pose, Region
from pose.estimators.mediapipe.networks import load_networks
from pose.extraction.extractor import PoseExtractor
from pose.layouts import BODY_15, MEDIAPIPE_33
from pose.tracking.identities import Sighting, Tracker
from pose.video import Frame
from pose.video.cuts import CutDetector
from tests.helpers import write_video


def scene(tmp_path, people, frames):
    """`people` maps a shirt to the (15, 2) joints, or None, in each frame."""

    def pictures():
        for index in range(frames):
            image = backdrop(800, 360)
            for shirt, track in people.items():
                if track[index] is not None:
                    draw_figure(image, track[index], 140, shirt)
            yield Frame(index / 30, image)

    return write_video(tmp_path / "scene.mp4", pictures())


def test_joints_lie_where_they_were_drawn(jack_video, recognizer):
    (track,) = recognizer.extractor.extract(jack_video, None).tracks.values()
    truth = place(
        np.concatenate([perform("stand", 1.5), perform("jumping_jack", 3)]), 240, 324, 144
    )
    assert len(track) == len(truth)
    assert (
        np.linalg.norm(track.to_layout(BODY_15).positions[0] - truth, axis=-1).mean() < 0.06 * 144
    )


def test_workers_and_a_task_file_change_nothing(jack_video, tmp_path):
    (task := tmp_path / "stock.task").write_bytes(stock_bundle(load_networks()))
    one, three = (
        e.extract(jack_video, 10).tracks[1]
        for e in (PoseExtractor(None, 1), PoseExtractor(task, 3))
    )
    np.testing.assert_array_equal(one.positions, three.positions)
    with pytest.raises(InputError, match="not a MediaPipe"):
        PoseExtractor(jack_video)


def test_only_still_moments_are_skipped(jack_video, recognizer):
    (track,) = recognizer.extractor.extract(jack_video, 10).tracks.values()
    steps, starts = np.diff(track.times).round(2), track.times[:-1]
    assert np.median(steps[starts < 1.3]) == steps.max() == 0.2
    assert np.median(steps[starts > 1.7]) == 0.1


def test_a_repeated_frame_in_a_pan_is_no_cut():
    blocks = np.random.default_rng(0).integers(0, 255, (12, 60, 3), np.uint8)
    wall, cuts = blocks.repeat(20, 0).repeat(20, 1), CutDetector()
    said = [cuts.is_cut(wall[:, x : x + 320]) for x in (0, 20, 40, 60, 60, 80, 100)]
    assert not any(said[2:])


def test_ids_survive_a_crossing(tmp_path, recognizer):
    still, path = (
        place(perform("stand", 6), 0, 330, 140),
        np.linspace(150, 650, 180)[:, None, None] * [1, 0],
    )
    video = scene(tmp_path, {(200, 60, 50): still + path, (40, 150, 70): still + path[::-1]}, 180)
    tracks = recognizer.extractor.extract(video, 10).tracks.values()
    ends = sorted(track.positions[0, [0, -1], 0, 0].tolist() for track in tracks)
    np.testing.assert_allclose(ends, [[150, 650], [650, 150]], atol=60)


def test_a_latecomer_gets_a_timeline(tmp_path, recognizer):
    first, late = (
        place(perform("squat", 6), 200, 330, 140),
        place(perform("jumping_jack", 4), 580, 330, 140),
    )
    result = recognizer.classify(
        scene(tmp_path, {(200, 60, 50): first, (40, 150, 70): [None] * 60 + list(late)}, 180)
    )
    assert [person.segment_at(4.2).label for person in result.people] == ["squat", "jumping_jack"]
    assert 2 <= result.people[1].segments[0].start <= 3.1


def test_a_cut_starts_a_new_person(tmp_path, jack_frames, recognizer):
    def recoloured(frame):
        wall = np.abs(frame.image.astype(int) - frame.image[0, 0]).max(-1, keepdims=True) < 8
        return Frame(frame.time, np.where(wall, np.uint8([70, 130, 200]), frame.image))

    video = write_video(
        tmp_path / "cut.mp4", jack_frames[:60] + list(map(recoloured, jack_frames[60:]))
    )
    assert [
        round(t.times[0], 1) for t in recognizer.extractor.extract(video, 10).tracks.values()
    ] == [0, 2]


def sighting(x):
    joints = MEDIAPIPE_33.rest_pose() * 100 + np.float32([x, 200])
    region = Region(np.float32([x, 200]), np.float32([0, -70]))
    return Sighting(Pose(joints, np.ones(33, "f4"), region, 0.9999), np.zeros((2, 3), "f4"))


@given(st.lists(st.permutations(range(4)), min_size=2, max_size=20), st.floats(-15, 15))
def test_ids_follow_people_in_whatever_order_they_are_found(orders, speed):
    tracker, seen = Tracker(), set()
    for frame, order in enumerate(orders):
        sightings = [sighting(300 * person + speed * frame) for person in order]
        named = tracker.identify(sightings, frame / 10)
        seen |= set(zip(named, order, strict=True))
    assert len(seen) == 4
