"""Live sources: cameras, network streams, and files played at their real speed."""

import logging
import re
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from queue import Empty, Queue, ShutDown

from pose.video.camera import open_camera  # isort: skip  # it imports cv2, which must precede av

import av

from pose.support.errors import InputError
from pose.video import Frame, Image
from pose.video.reader import MAX_PIXELS, Upright, VideoReader

Source = int | str | Path | Iterable[Frame | Image]
Captured = tuple[Frame, float]  # with the `time.monotonic` of its arrival

_MAX_SIDE = 1280
_SCHEMES = ("rtsp", "rtsps", "http", "https")
# No playlists: they could name other files and hosts.
_STREAM_FORMATS = "rtsp,mpjpeg,mjpeg,mpegts,flv,matroska,mov,h264,hevc,jpeg_pipe"
_TIMEOUT_SECONDS = 5.0

log = logging.getLogger(__name__)


@contextmanager
def live_frames(
    source: Source, fps: float = 30, stop: threading.Event | None = None
) -> Iterator[Iterator[Captured]]:
    """The frames of `source`. Those that arrive while the last is still in use are dropped.

    An iterable loses no frames; its bare RGB arrays are taken to come at `fps`. Setting `stop`
    ends the frames, even while none are arriving.
    """
    stop = stop or threading.Event()
    if not isinstance(source, int | str | Path):
        items = enumerate(takewhile(lambda _: not stop.is_set(), source))
        yield ((_as_frame(item, index / fps), time.monotonic()) for index, item in items)
        return
    name = str(source)
    if not isinstance(source, Path) and name.isdecimal():
        frames = _timed(open_camera(int(name), stop))
    elif "://" in name:
        frames = _timed(_reconnecting(name, stop))
    else:
        frames = _played(Path(name), stop)
    newest = _Newest(frames, stop)
    try:
        yield iter(newest)
    finally:
        stop.set()
        newest.join(1)


def without_secrets(url: str) -> str:
    """Scheme and host alone: cameras take passwords in the path and the query too."""
    scheme, _, rest = url.partition("://")
    authority, *beyond = re.split("[/?#]", rest)
    host = "..." if "@" in "".join(beyond) else authority.rpartition("@")[2]  # or it is unclear
    return f"{scheme}://{host}"


class _Newest(threading.Thread):
    """Reads `frames` as fast as they come, and hands out only the latest."""

    def __init__(self, frames: Generator[Frame], stop: threading.Event) -> None:
        super().__init__(name="capture", daemon=True)
        self._frames, self._stopping = frames, stop
        self._latest: Queue[Captured] = Queue()
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            with closing(self._frames):
                for frame in self._frames:
                    with suppress(Empty):
                        self._latest.get_nowait()
                    self._latest.put((frame, time.monotonic()))
                    if self._stopping.is_set():
                        break
        except Exception as error:
            self._error = error
        self._latest.shutdown()

    def __iter__(self) -> Iterator[Captured]:
        with suppress(ShutDown):
            while not self._stopping.is_set():
                with suppress(Empty):  # with a timeout, Ctrl-C gets through on Windows too
                    yield self._latest.get(timeout=0.2)
        if self._error and not self._stopping.is_set():
            raise self._error


def _as_frame(item: Frame | Image, time: float) -> Frame:
    return item if isinstance(item, Frame) else Frame(time, item)


def _timed(images: Generator[Image]) -> Generator[Frame]:
    start = None
    with closing(images):
        for image in images:
            start = start or time.perf_counter()
            yield Frame(time.perf_counter() - start, image)


def _played(path: Path, stop: threading.Event) -> Generator[Frame]:
    with VideoReader(path) as video:
        start = None
        for frame in video.frames(max_side=_MAX_SIDE):
            start = start or time.monotonic()
            stop.wait(start + frame.time - time.monotonic())
            yield frame
        if video.warning:
            log.warning("%s: %s", path, video.warning)


def _reconnecting(url: str, stop: threading.Event) -> Generator[Image]:
    """A stream that once gave a frame is tried again for ever; a file on a server is played once."""
    name, connected, delay = without_secrets(url), False, 0.5
    if url.partition("://")[0].lower() not in _SCHEMES:
        raise InputError(f"{name}: a stream's address must begin with {', '.join(_SCHEMES)}")
    options = {"format_whitelist": _STREAM_FORMATS, "analyzeduration": "500000"}
    if url.lower().startswith("rtsp"):
        options["rtsp_transport"] = "tcp"
    while not stop.is_set():
        cause = "it ended"
        try:
            with av.open(url, container_options=options, timeout=_TIMEOUT_SECONDS) as container:
                for image in _stream_images(container, name, stop):
                    connected, delay = True, 0.5
                    yield image
                if container.duration and connected:
                    return
        except av.FFmpegError as error:
            cause = str(error.strerror)  # the error's own text would repeat the URL
        if not connected:
            raise InputError(f"{name}: no video could be read ({cause})")
        log.warning("%s: lost the stream (%s); reconnecting", name, cause)
        stop.wait(delay)
        delay = min(2 * delay, 10)


def _stream_images(
    container: av.container.InputContainer, name: str, stop: threading.Event
) -> Iterator[Image]:
    start = None
    for stream in container.streams.video[:1]:
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        upright = Upright(stream, name)
        for frame in container.decode(stream):
            if container.duration and frame.time is not None:
                start = start or time.monotonic() - frame.time
                stop.wait(start + frame.time - time.monotonic())
            yield upright.image(frame, _MAX_SIDE)
