"""A user's own takes: label tables, class folders, and who each take is of."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from pose import InputError, Recording
from stgcn_app.data.clips import Hints
from stgcn_app.data.readers.actor import find_actor
from stgcn_app.data.store import open_store
from stgcn_app.files.tables import write_table
from tests.helpers import drawn_track, recording_of, write_drawn_takes


@pytest.fixture
def table(tmp_path):
    """Opens a table's text beside `a.pose`: 6 s, from a video of 25 frames a second."""
    recording = recording_of(drawn_track(("wave", 2), ("squat", 4)))
    replace(recording, frame_rate=25).save(tmp_path / "a.pose")

    def opened(text, hints=Hints()):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return open_store(tmp_path / "labels.csv", hints)

    return opened


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("start;end", "1,2;0:03"),
        ("startTime;stopTime", "1.2;3"),
        ("Start (s);Stop (s);Duration (s)", "1.200;3.000;1.800"),
        ("onset [ms];offset [ms]", "1200;3000"),
        ("start_ms;end_ms", "1,200;3,000"),
        ("start_ms;end_ms", "1.200;3.000"),
        ("start_ms;end_ms", "1200.0;3000.0"),
        ("start_ms;end_ms", "1,200.0;3.000,0"),
        ("start (min);end (min)", "0.02;0.05"),
        ("frame_start;frame_end", "30;75"),
        ("start;duration (ms)", "1.2;1800"),
        ("Begin Time - msec;End Time - msec", "1200;3000"),
        ("Begin Time - hh:mm:ss.ms;Begin Time - ss.msec;End Time - msec", "00:00:01.200;1.2;3000"),
        ("start_timestamp;stop_timestamp;start_frame;stop_frame", "0:00:01.2;0:00:03;72;180"),
        ("start;end;lead_time", "1.2;3;14.5"),
    ],
)
def test_times_are_read_in_their_units(titles, cells, table):
    (entry,) = table(f"file;label;{titles}\na.pose;wave;{cells}\n").entries
    assert (entry.name, entry.frames) == ("a.pose 1.2-3 s", 18)


def test_figures_about_the_whole_file_are_no_span(table):
    (entry,) = table("file,label,duration,num_frames,fps\na.pose,wave,2,150,25\n").entries
    assert entry.frames == 60


@pytest.mark.parametrize(
    ("titles", "rows", "cause"),
    [
        ("offset,duration", ["3,1"], "'offset' looks like a time"),
        ("time", ["3"], "'time' looks like a time"),
        ("start (ticks),end (ticks)", ["1,2"], "'start .ticks.' looks like a time"),
        ("start,end_frame", ["1,50"], "'end_frame' looks like a time"),
        ("Begin Time - PAL,End Time - PAL", ["0:0:1:05,0:0:2:00"], "looks like a time"),
        ("Anfang,Ende", ["0:01,0:02"], "'Anfang' looks like a time"),
        ("a,b", ["0,2", "2,6"], "labelled both"),
        ("start,start_ms,end", ["1,2000,3"], "disagree"),
        ("start,end", ["400,3600"], "starts after the file's end"),
        ("start,end", ["3,2"], "line 2: the end must come after"),
    ],
)
def test_times_that_are_not_understood_are_refused(titles, rows, cause, table):
    lines = [f"a.pose,class{number},{cells}" for number, cells in enumerate(rows)]
    with pytest.raises(InputError, match=cause):
        table("\n".join([f"file,label,{titles}", *lines]))


def test_frames_need_a_rate_and_count_as_the_keypoint_file_does(table, tmp_path):
    track = drawn_track(("wave", 6))
    recording_of(track).save(tmp_path / "old.pose")
    with pytest.raises(InputError, match="give --fps"):
        table(text := "file,label,start frame,end frame\nold.pose,wave,110,120\n")
    assert table(text, Hints(fps=50)).entries[0].name == "old.pose 2.2-2.4 s"
    titles = [f"{joint}_{axis}" for joint in track.layout.joints for axis in "xy"]
    rows = [[100 + n, *points.ravel().tolist()] for n, points in enumerate(track.positions[0])]
    write_table(tmp_path / "k.csv", [["frame", *titles], *rows])
    assert table(text.replace("old.pose", "k.csv"), Hints(fps=10)).entries[0].name == "k.csv 1-2 s"


