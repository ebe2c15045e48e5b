"""Class names: which spellings are one class, and which names bring a role with them."""

import re
import unicodedata
from collections.abc import Iterable

UNKNOWN = "unknown"

_RESTING = frozenset(
    "stand standing sit sitting lie lying idle rest resting still neutral nothing none "
    "background no_action".split()
)
_URGENT = frozenset("fall falls falling fallen fell fall_down falling_down".split())


def class_key(name: str) -> str:
    """The same for `Jumping Jack`, `jumping-jack` and `jumping_jack`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def find_class(name: str, classes: Iterable[str]) -> str | None:
    """The one of `classes` that `name` spells, exactly if there is a choice."""
    alike = [known for known in classes if class_key(known) == class_key(name)]
    return name if name in alike else next(iter(alike), None)


def means_rest(name: str) -> bool:
    return class_key(name) in _RESTING


def means_urgency(name: str) -> bool:
    return class_key(name) in _URGENT
