"""The recorded sources, labelled with the shipped classes.

`a|b` means that either label is right; the first is the class that the clip is drawn for.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pose import PoseSequence, Recording
from pose.layouts import COCO_17, KINECT_20, PENN_13
from scripts.shipped.bvh import read_bvh
from scripts.shipped.cleaning import (
    fall_labels,
    speed,
    standard_joints,
    timeline,
    trimmed_labels,
)
from stgcn_app.data.clips import KINECT_AXES, Clip, sequence_of
from stgcn_app.data.readers import recognise
from stgcn_app.training.rehearsal.motion import (
    NECK,
    NO_FALL,
    PELVIS,
    RATE,
    WRISTS,
    Joints,
    Labels,
    Motion,
    bits,
)

# Never trained on, even as `unknown`: they test how the model meets what it has never seen.
KEPT_OUT = ("draw_tick", "take_umbrella", "swim", "bowl", "bowling", "bench_press")

_NAMES = {
    "wave": "wave high_wave two_hand_wave horizontal_wave wave_your_hand wave_your_other_hand waveHands",
    "clap": "clap clapHands handclapping",
    "throw": "throw baseball_pitch throw_a_ball throw_a_ball_as_far_as_you_can",
    "punch": "punch boxing side_boxing",
    "kick": "forward_kick side_kick kick_a_ball kick_a_ball_with_the_other_leg",
    "run": "jog jogging running run_in_place",
    "walk": "walk walking walk_in_place carry",
    "jump": "jump jump_as_high_as_you_can",
    "jumping_jack": "jumping_jacks do_two_jumping_jacks",
    "jump_rope": "jump_rope",
    "squat": "squat",
    "lunge": "lunge do_a_forward_lunge",
    "push_up": "pushup",
    "pull_up": "pullup",
    "sit_up": "situp",
    "bend": "bend bow touch_your_toes",
    "bend|squat": "pickUp pick_up_one_hand pick_up_two_hands",
    "sit_down": "sit_down sitDown",
    "stand_up": "stand_up standUp",
    "stand": "phone drink cross_arms",
    "unknown|stand|bend": "toss_paper",  # into a bin at the feet
    "unknown|sit|stand": "strum_guitar",
    "unknown|stand|walk": "put_on take_off",
    "walk|stand|unknown": "drop_trash",
    "unknown|throw": "tennis_serve hammer basketball_shot",
    "unknown|squat|bend": "clean_and_jerk",
    "unknown|punch": "push pull",
    "unknown|throw|wave": "knock catch",
    "unknown|bend|throw": "pick_up_and_throw",
}
_LABELS = {kind: label for label, kinds in _NAMES.items() for kind in kinds.split()}
_KARD_KINDS = (
    "horizontal_wave high_wave two_hand_wave catch_cap throw draw_x draw_tick toss_paper "
    "forward_kick side_kick take_umbrella bend clap walk phone drink sit_down stand_up"
).split()
_FLIP_Y = np.array([1, -1, 1], np.float32)


def _motion(
    source: str, group: object, kind: str, joints: Joints, labels: Labels | None = None
) -> Motion:
    names, flat = _LABELS.get(kind, "unknown"), not joints[..., 2].any()
    if labels is None:
        labels = timeline(len(joints), names) if flat else trimmed_labels(joints, names)
    return Motion(joints, labels, names.split("|")[0], source, str(group), flat, kind)


def _benchmark(name: str) -> Callable[[Path], Iterator[Motion]]:
    def read(data: Path) -> Iterator[Motion]:
        for clip in recognise(data / name).read():
            if (
                isinstance(clip, Clip)
                and (present := clip.sequence.confidence.any((0, 2))).sum() > 9
            ):
                # Penn Action names no people; clips cut from one video have nearby numbers.
                group = clip.group or int(Path(clip.name).stem) // 12
                sequence = clip.sequence[present]
                if name == "nw_ucla":  # at its stated rate, standing up would take 0.7 s
                    sequence = replace(sequence, times=sequence.times * 1.8)
                yield _motion(name, group, clip.label, standard_joints(sequence))

    return read


def _picked(rows: NDArray[np.float64], order: list[int], rate: float = RATE) -> PoseSequence:
    """From (T, V, 3) with y up, given where each joint of `PENN_13` is."""
    return sequence_of(PENN_13, rows[None, :, order] * _FLIP_Y, rate=rate)


def _kinect(rows: NDArray[np.float64], times: NDArray[np.float64]) -> PoseSequence:
    times, first = np.unique(times, return_index=True)
    sequence = sequence_of(KINECT_20, rows[first].reshape(1, -1, 20, 3) * KINECT_AXES)
    return replace(sequence, times=times - times[0])


def kard(data: Path) -> Iterator[Motion]:
    for file in sorted((data / "kard").glob("*.txt")):
        sequence = _picked(
            np.loadtxt(file).reshape(-1, 15, 3), [0, 2, 5, 3, 6, 4, 7, 9, 12, 10, 13, 11, 14]
        )
        yield _motion(
            "kard", file.name[5:7], _KARD_KINDS[int(file.name[1:3]) - 1], standard_joints(sequence)
        )


def cad60(data: Path) -> Iterator[Motion]:
    for file in sorted((data / "cad60").glob("*.txt")):
        rows = np.loadtxt(file, usecols=(0, 1, 2))
        rows = rows[: len(rows) // 15 * 15].reshape(-1, 15, 3)
        joints = standard_joints(
            _picked(rows, [0, 3, 5, 4, 6, 11, 12, 7, 9, 8, 10, 13, 14]), level=False
        )
        label = "stand" if int(file.name[1:3]) < 9 else "sit"
        yield Motion(
            joints, timeline(len(joints), label), label, "cad60", file.stem[-2:], kind=label
        )


def kinder_gator(data: Path) -> Iterator[Motion]:
    for file in sorted((data / "kinder_gator").rglob("*.csv")):
        person, title = re.findall(r"POSE-(p\d+)_\d+-(.*?)-+\d+$", file.stem)[0]
        rows = np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(61))
        joints = standard_joints(_kinect(rows[:, 1:], rows[:, 0] / 1000))
        # Takes open with the arms held out for the sensor.
        lowered = (joints[:, WRISTS, 1] - joints[:, NECK, 1, None]).max(1) > 0.35
        joints = joints[lowered.argmax() + RATE // 5 :]
        if len(joints) > RATE // 2:
            yield _motion("kinder_gator", person, title.lower().replace("-", "_"), joints)


def utkinect(data: Path) -> Iterator[Motion]:
    for line in (data / "utkinect/actionLabel.txt").read_text().splitlines():
        if re.fullmatch(r"s\d\d_e\d\d", line.strip()):
            take = line.strip()
            rows = np.loadtxt(data / f"utkinect/joints_{take}.txt")
        elif span := re.match(r"(\w+): (\d+) (\d+)", line):
            part = rows[(int(span[2]) - 10 <= rows[:, 0]) & (rows[:, 0] <= int(span[3]) + 10)]
            joints = standard_joints(_kinect(part[:, 1:], part[:, 0] / 60))
            yield _motion("utkinect", take[:3], span[1], joints)


def precog(data: Path) -> Iterator[Motion]:
    names = ["stand|punch|kick", "punch", "punch", *["kick"] * 4, "punch|unknown", "punch|unknown"]
    for file in sorted((data / "precog").glob("*.csv")):
        rows = np.loadtxt(file.read_text().replace(";", " ").splitlines()[1:])
        if not rows[:, :60].any():
            continue
        joints = standard_joints(_kinect(rows[:, :60], np.arange(len(rows)) / RATE))
        labels = np.array([bits(names[int(code)]) for code in rows[: len(joints), 60]], np.int32)
        for topic in ("punch", "kick"):
            if (labels == bits(topic)).any():
                yield Motion(joints, labels, topic, "precog", file.stem.split("_")[1], kind=topic)


def accad(data: Path) -> Iterator[Motion]:
    limbs = [
        s + p for p in ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot") for s in ("Right", "Left")
    ]
    for file in sorted((data / "accad").rglob("*.bvh")):
        positions, rate = read_bvh(file)
        head = 0.6 * positions["Head"] + 0.4 * positions["HeadEnd"]
        rows = np.stack([head, *(positions[name] for name in limbs)], 1) * [1, -1, -1]
        joints = standard_joints(sequence_of(PENN_13, rows[None], rate=rate), level=False)
        title = file.stem.split("_", 2)[2]
        if found := _accad_labels(title, joints):
            yield Motion(joints, found[1], found[0], "accad", file.stem, kind=found[0])


def _accad_labels(title: str, joints: Joints) -> tuple[str, Labels] | None:
    """The topic and labels, from the take's title and, for gaits, the speed of the pelvis."""
    for pattern, names in (
        ("Hop|Leap|Jump|Skip|ToCrouch|Crouch|Urban|Random|(To|Down).*Box|Swing", None),
        ("^Lie", "lie"),
        ("Crawl|CartWheel", "unknown"),
        ("SideStep", "unknown|walk|stand"),
        ("^(PickUp|Lift)Box", "bend|squat|stand|walk"),
        ("^(Stand$|Sway|Look|Wait|Conversation)", "stand"),
    ):
        if re.search(pattern, title):
            return (names.split("|")[0], timeline(len(joints), names)) if names else None
    gaits = [gait for gait in ("run", "walk") if gait in title.lower()]
    pace = speed(joints[:, [PELVIS]])
    moving = (
        [pace > 2, pace > 1.4, pace > 0.45] if "run" in gaits else [pace > 9, pace > 9, pace > 0.4]
    )
    names_by_pace = ["run", "run|walk" if len(gaits) == 2 else "run", "|".join(gaits) + "|walk"]
    labels = np.select(
        [*moving, pace > 0.12],
        [*map(bits, names_by_pace), bits("stand|" + gaits[0])],
        bits("stand"),
    )
    return gaits[0], labels.astype(np.int32)


