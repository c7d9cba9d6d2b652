"""The states in which Gymnasium's robots stay alive, as its own documentation gives them."""

import numpy as np

from .data import Floats

# Bounds on each entry of a state. The first two are the torso's height and its angle.
HEALTHY = {
    "Hopper": [(0.7, np.inf), (-0.2, 0.2), *[(-100, 100)] * 9],
    "Walker2d": [(0.8, 2.0), (-1.0, 1.0), *[(-np.inf, np.inf)] * 15],
}


def known_box(name: str, settings: object) -> Floats | None:
    """[2, state_size] of lows and highs. None for other environments, or with changed settings."""
    return np.array(HEALTHY[name]).T if name in HEALTHY and not settings else None
