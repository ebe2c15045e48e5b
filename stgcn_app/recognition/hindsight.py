"""Recognition of a whole recording, in which every moment is judged with all the others known."""

import numpy as np

from pose import Recording
from pose.activity import is_still
from stgcn_app.data.names import UNKNOWN
from stgcn_app.recognition.result import Person, Result, top_scores
from stgcn_app.recognition.timeline import Timeline, mean_score
from stgcn_app.recognition.windows import WindowFunction, unbroken_tracks


def recognise(
    recording: Recording, source: str, timeline: Timeline, score: WindowFunction
) -> Result:
    spec, settings = timeline.spec, timeline.settings
    spacing = min((t.spacing for t in recording.tracks.values() if len(t) > 2), default=0.0)
    warning = "; ".join(filter(None, [recording.warning, timeline.rate_warning(spacing)])) or None
    people, scored = {}, {}
    for person in recording.tracks:
        people[person] = Person(person, [])
        absence = max(settings.absence_seconds, 1.5 * spacing)
        for stay in unbroken_tracks(recording, person, spec.inputs, absence):
            scores = stay.blend(score, spec.inputs.frames)
            for segment in timeline.segments(stay.times, stay.end, scores, spacing):
                people[person].segments.append(segment)
                first, last = np.searchsorted(stay.times, (segment.start, segment.end))
                scored[segment] = scores[first : max(last, first + 1)]
    if not people:
        return Result(source, None, 0.0, {}, [], recording, warning)
    everyones = [segment for person in people.values() for segment in person.segments]
    leading = [(segment, lead) for lead in recording.leads() for segment in people[lead].segments]
    still = {
        segment
        for segment, lead in leading
        if segment.label == UNKNOWN
        and not spec.resting  # such a model has no other word for rest
        and is_still(recording.tracks[lead], segment.start, segment.end)
    }
    chosen = timeline.main_segments([segment for segment, _ in leading], everyones, still)
    means = np.concatenate([scored[segment] for segment in chosen]).mean(0).tolist()
    label, by_class = chosen[0].label, dict(zip(spec.classes, means, strict=True))
    if label == UNKNOWN:
        by_class[label] = mean_score(chosen)
    best = top_scores(by_class)
    return Result(source, label, by_class[label], best, list(people.values()), recording, warning)
