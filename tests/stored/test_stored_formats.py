"""The files beside this one were written by the format versions in their names. Every release must open them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pose import InputError, Recording
from pose.support.container import FileFormat
from stgcn_app import Recognizer
from stgcn_app.models.checkpoint import Checkpoint

HERE = Path(__file__).parent
SCORES = {"a": 0.5055, "c": 0.49, "b": 0.0044}
FORMATS = {
    "v1.pose": ("pose file", Recording.load),
    "v1.safetensors": ("checkpoint", Checkpoint.load),
    "v2.safetensors": ("checkpoint", Checkpoint.load),
}


def test_version_1_still_gives_its_answer():
    result = Recognizer.load(HERE / "v1.safetensors").classify(HERE / "v1.pose")
    assert len(result.recording.tracks[1]) == 20
    assert result.scores == pytest.approx(SCORES, abs=1e-3)


def test_version_2_still_gives_its_answer():
    model = Checkpoint.load(HERE / "v2.safetensors")
    assert model.prototypes[1].shape == (model.spec.architecture.embedding_width,)
    result = Recognizer(model).classify(HERE / "v1.pose")
    assert result.scores == pytest.approx({"a": 0.5979, "c": 0.3978, "b": 0.0044}, abs=1e-3)


@pytest.mark.parametrize("name", FORMATS)
def test_newer_and_damaged_files_are_refused(name, tmp_path):
    (kind, load), path = FORMATS[name], tmp_path / name
    FileFormat(kind, 99).write(path, {}, {})
    with pytest.raises(InputError, match="newer"):
        load(path)
    content = (HERE / name).read_bytes()
    for damaged in (content[:-20], content[:-20] + bytes(20)):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            load(path)


def test_sizes_in_a_header_allocate_nothing():
    model = Checkpoint.load(HERE / "v1.safetensors")
    for claim in ({"widths": (10**6,) * 4}, {"link_width": 10**6}, {"future_frames": 10**9}):
        with pytest.raises(InputError):
            replace(
                model,
                spec=replace(model.spec, architecture=replace(model.spec.architecture, **claim)),
            ).network()


@given(st.sampled_from(list(FORMATS)), st.integers(0, 1500), st.sampled_from(b'0-9"[e,'))
def test_a_changed_byte_is_refused_or_harmless(tmp_path_factory, name, place, value):
    content = bytearray((HERE / name).read_bytes())
    content[place] = value
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    files = {other: HERE / other for other in FORMATS} | {name: path}
    with suppress(InputError):
        assert Recognizer.load(files["v1.safetensors"]).classify(
            files["v1.pose"]
        ).scores == pytest.approx(SCORES, abs=1e-3)
