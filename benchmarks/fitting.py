"""Fit the runs of one job: one task and seed, with training shared where it can be."""

import random
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..algorithms.base import Training, training_key
from ..envs.data import Dataset, Floats, Ints, Policy, Spec, check_actions
from ..envs.errors import InputError
from ..envs.task import Task


class Fitter:
    """The log and the shared training that a job's runs draw on."""

    def __init__(self, task: Task, seed: int, largest_K: int, algorithms: Sequence[Any]) -> None:
        self.task, self.seed, self.log = task, seed, task.log(largest_K, seed)
        self.training: Training | None = None
        if training_key(algorithms[0], largest_K) is not None:
            self.training = max(algorithms, key=lambda a: a.members).start(task.spec, seed)

    def fit(self, algorithm: Any, data: Dataset) -> Policy:
        seed_globals(self.seed)
        if self.training is None:
            return algorithm.fit(data, self.seed)
        return algorithm.fit(data, self.seed, self.training)

    def timed_fit(self, algorithm: Any, K: int) -> tuple[Policy, float]:
        """Shared training is charged from its beginning, in proportion to the members used."""
        data, shared = self.log.first(K), self.training
        before, began = shared.seconds if shared else 0.0, time.perf_counter()
        policy = self.fit(algorithm, data)
        seconds = time.perf_counter() - began
        if shared:
            seconds += before - shared.seconds * (1 - algorithm.members / shared.members)
        return policy, seconds


class WatchedPolicy:
    """Checks a policy's actions, and counts the time it takes."""

    def __init__(self, policy: Policy, spec: Spec) -> None:
        self.policy, self.spec, self.seconds = policy, spec, 0.0

    def act(self, states: Floats, step: int = 0, /) -> Ints:
        states, began = states.copy(), time.perf_counter()
        actions = np.asarray(self.policy.act(states, step))
        self.seconds += time.perf_counter() - began
        if actions.shape != (len(states),):
            raise InputError(f"act gave shape {actions.shape} for {len(states)} states")
        check_actions(actions, self.spec)
        return actions


def seed_globals(seed: int) -> None:
    """For outside algorithms. Ours draw from generators of their own."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_available():
            torch.cuda.manual_seed_all(seed)
