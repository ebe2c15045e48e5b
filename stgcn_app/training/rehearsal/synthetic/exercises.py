"""Exercises, each with its common variants, done for a few repetitions."""

import numpy as np

from pose.cartoon.rig import FOREARM, SLOTS, UPPER_ARM, posture
from stgcn_app.training.rehearsal.motion import RATE
from stgcn_app.training.rehearsal.synthetic.script import Script


def squat(s: Script) -> None:
    u = s.u
    style = s.pick(
        (
            "hanging forward forward chest chest barbell barbell barbell rack head hips crossed "
            "overhead holding"
        ).split()
    )
    arms, apart = s.arm(style), u(2, 15)
    swung = style in ("forward", "chest") and s.chance(0.5)
    top = posture(
        lean=u(-2, 12), legs=(4, apart, -3, apart), arms=s.arm("hanging") if swung else arms
    )
    depth, lean, shin, out = u(55, 115), u(12, 55), u(-42, -15), apart + u(0, 25)
    if style in ("hanging", "forward", "overhead"):
        arms = arms + np.array([lean, 0, lean, 0]) * u(0.6, 1)
    pace, leaping = s.pick([u(0.45, 1.1), u(0.8, 1.6), u(1, 2.8)]), s.chance(0.06)
    s.now = top
    s.to(u(0.3, 2), "stand|squat" if style in ("barbell", "rack", "overhead") else "stand")
    for _ in range(s.rng.integers(1, 5)):
        s.to(pace * u(0.9, 1.3), "squat", lean=lean, arms=arms, nod=-lean / 3,
             legs=(depth + u(-6, 6), out, shin, u(-4, 6)))  # fmt: skip
        s.to(s.pick([0, u(0, 0.4), u(0, 1), u(0, 2.2)]), "squat")
        s.to(pace * u(0.7, 1.1), "squat", top)
        if leaping:
            s.to(0.2, "squat|jump", lift=0.2)
            s.to(0.2, "squat|jump", lift=0, rush=True)
        else:
            s.pause(s.pick([0, u(0, 0.7), u(0, 2)]), "squat", "stand")
    s.to(u(0.1, 1), "stand|squat")


def lunge(s: Script) -> None:
    u = s.u
    s.now = top = s.standing("hanging hanging hips hips chest barbell head holding")
    variant = s.pick(("forward forward forward back back split split raised walking side").split())
    raised, variant = variant == "raised", variant.replace("raised", "split")  # on a bench
    front, rear = (f"{side}_leg" for side in s.sides())
    pace, alternating = u(0.5, 1.5), variant == "walking" or (variant != "split" and s.chance(0.7))
    if variant != "split":
        s.to(u(0.3, 1.5), "stand")
    for repetition in range(s.rng.integers(1, 5)):
        apart = {front: (u(22, 38), 3, u(5, 20), 2), rear: (u(-26, -14), 3, u(-48, -28), 2)}
        low: dict[str, tuple[float, ...]] = {
            front: (u(62, 95), u(0, 10), u(-22, 10), 0),
            rear: (u(-32, 6), 3, u(-102, -65), 0),
        }
        lifted = {front: (u(25, 55), 3, u(-25, 5), 2)}
        if raised:
            apart[rear], low[rear] = (-15, 3, u(-100, -80), 2), (u(-30, -5), 3, u(-150, -115), 0)
        elif variant == "back":
            lifted = {rear: (-5, 3, -55, 2), front: (12, 3, -10, 2)}
        elif variant == "side":
            apart = {front: (15, 25, -10, 15), rear: (0, 24, 0, 24)}
            low = {front: (u(55, 88), 25, -28, 3), rear: (20, u(42, 55), 5, u(42, 55))}
            lifted = {front: (25, 15, -15, 10)}
        if variant != "split":
            s.to(pace * 0.35, "lunge", posture(top, **lifted))
        elif not repetition:
            s.now = posture(top, **apart)
        s.to(pace * 0.35, "lunge", posture(top, **apart))
        lean = u(15, 45) if variant == "side" or raised else u(-3, 25)
        s.to(pace * u(0.6, 1), "lunge", posture(top, lean=lean, **low))
        s.to(s.pick([0, u(0, 0.4), u(0, 1.3)]), "lunge")
        s.to(pace * u(0.5, 0.9), "lunge", posture(top, **apart))
        if variant != "split":
            swing = {rear: (10, 3, -55, 2)} if variant == "walking" else lifted
            s.to(pace * 0.35, "lunge", posture(top, **swing))
            s.to(pace * 0.35, "lunge", top)
        s.pause(s.pick([0, u(0, 1.3)]), "lunge", "stand")
        if alternating:
            front, rear = rear, front


