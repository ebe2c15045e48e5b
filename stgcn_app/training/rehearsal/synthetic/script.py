"""Keyframe animation of the rig, and the postures that many actions share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from pose.cartoon.rig import SLOTS, Angles, animate, posture
from stgcn_app.training.rehearsal.motion import RATE, Motion, bits

ARMS = {
    "hanging": (0, 8, 12, 5),
    "hips": (-15, 35, 35, -35),
    "crossed": (20, 8, 95, -70),
    "behind": (-20, 10, -25, -40),
    "holding": (10, 8, 95, -25),
    "chest": (30, 10, 145, -35),
    "ear": (35, 15, 165, -20),
    "lap": (15, 8, 60, -15),
    "desk": (30, 14, 92, -15),
    "propped": (-25, 18, -15, 12),
    "forward": (85, 5, 88, 0),
    "head": (-20, 118, 0, 250),
    "mouth": (45, 12, 175, -32),
    "barbell": (-20, 48, 172, 12),
    "rack": (65, 15, 215, -5),
    "overhead": (170, 15, 175, 10),
    "spread": (0, 65, 10, 70),
    "guard": (25, 10, 152, -12),
    "drinking": (70, 30, 190, -40),
    "reading": (22, 10, 125, -20),
    "reaching": (55, 15, 70, 5),
}
_BUSY = "holding crossed ear mouth chest drinking reading reaching"
AT_EASE = f"hanging hanging hanging hanging hanging hanging hips behind lap {_BUSY}"
SEATED = f"lap lap lap desk desk desk holding reading hanging propped {_BUSY}"


class Script:
    """A performance in the making: each call appends frames, with the labels that are right."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.u = rng, rng.uniform
        self.anchor: str | None = None
        self.now = self.standing()
        self._angles: list[Angles] = []
        self._labels: list[int] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick[Choice](self, options: Sequence[Choice]) -> Choice:
        return options[int(self.rng.integers(len(options)))]

    def sides(self) -> tuple[str, str]:
        return self.pick([("left", "right"), ("right", "left")])

    def arm(self, styles: str) -> NDArray[np.float64]:
        return ARMS[self.pick(styles.split())] + self.rng.normal(0, (6, 4, 8, 6))

    def arms(self, styles: str) -> dict[str, Any]:
        if self.chance(0.7):
            return {"arms": self.arm(styles)}
        return {"left_arm": self.arm(styles), "right_arm": self.arm(styles)}

    def standing(self, arms: str = AT_EASE) -> Angles:
        u, apart = self.u, self.u(-1, 9)
        pose = posture(lean=u(-4, 9), nod=u(-5, 25), legs=(3, apart, -3, apart), **self.arms(arms))
        if self.chance(0.25):
            pose = posture(pose, **{f"{self.sides()[0]}_leg": (u(-8, 18), u(-5, 12), u(-20, 8), 3)})
        return pose

    def on_chair(self) -> Angles:
        u = self.u
        legs = np.array([u(65, 98), u(-3, 25), u(-28, 30), u(-10, 8)])
        pose = posture(lean=u(-22, 32), nod=u(-5, 35), legs=legs, **self.arms(SEATED))
        if self.chance(0.25):  # one leg crossed, or drawn up
            other = self.pick(
                [(105, -15, 20, -20), (95, 35, 60, -70), (legs[0], 10, u(-40, 55), 0)]
            )
            pose = posture(pose, **{f"{self.sides()[0]}_leg": other})
        return pose

    def on_floor(self) -> Angles:
        u = self.u
        shapes = [(92, u(0, 25), 88, u(0, 25)), (u(115, 145), u(0, 25), u(25, 55), 0)]
        shapes += [(u(92, 110), u(35, 55), -80, u(-80, -55))] * 2  # cross-legged
        pose = posture(lean=u(-25, 28), nod=u(0, 35), legs=self.pick(shapes), **self.arms(SEATED))
        return posture(pose, left_leg=self.pick(shapes)) if self.chance(0.3) else pose

    def lying(self, way: str) -> Angles:
        """On the `back`, `front` or `side`."""
        u, parts = self.u, self.arms("hanging hanging lap crossed head spread overhead chest")
        for side in ("left", "right"):
            if side == "left" or self.chance(0.4):
                bent, out = self.pick([u(0, 10), u(0, 55)]), u(-2, 18)
            parts[f"{side}_leg"] = {
                "back": (90 + bent, out, 90 - bent, out / 2),
                "front": (-90, out + bent / 2, -90 - bent * u(0, 1), out / 2),
                "side": (10 + 1.3 * bent, 0, -bent, 0),
            }[way]
        if way == "side":
            parts |= self.arms("lap desk chest forward holding ear")
            tip = self.pick([-1, 1]) * u(80, 95)
            return posture(tip=tip, lean=u(0, 30), tilt=-tip * u(0, 0.2), twist=u(-30, 30), **parts)
        lean = u(-92, -76) if way == "back" else u(80, 92)
        return posture(lean=lean, nod=u(-10, 25), twist=u(-20, 20), **parts)

    def to(
        self, seconds: float, label: str, pose: Angles | None = None, /, **parts: Any
    ) -> None:  # fmt: skip
        """Move to `pose` with `parts` changed, easing in and out; with `rush=True`, speeding up."""
        rush = parts.pop("rush", False)
        target = self.now if pose is None else posture(pose, turn=self["turn"], ahead=self["ahead"])
        share = np.linspace(0, 1, max(1, round(seconds * RATE)) + 1)[1:, None]
        share = share**1.5 if rush else 0.25 * share + 0.75 * share**2 * (3 - 2 * share)
        self.play(self.now + (posture(target, **parts) - self.now) * share, label)

    def pause(self, seconds: float, action: str, rest: str) -> None:
        """A wait between repetitions, which belongs to the action unless it is long."""
        self.to(seconds, action if seconds < 1.2 else f"{action}|{rest}")

    def play(self, angles: Angles, label: str) -> None:
        self._angles.append(angles)
        self._labels += [bits(label)] * len(angles)
        self.now = angles[-1]

    def cycle(self, seconds: float, period: float) -> tuple[Angles, NDArray[np.float64]]:
        """The present posture repeated, and a slightly uneven phase in radians for each frame."""
        frames = round(seconds * RATE)
        pace = 1 + self.wander(frames, 1, 0.7)[:, 0] * 0.05
        return np.tile(self.now, (frames, 1)), pace.cumsum() * 2 * np.pi / period / RATE

    def wander(self, frames: int, count: int, seconds: float) -> NDArray[np.float64]:
        """(frames, count) smooth noise with a spread of 1."""
        knots = self.rng.normal(0, 1, (int(frames / RATE / seconds) + 2, count))
        index, share = np.divmod(np.arange(frames) / RATE / seconds, 1)
        eased, at = (share**2 * (3 - 2 * share))[:, None], index.astype(int)
        return knots[at] * (1 - eased) + knots[at + 1] * eased

    def __getitem__(self, slot: str) -> float:
        return float(self.now[SLOTS[slot][0]])

    def motion(self, topic: str) -> Motion:
        """The finished performance, with the unsteadiness and lopsidedness of a real one."""
        angles = gaussian_filter1d(np.concatenate(self._angles), 0.8, axis=0, mode="nearest")
        looseness = np.r_[1, 0.6, 1.5, 2, 0.2, 1.5, 0, 0, [1.5, 1, 2, 1.5] * 2, [0.5] * 8]
        unsteady = self.wander(len(angles), 24, self.u(0.5, 2)) * self.u(0.2, 2.2)
        angles += looseness * (unsteady + self.rng.normal(0, 1.8, 24))
        joints = animate(angles, self.anchor)
        joints = np.concatenate([joints, np.ones_like(joints[..., :1])], -1)
        return Motion(joints, np.array(self._labels, np.int32), topic, "synthetic")
