"""The files in a training run's folder."""

from collections.abc import Sequence
from pathlib import Path

MODEL, METRICS, SETTINGS, STATE = "model.safetensors", "metrics.csv", "settings.json", "last.ckpt"
CURVES, REPORT = "curves.png", "report.json"
RUN_FILES = (MODEL, METRICS, SETTINGS, STATE, CURVES, REPORT)


def without_runs(files: Sequence[Path]) -> list[Path]:
    """A run may lie among the data that it learns from, and is no part of it."""
    runs = {file.parent for file in files if file.name == SETTINGS}
    return [file for file in files if not (file.name in RUN_FILES and file.parent in runs)]
