"""Writing H.264 video."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import cv2  # noqa: F401  # isort: skip  # before av: in the other order cv2.imshow hangs on Linux
import av

from pose.support.errors import InputError
from pose.support.storage import atomic_path
from pose.video import Frame


@contextmanager
def video_writer(path: Path, frame_rate: Fraction | int) -> Iterator[Callable[[Frame], None]]:
    """Yield a function that appends a frame, at its own time, to an MP4 that browsers play."""
    clock = Fraction(1, 90_000)
    with ExitStack() as stack:
        file = stack.enter_context(atomic_path(path))
        container = stack.enter_context(
            av.open(f"file:{file}", "w", "mp4", options={"movflags": "+faststart"})
        )
        stream = container.add_stream("libx264", frame_rate, {"preset": "veryfast", "crf": "21"})
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.time_base = "yuv420p", clock

        def write(frame: Frame) -> None:
            if not encoder.is_open:  # 4:2:0 needs even sides
                encoder.height, encoder.width = (side + side % 2 for side in frame.image.shape[:2])
            picture = av.VideoFrame.from_ndarray(frame.image, "rgb24")
            picture.pts, picture.time_base = round(frame.time / clock), clock
            container.mux(stream.encode(picture))

        yield write
        if not encoder.is_open:
            raise InputError(f"{path}: not written, as there was no frame")
        container.mux(stream.encode())
