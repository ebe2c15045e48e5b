"""Resting, getting about, changing posture, and falling."""

import numpy as np

from pose.cartoon.rig import SLOTS, Angles, posture
from stgcn_app.training.rehearsal.motion import RATE
from stgcn_app.training.rehearsal.synthetic.script import AT_EASE, SEATED, Script

_WAYS = ("back", "back", "front", "side", "side")


def _linger(s: Script, label: str, seconds: float, arms: str) -> None:
    """Stay put: still, or now and then moving the hands, shifting the trunk or turning round."""
    restless, lean, calm = s.chance(0.7), s["lean"], s.pick([0.8, 2.5])
    while seconds > 0:
        s.to(still := s.u(0.1, calm), label)
        seconds -= still + 0.8
        if not restless:
            continue
        side = s.sides()[0]
        one = {f"{side}_arm": s.arm(arms)}
        trunk = {"lean": lean + s.u(-8, 16), "twist": s.u(-30, 30), "tilt": s.u(-9, 9)}
        if label == "stand" and s.chance(0.2):
            _shift_feet(s, side)
        elif label == "sit" and s.chance(0.12):  # for something on the table or the floor
            before, reach = s.now, {f"{side}_arm": s.arm("reaching forward")}
            s.to(s.u(0.7, 1.4), label, None, **trunk | {"lean": lean + s.u(20, 55)}, **reach)
            s.to(s.u(0, 0.8), label)
            s.to(s.u(0.7, 1.4), label, before)
        else:
            s.to(s.u(0.5, 1.4), label, None, **s.pick([one, one, s.arms(arms), trunk]))


def _shift_feet(s: Script, side: str) -> None:
    leg, turn = f"{side}_leg", s.pick([0, s.u(-35, 35)])
    planted = s.now[SLOTS[leg]]
    lifted = (s.u(5, 20), s.u(0, 10), s.u(-25, -5), 3)
    s.to(s.u(0.3, 0.5), "stand|walk", None, turn=s["turn"] + turn, **{leg: lifted})
    s.to(s.u(0.3, 0.5), "stand|walk", None, turn=s["turn"] + turn, **{leg: planted})


def stand(s: Script) -> None:
    arms = s.pick([*[AT_EASE] * 9, "barbell"])
    s.now = s.standing(arms)
    _linger(s, "stand", s.u(4, 9), arms)


def sit(s: Script) -> None:
    s.now = s.on_chair() if s.chance(0.7) else s.on_floor()
    _linger(s, "sit", s.u(5, 9), SEATED)


def lie(s: Script) -> None:
    s.now = s.lying(s.pick(_WAYS))
    _linger(s, "lie", s.u(5, 9), "hanging lap crossed chest head")


def _gait(s: Script, label: str, seconds: float, starts: bool, stops: bool) -> None:
    u, running, on_spot = s.u, label == "run", s.chance(0.12)
    ambling = not running and s.chance(0.3)  # as about a room
    period = u(0.56, 0.82) if running else u(1.3, 2.3) if ambling else u(0.9, 1.5)
    angles, phase = s.cycle(seconds, period)
    times = np.arange(len(phase)) / RATE
    effort = np.minimum(times / 0.5 + (not starts), (seconds - times) / 0.5 + (not stops)).clip(
        0, 1
    )
    reach, bend = (u(20, 44), u(45, 95)) if running else (u(12, 27), u(30, 62))
    if ambling:
        reach, bend = u(6, 15), u(15, 42)
    swing, knee_lift = (u(15, 48) if running else u(3, 26)), u(25, 85)
    held = s.arm(f"{AT_EASE} barbell") if not running and s.chance(0.3 + ambling / 4) else None
    parts = {}
    for side, shift in (("left", 0), ("right", np.pi)):
        forward, zero = np.sin(phase + shift), 0 * phase
        thigh = reach * (forward + (0.4 if running else 0.3))
        knee = (25 if running else 7) + bend * np.cos(phase + shift + 0.35).clip(0) ** 1.6
        if on_spot:
            thigh = 6 + knee_lift * forward.clip(0)
            knee = 8 + (knee_lift * 0.7 + bend * 0.7) * forward.clip(0)
        parts[f"{side}_leg"] = np.c_[thigh, zero + 1, thigh - knee, zero - 1]
        upper = -swing * forward - (12 if running else 0)
        lower = upper * 1.25 + (u(80, 110) if running else u(8, 25))
        arm = np.c_[upper, zero + u(6, 16), lower, zero + (-15 if running else 4)]
        parts[f"{side}_arm"] = arm if held is None else held + zero[:, None]
    flight = u(0.02, 0.09) * np.sin(phase - 0.3) ** 2 * running
    moving = posture(angles, lean=u(2, 16) if running else u(-2, 9), lift=flight, **parts)
    moving = posture(moving, twist=np.sin(phase) * u(2, 12), tip=np.cos(phase) * u(0, 2))
    angles += (moving - angles) * effort[:, None]
    speed = 0 if on_spot else 3.3 * np.sin(np.radians(reach)) / period * (1.35 if running else 1)
    veer = s.wander(len(phase), 1, 1.5)[:, 0] * s.pick([0, 55 if ambling else 10, 55])
    s.anchor = "pelvis"
    ahead, turn = s["ahead"] + (speed * effort).cumsum() / RATE, s["turn"] + veer.cumsum() / RATE
    s.play(posture(angles, ahead=ahead, turn=turn), label)


