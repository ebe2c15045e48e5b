"""What classifying a video gives."""

import json
from dataclasses import dataclass, field

from pose import Recording
from stgcn_app.recognition.timeline import Segment

CSV_COLUMNS = ("source", "person", "start", "end", "label", "score")


@dataclass(frozen=True)
class Person:
    id: int
    segments: list[Segment]

    def segment_at(self, time: float) -> Segment | None:
        return next((s for s in self.segments if s.start - 1e-3 <= time < s.end), None)


@dataclass(frozen=True)
class Result:
    """
    Attributes:
        label: a class, `unknown`, or None when nobody was seen.
        scores: the five best classes over the time that `label` rests on.
        recording: everyone's joints.
        warning: what was left out, had to be assumed or makes the result doubtful, if anything.
    """

    source: str
    label: str | None
    score: float
    scores: dict[str, float]
    people: list[Person]
    recording: Recording = field(repr=False)
    warning: str | None = None

    @property
    def duration(self) -> float:
        return self.recording.duration

    def to_json(self) -> str:
        people = [
            {
                "id": p.id,
                "segments": [
                    dict(zip(CSV_COLUMNS[2:], _cells(s), strict=True)) for s in p.segments
                ],
            }
            for p in self.people
        ]
        fields = {
            "source": self.source,
            "duration": round(self.duration, 2),
            "label": self.label,
            "score": round(self.score, 3),
            "scores": {label: round(score, 3) for label, score in self.scores.items()},
            "people": people,
        }
        return json.dumps(fields | ({"warning": self.warning} if self.warning else {}))

    def rows(self) -> list[tuple[str | float, ...]]:
        """One for each segment, with the `CSV_COLUMNS`."""
        return [
            (self.source, p.id, *_cells(segment)) for p in self.people for segment in p.segments
        ]


def _cells(segment: Segment) -> tuple[str | float, ...]:
    return round(segment.start, 2), round(segment.end, 2), segment.label, round(segment.score, 3)


def top_scores(scores: dict[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda pair: -pair[1])[:5])
