"""The studio's folder: takes as pose files in class folders, and the models trained on them."""

import re
import unicodedata
import uuid
from datetime import datetime
from pathlib import Path

from pose import InputError, PoseSequence, Recording
from pose.layouts import MEDIAPIPE_33
from pose.recording import POSE_SUFFIX
from pose.sequence import Sample
from pose.support.storage import visible_files
from stgcn_app.recognition.session import FrameUpdate

MAX_NAME, MAX_TAKE_SECONDS = 60, 30

_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)
_HIDDEN = ("__macosx", "thumbs.db", "desktop.ini")


class StudioFolder:
    """`takes/ACTION/TAKE.pose`, which `stgcn train` reads, and `runs/RUN/model.safetensors`."""

    def __init__(self, folder: Path) -> None:
        self.takes, self.runs, self.removed = folder / "takes", folder / "runs", folder / "removed"

    def listing(self) -> dict[str, list[str]]:
        actions: dict[str, list[str]] = {}
        for file in visible_files(self.takes):
            if file.suffix == POSE_SUFFIX and file.parent.parent == self.takes:
                actions.setdefault(file.parent.name, []).append(file.name)
        return actions

    def folder_for(self, action: str) -> Path:
        """An action's name is its folder's, so it must be one that every system allows."""
        name = unicodedata.normalize("NFC", action.strip())
        if not 0 < len(name) <= MAX_NAME or _UNFIT.search(name) or name.lower() in _HIDDEN:
            raise InputError(
                f"An action's name needs 1 to {MAX_NAME} characters, none of "
                '/ \\ : * ? " < > |, and no dot at either end.'
            )
        same = (known for known in self.listing() if known.casefold() == name.casefold())
        return self.takes / next(same, name)

    def add(self, action: str, recording: Recording) -> None:
        recording.save(self.folder_for(action) / f"{_stamp()}{POSE_SUFFIX}")

    def remove(self, action: str, take: str) -> None:
        """Set a take aside in `removed`, from where it can be moved back."""
        if take not in self.listing().get(action, ()):
            raise InputError("There is no such take.")
        (self.removed / action).mkdir(parents=True, exist_ok=True)
        (self.takes / action / take).move_into(self.removed / action)

    def new_run(self) -> Path:
        return self.runs / _stamp()

    def newest_model(self) -> Path | None:
        return max(
            self.runs.glob("*/model.safetensors"), key=lambda p: p.stat().st_mtime_ns, default=None
        )


class Take:
    """Collects the joints in live updates, and none of their pictures."""

    def __init__(self, action: str, seconds: float) -> None:
        if not 1 <= seconds <= MAX_TAKE_SECONDS:
            raise InputError(f"A take lasts 1 to {MAX_TAKE_SECONDS} seconds.")
        self.action, self._seconds = action, seconds
        self._start: float | None = None
        self._seen: dict[int, list[Sample]] = {}

    def add(self, update: FrameUpdate) -> Recording | None:
        """The recording, once the time is up."""
        self._start = update.frame.time if self._start is None else self._start
        time = update.frame.time - self._start
        if time < self._seconds:
            for person in update.people:
                self._seen.setdefault(person.id, []).append((time, person.joints))
            return None
        height, width = update.frame.image.shape[:2]
        tracks = {
            i: PoseSequence.from_samples(MEDIAPIPE_33, samples, (width, height))
            for i, samples in self._seen.items()
        }
        return Recording(tracks, self._seconds, (width, height))


def _stamp() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
