"""ST-GCN, which becomes AS-GCN when its architecture asks for links and a future-pose head."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stgcn_app.data.features import presence
from stgcn_app.data.inputs import Inputs
from stgcn_app.models.blocks import Block
from stgcn_app.models.limbs import LimbPooling
from stgcn_app.models.links import LinkEncoder, link_adjacency
from stgcn_app.models.spec import Architecture, ModelSpec

_LINK_FRAMES = 16  # the link encoder reads about this many frames, evenly spaced


class Encoded(NamedTuple):
    """What the blocks make of a batch, with people folded into it."""

    features: Tensor  # (N M, T', V, width)
    link_logits: Tensor | None  # (N M, V, V, link types + 1)
    earlier: tuple[Tensor, ...]  # each block's features before the last, if limbs are read


class FutureHead(nn.Module):
    """Predicts the poses that follow the input, as offsets from its last pose."""

    def __init__(self, adjacency: Tensor, architecture: Architecture, dimensions: int) -> None:
        super().__init__()
        inputs = architecture.widths[-1]
        width = inputs // 2
        self.blocks = nn.ModuleList(
            Block(channels, width, 2, adjacency, architecture) for channels in (inputs, width)
        )
        self.frames = architecture.future_frames
        self.offsets = nn.Linear(2 * width + dimensions, self.frames * dimensions)
        nn.init.zeros_(self.offsets.weight)
        nn.init.zeros_(self.offsets.bias)

    def forward(self, encoded: Encoded, last_pose: Tensor) -> Tensor:
        """Given the last pose (N M, V, C), returns (N M, future frames, V, C)."""
        x, logits, _ = encoded
        links = None if logits is None else link_adjacency(logits)
        for block in self.blocks:
            x = block(x, links)
        offsets = self.offsets(torch.cat([x[:, -1], x.mean(1), last_pose], -1))
        return last_pose[:, None] + offsets.unflatten(-1, (self.frames, -1)).transpose(1, 2)


class Network(nn.Module):
    """Maps features (N, M, T, V, C) to logits (N, T', classes), T' being T over all strides.

    The mean over T' is the whole clip's logits.
    """

    def __init__(self, spec: ModelSpec, adjacency: Tensor) -> None:
        super().__init__()
        architecture, inputs = spec.architecture, spec.inputs
        self.input_norm = nn.BatchNorm1d(len(inputs.layout.joints) * inputs.channels)
        self.link_step = max(1, inputs.frames // _LINK_FRAMES)
        self.link_encoder = None
        if architecture.link_width:
            frames = len(range(0, inputs.frames, self.link_step))
            self.link_encoder = LinkEncoder(frames, inputs.channels, architecture.link_width)
        widths = (inputs.channels, *architecture.widths)
        self.blocks = nn.ModuleList(
            Block(widths[i], widths[i + 1], stride, adjacency, architecture, first=i == 0)
            for i, stride in enumerate(architecture.strides)
        )
        self.limbs = LimbPooling(inputs.layout, architecture.limbs) if architecture.limbs else None
        self.classifier = nn.Linear(architecture.embedding_width, len(spec.classes))
        self.future_head = None
        if architecture.future_frames:
            self.future_head = FutureHead(adjacency, architecture, inputs.dimensions)
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        return self.classify(self.encode(x), people=x.shape[1])

    def encode(self, x: Tensor) -> Encoded:
        x = self._normalise(x)
        logits = self.link_encoder(x[:, :: self.link_step]) if self.link_encoder else None
        links = None if logits is None else link_adjacency(logits)
        outputs = []
        for block in self.blocks:
            x = block(x, links)
            outputs += [x] if self.limbs else []
        return Encoded(x, logits, tuple(outputs[:-1]))

    def link_logits(self, x: Tensor) -> Tensor:
        """The first part of `encode` alone, for pre-training."""
        assert self.link_encoder is not None
        return self.link_encoder(self._normalise(x)[:, :: self.link_step])

    def classify(self, encoded: Encoded, people: int) -> Tensor:
        return self.classifier(self.embed(encoded, people))

    def embed(self, encoded: Encoded, people: int) -> Tensor:
        """(N, T', embedding width): what the classifier reads."""
        pooled = encoded.features.mean(2)
        if self.limbs:
            limbs = [self.limbs(x, pooled.shape[1]) for x in encoded.earlier]
            pooled = torch.cat([pooled, *limbs], -1)
        return pooled.unflatten(0, (-1, people)).mean(1)

    def _normalise(self, x: Tensor) -> Tensor:
        return self.input_norm(x.flatten(0, 2).flatten(1)).view(-1, *x.shape[2:])


def frame_logits(logits: Tensor, inputs: Inputs) -> Tensor:
    """From a network's (N, T', classes) to (N, frames, classes).

    A model that labels only whole samples gives (N, 1, classes), which holds for every frame.
    """
    if not inputs.labels_frames:
        return logits.mean(1, keepdim=True)
    steps = logits.shape[1]
    places = (torch.arange(inputs.frames, device=logits.device) * (steps / inputs.frames))[:, None]
    distances = places.clamp(max=steps - 1) - torch.arange(steps, device=logits.device)
    return (1 - distances.abs()).clamp(min=0) @ logits


def frame_weights(joints: Tensor, inputs: Inputs) -> Tensor:
    """(N, frames or 1, 1): 1 for each row of `frame_logits` that has anybody in it."""
    present = presence(joints)
    return present if inputs.labels_frames else torch.ones_like(present[:, :1])
