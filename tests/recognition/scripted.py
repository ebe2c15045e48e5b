"""A model of three classes, and a letter for each frame's scores, so that tests can spell them."""

from dataclasses import replace

from tests.helpers import untrained

SPEC = replace(
    untrained(classes=("stand", "wave", "fall"), frames=40, window=4.0, timed=True).spec,
    resting=("stand",),
    urgent=("fall",),
    threshold=0.5,
)
SCORES = {
    "s": (0.96, 0.02, 0.02),
    "w": (0.02, 0.96, 0.02),
    "f": (0.02, 0.02, 0.96),
    "~": (0.2, 0.15, 0.65),
    "+": (0.1, 0.1, 0.8),
    "?": (0.3, 0.36, 0.34),
}
