"""Teaching from a few takes of the drawn figure."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from pose import InputError, PoseSequence
from stgcn_app import Recognizer
from stgcn_app.data.clips import Listing
from stgcn_app.data.features import Features
from stgcn_app.data.readers.labels import read_takes
from stgcn_app.data.readers.takes import labelled_recordings
from stgcn_app.data.store import open_store
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.evaluation import evaluate
from stgcn_app.training.recipe import make_recipe
from stgcn_app.training.rehearsal.motion import turned
from stgcn_app.training.rehearsal.synthetic import perform_all
from stgcn_app.training.run import train
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.training.timelines import Stretch, count_matches, count_unmet, score_timelines
from stgcn_app.training.validation import folds
from tests.helpers import drawn_track, recording_of, untrained, write_drawn_takes

CPU = Hardware("cpu")


def label(model, *parts, edit=lambda track: track):
    return Recognizer(model).classify(edit(drawn_track(*parts, seed=9))).label


def sideways(track):
    """A movement that the shipped model has no class for: swaying from the feet."""
    x, y = np.moveaxis(track.positions, -1, 0)
    lean = 0.35 * np.sin(5 * track.times)[:, None]
    return replace(track, positions=np.stack([x + (430 - y) * lean, y], -1).astype(np.float32))


def mirrored(track):
    joints = track.stacked()[:, :, track.layout.mirror()] * [-1, 1, 1]
    return PoseSequence.from_joints(track.layout, joints, track.times, track.picture)


def write_edited(folder, action, edit):
    for seed in range(3):
        recording_of(edit(drawn_track((action, 3 + seed / 2), seed=seed))).save(
            folder / f"{seed}.pose"
        )


def recipe_for(folder, **settings):
    store = open_store(folder)
    return make_recipe(store, np.arange(len(store.entries)), Settings(**settings))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """Its run lies among its takes, one of which has the wrong label, and was interrupted."""
    people = ("ann", "bob", "cy", "di")
    takes = write_drawn_takes(
        tmp_path_factory.mktemp("takes"), {"挥手": "wave", "dip": "squat"}, people
    )
    recording_of(drawn_track(("wave", 3), seed=7)).save(takes / "dip/di/wrong.pose")

    def interrupt(done, total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        train(open_store(takes), takes / "run", hardware=CPU, on_teaching=interrupt)
    return takes / "run", train(open_store(takes), takes / "run", hardware=CPU, resume=True)


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    write_edited((folder := tmp_path_factory.mktemp("added")) / "takes/sway", "stand", sideways)
    train(open_store(folder / "takes"), folder / "run", Settings(add=True), CPU)
    return folder / "run"


def test_what_was_not_taught_is_unknown(taught):
    actions = ("wave", "squat", "jumping_jack", "stand")
    said = [label(taught[1].model, (action, 4)) for action in actions]
    assert said == ["挥手", "dip", "unknown", "unknown"]


def test_rest_around_a_taught_action_does_not_label_the_video(taught):
    model = taught[1].model
    assert label(model, ("stand", 5), ("squat", 2.5), ("stand", 5)) == "dip"
    assert label(model, ("squat", 2.5), ("jumping_jack", 8)) == "unknown"


def test_the_report_finds_the_wrong_label(taught):
    folder, (model, report) = taught
    assert (report.validation.right, report.validation.count, report.folds) == (8, 9, 4)
    assert report.by_group and model.spec.scores["validation_accuracy"] == 8 / 9
    assert [(a.clip, a.predicted) for a in report.doubtful] == [("dip/di/wrong.pose", "挥手")]
    stored = json.loads((folder / "report.json").read_text())
    assert stored["confusions"] == [{"label": "dip", "predicted": "挥手", "count": 1, "of": 5}]


def test_the_settings_are_those_that_were_used(taught):
    used = json.loads((taught[0] / "settings.json").read_text())
    assert None not in used.values() and used["given"] == {}
    assert (used["start_from"], used["frames"], used["layout"]) == ("default", 40, "body15")


def test_an_added_class_leaves_the_old_logits_and_roles_as_they_were(added):
    old, new = Checkpoint.load(), Checkpoint.load(added)
    assert replace(new.spec, architecture=old.spec.architecture, scores=old.spec.scores) == replace(
        old.spec, classes=(*old.spec.classes, "sway")
    )
    joints = torch.from_numpy(drawn_track(("wave", 4)).stacked())[None]
    features = Features(old.spec.inputs)(joints)
    torch.testing.assert_close(new.network()(features)[..., :-1], old.network()(features))
    assert label(new, ("stand", 4), edit=sideways) == "sway"
    actions = ["stand", "wave", "squat", "jumping_jack"]
    assert [label(new, (action, 4)) for action in actions] == actions


def test_takes_of_an_old_class_improve_it_and_classes_added_before_stay(added, tmp_path):
    def slanted(track):
        return replace(track, positions=track.positions @ np.float32([[0.3, 1], [-1, 0.3]]))

    write_edited(tmp_path / "takes/Jumping Jack", "jumping_jack", slanted)
    settings, before = Settings(add=True, start_from=str(added)), Checkpoint.load(added)
    model = train(open_store(tmp_path / "takes"), tmp_path / "run", settings, CPU).model
    assert model.spec.classes == before.spec.classes
    assert label(before, ("jumping_jack", 4), edit=slanted) != "jumping_jack"
    assert label(model, ("jumping_jack", 4), edit=slanted) == "jumping_jack"
    assert label(model, ("jumping_jack", 4)) == "jumping_jack"
    assert label(model, ("stand", 4), edit=sideways) == "sway"


def test_takes_that_the_starting_model_has_seen_give_no_figure(added, tmp_path):
    settings = Settings(add=True, start_from=str(added), epochs=1)
    assert (
        train(open_store(added.parent / "takes"), tmp_path, settings, CPU).report.validation is None
    )


def test_what_comes_before_a_fall_in_its_take_is_not_learnt_as_one(tmp_path):
    falls = [m for seed in range(6) for m in perform_all(seed) if m.topic == "fall"]
    for number, fall in enumerate(falls):
        lead_in, joints = drawn_track(("wave", 3), seed=number), turned(fall.joints[::3], 1.2)
        points = 190 * (joints[None, ..., :2] - joints[0, -1, :2]) + lead_in.positions[0, -1, -1]
        points = np.concatenate([lead_in.positions, points], 1)
        track = PoseSequence.from_joints(lead_in.layout, points, np.arange(points.shape[1]) / 10)
        recording_of(track).save(tmp_path / f"takes/Fall/{number}.pose")
    model, report = train(open_store(tmp_path / "takes"), tmp_path / "run", Settings(add=True), CPU)
    assert report.validation.right >= 5 and label(model, ("wave", 4)) == "wave"


def test_left_and_right_can_be_taught(tmp_path):
    write_edited(tmp_path / "takes/one", "wave", lambda track: track)
    write_edited(tmp_path / "takes/other", "wave", mirrored)
    model = train(open_store(tmp_path / "takes"), tmp_path / "run", hardware=CPU).model
    assert (label(model, ("wave", 4)), label(model, ("wave", 4), edit=mirrored)) == ("one", "other")


def test_a_class_is_added_to_a_model_that_cannot_rehearse(ntu_arrays, tmp_path):
    store = open_store(ntu_arrays)
    old, new = (
        replace(store, entries=[e for e in store.entries if (e.label == store.classes[0]) is side])
        for side in (False, True)
    )
    base = train(old, tmp_path / "a", Settings(epochs=16, frames=16, batch_size=8), CPU).model
    model = train(
        new, tmp_path / "b", Settings(add=True, start_from=str(tmp_path / "a")), CPU
    ).model
    before, after = (evaluate(one, old).summary()["accuracy"] for one in (base, model))
    assert after >= before - 0.05 > 0.75 and evaluate(model, new).summary()["accuracy"] > 0.8


def test_a_network_from_nothing_is_cross_validated_and_says_unknown(tmp_path):
    takes = write_drawn_takes(tmp_path / "takes", {"hello": "wave", "dip": "squat"})
    settings = Settings(arch="compact", epochs=4, frames=16)
    model, report = train(open_store(takes), tmp_path / "run", settings, CPU)
    assert (report.folds, report.validation.right, len(model.trained_on)) == (3, 6, 6)
    assert [label(model, (a, 4)) for a in ("squat", "jumping_jack")] == ["dip", "unknown"]


@pytest.mark.parametrize("arch", [None, "compact"])
def test_roles_follow_names_in_any_case_unless_they_are_given(arch, tmp_path):
    write_drawn_takes(tmp_path, dict.fromkeys(("Fall", "idle", "Sit", "help", "wait"), "wave"), "a")
    spec = recipe_for(tmp_path, arch=arch).spec
    assert (spec.urgent, set(spec.resting)) == (("Fall",), {"idle", "Sit"})
    spec = recipe_for(tmp_path, arch=arch, urgent=("HELP", "sit"), resting=("wait",)).spec
    assert (set(spec.urgent), set(spec.resting)) == ({"Fall", "help", "Sit"}, {"idle", "wait"})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "to a model, use --add"),
        ({"add": True, "urgent": ("typo",)}, "--urgent typo: the classes are"),
        ({"add": True, "urgent": ("a",), "resting": ("A",)}, "both resting and urgent"),
        ({"add": True, "arch": "stgcn"}, "--add fixes the model's shape"),
        ({"add": True, "start_from": "deep", "dimensions": 2}, "reads 3D joints"),
        ({"add": True, "start_from": "flat"}, "earlier release"),
    ],
)
def test_settings_that_cannot_hold_are_refused(settings, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    untrained(dimensions=3).save(tmp_path / "deep")
    untrained().save(tmp_path / "flat")
    with pytest.raises(InputError, match=cause):
        recipe_for(write_drawn_takes(tmp_path / "takes", {"a": "wave"}), **settings)


def test_a_run_comes_before_the_shipped_model_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asgcn").mkdir()
    untrained().save(tmp_path / "default/model.safetensors")
    assert Recognizer.load("default").spec.classes == ("a", "b", "c")
    assert (
        "fall" in Recognizer.load().spec.classes and "fall" in Checkpoint.load("asgcn").spec.classes
    )


def test_folds_are_of_whole_people_or_else_of_takes(tmp_path):
    store = open_store(write_drawn_takes(tmp_path, {"a": "wave", "b": "squat"}))
    parts = folds(store, np.arange(6), 5, seed=0)
    groups = sorted([store.entries[clip].group for clip in part] for part in parts)
    assert groups == [["ann"] * 2, ["bob"] * 2, ["cy"] * 2]
    by_class = replace(store, entries=[replace(e, group=e.label) for e in store.entries])
    assert sorted(np.concatenate(folds(by_class, np.arange(6), 5, seed=0))) == list(range(6))


def test_segments_match_once_and_alarms_need_only_touch():
    labelled = [Stretch("a", 0, 4), Stretch("a", 4, 8), Stretch("a", 20, 30, person=1)]
    assert count_matches(labelled, [Stretch("a", 0, 8, 1), Stretch("a", 20, 30, 2)]) == 1
    assert count_matches(labelled, [Stretch("a", 20, 24.9, 1), Stretch("b", 0, 4, 1)]) == 0
    assert count_unmet(labelled, [Stretch("a", 19, 19.5, 1)]) == 2


def test_a_timeline_is_scored_with_misses_and_false_alarms_an_hour(tmp_path):
    parts = ("wave", 4), ("stand", 4), ("squat", 6), ("stand", 4), ("jumping_jack", 6)
    recording_of(drawn_track(*parts)).save(tmp_path / "a.pose")
    (table := tmp_path / "l.csv").write_text(
        "file,label,start,end\na.pose,Wave,0,4\na.pose,stand,4,8\na.pose,fall,15,16\n"
    )
    shipped = Checkpoint.load()
    model = replace(shipped, spec=replace(shipped.spec, urgent=("fall", "squat")))
    recordings = list(labelled_recordings(read_takes(table), Listing(table, [table])))
    figures = score_timelines(model, recordings)
    assert figures["segments"] == {"labelled": 2, "found": 2, "matched": 1}
    assert figures["segment_f1"] == 0.5
    assert figures["urgent"]["fall"]["misses_per_hour"] == pytest.approx(150)
    assert figures["urgent"]["squat"]["false_alarms_per_hour"] == pytest.approx(150)
    learnt = replace(model, trained_on=frozenset([open_store(table).entries[0].digest]))
    assert score_timelines(learnt, recordings)["segment_f1"] is None