def _travel(s: Script, label: str) -> None:
    starts, stops = s.chance(0.5), s.chance(0.5)
    if starts:
        s.to(s.u(0.2, 1.5), "stand")
    _gait(s, label, s.u(2, 7), starts, stops)
    if stops:
        s.to(s.u(0.2, 1.5), "stand")


def walk(s: Script) -> None:
    _travel(s, "walk")


def run(s: Script) -> None:
    _travel(s, "run")


def bend(s: Script) -> None:
    u, rest = s.u, s.now
    s.to(u(0.3, 1.5), "stand")
    for _ in range(s.pick([1, 1, 2, 3])):
        lean, thigh, pace = u(55, 125), s.pick([u(5, 22), u(15, 50)]), u(0.55, 1.6)
        reach = np.array([min(lean, 105) + u(-25, 15), 6, min(lean, 105) + u(-10, 20), 0])
        arms = s.pick([{"arms": reach}, {"arms": reach}, {f"{s.sides()[0]}_arm": reach}, {}])
        legs = (thigh, u(0, 10), 12 - thigh * u(0.3, 0.7), 3)
        s.to(pace, "bend", None, lean=lean + thigh / 4, legs=legs, twist=u(-20, 20), **arms)
        s.to(s.pick([0, u(0, 0.7), u(0.5, 3)]), "bend")
        s.to(pace * u(0.8, 1.2), "bend", rest)
        s.to(u(0.1, 1), "bend|stand")
    s.to(u(0.2, 1), "stand")


def _halfway(s: Script, seat: Angles) -> Angles:
    """Between standing and `seat`, with the weight over the feet."""
    thigh = min(seat[SLOTS["left_leg"][0]], 115) * s.u(0.65, 0.9)
    legs = (thigh, s.u(2, 15), -s.u(8, 25) - (thigh > 80) * 20, 0)
    return posture(lean=s.u(20, 52), legs=legs, **s.arms("lap lap hanging propped desk"))


def sit_down(s: Script) -> None:
    on_chair = s.chance(0.8)
    seat, pace = (s.on_chair(), s.u(0.5, 1.2)) if on_chair else (s.on_floor(), s.u(1.1, 1.9))
    s.to(s.u(0.3, 1.5), "stand")
    s.to(pace, "sit_down", _halfway(s, seat), turn=s.pick([0, 0, s.u(-70, 70)]))
    s.to(pace * s.u(0.7, 1.1), "sit_down", seat)
    _linger(s, "sit", s.u(2, 4), SEATED)


def stand_up(s: Script) -> None:
    on_chair = s.chance(0.75)
    s.now, pace = (s.on_chair(), s.u(0.45, 1.1)) if on_chair else (s.on_floor(), s.u(0.8, 1.7))
    seat = s.now
    if not on_chair and s.chance(0.5):
        s.now = s.lying("back")
        s.to(s.u(0.5, 2), "lie")
        s.to(pace * 1.3, "stand_up|unknown", seat)
        s.to(s.u(0, 1), "stand_up|sit")
    else:
        _linger(s, "sit", s.u(2, 4), SEATED)
    s.to(pace * s.u(0.7, 1.1), "stand_up", _halfway(s, seat))
    s.to(pace, "stand_up", s.standing("hanging hanging lap"))
    s.to(s.u(0.5, 2.5), "stand")


