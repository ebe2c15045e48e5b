"""A result drawn onto its video, or as a timeline."""

from pathlib import Path

import cv2
import numpy as np

from pose.support.storage import atomic_path
from pose.video import Frame, Image, Video
from pose.video.encoding import video_writer
from pose.video.pictures import open_video
from stgcn_app.recognition.recognizer import Explanation, Recognizer
from stgcn_app.recognition.result import Result
from stgcn_app.ui import drawing
from stgcn_app.ui.drawing import GREY, INK, WHITE

_MIN_SIDE = 480  # smaller videos are enlarged, so that labels can be read


def save_video(
    result: Result, source: Video, target: Path, explainer: Recognizer | None = None
) -> None:
    """The source video with skeletons and labels, or with what `explainer`'s network responds to."""
    recording = result.recording
    explanations = (
        {i: explainer.explain(recording, i) for i in recording.tracks} if explainer else {}
    )
    zoom = max(1, _MIN_SIDE / max(recording.size))
    with open_video(source) as video, video_writer(target, video.frame_rate) as write:
        for frame in video.frames():
            image = cv2.resize(frame.image, None, fx=zoom, fy=zoom).astype(np.uint8, copy=False)
            for person in result.people:
                if not (segment := person.segment_at(frame.time)):
                    continue
                track = recording.tracks[person.id]
                now = track.at(np.array([min(frame.time, track.times[-1])]))
                now = now.to_layout(explainer.spec.inputs.layout) if explainer else now
                joints = now.stacked()[0, 0] * np.array([zoom, zoom, 1], np.float32)
                colour = drawing.person_colour(person.id)
                if explainer:
                    drawing.draw_responses(
                        image, now.layout, joints, *_at(explanations[person.id], frame.time)
                    )
                else:
                    drawing.draw_skeleton(image, now.layout, joints, colour)
                drawing.draw_tag(
                    image, joints, drawing.caption(person.id, segment.label, segment.score), colour
                )
            write(Frame(frame.time, image))


def _at(explanation: Explanation, time: float) -> tuple[np.ndarray, np.ndarray]:
    """Responses over the nearest second, and links, each against its largest."""
    distances = np.abs(explanation.times - time)
    responses = explanation.responses[distances <= distances.min() + 0.5].mean(0)
    links = explanation.links[distances.argmin()]
    return responses / max(responses.max(), 1e-9), links / max(links.max(), 0.01)


def save_timeline(result: Result, target: Path) -> None:
    with atomic_path(target) as partial:
        partial.write_bytes(cv2.imencode(".png", timeline_picture(result)[..., ::-1])[1].tobytes())


def timeline_picture(result: Result) -> Image:
    """A row of segments for each person, over a time axis."""
    left, span, row, size = 110, 1050, 52, 16
    bottom = row * (len(result.people) + 1)
    image = np.full((bottom + 40, left + span + 40, 3), WHITE, np.uint8)
    scale = span / max(result.duration, 0.1)
    drawing.draw_text(
        image, f"{Path(result.source).name}: {result.label or 'nobody'}", 16, 24, 18, INK
    )
    tick = next(s for s in (1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600, 86400) if s * scale > 60)
    for second in range(0, int(result.duration) + 1, tick):
        drawing.draw_box(
            image, left + second * scale, row - 4, 0, bottom - row + 8, (222, 225, 230)
        )
        drawing.draw_text(
            image,
            f"{second // 60}:{second % 60:02}",
            left + second * scale - 14,
            bottom + 18,
            14,
            GREY,
        )
    for place, person in enumerate(result.people, 1):
        drawing.draw_text(image, f"person {person.id}", 16, (place + 0.42) * row, size, INK)
        for segment in person.segments:
            x, width = left + segment.start * scale, (segment.end - segment.start) * scale
            drawing.draw_box(
                image,
                x,
                place * row,
                max(width - 2, 0),
                0.84 * row,
                drawing.label_colour(segment.label),
            )
            if fits := [s for s in (size, 11) if drawing.text_width(segment.label, s) < width - 8]:
                drawing.draw_text(image, segment.label, x + 5, (place + 0.42) * row, fits[0], INK)
    return image
