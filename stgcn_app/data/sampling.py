"""Which moments of a clip make a sample, and gathering them from the store in batches."""

import numpy as np
from numpy.typing import NDArray

from stgcn_app.data.inputs import Inputs, window_starts
from stgcn_app.data.store import ClipStore, Indices

Moments = NDArray[np.float64]  # (N, T) fractional frame numbers

_SHORTEST_CROP = 0.7  # share of a trimmed clip that a training sample covers, at least
_TEMPO = 1.25  # a window in real time is played up to this much faster or slower


class Sampler:
    def __init__(self, store: ClipStore, inputs: Inputs) -> None:
        inputs.check_source(store.layout, store.dimensions)
        self.store, self.inputs = store, inputs
        self.offsets, self.people, self.lengths, steps, self.pictures = (
            np.array([getattr(entry, name) for entry in store.entries])
            for name in ("offset", "people", "frames", "step", "picture")
        )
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

    def gather(self, clips: Indices, moments: Moments) -> NDArray[np.float32]:
        """(N, M, T, V, C + 1), interpolated. Moments outside a clip are unseen."""
        lengths, people = self.lengths[clips, None, None], self.people[clips, None, None]
        slots, moments = np.arange(self.inputs.people)[:, None], moments[:, None]
        real = (slots < people) & (moments > -1e-3) & (moments < lengths - 1 + 1e-3)
        moments = moments.clip(0, lengths - 1)
        first_rows = self.offsets[clips, None, None] + np.minimum(slots, people - 1) * lengths
        rows = np.asarray(self.store.rows())
        before, after = (rows[first_rows + at(moments).astype(int)] for at in (np.floor, np.ceil))
        joints = before + (after - before) * (moments % 1).astype(np.float32)[..., None, None]
        joints[..., -1] = np.minimum(before[..., -1], after[..., -1]) * real[..., None]
        return self.inputs.adapt(joints, self.store.layout, self.pictures[clips])
