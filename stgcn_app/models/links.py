"""AS-GCN's actional links (Li et al., 2019): which joints move together in this clip.

An encoder gives each ordered pair of joints a link type. It is pre-trained through a decoder that
must predict every next pose while passing messages only along sampled links.
Pairs are indexed [sender, receiver], and type 0 means no link.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from stgcn_app.core.normalisation import mean_normalise
from stgcn_app.models.blocks import LINK_TYPES

PRIOR = (0.95, 0.025, 0.025)
GUMBEL_TEMPERATURE = 0.5


class Perceptron(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.ELU(), nn.Linear(width, width), nn.ELU()
        )
        self.norm = nn.BatchNorm1d(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.layers(x).flatten(0, -2)).view(*x.shape[:-1], -1)


class LinkEncoder(nn.Module):
    """Maps trajectories (N, T, V, C) to link logits (N, V, V, 1 + LINK_TYPES)."""

    def __init__(self, frames: int, channels: int, width: int) -> None:
        super().__init__()
        self.trajectory = Perceptron(frames * channels, width)
        self.first_pair = Perceptron(2 * width, width)
        self.joint = Perceptron(width, width)
        self.second_pair = Perceptron(3 * width, width)
        self.types = nn.Linear(width, 1 + LINK_TYPES)

    def forward(self, x: Tensor) -> Tensor:
        pairs = self.first_pair(_pair_up(self.trajectory(x.transpose(1, 2).flatten(2))))
        joints = self.joint(_without_self(pairs).mean(1))
        return self.types(self.second_pair(torch.cat([_pair_up(joints), pairs], -1)))


class LinkDecoder(nn.Module):
    """Predicts frames 1 to T - 1 of (N, T, V, C), each from the true frames before it."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.messages = nn.ModuleList(
            nn.Sequential(
                nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
            )
            for _ in range(LINK_TYPES)
        )
        self.from_position = nn.Linear(channels, 3 * width)
        self.from_message = nn.Linear(width, 3 * width, bias=False)
        self.displacement = nn.Sequential(
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, channels),
        )

    def forward(self, positions: Tensor, logits: Tensor) -> Tensor:
        links = _without_self(functional.gumbel_softmax(logits, GUMBEL_TEMPERATURE, hard=True))
        drives = self.from_position(positions[:, :-1])
        state = torch.zeros_like(drives[:, 0].chunk(3, -1)[0])
        states = []
        for drive in drives.unbind(1):
            pairs = _pair_up(state)
            sent = [
                send(pairs) * links[..., kind, None] for kind, send in enumerate(self.messages, 1)
            ]
            received = torch.stack(sent).mean(0).sum(1)
            reset, keep, new = drive.chunk(3, -1)
            to_reset, to_keep, to_new = self.from_message(received).chunk(3, -1)
            candidate = (new + (reset + to_reset).sigmoid() * to_new).tanh()
            state = candidate + (keep + to_keep).sigmoid() * (state - candidate)
            states.append(state)
        return positions[:, :-1] + self.displacement(torch.stack(states, 1))


def link_strengths(logits: Tensor) -> Tensor:
    """(N, LINK_TYPES, V, V) probability of each link: no sampling, so predictions repeat."""
    return _without_self(logits.softmax(-1))[..., 1:].movedim(-1, 1)


def link_adjacency(logits: Tensor) -> Tensor:
    """(N, LINK_TYPES, V, V) weights with which a joint averages itself and its links."""
    return mean_normalise(link_strengths(logits) + torch.eye(logits.shape[1], device=logits.device))


def prior_divergence(logits: Tensor) -> Tensor:
    """KL divergence of the links from the sparse prior, summed over each joint's senders."""
    log_shares = logits.log_softmax(-1)
    log_ratios = torch.stack([log_shares[..., i] - math.log(p) for i, p in enumerate(PRIOR)], -1)
    return _without_self(log_shares.exp() * log_ratios).sum((1, 3)).mean()


def _pair_up(joints: Tensor) -> Tensor:
    """(N, V, W) to (N, V, V, 2 W): the sender's features, then the receiver's."""
    return torch.cat(torch.broadcast_tensors(joints[:, :, None], joints[:, None]), -1)


def _without_self(pairs: Tensor) -> Tensor:
    return (
        pairs * (1 - torch.eye(pairs.shape[1], device=pairs.device, dtype=pairs.dtype))[..., None]
    )
