"""Actions of the arms and legs, and movements that are none of the classes."""

from typing import Any

import numpy as np

from pose.cartoon.rig import FOREARM, HALF_SHOULDERS, SLOTS, UPPER_ARM, Angles, posture
from stgcn_app.training.rehearsal.synthetic.script import Script


def _settle(s: Script, seated: float) -> tuple[Angles, str]:
    """Begin at rest, on a chair with the chance `seated`."""
    label = "sit" if s.chance(seated) else "stand"
    s.now = s.on_chair() if label == "sit" else s.standing("hanging hanging hanging lap hips")
    s.to(s.u(0.2, 1.5), label)
    return s.now, label


def _repeat(s: Script, label: str, frames: Angles, rest: tuple[Angles, str]) -> None:
    s.to(s.u(0.3, 0.7), label, frames[0])
    s.play(frames, label)
    s.to(s.u(0.4, 0.8), f"{label}|{rest[1]}", rest[0])
    s.to(s.u(0.2, 1.5), rest[1])


def wave(s: Script) -> None:
    u, rest = s.u, _settle(s, 0.3)
    sweeping = s.chance(0.4)  # the whole arm, as to someone far away
    angles, phase = s.cycle(u(1.2, 6), u(0.8, 2.2) if sweeping else u(0.33, 0.9))
    swing, zero = np.sin(phase), 0 * phase
    if sweeping:
        low, high = u(35, 115), u(140, 172)
        upper = low + (high - low) * (0.5 + 0.5 * swing)
        lower = upper + u(0, 30) + u(0, 45) * (0.5 + 0.5 * swing)
        arm = np.c_[zero + u(-20, 10), upper, zero + u(-20, 5), lower]
    else:
        out = s.pick([u(15, 60), u(50, 140)])
        lower = u(150, 185) + u(10, 38) * swing
        forward = u(10, 55) * (1 if out < 80 else -0.4)
        arm = np.c_[zero + forward, out + u(0, 10) * swing, zero - u(0, 30), lower]
    which = "arms" if s.chance(0.4 if sweeping else 0.12) else f"{s.sides()[0]}_arm"
    _repeat(s, "wave", posture(angles, **{which: arm}), rest)


def clap(s: Script) -> None:
    u, rest = s.u, _settle(s, 0.3)
    wide = s.chance(0.25)
    angles, phase = s.cycle(u(1.2, 5), u(0.6, 1.3) if wide else u(0.25, 0.6))
    opened, zero = np.abs(np.sin(phase / 2)) ** u(1, 2), 0 * phase
    forward, out = s.pick([u(5, 45), u(5, 45), u(30, 80), u(5, 150)]), u(-5, 16)
    gap = (0.045 - HALF_SHOULDERS - UPPER_ARM * np.sin(np.radians(out))) / FOREARM
    lower = np.degrees(np.arcsin(gap)) + (u(55, 110) if wide else u(18, 55)) * opened
    upper = out + (u(15, 55) if wide else u(0, 10)) * opened
    arms = np.c_[zero + forward, upper, zero + max(u(85, 145), forward + 20), lower]
    _repeat(s, "clap", posture(angles, arms=arms), rest)


def _fighting_stance(s: Script) -> Angles:
    lead, rear = s.sides()
    crouch = s.pick([0, s.u(0, 22)])
    legs = {
        f"{lead}_leg": (s.u(10, 30) + crouch, s.u(3, 18), s.u(-12, 5), 6),
        f"{rear}_leg": (s.u(-12, 8) + crouch, s.u(3, 18), s.u(-30, -12) - crouch / 2, 6),
    }
    twist = s.u(0, 35) * (1 if lead == "left" else -1)
    arms = s.arm("guard guard guard guard chest holding")
    return posture(lean=s.u(0, 18) + crouch / 2, nod=s.u(5, 25), twist=twist, arms=arms, **legs)


