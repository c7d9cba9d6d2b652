"""Time a few real updates, so that a dry run's forecast holds for this machine."""

import dataclasses
import time

import numpy as np

from ..algorithms.actor_critic import ActorCritic
from ..envs.transitions import ControlSpec, Episode, Transitions
from .choice import Choice

FEWEST, MOST = 4, 30  # updates; MOPO trains its models once in four
SECONDS = 1.0  # enough to dwarf the setting up


def training_seconds(algorithm: Choice, spec: ControlSpec) -> float | None:
    """None for an algorithm whose length we cannot set."""
    method, rng = algorithm.build(), np.random.default_rng(0)
    if not isinstance(method, ActorCritic):
        return None
    states, actions = rng.random((1001, spec.state_size)), rng.random((1000, spec.action_size))
    data = Transitions.of([Episode(states, actions, rng.random(1000), False)])

    def seconds_each(updates: int) -> float:
        """Of a whole run, since a method may do part of its work before the first update."""
        began = time.perf_counter()
        list(dataclasses.replace(method, steps=updates).train(data, 0))
        return (time.perf_counter() - began) / updates

    rough = seconds_each(1)  # also the warm-up
    return seconds_each(min(MOST, max(FEWEST, round(SECONDS / rough)))) * method.steps