def fall_keypoints(data: Path) -> Iterator[Motion]:
    for file in sorted((data / "fall_keypoints").rglob("*.csv")):
        with file.open() as lines:
            rows = np.array([[row[0], *row[2:]] for row in list(csv.reader(lines))[1:]], float)
        frames, first = np.unique(rows[::17, 0], return_index=True)
        if len(frames) < RATE // 2:
            continue
        points = rows[:, 1:].reshape(1, -1, 17, 3)[:, first]
        joints = standard_joints(PoseSequence.from_joints(COCO_17, points, frames / RATE))
        gait = {"W": "walk", "R": "run"}.get(file.name[0])
        yield from _daily("fall_keypoints", file.stem, joints, file.parent.name == "Fall", gait)


def _daily(
    source: str, take: str, joints: Joints, falls: bool, gait: str | None = None
) -> Iterator[Motion]:
    """A clip of which we know only whether it holds a fall, or the gait."""
    labels = fall_labels(joints) if falls else timeline(len(joints), gait or NO_FALL)
    if labels is not None:
        topic = "fall" if falls else gait or "no_fall"
        yield Motion(joints, labels, topic, source, take, flat=True, kind=topic)


def urfall(poses: Path) -> Iterator[Motion]:
    for file in sorted((poses / "urfall").rglob("*.pose")):
        recording = Recording.load(file)
        if leads := recording.leads():
            joints = standard_joints(recording.tracks[leads[0]])
            yield from _daily("urfall", file.stem, joints, falls=file.stem.startswith("fall"))


def kth(poses: Path) -> Iterator[Motion]:
    for file in sorted((poses / "kth").rglob("*.pose")):
        person, kind, _ = file.stem.split("_", 2)
        for track in Recording.load(file).tracks.values():
            # Each pass through the picture is a motion of its own.
            for frames in np.split(
                np.arange(len(track)), np.flatnonzero(np.diff(track.times) > 0.45) + 1
            ):
                if len(frames) >= 7:
                    yield _motion(
                        "kth", person, kind, standard_joints(track[frames[0] : frames[-1] + 1])
                    )


SKELETON_SOURCES = [
    *map(_benchmark, ("penn_action", "nw_ucla", "utd_mhad", "msr_action3d")),
    *(kard, cad60, kinder_gator, utkinect, precog, accad, fall_keypoints),
]
VIDEO_SOURCES = {"kth": kth, "urfall": urfall}
