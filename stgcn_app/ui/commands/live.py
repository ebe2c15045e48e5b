"""`stgcn live`: the window, the events and the recording."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from pose import InputError
from pose.layouts import MEDIAPIPE_33
from pose.video import Frame, Image
from pose.video.encoding import video_writer
from stgcn_app.files.outputs import replacing
from stgcn_app.recognition.recognizer import Recognizer
from stgcn_app.ui import drawing
from stgcn_app.ui.console import printable, say
from stgcn_app.ui.process import import_mediapipe_quickly, tune_for_video
from stgcn_app.ui.sources import protect

if TYPE_CHECKING:
    from stgcn_app.recognition.session import FrameUpdate

_TITLE = "stgcn live"
_QUIT_KEYS = (ord("q"), ord("Q"), 27)


class Meter:
    """Frame rate and latency over the last second or so."""

    def __init__(self) -> None:
        self._drawn: deque[tuple[float, float]] = deque(maxlen=30)

    def tick(self, captured: float) -> None:
        self._drawn.append((time.monotonic(), time.monotonic() - captured))

    def __str__(self) -> str:
        if len(self._drawn) < 2:
            return ""
        times, delays = np.array(self._drawn).T
        rate = (len(times) - 1) / max(float(np.ptp(times)), 1e-3)
        return f"{rate:.0f} fps   {1000 * delays.mean():.0f} ms"


def live(
    source: str,
    model: str | None,
    pose_model: Path | None,
    headless: bool,
    as_json: bool,
    save: Path | None,
) -> None:
    tune_for_video()
    import_mediapipe_quickly()
    if save:
        protect([] if "://" in source else [Path(source)], [save])
    recognizer = Recognizer.load(model, pose_model)
    if not headless:
        _require_display()
    meter, failure = Meter(), None
    with ExitStack() as stack:
        write = None
        if save:
            write = stack.enter_context(video_writer(stack.enter_context(replacing(save)), 30))
        stop = _stop_on_signal(stack)
        updates = stack.enter_context(closing(recognizer.stream(source, stop=stop)))
        window = None if headless else stack.enter_context(closing(Window()))
        written = -1.0
        try:
            for update in updates:
                for e in update.events:
                    line = f"{e.time:8.1f} s  person {e.person}  {e.event:<5}  {e.label} ({e.score:.0%})"
                    print(e.to_json() if as_json else printable(line), flush=True)
                if update.frame.time <= written or not (window or write):
                    continue
                picture, written = render(update, str(meter)), update.frame.time
                if window and not window.show(picture):
                    stop.set()
                meter.tick(update.captured)
                if write:
                    write(Frame(written, picture))
        except (InputError, BrokenPipeError) as error:
            if written < 0:
                raise
            failure = error  # the recording so far is kept
    if save and save.exists():
        say(f"Wrote {save}")
    if failure:
        raise failure


def render(update: FrameUpdate, status: str) -> Image:
    picture = update.frame.image.copy()
    largest = max(update.people, key=lambda p: np.ptp(p.joints[:, :2], axis=0).max(), default=None)
    scores = dict(list(largest.scores.items())[:3]) if largest else {}
    drawing.draw_scores(
        picture, scores, status, drawing.person_colour(largest.id if largest else 1)
    )
    for person in update.people:
        colour = drawing.person_colour(person.id)
        drawing.draw_skeleton(picture, MEDIAPIPE_33, person.joints, colour)
        drawing.draw_tag(
            picture, person.joints, drawing.caption(person.id, person.label, person.score), colour
        )
    return picture


def _stop_on_signal(stack: ExitStack) -> threading.Event:
    """Ctrl-C and `kill` end the stream in good order."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
    return stop


def _require_display() -> None:
    """Without a display, Qt aborts the whole process, so another one tries first."""
    if sys.platform != "linux":
        return
    trial = [sys.executable, "-c", "import cv2; cv2.namedWindow('trial')"]
    if not os.environ.get("DISPLAY") or subprocess.run(trial, capture_output=True).returncode:
        raise InputError(
            "no window can be opened here. Use --headless, or `stgcn studio` in a browser"
        )
    os.environ.setdefault(
        "QT_LOGGING_RULES", "default.warning=false"
    )  # about fonts that we do not use


class Window:
    def __init__(self) -> None:
        self._open = False

    def show(self, picture: Image) -> bool:
        """False once the user has quit."""
        if not self._open:
            cv2.namedWindow(_TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
            self._open = True
        elif cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) < 1:
            return False
        cv2.imshow(_TITLE, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
        return cv2.waitKey(1) not in _QUIT_KEYS

    def close(self) -> None:
        if self._open:
            cv2.destroyAllWindows()
