"""The shipped model's figures, through `Recognizer` with its defaults, on data never trained on.

    python -m scripts.accuracy DATA WORK [--only clips] [--trial MODEL] [--mistakes]

WORK keeps the edited videos, their poses and `motions.npz` (see `scripts.shipped`).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer

from pose import PoseSequence, Recording
from pose.activity import prominence
from pose.extraction.cache import Extraction
from pose.layouts import BODY_15, MEDIAPIPE_33
from pose.support.parallel import attempt_each, usable_cores
from scripts import footage
from scripts.footage import Example
from scripts.shipped.library import divide, load_motions
from stgcn_app import Recognizer
from stgcn_app.recognition.result import Result
from stgcn_app.training.rehearsal.camera import project
from stgcn_app.training.rehearsal.motion import RATE, Motion, bits

_FIRST_TEN = ("walk run squat push_up pull_up sit_up jumping_jack bend wave punch").split()


class Checks:
    def __init__(
        self, data: Path, work: Path, model: str, trial: str | None, mistakes: bool
    ) -> None:
        self.data, self.work, self.mistakes, self.trial = data, work, mistakes, trial
        self.recognizer = Recognizer.load(model)
        self.wild, self.weizmann, self.home = (
            f(data) for f in (footage.wild, footage.weizmann, footage.gmdcsa24)
        )
        self.labelled = [example for example in self.wild + self.weizmann if example.label]
        self.trimmed = [
            e for e in self.labelled if "untrimmed" not in e.flags and e.label != "unknown"
        ]

    def results(self, paths: Iterable[Path]) -> list[Result]:
        """As `stgcn extract` and then `stgcn classify`, so that poses are found only once."""

        def classify(path: Path) -> Result:
            poses = self.work / "poses" / Path(*path.parts[-3:]).with_suffix(".pose")
            Extraction(path, poses, float(self.recognizer.spec.inputs.rate)).run()
            return self.recognizer.classify(poses)

        outcomes = list(attempt_each(classify, paths))
        if failures := [outcome for outcome in outcomes if not isinstance(outcome, Result)]:
            raise failures[0]
        return [outcome for outcome in outcomes if isinstance(outcome, Result)]

    def top1(
        self, title: str, examples: Sequence[Example], paths: Iterable[Path] | None = None
    ) -> list[bool]:
        results = self.results(paths or [example.path for example in examples])
        right = [r.label == e.label for r, e in zip(results, examples, strict=True)]
        for result in (r for r, ok in zip(results, right, strict=True) if self.mistakes and not ok):
            spans = [
                f"{p.id}:{s.label} {s.start:.1f}-{s.end:.1f}"
                for p in result.people
                for s in p.segments
            ]
            print(
                f"    {Path(result.source).stem}: {result.label} {result.score:.2f} | {', '.join(spans[:7])}"
            )
        _report(title, right)
        return right

    def clips(self) -> None:
        by_class = defaultdict(list)
        for example, right in zip(self.wild, self.top1("wild", self.wild), strict=True):
            by_class[example.label].append(right)
        means = {label: np.mean(rights) for label, rights in by_class.items() if len(rights) >= 4}
        print(f"wild, mean of {len(means)} classes: {np.mean(list(means.values())):.1%}")
        self.top1("weizmann", [example for example in self.weizmann if example.label])
        mistakes, self.mistakes = self.mistakes, False
        self.top1(
            "wild and weizmann, ten main classes",
            [e for e in self.labelled if e.label in _FIRST_TEN],
        )
        self.mistakes = mistakes

    def falls(self) -> None:
        everything = self.wild + self.weizmann + self.home
        self.top1("falls found", [example for example in everything if example.label == "fall"])
        falls, timely = [example for example in self.home if example.label], []
        for example, result in zip(falls, self.results(e.path for e in falls), strict=True):
            start = min(start for label, start, _ in example.spans if label == "fall")
            found = [
                s.start for person in result.people for s in person.segments if s.label == "fall"
            ]
            timely.append(bool(found) and abs(min(found) - start) <= 1)
        _report("gmdcsa24 falls starting within 1 s", timely)
        others = self.results(example.path for example in everything if example.label != "fall")
        false = [
            Path(*Path(result.source).parts[-2:]).as_posix()
            for result in others
            if result.label == "fall"
        ]
        print(f"false falls: {len(false)} in {len(others)} clips {false}")

    def postures(self) -> None:
        """Each tenth of a second with such a label; where labels overlap, either is right."""
        right = []
        for example, result in zip(self.home, self.results(e.path for e in self.home), strict=True):
            wrong: dict[str, int] = defaultdict(int)
            for time in np.arange(0.05, result.duration, 0.1):
                labels = {label for label, start, end in example.spans if start <= time < end}
                if labels & {"sit", "stand", "walk"} and "fall" not in labels:
                    said = [s.label for person in result.people if (s := person.segment_at(time))][
                        :1
                    ]
                    right.append(bool(labels.intersection(said)))
                    wrong[f"{'/'.join(labels)}>{''.join(said)}"] += not right[-1]
            if self.mistakes:
                print("   ", *example.path.parts[-3:], {k: n for k, n in wrong.items() if n > 2})
        _report("gmdcsa24 sitting, standing and walking, by time", right)

    def cropped(self) -> None:
        examples = [example for example in self.labelled if example.label in ("wave", "punch")]
        paths = []
        for example, result in zip(examples, self.results(e.path for e in examples), strict=True):
            track = max(result.recording.tracks.values(), key=prominence)
            waist = int(np.median(track.positions[0][:, MEDIAPIPE_33.indices("*_hip"), 1]) * 0.98)
            frames = footage.edited(
                example.path, partial(lambda image, end: image[:end], end=waist)
            )
            paths.append(footage.write(self.work / "cropped" / example.path.name, frames))
        self.top1("waves and punches from the waist up", examples, paths)

    def edits(self) -> None:
        examples = self.labelled
        self.top1("wild and weizmann", examples)
        for name, edit, rate in (
            ("mirrored", lambda image: image[:, ::-1], None),
            (
                "half size",
                lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
                None,
            ),
            ("12 fps", lambda image: image, 12),
        ):
            folder = self.work / name.replace(" ", "_")
            paths = [
                footage.write(folder / e.path.name, footage.edited(e.path, edit, rate), rate or 25)
                for e in examples
            ]
            self.top1(f"the same, {name}", examples, paths)

    def hard(self) -> None:
        self.top1("dark", footage.listed(self.data, "dark"))
        examples = footage.listed(self.data, "hard", "eval") + footage.listed(self.data, "gym")
        results = self.results(example.path for example in examples)
        for title, fell in (("falls found", True), ("false falls", False)):
            said = [
                r.label == "fall"
                for r, e in zip(results, examples, strict=True)
                if (e.label == "fall") == fell
            ]
            _report(f"hard and gym, {title}", said)

    def live(self) -> None:
        """Whether there was a fall, with every frame pushed to a session as a camera's would be."""

        def falls_live(example: Example) -> bool:
            updates = self.recognizer.stream(footage.frames_of(example.path, 1000))
            return "fall" in {event.label for update in updates for event in update.events}

        examples = self.home + footage.listed(self.data, "hard", "eval")
        examples += footage.listed(self.data, "gym")
        in_file = np.array([r.label == "fall" for r in self.results(e.path for e in examples)])
        with ThreadPoolExecutor(usable_cores()) as pool:
            live = np.array(list(pool.map(falls_live, examples)))
        fell = np.array([example.label == "fall" for example in examples])
        _report("live and file agree on a fall", (live == in_file).tolist())
        for name, said in ("file", in_file), ("live", live):
            print(f"{name}: {said[fell].sum()} of {fell.sum()} falls, {said[~fell].sum()} false")
        if self.mistakes:
            for index in np.flatnonzero(live != in_file):
                print("   ", *examples[index].path.parts[-3:], "live" if live[index] else "file")

    def spoilt(self) -> None:
        """Falls that are found in the original, in worse copies. A flash comes at the fall."""
        falls = [example for example in self.wild + self.home if example.label == "fall"]
        found = [
            (example, min(s.start for p in result.people for s in p.segments if s.label == "fall"))
            for example, result in zip(falls, self.results(e.path for e in falls), strict=True)
            if result.label == "fall"
        ]
        for name, frames, rate in (
            ("at 2 fps", lambda path, _: footage.frames_of(path, 2), 2),
            ("with a flash", lambda path, start: footage.flashed(path, start + 0.4), 25),
            (
                "at an eighth of the brightness",
                lambda path, _: footage.edited(path, lambda image: image // 8),
                25,
            ),
        ):
            folder = self.work / name.replace(" ", "_")
            paths = [
                footage.write(folder / "-".join(e.path.parts[-2:]), frames(e.path, start), rate)
                for e, start in found
            ]
            self.top1(f"falls still found {name}", [example for example, _ in found], paths)

    def joined(self) -> None:
        """A found segment matches at most one clip; resting segments count as found ones too."""
        examples = [
            self.trimmed[i] for i in np.random.default_rng(0).permutation(len(self.trimmed))
        ]
        counts = [
            int(list(footage.frames_of(e.path, 1000))[-1].time * 25 + 0.01) + 1 for e in examples
        ]
        images = (image for example in examples for image in footage.boxed(example.path, 640, 480))
        (result,) = self.results(
            [footage.write(self.work / "joined/all.mp4", footage.timed(images))]
        )
        edges = np.cumsum([0, *counts]) / 25
        found = [segment for person in result.people for segment in person.segments]
        actions = [
            segment
            for segment in found
            if segment.label not in (*self.recognizer.spec.resting, "unknown")
        ]
        hits = sum(
            any(
                s.label == example.label
                and min(end, s.end) - max(start, s.start)
                >= 0.5 * (max(end, s.end) - min(start, s.start))
                for s in found
            )
            for example, start, end in zip(examples, edges, edges[1:], strict=False)
        )
        print(
            f"joined, {len(examples)} clips, {hits} matched: F1 {2 * hits / (len(examples) + len(actions)):.2f} of "
            f"{len(actions)} action segments, {2 * hits / (len(examples) + len(found)):.2f} of all {len(found)}"
        )

    def pairs(self) -> None:
        single = [example for example in self.trimmed if "multi_person" not in example.flags]
        shuffled = np.random.default_rng(0).permutation(len(single))
        order, side = shuffled[: len(single) // 2 * 2].reshape(-1, 2).tolist(), 480
        paths = [
            footage.write(
                self.work / f"pairs/{a}-{b}.mp4",
                footage.side_by_side(single[a].path, single[b].path, side),
            )
            for a, b in order
        ]
        right = []
        for pair, result in zip(order, self.results(paths), strict=True):
            tracks, labels = result.recording.tracks, []
            for half in (0, 1):
                there = {
                    person: track
                    for person, track in tracks.items()
                    if (np.median(track.positions[..., 0]) > side) == half
                }
                alone = replace(result.recording, tracks=there)
                labels.append(self.recognizer.classify(alone).label)
            right.append(labels == [single[index].label for index in pair])
            if self.mistakes and not right[-1]:
                print("   ", [single[index].path.stem for index in pair], labels)
        _report("side by side, both right", right)

    def skeletons(self) -> None:
        motions = load_motions(self.work / "motions.npz")
        _, held_out, kept_out = divide(motions)
        kinds = [
            (motion.kind, motion)
            for motion in kept_out
            if motion.source != "utd_mhad" and motion.source != "msr_action3d"
        ]
        self._by_kind("kept out of training, called unknown", self.recognizer, kinds, "unknown")
        lying = [
            m[int((m.labels == bits("lie|sit")).argmax()) :]
            for m in held_out
            if (m.labels == bits("lie|sit")).sum() >= RATE
        ]
        lying += [m[-RATE:] for m in held_out if m.group.startswith("B_")]  # these end lying
        spared = [("lie", m) for m in lying] + [
            (m.topic, m) for m in held_out if m.topic in ("lie", "jump_rope")
        ]
        self._by_kind("held-out clips", self.recognizer, spared)
        if self.trial:
            wanted = ("clap", "forward_kick", "side_kick", "throw", "sit_down", "stand_up")
            kard = [(m.topic, m) for m in motions if m.source == "kard" and m.kind in wanted]
            self._by_kind("KARD, by a model trained without it", Recognizer.load(self.trial), kard)

    def _by_kind(
        self, title: str, recognizer: Recognizer, motions: list[tuple[str, Motion]], label: str = ""
    ) -> None:
        rng, said = np.random.default_rng(0), defaultdict(list)
        for kind, motion in motions:
            said[kind].append(recognizer.classify(_filmed(motion, rng)).label)
        for kind, labels in said.items():
            _report(f"{title}, {kind}", [answer == (label or kind) for answer in labels])
            if self.mistakes:
                print("   ", {answer: labels.count(answer) for answer in set(labels)})
        if label:
            _report(
                f"{title}, all", [answer == label for labels in said.values() for answer in labels]
            )


def _filmed(motion: Motion, rng: np.random.Generator) -> Recording:
    """Seen from 4 m, from up to 60° to either side."""
    joints = motion.joints.copy()
    if not motion.flat:
        view = torch.tensor([[rng.uniform(-1.05, 1.05)], [0.1], [4]], dtype=torch.float32)
        centred = torch.from_numpy(joints[None, ..., :3] - joints[..., :3].mean((0, 1)))
        joints[..., :3] = project(centred, *view)[0].numpy()
    track = PoseSequence.from_joints(
        BODY_15, joints[None, ..., [0, 1, 3]], np.arange(len(joints)) / RATE
    )
    return Recording({1: track}, len(joints) / RATE, (1, 1))


def _report(title: str, right: list[bool]) -> None:
    print(f"{title}: {np.mean(right):.1%} ({sum(right)} of {len(right)})", flush=True)


def main(
    data: Path,
    work: Path,
    only: str = "clips falls postures cropped skeletons pairs joined edits hard spoilt live",
    model: str = "default",
    trial: Annotated[str | None, typer.Option(help="A model trained --without kard.")] = None,
    mistakes: bool = False,
) -> None:
    torch.set_num_threads(1)
    checks = Checks(data, work, model, trial, mistakes)
    for name in only.split():
        getattr(checks, name)()


if __name__ == "__main__":
    typer.run(main)
