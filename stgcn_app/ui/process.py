"""Process-wide settings for the commands that read video. A library must not make them."""

import atexit
import gc
import os
import sys
from types import ModuleType


def tune_for_video() -> None:
    """Call before torch and MediaPipe are imported."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's idle threads would spin
    sys.setswitchinterval(0.0005)  # a landmarker waits for the GIL after every frame
    # Collecting among the libraries' million objects slows both their import and the exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # MediaPipe imports pyplot for drawing of its own; nothing here uses either.
    sys.modules.setdefault("matplotlib.pyplot", ModuleType("pyplot"))
