"""What a user may choose about a run. Needs no torch."""

from dataclasses import dataclass
from typing import Literal

from pose.axes import Up
from stgcn_app.data.inputs import Style
from stgcn_app.graph.partitions import Partition
from stgcn_app.models.spec import Importance

# Operation by operation; replayed as a CUDA graph; compiled, then replayed; or the best of these.
StepForm = Literal["eager", "replay", "compile", "auto"]


@dataclass(frozen=True)
class Settings:
    """Everything that decides the result. None leaves the choice to the recipe."""

    arch: str | None = None
    start_from: str | None = None
    epochs: int | None = None
    seed: int = 0
    protocol: str | None = None
    layout: str | None = None
    partition: Partition | None = None
    importance: Importance | None = None
    features: Style | None = None
    frames: int | None = None
    dimensions: int | None = None
    batch_size: int | None = None
    fps: float | None = None
    size: str | None = None
    up: Up | None = None
    add: bool = False
    urgent: tuple[str, ...] = ()
    resting: tuple[str, ...] = ()

    def shapes_model(self) -> bool:
        """Whether a model of its own is asked for, rather than an existing one."""
        return any((self.arch, self.partition, self.importance, self.features, self.frames))


@dataclass(frozen=True)
class Hardware:
    """Where to train. Precision is mixed where the hardware has it, unless `full_precision` is set."""

    device: str = "auto"
    devices: int = 1
    nodes: int = 1
    full_precision: bool = False
    step: StepForm = "auto"
