"""Rebuild a shipped model from the public data sets.

    python -m scripts.shipped DATA WORK

reads the sets under DATA into WORK/motions.npz, unless that is there, and trains from it. A GPU
machine needs only that file.
"""

from pathlib import Path
from typing import Annotated

import typer
from pytorch_lightning.utilities import suggested_max_num_workers

from scripts.shipped.library import divide, load_motions, save_motions
from scripts.shipped.recorded import SKELETON_SOURCES, VIDEO_SOURCES
from scripts.shipped.training import INPUTS, train_model
from stgcn_app.recognition.onnx_export import export_onnx
from stgcn_app.ui.process import reuse_freed_memory


def prepare(data: Path, work: Path) -> None:
    from pose.estimators.mediapipe.estimator import MediaPipeEstimator
    from pose.extraction.extractor import PoseExtractor

    extractor = PoseExtractor(MediaPipeEstimator())
    for source in VIDEO_SOURCES:
        for video in sorted((data / source).rglob("*.mp4")):
            if not (target := work / video.relative_to(data).with_suffix(".pose")).exists():
                extractor.extract(video, INPUTS.rate).save(target)
    motions = [motion for read in SKELETON_SOURCES for motion in read(data)]
    motions += [motion for read in VIDEO_SOURCES.values() for motion in read(work)]
    save_motions(motions, work / "motions.npz")


def main(
    data: Path,
    work: Path,
    model: Annotated[str, typer.Option(help="default or asgcn")] = "default",
    out: Annotated[Path | None, typer.Option(help="By default, its place in checkpoints/.")] = None,
    without: Annotated[str | None, typer.Option(help="A source to leave out, for a trial.")] = None,
    samples: Annotated[int, typer.Option(help="Windows to train on; 0 only prepares.")] = 600_000,
    workers: int = suggested_max_num_workers(1),
    seed: int = 0,
) -> None:
    reuse_freed_memory()
    if not (work / "motions.npz").exists():
        prepare(data, work)
    if samples:
        parts = divide(load_motions(work / "motions.npz"))[:2]
        training, held_out = ([m for m in part if m.source != without] for part in parts)
        checkpoint = train_model(model, training, held_out, samples, workers, seed)
        checkpoint.save(out or Path(f"checkpoints/{model}.safetensors"))
        if not out and model == "default":
            export_onnx(checkpoint, Path("checkpoints/default.onnx"))
        spec = checkpoint.spec
        print(f"temperature {spec.temperature:.2f}, threshold {spec.threshold:.2f}, {spec.scores}")


if __name__ == "__main__":
    typer.run(main)
