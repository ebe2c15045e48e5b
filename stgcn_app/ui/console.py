"""Messages and progress on stderr."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pose import InputError
from pose.estimators.mediapipe.networks import MEDIAPIPE_VERSION


def say(message: object) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: object) -> str:
    """One line in which no name can drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def explain_failure(error: Exception) -> bool:
    """Print the cause of an error that the user can mend. False for any other."""
    missing = str(error.name).partition(".")[0] if isinstance(error, ModuleNotFoundError) else None
    if isinstance(error, InputError | OSError):
        say(f"error: {error}")
    elif isinstance(error, ImportError) and re.search("lib(GL|glib|gthread|xcb)", str(error)):
        say(f"error: OpenCV needs system libraries ({error}). On Debian or Ubuntu:")
        say("  sudo apt-get install libgl1 libglib2.0-0")
    elif missing in ("av", "cv2", "mediapipe"):
        say(
            f"error: video needs the package {missing}, which is not installed. Video works "
            f"where MediaPipe {MEDIAPIPE_VERSION} does: on Linux and Windows on x86-64, and on Macs "
            "with Apple silicon. Skeleton data and pose files work without it"
        )
    else:
        return False
    return True


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float | None], None]]:
    """Yield a function that takes the amount done and the total. Shown only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    # Results that go to the same terminal are printed above the bar.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
