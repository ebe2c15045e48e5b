"""Frames to joint sequences.

Importing the package, its layouts or its sequences loads none of MediaPipe, PyAV or OpenCV.
"""

from pose.layouts import LAYOUTS, Layout
from pose.recording import Recording
from pose.sequence import PoseSequence
from pose.support.errors import InputError

__all__ = ["LAYOUTS", "InputError", "Layout", "PoseSequence", "Recording"]