def lie_down(s: Script) -> None:
    """On purpose: the nearest thing to a fall that is none."""
    u, label = s.u, "lie|unknown"
    if s.chance(0.6):
        seat = s.on_chair() if s.chance(0.6) else s.on_floor()
        s.to(u(0.2, 1), "stand")
        s.to(u(0.7, 1.4), "sit_down", _halfway(s, seat))
        s.to(u(0.6, 1.2), "sit_down", seat)
        s.to(u(0.2, 2), "sit|sit_down")
        way = s.pick(["back", "side"])
        propped = (s.now + (flat := s.lying(way))) / 2
        s.to(u(0.8, 1.8), f"{label}|sit", posture(propped, arms=s.arm("propped")))
        s.to(u(0.8, 1.8), label, flat)
    else:  # by way of hands and knees
        s.to(u(0.2, 1), "stand")
        s.to(
            u(0.9, 1.6),
            "unknown|bend|squat",
            lean=u(35, 70),
            legs=(85, 8, -40, 0),
            arms=(55, 8, 60, 0),
        )
        s.to(u(0.7, 1.4), "unknown", lean=78, legs=(u(0, 25), 4, -90, 0), arms=(80, 8, 82, 0))
        s.to(u(0.1, 1), "unknown")
        s.to(u(1.2, 2.4), label, s.lying("front"))
    s.to(u(1.5, 3), "lie")


def _fall_out_of_bed(s: Script) -> None:
    s.now = posture(s.lying("side"), lift=s.u(0.4, 0.7), turn=0)
    s.anchor = "pelvis"
    s.to(s.u(0.5, 2.5), "lie")
    s.to(s.u(0.4, 1), "lie|fall", ahead=0.15, twist=s.u(-40, 40), **s.arms("forward desk"))
    landed = posture(s.lying("side"), tip=s["tip"], tilt=0)
    s.to(s.u(0.4, 0.9), "fall", landed, rush=True, ahead=s.u(0.4, 0.7))
    s.to(0.4, "fall")
    s.to(0.7, "fall|lie")
    s.to(s.u(0.5, 2), "lie")


def _crumple(s: Script) -> None:
    """Breaking the fall with a hand: down onto the seat or the knees, and on over at once."""
    u, way = s.u, s.pick(_WAYS)
    crouch = posture(lean=u(15, 60), tilt=u(-25, 25), legs=(u(70, 115), u(0, 30), u(-55, -15), 0))
    if way == "front":
        landed = posture(lean=u(45, 85), legs=(u(10, 60), 5, -90, 0), arms=(70, 15, 80, 0))
    else:
        landed = posture(s.on_floor(), lean=u(-35, 0), tilt=u(-25, 25), arms=s.arm("propped"))
    s.to(u(0.5, 1), "fall", crouch, rush=True, **s.arms("hanging propped reaching spread"))
    s.to(u(0.3, 0.6), "fall", landed)
    s.to(u(0.4, 1), "fall", s.lying(way))
    s.to(0.7, "fall|lie")
    s.to(u(0.5, 3), "lie")


def fall(s: Script) -> None:
    u, way, start = s.u, s.pick(_WAYS), s.pick(["stand", "stand", "stand", "walk", "walk", "sit"])
    if s.chance(0.1):
        _fall_out_of_bed(s)
        return
    if start == "walk":
        _gait(s, "walk", u(1, 3), starts=False, stops=False)
        s.anchor = None
    else:
        s.now = s.on_chair() if start == "sit" else s.now
        s.to(u(0.5, 3), start)
    if start != "sit" and s.chance(0.2):
        _crumple(s)
        return
    flat, seconds = s.lying(way), u(0.6, 1.9)
    if way != "side" and start != "sit" and s.chance(0.3):  # onto a bed, the feet still down
        flat = posture(
            flat, legs=(u(60, 85), 8, u(5, 45), 4) if way == "back" else (-65, 5, -55, 3)
        )
    elif way == "back" and s.chance(0.4):  # onto the seat, and left half up
        flat = posture(s.on_floor(), lean=u(-65, -20), arms=s.arm("propped"))
    middle = posture(0.6 * s.now + 0.4 * flat, **s.arms("forward spread desk propped hanging lap"))
    if s.chance(0.65):  # the knees give way
        legs = (u(-5, 35), 5, u(-90, -50), 0) if way == "front" else (u(55, 100), 8, u(-35, 20), 0)
        middle = posture(middle, legs=legs, lean=u(20, 55) if way == "front" else u(-25, 35))
    middle = posture(middle, turn=0, ahead=0)
    s.to(seconds * 0.6, "fall", middle, rush=True, turn=s["turn"] + u(-25, 25))
    jolt = flat + s.rng.normal(0, 14, 24) * (np.arange(24) >= 8)
    s.to(seconds * 0.4, "fall", jolt, turn=s["turn"] + u(-25, 25))
    s.to(u(0.3, 0.6), "fall", flat)
    down = "lie|sit" if way == "back" and s["lean"] > -70 else "lie"
    s.to(0.7, f"fall|{down}")
    s.to(u(0.5, 3), down)