def push_up(s: Script) -> None:
    u = s.u
    kneeling = s.chance(0.25)
    s.anchor = "*_knee" if kneeling else "*_ankle"
    slope = s.pick([0, 0, 0, 0, 0, u(-28, 14)])  # hands or feet on a bench
    high, low = (u(54, 62), u(72, 86)) if kneeling else (u(66, 74) + slope, u(78, 91) + slope)
    flare, pike, shin, wide = u(10, 70), u(-5, 14), u(-150, -90), u(2, 20)

    def plank(angle: float, arms: tuple[float, ...]) -> np.ndarray:
        legs = (pike - angle, 2, shin if kneeling else pike - angle - 4, 2)
        return posture(lean=angle + pike, legs=legs, arms=arms, nod=u(-25, 15))

    s.now = top = plank(high, (high + pike + u(-8, 8), wide, high + pike + 5, wide / 2))
    pace = s.pick([u(0.35, 0.9), u(0.7, 1.8)])
    explosive = pace < 0.6 and s.chance(0.4)
    s.to(u(0.1, 1), "push_up|unknown")
    for _ in range(s.rng.integers(2, 6)):
        bottom = plank(low, (u(-20, 15), flare, low + u(0, 25), u(-12, 3)))
        s.to(pace * u(0.9, 1.2), "push_up", bottom)
        s.to(s.pick([0, u(0, 0.6)]), "push_up")
        s.to(pace * u(0.8, 1.1), "push_up", top)
        if explosive:  # the hands leave the floor
            s.to(0.15, "push_up", lean=top[0] - 8, lift=u(0, 0.2), arms=s.arm("desk chest forward"))
            s.to(0.15, "push_up", top)
        s.pause(s.pick([0, u(0, 0.6), u(0, 1.5)]), "push_up", "unknown")


def _tuck(s: Script) -> None:
    """Balanced on the seat, chest and knees come together."""
    u, pace = s.u, s.u(0.5, 1.5)
    arms, lean, thigh = s.arm("propped propped forward lap chest"), u(-72, -42), u(95, 120)
    s.now = opened = posture(lean=lean, nod=u(15, 40), legs=(thigh, 2, u(85, 105), 0), arms=arms)
    closed = posture(opened, lean=lean + u(15, 40), legs=(thigh + u(25, 45), 3, u(55, 110), 0))
    for _ in range(s.rng.integers(3, 7)):
        for pose in (closed, opened):
            s.to(pace * u(0.9, 1.2), "sit_up", pose)
            s.to(s.pick([0, u(0, 0.4)]), "sit_up")


