"""Time a few real updates, so that a dry run's forecast holds for this machine."""

import dataclasses
import time

import numpy as np

from ..algorithms.actor_critic import ActorCritic
from ..envs.transitions import ControlSpec, Episode, Transitions
from .choice import Choice

UPDATES = 30


def training_seconds(algorithm: Choice, spec: ControlSpec) -> float | None:
    """None for an algorithm whose length we cannot set."""
    method, rng = algorithm.build(), np.random.default_rng(0)
    if not isinstance(method, ActorCritic):
        return None
    states, actions = rng.random((1001, spec.state_size)), rng.random((1000, spec.action_size))
    data = Transitions.of([Episode(states, actions, rng.random(1000), False)])
    # Whole runs, since a method may do part of its work before the first update.
    list(dataclasses.replace(method, steps=2).train(data, 0))  # the warm-up
    began = time.perf_counter()
    list(dataclasses.replace(method, steps=UPDATES).train(data, 0))
    return (time.perf_counter() - began) / UPDATES * method.steps
