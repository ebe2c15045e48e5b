"""Skeleton action recognition: who did what, and when."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pose import InputError
    from stgcn_app.recognition.recognizer import Recognizer

__all__ = ["InputError", "Recognizer"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    homes = {"InputError": "pose", "Recognizer": "stgcn_app.recognition.recognizer"}
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(homes[name]), name)
