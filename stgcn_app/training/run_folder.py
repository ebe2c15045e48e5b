"""A run's folder: claiming it, and the settings by which it is repeated or resumed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pytorch_lightning.utilities import rank_zero_only

from pose import InputError
from pose.support.storage import atomic_path
from stgcn_app.data.clips import parsing, read_json
from stgcn_app.files.runs import METRICS, MODEL, RUN_FILES, SETTINGS
from stgcn_app.files.tables import write_table
from stgcn_app.graph.partitions import Partition
from stgcn_app.training.settings import Settings

_COLUMNS = ("epoch", "stage", "loss", "link_loss", "validation_loss", "validation_accuracy")


def is_first_process() -> bool:
    """Of those that train together, it alone writes."""
    return rank_zero_only.rank == 0  # type: ignore[attr-defined]


def check_free(out: Path) -> None:
    """Refuse a folder that holds a run, or files that a run would replace."""
    if is_first_process() and any((out / name).exists() for name in RUN_FILES):
        raise InputError(f"{out}: already holds a run; go on with --resume, or name a new folder")


@contextmanager
def claimed(
    out: Path, resume: bool, data: str, given: Settings, used: Mapping[str, Any]
) -> Iterator[None]:
    """Keep other runs out of the folder, and note the settings and the digest of the `data`."""
    with ExitStack() as stack:
        if is_first_process():
            try:
                with parsing(out):
                    out.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(out / ".lock", timeout=0))
            except Timeout:
                raise InputError(f"{out}: another process is training into this folder") from None
            if not resume:
                check_free(out)
            elif read_json(out / SETTINGS)["data"] != data:
                raise InputError(f"{out}: the run began on other data")
            chosen = {k: v for k, v in asdict(given).items() if v != getattr(Settings, k)}
            fields = {k: v for k, v in (chosen | dict(used)).items() if v is not None}
            write_json(out / SETTINGS, fields | {"given": chosen, "data": data})
        yield


def stored_settings(out: Path, given: Settings) -> Settings:
    """The settings of the run to resume, which those `given` must not contradict."""
    if not (out / SETTINGS).exists():
        raise InputError(f"{out}: holds no run to resume")
    if (out / MODEL).exists():
        raise InputError(f"{out}: this run has finished; to train on, use --from and a new folder")
    used = read_json(out / SETTINGS)
    with parsing(out / SETTINGS):
        chosen = used.get("given", used)  # the first release noted nothing else
        fields = {name: chosen.get(name, value) for name, value in asdict(Settings()).items()}
        fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        for name, value in asdict(given).items():
            if value not in (getattr(Settings, name), fields[name], used.get(name)):
                began = used.get(name, fields[name])
                raise InputError(f"the run began with {name} {began}, not {value}")
        fields["partition"] = fields["partition"] and Partition(fields["partition"])
        return Settings(**fields)


def write_json(path: Path, fields: Mapping[str, Any]) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(fields, indent=1))


def write_metrics(out: Path, rows: list[dict[str, Any]]) -> None:
    table = [[row.get(column, "") for column in _COLUMNS] for row in rows]
    write_table(out / METRICS, [_COLUMNS, *table])