def punch(s: Script) -> None:
    u, (rest, resting) = s.u, _settle(s, 0.08)
    guard = _fighting_stance(s) if resting == "stand" else posture(rest, arms=s.arm("guard"))
    pace, hooks, side = u(0.13, 0.36), s.pick([0, 0.3, 0.7]), s.sides()[0]
    s.to(u(0.3, 0.6), f"punch|{resting}", guard)
    for _ in range(s.rng.integers(1, 12)):
        side = ("left" if side == "right" else "right") if s.chance(0.7) else side
        twist, height = u(10, 50) * (1 if side == "left" else -1), u(78, 108) + s["lean"]
        arm = (height - u(0, 12), abs(twist) * 0.6 - 8, height + 4, abs(twist) * 0.6 - 14)
        if s.chance(hooks):
            wound, arm = s.pick(
                [((40, 60, 100, 10), (85, 25, 105, -55)), ((-5, 12, 85, 0), (70, 0, 155, -8))]
            )
            s.to(pace * 0.7, "punch", guard, twist=-twist / 3, **{f"{side}_arm": wound})
        s.to(pace, "punch", guard, twist=twist, lean=s["lean"] + u(0, 5), **{f"{side}_arm": arm})
        if s.chance(0.75):
            s.to(pace * u(1, 1.5), "punch", guard, tilt=u(-7, 7), ahead=s["ahead"] + u(-0.08, 0.1))
            s.pause(s.pick([0, u(0, 0.4), u(0, 1.1)]), "punch", resting)
    s.to(u(0.4, 0.8), f"punch|{resting}", rest)
    s.to(u(0.2, 1), resting)


def kick(s: Script) -> None:
    u, (rest, _) = s.u, _settle(s, 0)
    ready = _fighting_stance(s) if s.chance(0.5) else rest
    s.to(0.4, "stand|kick", ready)
    for _ in range(s.rng.integers(1, 4)):
        side, pace, height = s.sides()[0], u(0.16, 0.36), u(45, 115)
        away = (1 if side == "right" else -1) * height * u(0.15, 0.45)
        trunk: Any
        chamber, strike, trunk = s.pick(
            [
                ((height * 0.85, 3, -20, 0), (height, 2, height - 5, 0), {"lean": -height * 0.15}),
                ((-22, 4, -85, 0), (height * 0.65, 0, height * 0.6, -5), {"lean": -8}),
                (
                    (55, height * 0.45, -30, 10),
                    (15, height * 0.85, 10, height * 0.85),
                    {"tilt": away},
                ),
            ]
        )
        arms = s.arms("guard spread hanging holding")
        s.to(pace * 1.3, "kick", ready, **{f"{side}_leg": chamber})
        s.to(pace * 0.8, "kick", ready, **{f"{side}_leg": strike}, **trunk, **arms)
        s.to(pace, "kick", None, **{f"{side}_leg": (height * 0.5, strike[1] / 2, -10, 0)})
        s.to(pace * 1.4, "kick", ready)
        s.pause(u(0, 1.5), "kick", "stand")
    s.to(u(0.4, 1.2), "stand", rest)


def _toss(s: Script) -> None:
    """From the elbow, as with a dart or a ball of paper; the trunk stays still."""
    u, (rest, resting) = s.u, _settle(s, 0.12)
    arm, pace = f"{s.sides()[0]}_arm", u(0.7, 1.3)
    for _ in range(s.pick([1, 1, 2])):
        raised, out, release = u(60, 150), u(5, 35), u(70, 130)
        if s.chance(0.4):  # the arm comes up nearly straight
            s.to(0.5 * pace, "throw", rest, **{arm: (raised * 0.7, out, raised * u(0.8, 1.2), 0)})
        cocked = {arm: (raised, out, raised + u(70, 135), u(-15, 10))}
        s.to(u(0.4, 0.9) * pace, "throw", rest, **cocked)
        s.to(u(0, 0.4), "throw")
        thrown = {arm: (release, out / 2, release + u(0, 15), 0)}
        s.to(u(0.18, 0.45) * pace, "throw", rush=True, lean=s["lean"] + u(0, 7), **thrown)
        s.to(u(0.6, 1) * pace, "throw", rest)
        s.to(u(0.3, 1.5), resting)


