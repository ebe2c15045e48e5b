"""The checkpoint: one safetensors file that describes itself. Reading it needs no torch."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from pose import InputError
from pose.support.container import Arrays, FileFormat
from stgcn_app.files.runs import MODEL, SETTINGS
from stgcn_app.models.spec import ModelSpec

if TYPE_CHECKING:
    from stgcn_app.models.network import Network

SHIPPED = ("default", "asgcn")

_FORMAT = FileFormat("checkpoint", version=2)  # 1 had neither `limbs` nor prototypes
_CLIPS, _PROTOTYPE = "trained_on", "prototype."

Prototypes = dict[int, NDArray[np.float32]]  # by the number of the class


@dataclass(frozen=True)
class Checkpoint:
    """
    Attributes:
        weights: the network's state, each block's adjacency included.
        trained_on: 64-bit hashes of the clips that it learnt from.
        prototypes: a class's mean embedding, limbs included, so that classes can be added later.
    """

    spec: ModelSpec
    weights: Arrays
    trained_on: frozenset[int] = frozenset()
    prototypes: Prototypes = field(default_factory=dict)

    @classmethod
    def of(cls, spec: ModelSpec, network: "Network", trained_on: Iterable[int] = ()) -> Self:
        weights = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
        return cls(spec, weights, frozenset(trained_on))

    @classmethod
    def load(cls, model: str | Path | None = None) -> Self:
        """See `locate` for what `model` may be."""
        path = locate(model)
        with _FORMAT.read(path) as (header, weights):
            trained_on = frozenset(weights.pop(_CLIPS).tolist())
            if not all(np.isfinite(array).all() for array in weights.values()):
                raise InputError("some of its weights are not finite numbers")
            prototypes = {
                int(name.removeprefix(_PROTOTYPE)): weights.pop(name)
                for name in sorted(weights)
                if name.startswith(_PROTOTYPE)
            }
            return cls(ModelSpec.from_dict(header), weights, trained_on, prototypes)

    def save(self, path: Path) -> None:
        hashes = np.array(sorted(self.trained_on), np.int64)
        prototypes = {f"{_PROTOTYPE}{number}": mean for number, mean in self.prototypes.items()}
        _FORMAT.write(path, asdict(self.spec), self.weights | prototypes | {_CLIPS: hashes})

    def network(self) -> "Network":
        """The network on the CPU, in evaluation mode."""
        import torch

        from stgcn_app.models.network import Network

        state = {name: torch.from_numpy(array.copy()) for name, array in self.weights.items()}
        architecture = self.spec.architecture
        try:
            # Sizes are checked against real arrays before any memory is set aside for them.
            stored = [
                state[f"blocks.{i}.temporal.2.weight"] for i in range(len(architecture.widths))
            ]
            if [w.shape[::2] for w in stored] != [
                (w, architecture.kernel) for w in architecture.widths
            ]:
                raise KeyError("widths")
            network = Network(self.spec, state["blocks.0.adjacency"].float())
            network.load_state_dict(state)
        except (KeyError, RuntimeError) as error:
            raise InputError("the checkpoint's weights do not fit its architecture") from error
        return network.eval()


def locate(model: str | Path | None) -> Path:
    """The file of a checkpoint, of a training run's folder, or of a shipped model's name.

    The user's own run comes before a shipped model of its name. None is the shipped default.
    """
    if model is None:
        return shipped_folder() / "default.safetensors"
    path = Path(model, MODEL) if Path(model).is_dir() else Path(model)
    is_run = any(Path(model, name).is_file() for name in (MODEL, SETTINGS))
    return shipped_folder() / f"{model}.safetensors" if model in SHIPPED and not is_run else path


def shipped_folder() -> Path:
    """Inside the package when that came from a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    in_wheel = package / "checkpoints"
    return in_wheel if in_wheel.is_dir() else package.parent / "checkpoints"
