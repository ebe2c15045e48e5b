"""What only a CUDA GPU can show. Elsewhere these are skipped."""

import csv
from dataclasses import replace

import pytest
import torch

from stgcn_app.data.store import open_store
from stgcn_app.training.evaluation import evaluate
from stgcn_app.training.run import train
from stgcn_app.training.settings import Hardware, Settings
from tests.helpers import write_drawn_takes

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

SETTINGS = Settings(epochs=24, frames=16, batch_size=8)
EXACT = Hardware("cuda", full_precision=True)


@pytest.fixture(scope="module")
def store(ntu_arrays):
    return open_store(ntu_arrays)


def losses(run):
    with (run / "metrics.csv").open(encoding="utf-8-sig") as file:
        return [float(row["loss"] or row["link_loss"]) for row in csv.DictReader(file)]


def assert_learns(store, run, hardware, settings=SETTINGS, resume=False):
    model = train(store, run, settings, hardware, resume).model
    assert evaluate(model, store).summary()["accuracy"] > 0.9


@pytest.mark.parametrize("arch", ["compact", "asgcn"])
def test_a_replayed_run_follows_an_eager_one(arch, store, tmp_path):
    for step in ("eager", "replay"):
        train(store, tmp_path / step, replace(SETTINGS, arch=arch), replace(EXACT, step=step))
    assert losses(tmp_path / "replay") == pytest.approx(losses(tmp_path / "eager"), rel=0.02)


def test_clips_that_do_not_fit_on_the_card_give_the_same_run(store, tmp_path, monkeypatch):
    train(store, tmp_path / "card", SETTINGS, EXACT)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (0, 0))
    train(store, tmp_path / "host", SETTINGS, EXACT)
    assert losses(tmp_path / "host") == pytest.approx(losses(tmp_path / "card"), rel=0.02)


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_mixed_precision_learns(has_bfloat16, store, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: has_bfloat16)
    assert_learns(store, tmp_path, Hardware("cuda"))


def test_teaching_learns(tmp_path):
    write_drawn_takes(tmp_path / "takes", {"hello": "wave", "dip": "squat"})
    report = train(open_store(tmp_path / "takes"), tmp_path / "run", Settings(), EXACT).report
    assert (report.validation.right, report.validation.count) == (6, 6)


def test_a_compiled_run_learns(store, tmp_path, caplog):
    assert_learns(store, tmp_path, Hardware("cuda", step="compile"))
    assert "uncompiled" not in caplog.text


def test_without_a_compiler_training_goes_on(store, tmp_path, monkeypatch, caplog):
    def missing(graph, inputs):
        raise RuntimeError("no C compiler")

    compile_ = torch.compile
    monkeypatch.setattr(torch, "compile", lambda f, **_: compile_(f, backend=missing))
    assert_learns(store, tmp_path, Hardware("cuda", step="compile"))
    assert "uncompiled" in caplog.text


@pytest.mark.parametrize(("first", "then"), [("cuda", "cuda"), ("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_resumes_on_any_device(first, then, store, tmp_path):
    def interrupt(done, total):
        if done == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(store, tmp_path, SETTINGS, Hardware(first), on_epoch=interrupt)
    assert_learns(store, tmp_path, Hardware(then), resume=True)
