"""Opening a camera, with a scripted one in place of OpenCV's."""

import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from pose import InputError
from pose.video import camera
from pose.video.capture import live_frames


class Impatient(threading.Event):
    def wait(self, timeout=None):
        return self.is_set()


@pytest.fixture
def plug_in(monkeypatch):
    """A camera that shows one blue picture, on a system that first refuses it `refusals` times."""

    def plug_in(system, refusals=0):
        log = SimpleNamespace(threads=[], back_end=None, released=False)

        class Capture:
            def __init__(self, index, back_end):
                log.back_end, self.pictures = back_end, []
                self.open(index)

            def open(self, index):
                log.threads.append(threading.current_thread())
                if len(log.threads) > refusals:
                    self.pictures = [np.full((4, 4, 3), (255, 0, 0), np.uint8)]
                return self.isOpened()

            def isOpened(self):
                return bool(self.pictures)

            def read(self):
                return (True, self.pictures.pop()) if self.pictures else (False, None)

            def release(self):
                log.released = True

        monkeypatch.setattr(cv2, "VideoCapture", Capture)
        monkeypatch.setattr(camera, "sys", SimpleNamespace(platform=system))
        return log

    return plug_in


@pytest.mark.parametrize(
    ("system", "refusals", "back_end"),
    [("darwin", 0, cv2.CAP_ANY), ("darwin", 3, cv2.CAP_ANY), ("win32", 0, cv2.CAP_DSHOW)],
)
def test_the_caller_opens_it_and_waits_for_permission(system, refusals, back_end, plug_in):
    log = plug_in(system, refusals)
    with live_frames(0, stop=Impatient()) as frames:
        assert next(frames)[0].image[0, 0].tolist() == [0, 0, 255]
        with pytest.raises(InputError, match="gives no picture"):
            next(frames)
    assert log.threads == [threading.main_thread()] * (refusals + 1)
    assert (log.back_end, log.released) == (back_end, True)


@pytest.mark.parametrize(("system", "attempts"), [("darwin", 21), ("win32", 1)])
def test_a_refusal_that_stands_is_explained(system, attempts, plug_in):
    log = plug_in(system, refusals=1000)
    with (
        pytest.raises(InputError, match="privacy settings"),
        live_frames(0, stop=Impatient()) as frames,
    ):
        next(frames)
    assert len(log.threads) == attempts


def test_quitting_ends_the_wait(plug_in):
    log, stop = plug_in("darwin", refusals=1000), threading.Event()
    stop.set()
    with live_frames(0, stop=stop) as frames:
        assert not list(frames)
    assert len(log.threads) == 1
