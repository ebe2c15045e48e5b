import io
import zipfile
from dataclasses import replace

import mediapipe as mp
import numpy as np
import pytest

from pose import InputError
from pose.cartoon.figure import backdrop, draw_figure
from pose.cartoon.moves import perform, place
from pose.estimators.mediapipe.bundles import make_bundles, stock_bundle
from pose.estimators.mediapipe.estimator import MediaPipeEstimator
from pose.estimators.mediapipe.networks import DETECTOR_MEMBER, load_networks
from pose.extraction.extractor import PoseExtractor
from pose.layouts import BODY_15
from pose.support.storage import fingerprint
from pose.video import Frame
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
        for e in (
            PoseExtractor(MediaPipeEstimator(), 1),
            PoseExtractor(MediaPipeEstimator(task), 3),
        )
    )
    np.testing.assert_array_equal(one.positions, three.positions)
    with pytest.raises(InputError, match="not a MediaPipe"):
        MediaPipeEstimator(jack_video)


def test_only_still_moments_are_skipped(jack_video, recognizer):
    (track,) = recognizer.extractor.extract(jack_video, 10).tracks.values()
    steps, starts = np.diff(track.times).round(2), track.times[:-1]
    assert np.median(steps[starts < 1.3]) == steps.max() == 0.2
    assert np.median(steps[starts > 1.7]) == 0.1


def test_the_edited_networks_place_joints_as_the_stock_ones_do(jack_frames):
    """With the same constant detector before each, so that both measure the same region."""
    networks, image = load_networks(), np.ascontiguousarray(jack_frames[60].image[:, 60:420])
    with zipfile.ZipFile(io.BytesIO(aimed := make_bundles(networks).aimed)) as bundle:
        unedited = stock_bundle(replace(networks, detector=bundle.read(DETECTOR_MEMBER)))
    found = []
    for bundle in aimed, unedited:
        options = mp.tasks.vision.PoseLandmarkerOptions(
            mp.tasks.BaseOptions(model_asset_buffer=bundle)
        )
        with mp.tasks.vision.PoseLandmarker.create_from_options(options) as landmarker:
            (points,) = landmarker.detect(mp.Image(mp.ImageFormat.SRGB, image)).pose_landmarks
        found.append([(point.x, point.y, point.visibility) for point in points])
    assert len(aimed) != len(unedited) and found[0] == found[1]


def test_a_dark_video_is_read(tmp_path, jack_frames, recognizer):
    video = write_video(tmp_path / "dark.mp4", [Frame(f.time, f.image // 16) for f in jack_frames])
    assert recognizer.classify(video).label == "jumping_jack"


def test_a_crowd_past_the_limit_is_reported(tmp_path, recognizer):
    image, still = backdrop(960, 640), perform("stand", 0.1)
    for place_in_rows in range(10):
        row, column = divmod(place_in_rows, 5)
        draw_figure(
            image, place(still, 100 + 190 * column, 300 + 320 * row, 150)[0], 150, (200, 60, 50)
        )
    video = write_video(tmp_path / "crowd.mp4", [Frame(i / 10, image) for i in range(20)], 10)
    assert "only 8 people" in recognizer.classify(video).warning


def test_a_time_lapse_is_reported(tmp_path, jack_frames, recognizer):
    frames = [Frame(5 * index, frame.image) for index, frame in enumerate(jack_frames[::20])]
    result = recognizer.classify(write_video(tmp_path / "lapse.mp4", frames))
    assert result.label is None and "too far to follow anyone" in result.warning


def test_videos_that_differ_only_in_the_middle_are_told_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(bytes(2 << 20) + name.encode() + bytes(2 << 20))
    assert fingerprint(tmp_path / "a") != fingerprint(tmp_path / "b")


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
