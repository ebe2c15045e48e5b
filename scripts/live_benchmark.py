"""Frame rate, latency and delay of `stgcn live` at 640x480, and its memory over a long stream.

    python -m scripts.live_benchmark DATA WORK [--minutes 60]

Frames are drawn into the real window if there is a display.
"""

import os
import resource
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import typer

from scripts import footage
from stgcn_app import Recognizer
from stgcn_app.ui.commands.live import Window, render
from stgcn_app.ui.process import import_mediapipe_quickly, tune_for_video


def main(data: Path, work: Path, minutes: int = 0) -> None:
    tune_for_video()
    import_mediapipe_quickly()
    recognizer, source = Recognizer.load(), data / "wild/squat/squat_05.mp4"
    video = footage.write(work / "live.mp4", footage.looped(source, 640, 480, 30, 20), 30)
    window, drawn, delays = Window() if os.environ.get("DISPLAY") else None, [], []
    for update in recognizer.stream(video):
        picture = render(update, "")
        if window:
            window.show(picture)
        drawn.append(time.monotonic())
        delays.append(drawn[-1] - update.captured)
    print(
        f"{'shown' if window else 'drawn'}: {(len(drawn) - 2) / np.ptp(drawn):.1f} fps, "
        f"95% within {1000 * np.percentile(delays, 95):.0f} ms"
    )

    # An action starts where its label says, or with a clip that is trimmed to it.
    starts = [
        (e, min(s for label, s, _ in e.spans if label == "fall"))
        for e in footage.gmdcsa24(data)
        if e.label
    ]
    starts += [(e, 0.0) for e in footage.weizmann(data)[::3] if e.label]
    waits = []
    for example, start in starts:
        events = (
            event
            for update in recognizer.stream(footage.frames_of(example.path))
            for event in update.events
        )
        waits.append(
            next((event.time - start for event in events if event.label == example.label), np.inf)
        )
    print(
        f"right label after {np.median(waits):.2f} s at the median of {len(waits)}; never in {np.isinf(waits).sum()}"
    )

    images = list(islice(footage.boxed(source, 640, 480, 30), 150))
    scoring, score = [0.0], recognizer.video_scorer.scores

    def timed_score(windows: np.ndarray) -> np.ndarray:
        start = time.perf_counter()
        scores = score(windows)
        scoring[0] += time.perf_counter() - start
        return scores

    recognizer.video_scorer.scores = timed_score  # type: ignore[method-assign]
    began = time.perf_counter()
    for update in recognizer.stream(images + images[::-1]):
        render(update, "")
    print(f"the classifier's share of the work: {scoring[0] / (time.perf_counter() - began):.1%}")

    thinned = (images + images[::-1])[::6]
    for index, _ in enumerate(recognizer.stream(islice(cycle(thinned), minutes * 300), fps=5), 1):
        if index in (300, minutes * 300):
            print(
                f"peak after minute {index // 300} at 5 fps: "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
            )


if __name__ == "__main__":
    typer.run(main)
