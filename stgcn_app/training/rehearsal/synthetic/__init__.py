"""Made-up motion: keyframed actions with random depth, pace, stance and arms.

The recorded sources show each action from few people, and several only in 2D. These fill in the
variants and the views.
"""

from collections.abc import Callable

import numpy as np

from stgcn_app.training.rehearsal.motion import Motion
from stgcn_app.training.rehearsal.synthetic import everyday, exercises, gestures
from stgcn_app.training.rehearsal.synthetic.script import Script

_PERFORMANCES: list[tuple[str, Callable[[Script], None]]] = [
    *[
        (name, getattr(module, name))
        for module, names in (
            (everyday, "stand sit lie walk run bend sit_down stand_up fall"),
            (exercises, "squat lunge push_up sit_up pull_up jumping_jack jump_rope jump"),
            (gestures, "wave clap punch kick throw"),
        )
        for name in names.split()
    ],
    ("lie", everyday.lie_down),
    *[("unknown", gestures.other)] * 4,
]


def perform_all(seed: int) -> list[Motion]:
    """One new performance of each action."""
    rng, motions = np.random.default_rng(seed), []
    for topic, perform in _PERFORMANCES:
        perform(script := Script(rng))
        motions.append(script.motion(topic))
    return motions