def sit_up(s: Script) -> None:
    u = s.u
    s.anchor = "pelvis"
    if s.chance(0.15):
        _tuck(s)
        return
    bent, out = u(28, 58), u(0, 14)
    legs = s.pick(
        [*[(90 + bent, out, 85 - bent, 2)] * 6, (92, 3, 90, 3), (u(150, 180), 4, u(75, 110), 0)]
    )
    style = s.pick(("head head head chest chest crossed lap overhead ear").split())
    s.now = down = posture(lean=u(-92, -80), nod=u(0, 20), legs=legs, arms=s.arm(style))
    height = s.pick([u(-68, -45), u(-35, 22), u(-20, 22)])  # a crunch, or all the way
    arms = s.arm({"lap": "forward lap", "overhead": "forward overhead"}.get(style, style))
    pace, twist = u(0.5, 1.7), s.pick([0, 0, 0, u(20, 45)])
    raised = s.pick([*[legs] * 5, (u(125, 165), 3, u(70, 135), 0)])  # in a V-up the legs rise too
    s.to(u(0.2, 1.5), "lie")
    for _ in range(s.rng.integers(2, 6)):
        twist = -twist
        s.to(
            pace,
            "sit_up",
            lean=height + u(-5, 5),
            nod=u(10, 40),
            arms=arms,
            legs=raised,
            twist=twist,
        )
        s.to(s.pick([0, u(0, 0.7)]), "sit_up")
        s.to(pace * u(0.9, 1.3), "sit_up", down)
        s.pause(s.pick([0, u(0, 0.6), u(0, 1.6)]), "sit_up", "lie")


def pull_up(s: Script) -> None:
    u = s.u
    s.anchor = "*_wrist"
    wide = s.chance(0.65)
    grip = u(0.08, 0.25) if wide else u(-0.03, 0.08)  # metres outside the shoulders
    knees = s.pick([u(0, 20), u(40, 100)])
    s.now = posture(legs=(u(-5, 20), u(-2, 4), 5 - knees, u(-6, 2)), nod=u(-20, 5))
    low, high, swing = u(140, 165), u(15, 65), u(0, 30)
    period = u(1.4, 4.5)
    angles, phase = s.cycle(u(5, 10), period)
    rise = (0.5 - u(0.5, 0.7) * np.cos(phase)).clip(0, 1)
    elbow = low + (high - low) * rise
    upper = np.c_[25 * rise, elbow] if wide else np.c_[elbow + 10, 8 + 8 * rise]
    inward = (grip - UPPER_ARM * np.sin(np.radians(upper[:, 1]))) / FOREARM
    forearm = np.c_[175 - u(5, 25) * rise, np.degrees(np.arcsin(inward.clip(-1, 1)))]
    angles = posture(angles, arms=np.c_[upper, forearm], lean=-u(0, 20) * rise)
    for leg in ("left_leg", "right_leg"):
        angles[:, SLOTS[leg][::2]] += swing * rise[:, None]
    s.play(angles, "pull_up")


def jumping_jack(s: Script) -> None:
    u = s.u
    s.now = rest = s.standing("hanging")
    s.to(u(0.2, 1.2), "stand")
    period = u(0.75, 1.5)
    angles, phase = s.cycle(period * s.rng.integers(2, 8), period)
    opened, bounce = 0.5 - 0.5 * np.cos(phase), np.sin(phase) ** 2
    arm = u(8, 20) + u(105, 160) * opened
    apart, knee = 1 + u(10, 24) * (1.4 * opened - 0.2).clip(0, 1), u(5, 22) * (1 - bounce)
    arms = np.c_[0 * arm + u(-12, 12), arm, 0 * arm, arm + u(0, 50) * opened]
    legs = np.c_[knee, apart, -knee, apart * 0.85]
    s.play(posture(angles, arms=arms, legs=legs, lift=u(0.02, 0.13) * bounce), "jumping_jack")
    s.to(0.3, "jumping_jack|stand", rest)
    s.to(u(0.2, 1), "stand")


def jump_rope(s: Script) -> None:
    u = s.u
    grip = np.array([u(-15, 8), u(10, 26), u(40, 85), u(25, 60)])
    s.now = posture(s.standing(), arms=grip, legs=(4, 1, -4, 0))
    s.to(u(0.1, 0.8), "stand|jump_rope")
    angles, phase = s.cycle(u(4, 8), u(0.36, 0.7))
    circle = np.c_[0.25 * np.sin(phase), 0.2 * np.cos(phase), np.sin(phase), 0.7 * np.cos(phase)]
    knee, skipping = u(6, 22) * (1 + np.sin(phase).clip(max=0) ** 2), s.pick([0, 0, u(25, 65)])
    legs = {
        f"{side}_leg": np.c_[knee + 0.4 * up, 0 * up + 1, -knee - up, 0 * up]
        for side, sign in (("left", 1), ("right", -1))
        for up in [skipping * (sign * np.sin(phase / 2)).clip(0)]
    }
    lift = u(0.04, 0.16) * np.sin(phase).clip(0)
    s.play(posture(angles, arms=grip + u(8, 28) * circle, lift=lift, **legs), "jump_rope")


