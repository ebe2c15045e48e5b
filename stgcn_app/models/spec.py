"""Everything about a model but its weights. Needs no torch, so that video work can start first."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from pose import InputError, Layout
from stgcn_app.data.inputs import Inputs

Importance = Literal["none", "mask", "free"]


@dataclass(frozen=True)
class Architecture:
    """
    Attributes:
        widths, strides: output channels and temporal stride of each block.
        kernel: frames that a temporal convolution sees.
        depthwise: whether it filters each channel on its own, which halves the work on a CPU.
        importance: what a block learns about its edges: nothing, a weight for each bone edge (the
            paper's mask), or a free weight for every pair of joints.
        order: highest power of the transition matrix; above 1, AS-GCN's structural links.
        link_width: width of AS-GCN's actional-link networks; 0 for none.
        link_weight: λ, the weight of actional beside structural links.
        future_frames: poses that AS-GCN's second head predicts; 0 for none.
        limbs: in how many parts the classifier also reads the blocks before the last; 0 for none.
    """

    widths: tuple[int, ...]
    strides: tuple[int, ...]
    kernel: int
    depthwise: bool = False
    dropout: float = 0.0
    importance: Importance = "free"
    order: int = 1
    link_width: int = 0
    link_weight: float = 0.5
    future_frames: int = 0
    limbs: int = 0

    def __post_init__(self) -> None:
        if not 0 < len(self.widths) == len(self.strides) <= 64 or self.kernel % 2 == 0:
            raise InputError("an architecture needs 1 to 64 blocks, and an odd kernel")
        if not (
            0 <= self.link_width <= 512 and 0 <= self.future_frames <= 256 and min(self.strides) > 0
        ):
            raise InputError(
                "the architecture's link width, future frames or strides are out of range"
            )
        if not 0 <= self.limbs <= 16:
            raise InputError("an architecture's classifier reads at most 16 limbs")

    @property
    def embedding_width(self) -> int:
        """The values that the classifier reads for one moment."""
        return self.widths[-1] + self.limbs * sum(self.widths[:-1])


_COMPACT = Architecture((48, 64, 96, 128), (2, 2, 2, 1), kernel=5, depthwise=True)
ARCHITECTURES = {
    "compact": _COMPACT,
    "stgcn": Architecture(
        widths=(64, 64, 64, 64, 128, 128, 128, 256, 256, 256),
        strides=(1, 1, 1, 1, 2, 1, 1, 2, 1, 1),
        kernel=9,
        importance="mask",
    ),
    "asgcn": replace(_COMPACT, order=2, link_width=16, future_frames=4),
    "asgcn-paper": Architecture(
        widths=(64, 64, 64, 128, 128, 128, 256, 256, 256),
        strides=(1, 1, 1, 2, 1, 1, 2, 1, 1),
        kernel=9,
        importance="mask",
        order=4,
        link_width=128,
        future_frames=10,
    ),
}


@dataclass(frozen=True)
class ModelSpec:
    """
    Attributes:
        resting: classes that label a video only when nothing else happened.
        urgent: classes that label a video whatever else happened.
        threshold: the score under which the answer is `unknown`.
        temperature: divides the logits, to calibrate the scores.
        scores: figures measured on held-out data.
    """

    architecture: Architecture
    inputs: Inputs
    classes: tuple[str, ...]
    resting: tuple[str, ...] = ()
    urgent: tuple[str, ...] = ()
    threshold: float = 0.0
    temperature: float = 1.0
    scores: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""

        def tuples(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}

        layout = Layout.from_dict(fields["inputs"]["layout"])
        parts: dict[str, Any] = {
            "architecture": Architecture(**tuples(fields["architecture"])),
            "inputs": Inputs(**fields["inputs"] | {"layout": layout}),
        }
        return cls(**tuples(fields) | parts)
