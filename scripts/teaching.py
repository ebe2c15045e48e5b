"""Accuracy and time of teaching, on footage that the shipped model never trained on.

    python -m scripts.teaching DATA WORK [--only "add four"] [--teachers "ido lena moshe"]

Each model is made by `stgcn train` from videos whose poses are cached, and is tested by classifying.
"""

import csv
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import typer

from pose import Recording
from pose.extraction.cache import extract_cached
from scripts import footage
from scripts.timing import STGCN, timed
from stgcn_app import Recognizer
from stgcn_app.files.tables import write_table

_FOURS = (("bend", "jack", "walk", "wave2"), ("jump", "run", "side", "wave1"))
_IN_WILD = {"jack": "jumping_jack"}  # where the two sets name one action differently


class Video(NamedTuple):
    file: str
    label: str
    person: str


class Lessons:
    def __init__(self, data: Path, work: Path, teachers: Collection[str]) -> None:
        self.work, self.teachers = work, teachers
        self.wild = [Video(str(e.path), str(e.label), "") for e in footage.wild(data)]
        self.weizmann = [
            Video(str(path), path.parent.name, path.stem.split("_")[0])
            for path in sorted((data / "weizmann").rglob("*.mp4"))
        ]
        rows = csv.DictReader((data / "gym/clips.csv").read_text().splitlines())
        self.lifts = [
            Video(str(data / "gym" / row["path"]), "deadlift", row["group"])
            for row in rows
            if "deadlift" in row["shows"]
        ]
        files = [video.file for video in self.wild + self.weizmann + self.lifts]
        self.poses = dict(zip(files, extract_cached(list(map(Path, files))), strict=True))

    def add(self) -> None:
        print(f"shipped: wild {self._right(Recognizer.load(), self.wild)}")
        alike = [video for video in self.weizmann if video.label in ("run", "jump")]
        for name in ("side", "skip"):
            takes, others = self._divided([name], self.teachers)
            model = self._teach(takes, "--add")
            print(
                f"add {name}: {self._right(model, others)}; wild {self._right(model, self.wild)}; "
                f"runs and jumps called {name}: {self._said(model, alike).count(name)} of {len(alike)}"
            )

    def lift(self) -> None:
        for group in sorted({video.person for video in self.lifts}):
            model = self._teach([video for video in self.lifts if video.person != group], "--add")
            right = self._right(model, [video for video in self.lifts if video.person == group])
            print(f"dead lift, group {group}: {right}; wild {self._right(model, self.wild)}")

    def four(self, *options: str) -> None:
        for names in _FOURS:
            takes, others = self._divided(names, self.teachers)
            model = self._teach(takes, *options)
            print(f"{', '.join(names)}: {self._right(model, others)}")
            taught = {*names, *(_IN_WILD.get(name) for name in names)}
            for title, videos in (("wild", self.wild), ("Weizmann", self.weizmann)):
                said = self._said(model, [video for video in videos if video.label not in taught])
                print(
                    f"  other actions of {title}, rejected: {said.count('unknown')} of {len(said)}"
                )

    def from_nothing(self) -> None:
        self.four("--arch", "compact")

    def ten(self) -> None:
        takes, others = self._divided({video.label for video in self.weizmann}, self.teachers)
        print(f"ten classes: {self._right(self._teach(takes), others)}")

    def _divided(
        self, names: Collection[str], people: Collection[str]
    ) -> tuple[list[Video], list[Video]]:
        videos = [video for video in self.weizmann if video.label in names]
        return [v for v in videos if v.person in people], [
            v for v in videos if v.person not in people
        ]

    def _teach(self, takes: Sequence[Video], *options: str) -> Recognizer:
        self.work.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.work))
        write_table(table := folder / "takes.csv", [Video._fields, *takes])
        print(f"  ({timed(*STGCN, 'train', table, '--out', folder / 'run', *options)})")
        return Recognizer.load(folder / "run")

    def _said(self, model: Recognizer, videos: Sequence[Video]) -> list[str | None]:
        poses = (self.poses[video.file] for video in videos)
        return [model.classify(p).label if isinstance(p, Recording) else None for p in poses]

    def _right(self, model: Recognizer, videos: Sequence[Video]) -> str:
        pairs = zip(self._said(model, videos), videos, strict=True)
        return f"{sum(said == video.label for said, video in pairs)} of {len(videos)}"


def main(
    data: Path,
    work: Path,
    only: str = "add lift four ten from_nothing",
    teachers: str = "daria denis eli",
) -> None:
    lessons = Lessons(data.absolute(), work, teachers.split())
    for name in only.split():
        getattr(lessons, name)()


if __name__ == "__main__":
    typer.run(main)