def test_a_span_with_nobody_is_listed_and_a_cut_file_is_reported(table, tmp_path):
    late = recording_of(drawn_track(("wave", 2), start=3))
    replace(late, warning="the video stops at 5 s of 9 s").save(tmp_path / "b.pose")
    store = table("file,label,start,end\nb.pose,wave,0,1\nb.pose,wave,3,5\nb.pose,wave,7,9\n")
    assert [skipped.name for skipped in store.skipped] == ["b.pose 0-1 s", "b.pose 7-9 s"]
    assert store.warnings == {"the video stops at 5 s of 9 s": ["b.pose 3-5 s"]}


def test_person_is_a_track_only_in_the_table_that_classify_writes(table, tmp_path):
    tracks = drawn_track(("wave", 4)), drawn_track(("stand", 2), x=100)
    recording_of(*tracks).save(tmp_path / "=two.pose")
    rows = [("source", "person", "start", "end", "label", "score"), ("=two.pose", 2, 0, 4, "a", 1)]
    write_table(tmp_path / "classified.csv", rows)
    assert open_store(tmp_path / "classified.csv").entries[0].frames == 20
    (entry,) = table("file,person,start,end,label\n=two.pose,2,0,4,a\n").entries
    assert (entry.frames, entry.group) == (40, "2")


def test_a_broken_track_is_joined_but_not_to_a_stranger():
    whole = drawn_track(("stand", 3), ("squat", 2))
    stranger, poster = drawn_track(("wave", 1), start=5.2, x=1500), drawn_track(("stand", 6), x=500)
    actor = find_actor([whole[:28], poster, whole[31:], stranger])
    assert actor.times.tolist() == np.delete(whole.times, [28, 29, 30]).tolist()


def test_a_take_of_rest_is_not_of_whoever_passes_by(tmp_path):
    both = recording_of(drawn_track(("stand", 5)), drawn_track(("wave", 2), x=100, start=1))
    for name in ("Idle", "hello"):
        both.save(tmp_path / name / "a.pose")
    assert {e.label: e.frames for e in open_store(tmp_path).entries} == {"Idle": 50, "hello": 20}


@pytest.mark.parametrize(
    "pattern", ["{split}ing/{name}/a.pose", "{split}_set/{name}/a.pose", "{name}/{split}/a.pose"]
)
def test_splits_are_not_classes(pattern, tmp_path):
    for split in ("Train", "test"):
        for name in ("x", "y"):
            Recording.of_sequence(drawn_track(("wave", 1))).save(
                tmp_path / pattern.format(split=split, name=name)
            )
    store = open_store(tmp_path)
    assert store.classes == ("x", "y")
    assert all(e.tested == {"standard": "test" in e.name} and not e.group for e in store.entries)


def test_spellings_of_one_name_are_one_class(table):
    names = ["Star Jump", "star_jump", "UNKNOWN"]
    rows = [f"a.pose,{name},{start},{start + 1}" for start, name in enumerate(names)]
    store = table("\n".join(["file,label,start,end", *rows]))
    assert store.classes == ("Star Jump", "unknown")
    assert "'star_jump' is taken as the class 'Star Jump'" in store.warnings


def test_stray_files_do_not_change_the_format(tmp_path):
    write_drawn_takes(tmp_path, {"a": "wave", "b": "squat"})
    np.savez(tmp_path / "a/features.npz", x=np.zeros(3))
    np.save(tmp_path / "my_data.npy", np.zeros(3))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"min_samples_split": 2}))
    store = open_store(tmp_path)
    assert (store.format, len(store.entries), len(store.skipped)) == ("class folders", 6, 3)
