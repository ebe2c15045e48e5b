"""`stgcn import` and `stgcn export`."""

from importlib.util import find_spec
from pathlib import Path

from pose import InputError
from stgcn_app.data.clips import parsing
from stgcn_app.data.readers.ntu_classes import class_name
from stgcn_app.files.layout_file import load_layout
from stgcn_app.files.outputs import replacing
from stgcn_app.files.tables import read_text
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.importing import convert, read_weights
from stgcn_app.ui.console import say


def import_weights(path: Path, out: Path, names_file: Path | None, layout: str | None) -> None:
    if out.exists():
        raise InputError(f"{out}: exists already, and a model is never overwritten")
    weights = read_weights(path)
    count = len(weights["classifier.weight"])
    names = [class_name(number, count in (60, 120)) for number in range(count)]
    if names_file:
        names = [line.strip() for line in read_text(names_file).splitlines() if line.strip()]
        if len(set(names)) != count or len(names) != count:
            raise InputError(f"{names_file}: needs {count} different names, one on each line")
    with parsing(path):
        checkpoint = convert(weights, names, load_layout(layout) if layout else None)
    checkpoint.save(out)
    say(f"Wrote {out}: {count} classes, {checkpoint.spec.inputs.layout.name}")


def export(model: str, out: Path) -> None:
    if not find_spec("onnxscript"):
        raise InputError("export needs an extra: pip install 'stgcn[onnx]'")
    from stgcn_app.recognition.onnx_export import export_onnx

    with replacing(out):
        export_onnx(Checkpoint.load(model), out)
    say(f"Wrote {out}")
