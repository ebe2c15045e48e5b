import json
import os
import subprocess
import sys
import zipapp
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from pose import InputError
from pose.layouts import BODY_15, NTU_25
from stgcn_app import Recognizer
from stgcn_app.data.augmentation import Body, mirrorable_classes
from stgcn_app.data.features import Features
from stgcn_app.data.sampling import ResidentSampler, Sampler
from stgcn_app.data.store import open_store
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.batches import TrainingBatches
from stgcn_app.training.evaluation import calibrate, clip_logits, evaluate
from stgcn_app.training.gpu_step import with_compiled_blocks
from stgcn_app.training.module import ActionModule
from stgcn_app.training.recipe import make_recipe
from stgcn_app.training.run import train
from stgcn_app.training.settings import Hardware, Settings
from stgcn_app.training.trainer import make_trainer
from stgcn_app.training.validation import hold_out
from tests.helpers import drawn_track, run, stgcn, stgcn_without, untrained

QUICK, CPU = Settings(epochs=4, frames=8, batch_size=8), Hardware("cpu")
BRIEFLY = ("--epochs", "1", "--frames", "8")


@pytest.fixture(scope="module")
def store(ntu_arrays):
    return open_store(ntu_arrays)


def assert_same_weights(a, b):
    for name in a.weights:
        np.testing.assert_array_equal(a.weights[name], b.weights[name], name)


def test_validation_holds_out_whole_subjects_of_the_training_side(store):
    _, clips, test = store.split(None)
    held = hold_out(store, clips, seed=0)
    groups = [
        {store.entries[clip].group for clip in part} for part in (held, np.setdiff1d(clips, held))
    ]
    assert len(held) and not groups[0] & groups[1] and not set(held) & set(test)


@pytest.mark.parametrize(
    "inputs",
    [
        {"layout": NTU_25, "dimensions": 3, "people": 2},
        {"layout": BODY_15, "dimensions": 2, "people": 1, "timed": True},
    ],
)
def test_clips_kept_on_a_device_give_the_same_samples(inputs, store, monkeypatch):
    monkeypatch.setattr("stgcn_app.data.sampling._ROWS_A_COPY", 100)
    sampler, kept = Sampler(store, untrained(**inputs).spec.inputs), np.arange(120, 0, -3)
    clips = np.random.default_rng(0).choice(kept, 30)
    moments = sampler.random_moments(clips, 4, np.random.default_rng(0))
    resident = ResidentSampler(sampler, kept, torch.device("cpu"))
    torch.testing.assert_close(resident.gather(clips, moments), sampler.gather(clips, moments))


def step_results(arch, store, wrap=lambda objective, network: objective):
    """The loss of one batch, and the gradients of the blocks."""
    torch.manual_seed(0)
    clips = store.split(None)[1][:8]
    recipe = make_recipe(store, store.split(None)[1], replace(QUICK, arch=arch))
    sampler = ResidentSampler(Sampler(store, recipe.spec.inputs), clips, torch.device("cpu"))
    data = TrainingBatches(sampler, recipe.spec, clips, clips[:0], recipe.schedule, 8, seed=0)
    module = ActionModule(recipe.spec, recipe.network, recipe.schedule, 0, data.prepare)
    future = recipe.spec.architecture.future_frames
    moments = sampler.random_moments(clips, future, np.random.default_rng(0))
    objective = wrap(module.objective, module.network)
    loss = objective(*map(torch.from_numpy, (data.labels[clips], clips, moments)))
    assert not any("forward" in vars(layer) for layer in module.modules())
    return loss, *torch.autograd.grad(loss, list(module.network.blocks.parameters()))


@pytest.mark.parametrize("arch", ["compact", "asgcn"])
def test_compiled_blocks_give_the_same_step(arch, store, monkeypatch):
    graphs = []

    def record(graph, inputs):
        graphs.append(graph)
        return graph.forward

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, fullgraph=True, backend=record))
    torch.testing.assert_close(
        step_results(arch, store, with_compiled_blocks), step_results(arch, store)
    )
    assert graphs


def test_a_step_that_needs_a_gpu_is_refused_before_anything_is_written(store, tmp_path):
    with pytest.raises(InputError, match="--step replay needs training on exactly one CUDA GPU"):
        train(store, tmp_path / "run", QUICK, Hardware("cpu", step="replay"))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("arch", "stops"), [("compact", [1, 3]), ("asgcn", [1, 2])])
def test_a_resumed_run_equals_an_unbroken_one(arch, stops, store, tmp_path):
    def interrupt(done, total):
        if done in stops:
            raise InterruptedError

    settings = replace(QUICK, arch=arch)
    for attempt in range(len(stops)):
        with pytest.raises(InterruptedError):
            train(store, tmp_path / "a", settings, CPU, resume=attempt > 0, on_epoch=interrupt)
    with pytest.raises(InputError, match="already holds a run"):
        train(store, tmp_path / "a", settings, CPU)
    with pytest.raises(InputError, match="began with seed 0"):
        train(store, tmp_path / "a", Settings(seed=1), CPU, resume=True)
    assert_same_weights(
        train(store, tmp_path / "a", hardware=CPU, resume=True).model,
        train(store, tmp_path / "b", settings, CPU).model,
    )


def test_the_test_split_has_no_say(store, tmp_path):
    scrambled = [
        replace(e, label=store.classes[0], offset=0) if e.tested["standard"] else e
        for e in store.entries
    ]
    models = [
        train(s, tmp_path / name, QUICK, CPU).model
        for name, s in (("a", store), ("b", replace(store, entries=scrambled)))
    ]
    assert_same_weights(*models)
    assert models[0].spec == models[1].spec