def _hop_along(s: Script) -> None:
    """Feet together: they trail after the push, and swing ahead to land."""
    u = s.u
    s.anchor = "pelvis"
    angles, phase = s.cycle(u(3, 6), period := u(0.42, 0.8))
    air, ground = np.sin(phase).clip(0), (-np.sin(phase)).clip(0)
    swing, zero = -np.cos(phase) * u(8, 24), 0 * phase
    thigh = u(8, 22) + u(10, 28) * ground + swing
    shin = -u(5, 15) - u(10, 22) * ground - u(0, 25) * air + swing * u(0.6, 1.3)
    upper = u(-8, 12) + u(0, 28) * np.sin(phase + u(-1, 1))
    arms = np.c_[upper, zero + 8, upper + s.pick([u(5, 35), u(30, 100)]), zero]
    stagger = np.array([u(-6, 6), 0, u(-6, 6), 0])
    legs = np.c_[thigh, zero + 1, shin, zero]
    hops = posture(angles, arms=arms, left_leg=legs + stagger, right_leg=legs - stagger)
    ahead = (0.6 + air).cumsum() / RATE * u(0.3, 0.95) / period
    lean = u(0, 14) + u(0, 14) * ground
    s.play(posture(hops, lift=u(0.05, 0.2) * air, lean=lean, ahead=ahead), "jump")


def jump(s: Script) -> None:
    u = s.u
    if s.chance(0.25):
        _hop_along(s)
        return
    s.now = rest = s.standing("hanging")
    s.anchor = "*_ankle"
    hopping = s.chance(0.6)
    height, dip = (u(0.07, 0.28), u(15, 45)) if hopping else (u(0.15, 0.5), u(35, 72))
    distance = s.pick([0, u(0.25, 0.8) if hopping else u(0.3, 1.5)])
    airborne = s.arm(
        "hanging hanging hanging lap holding" if hopping else "overhead forward hanging chest"
    )
    crouched = s.pick(
        [s.arm("hanging"), np.array([-30, 10, -10, 8]), airborne * (airborne[0] < 40)]
    )
    tuck, flight = s.pick([5, 5, u(10, 70)]) * (0.4 if hopping else 1), (2 * height / 9.8) ** 0.5
    crouch = posture(rest, lean=dip * u(0.2, 0.7), legs=(dip, 3, -0.65 * dip, 1), arms=crouched)
    s.to(u(0.2, 1.5), "stand")
    for repetition in range(s.rng.integers(4, 11) if hopping else s.rng.integers(1, 4)):
        if not (hopping and repetition):
            s.to(u(0.3, 0.6), "jump", crouch)
        push, start = 0.06 + dip / 400, s["ahead"]
        s.to(
            push,
            "jump",
            rest,
            rush=True,
            arms=airborne,
            lean=dip * 0.15,
            ahead=start + distance * 0.1,
        )
        angles, phase = s.cycle(2 * flight, 2 * flight)
        share = np.linspace(0, 1, len(phase))
        arc = 4 * share * (1 - share)
        legs = np.c_[tuck * arc, 0 * arc + 2, -tuck * arc, 0 * arc]
        ahead = start + distance * (0.1 + 0.9 * share)
        s.play(posture(angles, lift=height * arc, legs=legs, ahead=ahead), "jump")
        s.to(push * 1.2, "jump", crouch)
        if not hopping:
            s.to(u(0.3, 0.6), "jump", rest)
            s.pause(u(0, 1.5), "jump", "stand")
    s.to(0.4, "jump|stand", rest)
    s.to(u(0.2, 1), "stand")