def throw(s: Script) -> None:
    if s.chance(0.45):
        _toss(s)
        return
    u, (rest, resting) = s.u, _settle(s, 0.06)
    side, other = s.sides()
    arm, twist, pace = f"{side}_arm", u(15, 70) * (1 if side == "left" else -1), u(0.8, 1.4)
    stride = {f"{other}_leg": (u(12, 40), 5, u(-5, 12), 3), f"{side}_leg": (-12, 5, -28, 3)}
    stride = stride if resting == "stand" and s.chance(0.65) else {}
    for _ in range(s.pick([1, 1, 2])):
        wound = s.pick([(-30, u(70, 105), u(185, 235), 15), (u(105, 150), 28, u(210, 260), 0)])
        aim = {f"{other}_arm": s.arm("forward hanging holding")}
        s.to(
            0.65 * pace,
            "throw",
            rest,
            twist=-twist,
            lean=u(-14, 2),
            **{arm: wound},
            **aim,
            **stride,
        )
        s.to(u(0, 0.3), "throw")
        s.to(
            0.17 * pace,
            "throw",
            rush=True,
            twist=twist / 3,
            lean=8,
            **{arm: (u(105, 135), 20, 130, 5)},
        )
        after = {arm: (u(25, 75), -12, u(25, 75), -25), f"{other}_arm": s.arm("hanging holding")}
        s.to(0.25 * pace, "throw", None, twist=twist * 0.7, lean=u(8, 40), **after)
        s.to(0.6 * pace, "throw", rest)
        s.to(u(0.3, 1.5), resting)


def other(s: Script) -> None:
    """Large, deliberate movements between random postures, in any position."""
    u = s.u
    place = s.pick(("stand stand stand stand stand sit back back fours plank").split())
    s.now = {
        "stand": s.now,
        "sit": s.on_chair(),
        "back": s.lying("back"),
        "fours": posture(lean=u(70, 88), legs=(u(-5, 30), 4, -90, 0), arms=(80, 8, 82, 0)),
        "plank": posture(
            lean=u(70, 84), legs=(-72, 2, -76, 2), arms=s.pick([(74, 8, 76, 0), (82, 8, 170, -8)])
        ),
    }[place]
    base, pace = s.now, u(0.4, 1.5)
    if place in ("fours", "plank") and s.chance(0.5):
        s.to(u(5, 7), "unknown")
        return

    def arm() -> tuple[float, ...]:
        forward, out = s.pick([(u(-30, 175), u(-15, 30)), (u(-10, 40), u(20, 110))])
        return forward, out, forward + s.pick([u(0, 20), u(0, 140)]), out + u(-40, 20)

    def changed() -> Angles:
        side = s.sides()[0]
        leg = base[SLOTS[f"{side}_leg"]] + np.array([1, 0, u(-0.5, 1), 0]) * u(35, 90)
        options: list[dict[str, Any]] = [{"arms": arm()}, {"arms": arm()}, {f"{side}_arm": arm()}]
        if place in ("fours", "plank"):
            options = [
                {f"{side}_leg": leg},
                {f"{side}_leg": (-95, 4, -100, 0), f"{side}_arm": arm()},
            ]
        elif place == "back":
            bridge = {"lean": -115, "legs": (105, 5, 5, 0)}
            options += [{"legs": leg}, {f"{side}_leg": leg}, bridge]
        else:
            options += [
                {"left_arm": arm(), "right_arm": arm(), "twist": u(-40, 40), "tilt": u(-15, 15)}
            ]
            options += [{"tilt": s.pick([-1, 1]) * u(22, 45), f"{side}_arm": arm()}]
        return posture(base, **s.pick(options))

    repeated = [changed() for _ in range(s.pick([1, 2, 3]))] + [base] * s.chance(0.75)
    if place in ("stand", "sit"):
        s.to(u(0.2, 1), place)
    for index in range(int(u(3, 8) / pace)):
        s.to(
            pace * u(0.85, 1.15),
            "unknown",
            repeated[index % len(repeated)] if len(repeated) > 1 else changed(),
        )