def test_two_processes_train_and_the_command_line_scores(ntu_arrays, store, tmp_path):
    options = "--device cpu --devices 2 --epochs 16 --frames 16 --batch-size 8".split()
    done = stgcn("train", ntu_arrays, "--out", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Model:") == 1 and "Validation" not in done.stdout
    assert {"curves.png", "metrics.csv"} < {file.name for file in tmp_path.iterdir()}
    figures = json.loads(
        stgcn("eval", tmp_path, ntu_arrays, "--json", "--confusion", tmp_path / "c.png").stdout
    )
    assert figures["count"] == 31 and figures["accuracy"] > 0.8
    assert f"Test split: {figures['accuracy']:.1%} of 31" in done.stdout
    with pytest.raises(InputError, match="needs 3D joints"):
        Recognizer.load(tmp_path).classify("clip.mp4")
    unsplit = replace(store, entries=[replace(entry, tested={}) for entry in store.entries])
    found = evaluate(Checkpoint.load(tmp_path), unsplit)
    assert (len(found.answers), found.left_out["trained_on"]) == (31, 90)


SHARED_SCORING = """
import sys, numpy, torch, pathlib
from stgcn_app.data.sampling import Sampler
from stgcn_app.data.store import open_store
from stgcn_app.training.evaluation import clip_logits
from tests.helpers import untrained
data, out, rank = sys.argv[1:]
torch.distributed.init_process_group("gloo", f"file://{out}/meet", world_size=2, rank=int(rank))
model = untrained()
sampler, scored = Sampler(open_store(pathlib.Path(data)), model.spec.inputs), []
gather = sampler.gather
sampler.gather = lambda clips, moments: scored.extend(clips) or gather(clips, moments)
numpy.savez(f"{out}/{rank}", logits=clip_logits(model.network(), sampler, numpy.arange(7), True), scored=scored)
torch.distributed.destroy_process_group()
"""


def test_two_processes_score_every_clip_exactly_once(ntu_arrays, store, tmp_path):
    processes = [
        subprocess.Popen([sys.executable, "-c", SHARED_SCORING, ntu_arrays, tmp_path, r])
        for r in "01"
    ]
    assert [process.wait(120) for process in processes] == [0, 0]
    model, parts = untrained(), [np.load(tmp_path / f"{rank}.npz") for rank in "01"]
    assert sorted(np.concatenate([part["scored"] for part in parts])) == list(range(7))
    alone = clip_logits(model.network(), Sampler(store, model.spec.inputs), np.arange(7))
    np.testing.assert_allclose(parts[1]["logits"], alone, atol=1e-5)


def test_classes_that_mirror_each_other_are_not_mirrored():
    inputs = untrained(frames=20).spec.inputs
    clips = [
        drawn_track((action, 2), seed=seed).stacked()
        for action in ("wave", "wave", "squat")
        for seed in range(4)
    ]
    joints, labels = torch.from_numpy(np.stack(clips)), torch.arange(12) // 4
    joints = Body(inputs.layout).mirror(joints, labels == 1)
    assert mirrorable_classes(Features(inputs), joints, labels, 3).tolist() == [False, False, True]


def test_training_needs_only_what_gpu_servers_have(ntu_arrays, tmp_path):
    absent = ["av", "cv2", "mediapipe", "noto_cjk_sans_jp_regular", "platformdirs"]
    done = stgcn_without(absent, "train", ntu_arrays, "--out", tmp_path, *BRIEFLY)
    assert done.returncode == 0, done.stderr


def test_two_processes_start_from_a_launcher_like_windows(ntu_arrays, tmp_path):
    """pip's `stgcn.exe` is a program with a zip file behind it, which it hands to Python."""
    (source := tmp_path / "source").mkdir()
    zipapp.create_archive(source, tmp_path / "stgcn.exe", main="stgcn_app.ui.cli:main")
    (tmp_path / "pose.py").write_text("raise SystemExit('a file of the user was imported')")
    options = "--out run --device cpu --devices 2".split()
    done = run(
        *(sys.executable, "stgcn.exe", "train", ntu_arrays, *options, *BRIEFLY),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
    )
    assert done.returncode == 0, done.stderr
    assert Checkpoint.load(tmp_path / "run").spec.inputs.frames == 8


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "nccl"), (False, "gloo")])
def test_several_gpus_talk_by_what_torch_has(has_nccl, backend, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr("stgcn_app.training.trainer.Trainer", dict)
    options = make_trainer(Hardware("cuda", devices=2, full_precision=True), 1, [])
    assert options["strategy"].process_group_backend == backend


@pytest.mark.parametrize(
    ("capabilities", "precision"),
    [({"avx512_bf16": True}, "bf16-mixed"), ({"avx512_bf16": False}, "32-true"), ({}, "32-true")],
)
def test_precision_follows_the_processor(capabilities, precision, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert make_trainer(CPU, 1, []).precision == precision


@pytest.mark.parametrize("script", ["scripts.gpu_checks", "scripts.gpu_benchmark"])
def test_the_gpu_scripts_start(script):
    done = run(sys.executable, "-m", script, "--help")
    assert script in done.stdout, done.stderr


@pytest.mark.parametrize("sharpness", [0.5, 2.0])
def test_calibration_undoes_over_and_under_confidence(sharpness):
    torch.manual_seed(0)
    true_logits = 2 * torch.randn(4000, 5)
    labels = torch.multinomial(true_logits.softmax(-1), 1)[:, 0]
    temperature, threshold = calibrate(sharpness * true_logits, labels)
    scores, guesses = true_logits.softmax(-1).max(-1)
    assert temperature == pytest.approx(sharpness, rel=0.1)
    assert (scores[guesses == labels] >= threshold).float().mean() == pytest.approx(0.98, abs=0.015)
