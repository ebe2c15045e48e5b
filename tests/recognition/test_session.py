import gc
import tracemalloc

import numpy as np
import pytest

from pose import InputError
from pose.layouts import BODY_15
from stgcn_app.recognition.hindsight import recognise
from stgcn_app.recognition.session import Session
from stgcn_app.recognition.timeline import Timeline
from tests.helpers import drawn_track, recording_of
from tests.recognition.scripted import SCORES, SPEC


def scripted(script):
    """A track at 10 fps whose first joint holds each frame's scores, and what reads them back."""
    track = drawn_track(("stand", len(script) / 10))
    track.positions[0, :, 0] = [SCORES[letter][:2] for letter in script]

    def score(windows):
        shares = windows[:, 0, :, 0, :2]
        return np.concatenate([shares, 1 - shares.sum(-1, keepdims=True)], -1)

    return track, score


def pushed(session, track, **options):
    rows = zip(track.stacked().swapaxes(0, 1), track.times, strict=True)
    updates = [session.push_joints(joints, time, track.layout, **options) for joints, time in rows]
    return [event for update in [*updates, session.finish()] for event in update.events]


@pytest.mark.parametrize(
    ("script", "falls"),
    [
        ("s" * 20 + "f" * 10 + "s" * 30, 1),
        ("s" * 20 + "f" * 10 + "s" * 60 + "f" * 10, 2),
        ("s" * 20 + "f" * 90, 1),
        ("s" * 20 + "+" * 10 + "s" * 30, 1),  # a narrow one
        ("s" * 20 + "f" * 5, 1),  # as the video ends
        ("f" * 7 + "s" * 30, 1),  # as it begins
        ("s" * 20 + "f" * 4 + "s" * 30, 0),  # too brief
        ("s" * 20 + "~" * 30 + "s" * 30, 0),  # too weak
        ("f" * 10, 0),  # too briefly in view
    ],
)
def test_live_and_files_apply_the_same_rules_to_falls(script, falls):
    track, score = scripted(script)
    events = pushed(Session(Timeline(SPEC), score, None), track)
    segments = recognise(recording_of(track), "", Timeline(SPEC), score).people[0].segments
    assert [event.label for event in events[::2]].count("fall") == falls
    assert [segment.label for segment in segments].count("fall") == falls
    assert [event.event for event in events] == ["start", "end"] * (len(events) // 2)


def test_a_clear_fall_is_reported_within_a_second():
    track, score = scripted("s" * 20 + "f" * 20)
    events = pushed(Session(Timeline(SPEC), score, None), track)
    assert [(event.label, event.time < 3) for event in events[::2]] == [
        ("stand", True),
        ("fall", True),
    ]


def test_a_label_does_not_change_in_the_first_second():
    track, score = scripted("s" * 5 + "w" * 30)
    events = pushed(Session(Timeline(SPEC), score, None), track)
    assert events[-1].label == "wave" and all(event.time >= 1 for event in events[1:])


@pytest.mark.parametrize("ids", [None, [7, 3]])
def test_two_people_keep_their_ids_in_any_order(ids, recognizer):
    pair = [
        drawn_track((action, 3), x=x).stacked()[0] for action, x in (("wave", 150), ("squat", 450))
    ]
    session, labels = recognizer.session(), {}
    for frame, people in enumerate(zip(*pair, strict=True)):
        order = -1 if frame % 3 == 1 else 1
        update = session.push_joints(
            people[::order], frame / 10, "body15", ids and np.float32(ids[::order])
        )
        labels |= {person.id: person.label for person in update.people}
    assert labels == dict(zip(ids or [1, 2], ("wave", "squat"), strict=True))
    assert [event.event for event in session.finish().events] == ["end", "end"]


def test_joints_may_be_bare_or_a_kinects(recognizer):
    track = drawn_track(("wave", 3))
    flat = track.positions[0]
    deep = np.concatenate([flat / -190, np.full((30, 15, 2), [3, 1])], -1)
    for joints in flat, deep:
        session = recognizer.session()
        updates = [session.push_joints(row, i / 10, BODY_15) for i, row in enumerate(joints)]
        assert updates[-1].people[0].label == "wave"


@pytest.mark.parametrize(
    ("joints", "time", "ids", "cause"),
    [
        (np.ones((1, 17, 3)), 1, None, "15 joints"),
        (np.full((1, 15, 3), 2.5), 1, None, "x, y, z and confidence"),
        (np.ones((2, 15, 3)), 1, [4, 4], "different ids"),
        (np.ones((1, 15, 3)), 0, None, "must increase"),
        (np.ones((1, 15, 3)), np.nan, None, "must increase"),
    ],
)
def test_bad_joints_are_refused_and_the_session_goes_on(joints, time, ids, cause, recognizer):
    session = recognizer.session()
    assert not session.push_joints([], 0, BODY_15).people
    with pytest.raises(InputError, match=cause):
        session.push_joints(joints, time, BODY_15, ids)
    assert len(session.push_joints(np.ones((1, 15, 3)), 1, BODY_15).people) == 1


def test_memory_stays_flat_however_many_people_pass():
    track, score = scripted("s")
    session, sizes = Session(Timeline(SPEC), score, None), []
    tracemalloc.start()
    for frame in range(3000):
        session.push_joints(track.stacked()[:, 0], frame / 4, BODY_15, [frame // 4])
        if frame in (999, 2999):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 10_000  # 20 bytes for each of 500 people
