"""Scoring whole timelines against a label table: what `classify` would have said, and when."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from stgcn_app.data.clips import Skipped
from stgcn_app.data.names import UNKNOWN, find_class
from stgcn_app.data.readers.takes import LabelledRecording, clip_of
from stgcn_app.data.store import clip_digest
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.recognition.hindsight import recognise
from stgcn_app.recognition.scorer import Scorer
from stgcn_app.recognition.timeline import Timeline

_OVERLAP = 0.5  # intersection over union, from which two segments are the same
_ALARM_SLACK = 1.0  # seconds that an alarm may lie outside what it is for


@dataclass(frozen=True)
class Stretch:
    """An action from `start` to `end`, in seconds; `person` is a track's id, or None for anyone."""

    label: str
    start: float
    end: float
    person: int | None = None

    def shared_seconds(self, other: "Stretch") -> float:
        """Negative for a gap, and without limit for another action or person."""
        people = {self.person, other.person} - {None}
        if self.label != other.label or len(people) > 1:
            return -np.inf
        return min(self.end, other.end) - max(self.start, other.start)


def count_matches(labelled: Sequence[Stretch], found: Sequence[Stretch]) -> int:
    """The most pairs that overlap by half, with no stretch in two."""
    same = np.array(
        [
            a.shared_seconds(b) >= _OVERLAP * (max(a.end, b.end) - min(a.start, b.start))
            for a in labelled
            for b in found
        ],
        bool,
    ).reshape(len(labelled), len(found))
    return int(same[linear_sum_assignment(same, maximize=True)].sum())


def count_unmet(these: Iterable[Stretch], those: Sequence[Stretch]) -> int:
    """An alarm need only touch its event, whose label often runs on while someone lies there."""
    return sum(all(a.shared_seconds(b) < -_ALARM_SLACK for b in those) for a in these)


def score_timelines(
    checkpoint: Checkpoint, recordings: Iterable[LabelledRecording | Skipped]
) -> dict[str, Any]:
    """Files that the model learnt from are left out. Unlabelled time counts as free of the actions
    that the table names, and of urgent ones."""
    spec, timeline, scorer = checkpoint.spec, Timeline(checkpoint.spec), Scorer(checkpoint)
    files, seconds, left_out = [], 0.0, 0
    for one in recordings:
        if isinstance(one, Skipped):
            continue
        clips = (clip_of(take, one.recording, one.mixed) for take in one.takes)
        digests = {clip_digest(clip.sequence) for clip in clips if not isinstance(clip, Skipped)}
        if digests & checkpoint.trained_on:
            left_out += 1
            continue
        duration = one.recording.duration
        labelled = [
            Stretch(label, take.span.start, min(take.span.end, duration), take.track)
            for take in one.takes
            if (label := find_class(take.label, spec.classes)) and take.span.start < duration
        ]
        people = recognise(one.recording, "", timeline, scorer.scores).people
        found = [Stretch(s.label, s.start, s.end, p.id) for p in people for s in p.segments]
        files.append((labelled, found))
        seconds += duration
    named = {stretch.label for labelled, _ in files for stretch in labelled}
    actions = (named | set(spec.urgent)) - {*spec.resting, UNKNOWN}
    counts: Counter[str] = Counter(labelled=0, found=0, matched=0)
    alarms = {name: Counter(labelled=0, misses=0, false_alarms=0) for name in spec.urgent}
    for both in files:
        for name in actions:
            labelled, found = ([s for s in side if s.label == name] for side in both)
            matched = count_matches(labelled, found)
            counts.update(labelled=len(labelled), found=len(found), matched=matched)
            if name in alarms:
                misses, false = count_unmet(labelled, found), count_unmet(found, labelled)
                alarms[name].update(labelled=len(labelled), misses=misses, false_alarms=false)
    hours, total = seconds / 3600, counts["labelled"] + counts["found"]
    return {
        "segment_f1": 2 * counts["matched"] / total if total else None,
        "segments": dict(counts),
        "hours": hours,
        "files_trained_on": left_out,
        "urgent": {
            name: {
                **tally,
                **{f"{k}_per_hour": tally[k] / hours for k in ("misses", "false_alarms")},
            }
            for name, tally in alarms.items()
            if hours
        },
    }
