import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from pose import InputError
from pose.video.capture import live_frames, without_secrets


def test_events_pair_up_and_use_no_look_ahead(recognizer, jack_frames):
    def events(frames):
        return [
            event
            for update in recognizer.stream(f.image for f in frames)
            for event in update.events
        ]

    whole, shorter = events(jack_frames), events(jack_frames[:110])
    assert [event.event for event in whole] == ["start", "end"] * (len(whole) // 2)
    assert (whole[0].label, whole[-1].label) == ("stand", "jumping_jack")
    assert 1.5 < whole[-2].time < 3.3
    assert shorter[:-1] == whole[: len(shorter) - 1]


def test_someone_who_leaves_is_ended_and_forgotten(recognizer, jack_frames):
    empty = jack_frames[0].image.copy()
    empty[:] = empty[:, :1]
    updates = list(recognizer.stream([f.image for f in jack_frames[:45:3]] + [empty] * 20, fps=10))
    last = [event for update in updates for event in update.events][-1]
    assert last.event == "end" and last.time in (1.3, 1.4)  # every other still frame is skipped
    assert not updates[-1].people and not updates[-1].events


def test_a_slow_reader_gets_the_newest_frame(jack_video):
    with live_frames(jack_video) as frames:
        next(frames)
        while any(
            thread.name == "capture" and thread.is_alive() for thread in threading.enumerate()
        ):
            time.sleep(0.05)
        assert [frame.time for frame, _ in frames] == pytest.approx([134 / 30])


@pytest.fixture
def camera_url(jack_frames):
    """An MJPEG camera that drops each connection after 20 frames."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if "missing" in self.path:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for frame in jack_frames[:20]:
                jpeg = cv2.imencode(".jpg", frame.image)[1].tobytes()
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(
                    jpeg
                )
                self.wfile.write(head + jpeg + b"\r\n")
                time.sleep(0.01)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://ann:hunter2@127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_dropped_stream_reconnects_and_keeps_its_password(camera_url, caplog):
    with live_frames(f"{camera_url}/video?pwd=hunter2") as frames:
        times = [frame.time for (frame, _), _ in zip(frames, range(25), strict=False)]
    assert times == sorted(set(times)) and len(times) == 25
    assert "reconnecting" in caplog.text and "hunter2" not in caplog.text
    with (
        pytest.raises(InputError, match="404") as refusal,
        live_frames(f"{camera_url}/missing") as frames,
    ):
        next(frames)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "rest",
    [
        "a:s3cret@cam:554/x",
        "a:s3/c@r?et@cam:554",
        "a:123/s3cret@cam:554",
        "cam:554/password=s@3cret",
    ],
)
def test_passwords_are_hidden_wherever_they_are(rest):
    assert without_secrets(f"rtsp://{rest}") in ("rtsp://cam:554", "rtsp://...")
