"""What MediaPipe would report of a motion, through a random camera. Whole batches, on the device."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from pose.layouts import BODY_15
from stgcn_app.data.augmentation import Body, rotation, uniform
from stgcn_app.data.features import masked_mean, split
from stgcn_app.data.names import UNKNOWN
from stgcn_app.training.rehearsal.motion import (
    ANKLES,
    HEAD,
    HIPS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    bits,
)

_ARMS, _LEGS = BODY_15.indices("*_elbow *_wrist"), [*KNEES, *ANKLES]


def project(positions: Tensor, azimuth: Tensor, elevation: Tensor, distance: Tensor) -> Tensor:
    """(N, T, V, 3) about the origin, seen from (N,) places: x and y in metres, and depth."""
    view = rotation(azimuth, 0, 2, 3) @ rotation(elevation, 1, 2, 3)
    positions = (positions.flatten(1, 2) @ view).view_as(positions)
    distance = torch.maximum(distance, 1.1 - positions[..., 2].amin((1, 2))).view(-1, 1, 1, 1)
    depth = positions[..., 2:]
    return torch.cat([positions[..., :2] * distance / (distance + depth), depth], -1)


class Camera(nn.Module):
    """Maps joints (N, T, 15, 4) in a room to joints (N, T, 15, 3) in a picture, confidence last."""

    twins: Tensor
    arms: Tensor
    legs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.body = Body(BODY_15)
        self.register_buffer("twins", torch.tensor(BODY_15.mirror()))
        for name, joints in (("arms", _ARMS), ("legs", _LEGS)):
            self.register_buffer(name, torch.isin(torch.arange(15), torch.tensor(joints))[:, None])

    def forward(self, joints: Tensor, labels: Tensor, flat: Tensor) -> tuple[Tensor, Tensor]:
        """Also takes and returns the (N, T) labels, which a cut changes."""
        joints = self.body.mirror(joints, _chance(0.5, joints).flatten())
        positions, seen = split(self.body.reproportion(joints, 0.09))
        positions, depth = self._film(positions, seen, flat.view(-1, 1, 1, 1))
        positions, seen = self._crop(positions, seen, labels)
        positions, seen = self._estimate(positions, seen, depth)
        positions, seen, labels = _garble(positions, seen, labels)
        joints = torch.cat([positions, seen], -1)
        for middle, pair in ((NECK, SHOULDERS), (PELVIS, HIPS)):
            left, right = joints[:, :, pair[0]], joints[:, :, pair[1]]
            joints[:, :, middle] = torch.cat(
                [(left + right)[..., :2] / 2, (left * right)[..., 2:]], -1
            )
        # A cut that the extractor missed: the window goes on with another sample.
        after = (_ramp(joints) > _draw(0, 1, joints)) & _chance(0.04, joints)
        labels = torch.where(after[:, :, 0, 0], labels.roll(1, 0), labels)
        return torch.where(after, joints.roll(1, 0), joints), labels

    def _film(self, positions: Tensor, seen: Tensor, flat: Tensor) -> tuple[Tensor, Tensor]:
        x = positions
        positions = (positions - masked_mean(positions, seen, (1, 2))) * seen
        # A camera that follows the person, or a treadmill.
        path, present = masked_mean(positions, seen, (2,)), seen.amax(2, keepdim=True)
        times = _ramp(x).flatten() * x.shape[1]
        nearness = torch.exp(-(((times[:, None] - times) / 6) ** 2)) * present[:, None, :, 0, 0]
        path = (functional.normalize(nearness, p=1, dim=-1) @ path[:, :, 0])[:, :, None]
        path[..., 1:2] *= _chance(0.25, x) * _draw(0, 1, x)
        positions = positions - path * _chance(0.25, x) * _draw(0.7, 1.1, x)

        azimuth = torch.where(_chance(0.3, x), _draw(-0.6, 0.6, x), _draw(-1.9, 1.9, x))
        azimuth = torch.where(_chance(0.25, x), _draw(-math.pi, math.pi, x), azimuth)
        elevation = torch.where(_chance(0.3, x), _draw(-0.4, 0.85, x), _draw(-0.12, 0.3, x))
        distance = _draw(0.5, 2.2, x).exp()
        filmed = project(positions, azimuth.flatten(), elevation.flatten(), distance.flatten())
        positions, depth = torch.where(flat, positions, filmed).split([2, 1], -1)

        roll = torch.randn_like(azimuth) * torch.where(_chance(0.15, x), 0.2, 0.05)
        positions = positions @ rotation(roll.view(-1, 1), 0, 1, 2)
        positions[..., :1] *= (torch.randn_like(roll) * torch.where(flat, 0.16, 0.08)).exp()
        handheld = _chance(0.3, x) * _draw(0, 1, x)
        zoom = (_wander(x[..., :1, :1], 3) * 0.12 * handheld).exp()
        pan = 0.22 * _wander(x[..., :1, :2], 3) + 0.035 * _wander(x[..., :1, :2], 12)
        return positions * zoom + pan * handheld, depth

    def _crop(self, positions: Tensor, seen: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Lose the legs, or the head, past an edge of the picture or behind furniture."""
        x, present = positions, seen[:, :, NECK, None]
        neck = masked_mean(x[:, :, NECK, None], present, (1,))
        feet = masked_mean(x[:, :, ANKLES], seen[:, :, ANKLES], (1, 2))
        down = feet - neck
        axis = down.sign() * (down.abs() == down.abs().amax(-1, keepdim=True))
        length = (down * axis).sum(-1, keepdim=True).clamp(min=0.7)
        along = ((x - neck) * axis).sum(-1, keepdim=True) / length  # 0 at the neck, 1 at the feet

        def mostly(names: str) -> Tensor:
            share = ((labels & ~bits(names) == 0) & (labels > 0)).float().mean(1)
            return (share > 0.15).view(-1, 1, 1, 1)

        edge = torch.where(mostly("kick|lunge"), _draw(0.7, 1, x), _draw(0.2, 1, x))
        cropped = _draw(0, 1, x) < torch.where(mostly("sit|wave|clap|punch|pull_up"), 0.5, 0.27)
        cropped &= seen[:, :, ANKLES].mean((1, 2), keepdim=True) > 0.25
        hidden = cropped & (along > edge)
        # Hidden legs are sometimes guessed all the same, somewhere near the edge.
        guessed = hidden & self.legs & _chance(0.2, x)
        guess = x - axis * (along - edge) * length * _draw(0, 1, x) + 0.07 * _wander(x, 10)
        above = _chance(0.09, x) & (
            along < torch.where(_chance(0.2, x), _draw(0, 0.3, x), _draw(-0.3, 0, x))
        )
        return torch.where(guessed, guess, x), seen * (~hidden | guessed) * ~(
            above & (~cropped | (edge > 0.6))
        )

    def _estimate(self, positions: Tensor, seen: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
        """MediaPipe's habits: bias, jitter, slips, mixed-up sides, hidden limbs and lost frames."""
        x, limbs = positions, self.arms | self.legs
        trunk = x[:, :, NECK, None] - x[:, :, PELVIS, None]
        upright = -trunk[..., 1:] > trunk[..., :1].abs()
        far = ((depth - depth[:, :, self.twins]) > 0.2) & limbs
        level = _draw(math.log(0.002), math.log(0.022), x).exp() * torch.where(upright, 1, 1.7)
        level = level * (1 + 0.6 * limbs + 0.8 * far)
        bias = 0.014 * torch.randn_like(x[:, :1])
        bias[:, :, HEAD] *= 2
        slips = (torch.rand_like(seen) < _draw(-0.04, 0.03, x)) * limbs * 0.13
        x = x + bias + level * _wander(x, 10) + (level + slips) * torch.randn_like(x)
        # The far limb is drawn onto the near one.
        x = torch.lerp(x, x[:, :, self.twins], far * _chance(0.08, x) * _draw(0.2, 0.9, x))

        def spells(chance: float, knots: int, low: float) -> Tensor:
            return _chance(chance, x) & (_wander(x[..., :1, :1], knots) > _draw(low, 2, x))

        side_on = (x[:, :, SHOULDERS[0], None] - x[:, :, SHOULDERS[1], None]).norm(
            dim=-1, keepdim=True
        ) < 0.2
        swapped = (
            spells(0.45, 20, 0) & side_on & self.legs | spells(0.15, 20, 0.5) & side_on & self.arms
        )
        swapped = swapped ^ (spells(0.12, 10, 0.5) | _chance(0.04, x))
        x, seen = (torch.where(swapped, a[:, :, self.twins], a) for a in (x, seen))
        for part, chance in ((self.arms, 0.55), (self.legs, 0.3)):
            seen = seen * ~(
                far & part & _chance(chance, x) & (_wander(x[..., :1, :1], 8) > _draw(-3, 1, x))
            )
        seen = seen * ~(limbs & _chance(0.25, x) & (_wander(x[..., :1], 6) > _draw(0.6, 2, x)))
        return x, seen * ~(
            spells(0.12, 14, 0.9)
            | spells(0.25, 8, 0.2) & ~upright & seen[:, :, PELVIS, None].bool()
        )


def _garble(positions: Tensor, seen: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Nonsense: for moments, in which the action goes on, or throughout, which is `unknown`.

    In a fall, nonsense and losing the person are the rule rather than the exception.
    """
    x, one = positions, positions[..., :1, :1]
    throughout = _chance(0.015, x)
    lost = throughout | _chance(0.13, x) & (_wander(one, 16) > _draw(0.8, 1.7, x))
    falling = (labels == bits("fall")).cummax(1)[0].cumsum(1)[..., None, None] - _draw(3, 9, x)
    lost = lost | _chance(0.35, x) & (falling > 0) & (_wander(one, 16) > _draw(-1.2, 0.5, x))
    vanished = _chance(0.25, x) & (falling > 0) & (falling < _draw(2, 12, x))
    neck, turn = x[:, :, NECK, None], _wander(one, 14) * _draw(0.2, 1.1, x)
    scaled = (x - neck) * (0.3 * _wander(one, 14) - 0.15).exp()
    turned = scaled @ rotation(turn[..., 0, 0], 0, 1, 2)
    nonsense = neck + turned + _draw(0.08, 0.2, x) * _wander(x, 20)
    return (
        torch.where(lost & seen[:, :, NECK, None].bool(), nonsense, x),
        seen * ~vanished,
        torch.where(throughout[:, :, 0, 0] & (labels > 0), bits(UNKNOWN), labels),
    )


def _draw(low: float, high: float, like: Tensor) -> Tensor:
    """(N, 1, 1, 1): one number for each sample."""
    return uniform(low, high, (len(like), 1, 1, 1), like)


def _chance(probability: float, like: Tensor) -> Tensor:
    return _draw(0, 1, like) < probability


def _ramp(like: Tensor) -> Tensor:
    """(1, T, 1, 1) from 0 to 1."""
    return torch.linspace(0, 1, like.shape[1], device=like.device).view(1, -1, 1, 1)


def _wander(like: Tensor, knots: int) -> Tensor:
    """Noise in the shape of (N, T, V, C) that runs straight between `knots` moments."""
    count, frames, joints, channels = like.shape
    noise = torch.randn(count, joints * channels, knots, device=like.device)
    return functional.interpolate(noise, frames, mode="linear", align_corners=True).mT.reshape(
        like.shape
    )
