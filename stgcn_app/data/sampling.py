"""Which moments of a clip make a sample, and gathering them from the store in batches."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stgcn_app.data.inputs import Inputs, window_starts
from stgcn_app.data.store import ClipStore, Indices

Moments = NDArray[np.float64]  # (N, T) fractional frame numbers

_SHORTEST_CROP = 0.7  # share of a trimmed clip that a training sample covers, at least
_TEMPO = 1.25  # a window in real time is played up to this much faster or slower
_ROWS_A_COPY = 50_000  # skeletons that are in the host's memory at once on their way to a device


class Sampler:
    def __init__(self, store: ClipStore, inputs: Inputs) -> None:
        inputs.check_source(store.layout, store.dimensions)
        self.store, self.inputs = store, inputs
        offsets, people, self.lengths, steps, self.pictures = (
            np.array([getattr(entry, name) for entry in store.entries])
            for name in ("offset", "people", "frames", "step", "picture")
        )
        self.extents = np.stack([offsets, people, self.lengths], -1)
        self.strides = inputs.step / steps  # clip frames a sample frame

    def random_moments(self, clips: Indices, future: int, rng: np.random.Generator) -> Moments:
        """A training sample of each clip, and `future` more moments after all of the sample's."""
        frames, last = self.inputs.frames, self.lengths[clips, None] - 1
        places = np.arange(frames + future, dtype=float)
        if self.inputs.timed:
            stride = self.strides[clips, None] * _TEMPO ** rng.uniform(-1, 1, last.shape)
            # Windows may hang over either end, as they do at the start and end of a video.
            spare, overhang = last - stride * (frames - 1), np.minimum(last, stride * frames) / 3
            start = rng.uniform(np.minimum(spare, 0) - overhang, np.maximum(spare, 0) + overhang)
            return start + stride * places
        # Segment sampling: one moment from each of equal parts of a crop.
        span = last * rng.uniform(_SHORTEST_CROP, 1, last.shape)
        jitter = rng.uniform(0, 1, (len(clips), len(places)))
        jitter[:, frames - 1 :] = 0.5
        shares = (places + jitter) / frames
        for waves in (1, 2):  # an uneven tempo, which leaves the crop's ends where they are
            shares += (
                rng.uniform(-0.15, 0.15, last.shape)
                / waves
                * np.sin(waves * np.pi * shares.clip(max=1))
            )
        return rng.uniform(0, last - span) + span * shares

    def fixed_moments(self, clips: Indices) -> tuple[Indices, Moments]:
        """The samples that score these clips, and which clip each is from."""
        places = np.arange(self.inputs.frames)
        if not self.inputs.timed:
            return clips, (self.lengths[clips, None] - 1) * (places + 0.5) / len(places)
        spans = ((self.lengths[clips] - 1) / self.strides[clips]).astype(int) + 1
        starts = [window_starts(span, len(places)) for span in spans]
        owners = np.repeat(clips, [len(s) for s in starts])
        return owners, (np.concatenate(starts)[:, None] + places) * self.strides[owners, None]

    def gather(self, clips: Indices | Tensor, moments: Moments | Tensor) -> Tensor:
        """(N, M, T, V, C + 1), interpolated. Moments outside a clip are unseen."""
        rows, extents = np.asarray(self.store.rows()), torch.from_numpy(self.extents[clips])
        joints = _interpolate(rows, extents, torch.as_tensor(moments), self.inputs.people)
        adapted = self.inputs.adapt(joints.numpy(), self.store.layout, self.pictures[clips])
        return torch.from_numpy(adapted)


class ResidentSampler(Sampler):
    """Keeps `clips` in a device's memory, and gathers them there without waiting for the host."""

    def __init__(self, sampler: Sampler, clips: Indices, device: torch.device) -> None:
        super().__init__(sampler.store, sampler.inputs)
        offsets, people, lengths = self.extents[clips].T
        sizes = people * lengths
        starts, owners = sizes.cumsum() - sizes, clips.repeat(sizes)
        sources = np.arange(sizes.sum()) + (offsets - starts).repeat(sizes)
        self.rows = torch.empty(self.shape(sampler, clips), device=device)
        singly = replace(self.inputs, people=1)
        for first in range(0, len(sources), _ROWS_A_COPY):
            part = slice(first, first + _ROWS_A_COPY)
            rows = self.store.rows()[sources[part], None, None]
            rows = singly.adapt(rows, self.store.layout, self.pictures[owners[part]])
            self.rows[part] = torch.from_numpy(rows[:, 0, 0])
        self.places = torch.tensor(self.extents, device=device)
        self.places[clips, 0] = torch.tensor(starts, device=device)

    @staticmethod
    def shape(sampler: Sampler, clips: Indices) -> tuple[int, int, int]:
        """(rows, V, C + 1) of the float32 table that would hold these clips."""
        _, people, lengths = sampler.extents[clips].T
        inputs = sampler.inputs
        return int(people @ lengths), len(inputs.layout.joints), inputs.dimensions + 1

    def gather(self, clips: Indices | Tensor, moments: Moments | Tensor) -> Tensor:
        moments = torch.as_tensor(moments, device=self.rows.device)
        return _interpolate(self.rows, self.places[clips], moments, self.inputs.people)


def _interpolate(
    rows: NDArray[np.float32] | Tensor, extents: Tensor, moments: Tensor, slots: int
) -> Tensor:
    """(N, slots, T, V, C + 1) at `moments` (N, T), from `rows` (R, V, C + 1).

    `extents` (N, 3) holds each clip's first row, people and frames.
    """
    offsets, people, lengths = extents[:, None, None].unbind(-1)
    person, moments = torch.arange(slots, device=moments.device)[:, None], moments[:, None]
    real = (person < people) & (moments > -1e-3) & (moments - (lengths - 1) < 1e-3)
    moments = moments.clamp(min=0).minimum(lengths - 1)
    first_rows = offsets + person.minimum(people - 1) * lengths
    before, after = (
        torch.as_tensor(rows[first_rows + frame.long()])
        for frame in (moments.floor(), moments.ceil())
    )
    joints = before + (after - before) * moments.frac().float()[..., None, None]
    joints[..., -1] = before[..., -1].minimum(after[..., -1]) * real[..., None]
    return joints
