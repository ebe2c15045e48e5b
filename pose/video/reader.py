"""Reading upright RGB frames from video files."""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import cv2  # isort: skip  # before av: in the other order cv2.imshow hangs on Linux
import av
import numpy as np
from av.video.reformatter import VideoReformatter

from pose.support.errors import InputError
from pose.support.storage import require_file
from pose.video import Frame, Image, time_slot

MAX_PIXELS = 8192 * 8192

# Containers that hold their own video. FFmpeg would also play text, stills and playlists.
_CONTAINERS = (
    "mov,matroska,avi,gif,apng,mpegts,mpeg,mpegvideo,m4v,flv,asf,ogg,h264,hevc,mxf,ivf,dv,rm,nut,"
    "yuv4mpegpipe"
)
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Upright:
    """Turns one stream's frames into upright images with square pixels.

    Attributes:
        size: their width and height before shrinking, known from the first frame on.
    """

    def __init__(self, stream: av.VideoStream, name: object) -> None:
        self.size = (0, 0)
        self._stream, self._name, self._converter = stream, name, VideoReformatter()
        self._turns, self._mirrored = 0, False

    def image(self, frame: av.VideoFrame, max_side: int | None) -> Image:
        if self.size == (0, 0):  # later frames of another size are scaled to this one
            self._read_orientation(frame)  # once: asking ties the frame into a reference cycle
            width = round(frame.width * float(self._stream.sample_aspect_ratio or 1))
            self.size = (frame.height, width) if self._turns % 2 else (width, frame.height)
        try:
            rgb = self._converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        except av.FFmpegError as error:
            raise InputError(
                f"{self._name}: its colours cannot be turned into RGB ({error.strerror})"
            ) from error
        # OpenCV scales faster than FFmpeg. It also copies, as it must: FFmpeg's aligned buffers,
        # if held, fragment the heap, which then grows and grows.
        turns, stored = self._turns, self.size[::-1] if self._turns % 2 else self.size
        image = cv2.resize(rgb, shrunk(stored, max_side))
        image = cv2.flip(image, 1) if self._mirrored else image
        return np.asarray(cv2.rotate(image, _QUARTER_TURNS[turns]) if turns else image, np.uint8)

    def _read_orientation(self, frame: av.VideoFrame) -> None:
        """The display matrix as a flip from left to right, if any, and then quarter turns."""
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            (a, b), (c, d) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
            self._mirrored = a * d < b * c
            self._turns = round(math.atan2(c, d) / (math.pi / 2)) % 4


def shrunk(size: tuple[int, int], max_side: int | None) -> list[int]:
    shrink = min(1, (max_side or math.inf) / max(size))
    return [max(1, round(side * shrink)) for side in size]


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path}: frames of {width}x{height} are past the limit of 8192x8192 pixels"
        )


class VideoReader:
    """One pass over a video file. Use as a context manager.

    Attributes:
        stated_duration: seconds according to the header, or None.
        duration: seconds read so far.
        warning: set at the end if the file is cut short or damaged.
    """

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise InputError(f"{path}: a folder with no video to read")
        require_file(path)
        self.path = path
        self.duration = 0.0
        self.warning: str | None = None
        self._damaged = False
        try:
            options = {"format_whitelist": _CONTAINERS}
            self._container = av.open(f"file:{path}", container_options=options)
        except av.FFmpegError as error:
            raise InputError(f"{path}: not a video, or damaged ({error.strerror})") from error
        try:
            self._stream = self._choose_stream()
        except InputError:
            self._container.close()
            raise
        stream = self._stream
        self._upright = Upright(stream, path)
        bare = self._container.format.flags & av.format.Flags.no_timestamps.value
        rate = stream.codec_context.framerate if bare else stream.average_rate
        self.frame_rate = Fraction(str(rate or stream.guessed_rate or 25))
        self.stated_duration: float | None = None
        if stream.duration and stream.time_base:
            self.stated_duration = float(stream.duration * stream.time_base)
        elif self._container.duration and len(self._container.streams) == 1:
            # Matroska states when it ends, which is more if its clock starts late.
            late = max(self._container.start_time or 0, 0)
            self.stated_duration = max(self._container.duration - late, 0) / av.time_base

    @property
    def size(self) -> tuple[int, int]:
        """Upright width and height in square pixels, known from the first frame on."""
        return self._upright.size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._container.close()

    def frames(self, rate: float | None = None, max_side: int | None = None) -> Iterator[Frame]:
        """The first frame of each 1/`rate` seconds, or every frame, shrunk to fit `max_side`."""
        last_slot = -1
        for time, frame in self._decode(rate):
            if rate is not None:
                if (slot := time_slot(time, rate)) == last_slot:
                    continue
                last_slot = slot
            yield Frame(time, self._upright.image(frame, max_side))
        if not self.duration:
            raise InputError(f"{self.path}: no frame of the video can be decoded")
        if self.stated_duration and self.duration < self.stated_duration - 1:
            self.warning = (
                f"the video stops at {self.duration:.1f} s of {self.stated_duration:.1f} s"
            )
        elif self._damaged:
            self.warning = f"part of the video is damaged; read up to {self.duration:.1f} s"

    def _choose_stream(self) -> av.VideoStream:
        for stream in self._container.streams.video:
            if stream.disposition & av.stream.Disposition.attached_pic:
                continue
            if stream.codec_context is None:
                raise InputError(f"{self.path}: its video codec is not supported")
            check_size(self.path, stream.codec_context.width, stream.codec_context.height)
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
            return stream
        raise InputError(f"{self.path}: the file holds no video")

    def _decode(self, rate: float | None) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with increasing times from 0, less those that `rate` makes needless to decode."""
        step = 1 / float(self.frame_rate)
        # A picture may stand for long, but in broadcast formats a leap is a splice.
        leap = 10 if self._container.format.flags & av.format.Flags.ts_discont.value else 3600
        origin: float | None = None
        time = -step
        recent: deque[float] = deque(maxlen=16)
        for packet in self._packets():
            if origin is not None and packet.pts is not None and packet.time_base:
                due = float(packet.pts * packet.time_base) - origin
                needless = rate is not None and any(
                    other < due and time_slot(other, rate) == time_slot(due, rate)
                    for other in recent
                )
                self._stream.codec_context.skip_frame = "NONREF" if needless else "DEFAULT"
                recent.append(due)
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._damaged = True
                continue
            for frame in frames:
                stamp = None if frame.pts is None else frame.time
                if stamp is not None and (origin is None or not -1 < stamp - origin - time < leap):
                    if origin is not None:
                        self.stated_duration = None  # it was reckoned from that clock
                    origin = stamp - (time + step)  # the start, or a clock that was reset
                stated = -math.inf if stamp is None or origin is None else stamp - origin
                time = stated if stated > time else time + step
                self.duration = time + step
                yield time, frame
        self.duration = max([self.duration, *(due + step for due in recent if due < time + 1)])

    def _packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        try:
            yield from self._container.demux(self._stream)
        except av.FFmpegError:
            self._damaged = True
