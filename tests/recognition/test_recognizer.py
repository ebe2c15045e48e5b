import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from pose import PoseSequence
from pose.layouts import BODY_15
from scripts import footage
from stgcn_app import Recognizer
from tests.helpers import drawn_track, recording_of, untrained


@pytest.mark.parametrize("model", ["default", "asgcn"])
def test_a_timeline_of_several_actions(model):
    track = drawn_track(("stand", 3), ("wave", 4), ("stand", 3), ("squat", 5))
    segments = Recognizer.load(model).classify(recording_of(track)).people[0].segments
    assert [segment.label for segment in segments] == ["stand", "wave", "stand", "squat"]
    assert [segment.start for segment in segments] == pytest.approx([0, 3, 7, 10], abs=0.6)


def test_the_main_person_is_the_one_most_in_view(recognizer):
    far, near = drawn_track(("wave", 5), metre=60, x=100), drawn_track(("squat", 5))
    assert recognizer.classify(recording_of(far, near)).label == "squat"


def test_whoever_takes_the_main_persons_place_counts_too(recognizer):
    first, later = drawn_track(("stand", 6)), drawn_track(("wave", 4), start=6)
    assert recognizer.classify(recording_of(first, later)).label == "wave"


def test_a_large_poster_does_not_label_the_video(recognizer):
    crouch = drawn_track(("squat", 5), metre=240)
    low = crouch.positions[:, [crouch.positions[0, :, 0, 1].argmax()]]
    jitter = np.random.default_rng(0).normal(0, 2, crouch.positions.shape).astype(np.float32)
    poster, small = (
        replace(crouch, positions=low + jitter),
        drawn_track(("wave", 5), metre=60, x=90),
    )
    assert recognizer.classify(recording_of(poster, small)).label == "wave"


def test_the_videos_score_is_its_segments(recognizer):
    result = recognizer.classify(recording_of(drawn_track(("jumping_jack", 2), ("stand", 3))))
    assert result.score == pytest.approx(result.people[0].segments[0].score)


@pytest.mark.parametrize(
    ("every", "label", "said"), [(5, "squat", "can be missed"), (20, "unknown", "too low")]
)
def test_few_frames_a_second_give_the_action_or_unknown(every, label, said, recognizer):
    result = recognizer.classify(recording_of(drawn_track(("squat", 10))[::every]))
    assert {segment.label for segment in result.people[0].segments} == {label}
    assert said in result.warning


def test_a_gap_invents_no_fall(recognizer):
    upright = drawn_track(("stand", 3))
    lying = upright.positions[..., ::-1] + np.float32([0, 120])
    joined = PoseSequence(
        BODY_15,
        np.concatenate([upright.positions, lying], 1),
        np.ones((1, 60, 15), np.float32),
        np.r_[upright.times, upright.times + 4.5],
    )
    segments = recognizer.classify(recording_of(joined)).people[0].segments
    assert [(s.label, s.start) for s in segments] == [("stand", 0), ("lie", 4.5)]


def test_a_wave_lights_up_the_arm(recognizer):
    responses = recognizer.explain(recording_of(drawn_track(("wave", 4))), 1).responses.mean(0)
    assert BODY_15.joints[responses.argmax()] in ("right_wrist", "right_elbow")


def test_a_two_person_model_reads_the_partner():
    model, one = untrained("asgcn", people=2), drawn_track(("wave", 3))
    alone, paired = (
        Recognizer(model).classify(recording_of(*t))
        for t in ([one], [one, drawn_track(("squat", 3), metre=90)])
    )
    assert alone.scores != paired.scores and len(paired.people) == 2


def test_the_shipped_export_is_the_shipped_model(recognizer):
    track = drawn_track(("wave", 4), ("squat", 4)).stacked()
    windows = np.stack([track[:, start : start + 40] for start in range(0, 40, 4)])
    windows[0, :, :10, :, 2] = windows[-1, :, :, 9:, 2] = 0  # lost frames, and hidden joints
    assert recognizer.video_scorer is not recognizer.scorer
    np.testing.assert_allclose(
        recognizer.video_scorer.scores(windows), recognizer.scorer.scores(windows), atol=1e-4
    )


def test_classifying_a_video_needs_no_torch(jack_video):
    program = (
        "import sys; sys.modules['torch'] = None; from stgcn_app import Recognizer;"
        "print(Recognizer.load().classify(sys.argv[1]).label)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, jack_video], text=True)
    assert output == "jumping_jack\n"


def test_a_single_frame_is_a_result(recognizer):
    track = drawn_track(("stand", 1))[:1]
    assert (
        len(recognizer.classify(replace(recording_of(track), duration=0.04)).people[0].segments)
        == 1
    )


def test_real_footage(real_data, recognizer):
    examples = [
        e for e in footage.wild(real_data)[::6] + footage.weizmann(real_data)[::5] if e.label
    ]
    results = recognizer.classify_all(example.path for example in examples)
    assert np.mean([r.label == e.label for r, e in zip(results, examples, strict=True)]) >= 0.8


@pytest.mark.parametrize("name", ["av1.mp4", "hevc.mp4", "vfr.mp4", "rotation_tag.mp4"])
def test_one_fall_stored_four_ways(real_data, recognizer, name):
    result = recognizer.classify(real_data / "awkward" / name)
    assert [
        s.start for p in result.people for s in p.segments if s.label == "fall"
    ] == pytest.approx([1.9], abs=0.8)


def test_nobody_is_seen_in_things(real_data, recognizer):
    assert [
        r.label for r in recognizer.classify_all((real_data / "awkward").glob("no_person*"))
    ] == [None] * 3
