from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stgcn_app.recognition.timeline import Segment, Timeline
from tests.recognition.scripted import SCORES, SPEC


def segments_of(frames):
    scores = np.array([SCORES[frame] for frame in frames], np.float32)
    return Timeline(SPEC).segments(np.arange(len(frames)) / 10, len(frames) / 10, scores)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ("s" * 20 + "w" + "s" * 20, [(0, "stand")]),
        ("s" * 20 + "w" * 10, [(0, "stand"), (2, "wave")]),
        ("w" * 20 + "s" * 10 + "w" * 20, [(0, "wave")]),
        ("f" * 10 + "s" * 10 + "f" * 10, [(0, "fall"), (1, "stand"), (2, "fall")]),
        ("s" * 20 + "~" * 20, [(0, "stand"), (2, "unknown")]),
        ("s" * 20 + "~" * 19 + "f", [(0, "stand"), (2, "fall")]),
        ("f" * 10, [(0, "unknown")]),
        ("?" * 30, [(0, "unknown")]),
    ],
)
def test_segments(frames, expected):
    assert [(segment.start, segment.label) for segment in segments_of(frames)] == expected


@given(st.lists(st.tuples(st.sampled_from("swf~?"), st.integers(1, 25)), min_size=1, max_size=12))
def test_segments_tile_the_time(runs):
    frames = "".join(letter * count for letter, count in runs)
    segments = segments_of(frames)
    assert (segments[0].start, segments[-1].end) == (0, len(frames) / 10)
    assert all(a.end == b.start and a.label != b.label for a, b in pairwise(segments))
    assert all(segment.start < segment.end and 0 <= segment.score <= 1 for segment in segments)


def test_the_videos_label():
    stand, wave, fall, odd = (
        Segment(0, s, label, 0.9)
        for s, label in ((60, "stand"), (2, "wave"), (1, "fall"), (1, "unknown"))
    )
    main_segments = Timeline(SPEC).main_segments
    assert main_segments([stand, odd], [stand, odd]) == [stand]
    assert main_segments([stand, wave], [stand, wave]) == [wave]
    assert main_segments([stand, wave], [stand, wave, fall]) == [fall]
