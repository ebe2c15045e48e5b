"""Windows of continuous, labelled movement, put together from motions."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from stgcn_app.training.rehearsal.motion import (
    ANKLES,
    CLASSES,
    NECK,
    PELVIS,
    RATE,
    Joints,
    Labels,
    Motion,
    bits,
    heading,
    turned,
)

_TOPIC_WEIGHTS = {
    "unknown": 3.5,
    "no_fall": 0.7,
    "fall": 2.8,
    "stand": 1.6,
    "jump": 1.2,
    "throw": 1.2,
    "walk": 1.7,
    "sit": 1.6,
    "squat": 1.4,
}
_SYNTHETIC_SHARE = {
    "lunge": 0.75,
    "sit": 0.8,
    "jump": 0.8,
    "stand": 0.6,
    "sit_up": 0.65,
    "unknown": 0.35,
}
_REVERSIBLE = ("squat", "push_up", "pull_up", "sit_up", "jumping_jack", "jump_rope", "unknown")
_FADE = np.linspace(1, 0, 6, dtype=np.float32)[1:, None, None]  # hides the seam of a join


class Composer:
    """Draws classes about evenly, and within a class its sources by the root of their size."""

    def __init__(
        self,
        motions: list[Motion],
        frames: int,
        rate: float,
        topic_weights: Mapping[str, float] | None = None,
    ) -> None:
        topic_weights = topic_weights or _TOPIC_WEIGHTS
        self.frames, self.stride = frames, RATE / rate
        examples = [(m, np.flatnonzero(_shows_topic(m))) for m in motions if _shows_topic(m).any()]
        self._examples = examples
        counts = Counter((m.topic, m.source) for m, _ in examples)
        shares = {key: count**0.5 for key, count in counts.items() if key[1] != "synthetic"}
        for topic in {topic for topic, _ in counts}:
            recorded = sum(share for key, share in shares.items() if key[0] == topic) or 1
            made_up = _SYNTHETIC_SHARE.get(topic, 0.5)
            shares[topic, "synthetic"] = recorded * made_up / (1 - made_up)
            own = [key for key in counts if key[0] == topic]
            scale = topic_weights.get(topic, 1) / sum(shares[key] for key in own)
            shares |= {key: shares[key] * scale for key in own}
        weights = np.cumsum(
            [shares[m.topic, m.source] / counts[m.topic, m.source] for m, _ in examples]
        )
        self._thresholds = weights / weights[-1]
        # For joining forwards (1) and backwards (-1): the motions that begin in each posture.
        self._starting: dict[tuple[int, str | None], list[Motion]] = defaultdict(list)
        for motion in motions:
            for direction, end in ((1, 0), (-1, -1)):
                if not motion.flat and (state := _state(motion.joints[end], motion.labels[end])):
                    self._starting[direction, state].append(motion)

    def batch(
        self, size: int, rng: np.random.Generator
    ) -> tuple[Joints, Labels, NDArray[np.bool_]]:
        """Joints (N, T, 15, 4), labels (N, T), and which samples are 2D already."""
        joints = np.zeros((size, self.frames, 15, 4), np.float32)
        labels, flat = np.zeros((size, self.frames), np.int32), np.zeros(size, bool)
        for row, example in enumerate(np.searchsorted(self._thresholds, rng.random(size))):
            motion, moments = self._examples[example]
            flat[row] = motion.flat
            moment = moments[int(rng.random() * len(moments))]
            # Videos begin and end, so some windows are only partly filled.
            place, (early, late, brief) = int(rng.random() * self.frames), rng.random(3)
            reach = [place, self.frames - 1 - place]
            for side, cut in enumerate((early, late)):
                if cut < 0.15 or brief < 0.12:
                    reach[side] = min(reach[side], 5 + int(rng.random() * 14))
            if motion.topic == "fall" and brief > 0.75 and moment > moments[len(moments) // 3]:
                reach[1] = min(reach[1], int(late * 4))  # MediaPipe often loses whoever falls
            stride = self.stride * 1.35 ** rng.uniform(-1, 1)
            for direction, count in zip((-1, 1), reach, strict=True):
                part, names = self._onwards(motion, int(moment), direction * stride, count + 1, rng)
                joints[row, place::direction][: len(part)] = part
                labels[row, place::direction][: len(part)] = names
        # The frame on either side of a change may have either label.
        labels[:, 1:-1] |= labels[:, :-2] | labels[:, 2:]
        return joints, labels, flat

    def _onwards(
        self, motion: Motion, moment: int, stride: float, count: int, rng: np.random.Generator
    ) -> tuple[Joints, Labels]:
        """Up to `count` frames from `moment`, carried on past the motion's end where that can be."""
        last, direction = len(motion) - 1, 1 if stride > 0 else -1
        frames = (moment + stride * np.arange(count) + 0.5).astype(int)
        if motion.flat and motion.topic in _REVERSIBLE and rng.random() < 0.8:
            frames = last - np.abs(frames % (2 * last) - last)
        frames = frames[(frames >= 0) & (frames <= last)]
        joints, labels = motion.joints[frames], motion.labels[frames]
        while len(joints) < count and not motion.flat:
            state = _state(joints[-1], labels[-1])
            if not (candidates := self._starting.get((direction, state))):
                break
            first = 0 if direction > 0 else -1
            again = (
                rng.random() < 0.4 and _state(motion.joints[first], motion.labels[first]) == state
            )
            motion = motion if again else candidates[int(rng.random() * len(candidates))]
            frames = np.arange(0, len(motion), abs(stride))[: count - len(joints)].astype(int)
            more = motion.joints[::direction][frames]
            more = turned(more, heading(more[0]) - heading(joints[-1]))
            more[..., :3] += joints[-1, ANKLES, :3].mean(0) - more[0, ANKLES, :3].mean(0)
            more[: len(_FADE), :, :3] += (joints[-1] - more[0])[:, :3] * _FADE[: len(more)]
            joints = np.concatenate([joints, more])
            labels = np.concatenate([labels, motion.labels[::direction][frames]])
        return joints, labels


def _shows_topic(motion: Motion) -> NDArray[np.bool_]:
    if motion.topic not in CLASSES:
        return np.ones(len(motion), bool)
    exact = motion.labels == bits(motion.topic)
    if motion.topic == "lie" or not exact.any():
        return (motion.labels & bits(motion.topic)) > 0
    return exact


def _state(pose: Joints, label: int) -> str | None:
    """Whether a (15, 4) pose is one that other motions can be joined to."""
    floor = max(pose[ANKLES[0], 1], pose[ANKLES[1], 1])
    if label & bits("stand") and floor - pose[NECK, 1] > 1.2:
        return "stand"
    return "sit" if label & bits("sit") and 0.3 < floor - pose[PELVIS, 1] < 0.68 else None
