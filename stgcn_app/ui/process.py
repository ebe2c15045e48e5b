"""Process-wide settings for the commands. A library must not make them."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """glibc returns large arrays to the system, and faults them in anew at every step."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def tune_for_video() -> None:
    """Call before torch and MediaPipe are imported, and before OpenCV does any work."""
    reuse_freed_memory()
    for library in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(library, "1")  # the landmarkers fill the cores; idle threads spin
    sys.setswitchinterval(0.0005)  # a landmarker waits for the GIL after every frame
    # Collecting among the libraries' million objects slows both their import and the exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def import_mediapipe_quickly() -> None:
    """Spare it the half second of importing what it needs only for microphones and for plots.

    Call after `tune_for_video`, and before threads start: stand-ins are in place meanwhile.
    """
    unused = {"sounddevice", "matplotlib", "matplotlib.pyplot"} - sys.modules.keys()
    sys.modules.update({name: ModuleType(name) for name in unused})
    try:
        import_module("mediapipe")
    finally:
        for name in unused:
            del sys.modules[name]


def allow_relaunch() -> None:
    """Let Lightning start this command again for each device, which it does by module name.

    Windows' `stgcn.exe` is a zip file whose module is a bare `__main__`, which Python cannot find.
    """
    main = sys.modules["__main__"]
    if main.__spec__ and main.__spec__.name == "__main__":
        main.__spec__ = find_spec("stgcn_app.__main__")
        # Like the launcher, `python -m` must import nothing from the user's folder.
        os.environ["PYTHONSAFEPATH"] = "1"
