"""Episodic tasks with finitely many states, scored exactly by dynamic programming."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from .data import Dataset, Floats, Ints, Policy
from .task import TEST_CONTEXTS, Task, stream


class Model(NamedTuple):
    """S states, A actions and H steps. Episodes start in a uniformly random state."""

    observations: Floats  # what an algorithm sees of each state, [S, size]
    rewards: Floats  # means, [S, A]
    successors: Ints  # the equally likely next states, [H, S, A, branches]

    def q_values(self, actions: Ints | None = None) -> Floats:
        """Q [H, S, A] of the policy that takes `actions` [H, S], or of the optimal one."""
        horizon, states = self.successors.shape[:2]
        q, v = np.empty((horizon, *self.rewards.shape)), np.zeros(states)
        for h in reversed(range(horizon)):
            q[h] = self.rewards + v[self.successors[h]].mean(-1)
            v = q[h].max(1) if actions is None else q[h, np.arange(states), actions[h]]
        return q


class Log(NamedTuple):
    """Episodes as they are rolled out. All arrays are [K, H]."""

    states: Ints
    actions: Ints
    rewards: Floats


@dataclass(frozen=True, kw_only=True)
class TabularTask(Task):
    horizon: PositiveInt
    noise: NonNegativeFloat  # standard deviation of the logged rewards

    @abstractmethod
    def model(self, seed: int) -> Model: ...

    @abstractmethod
    def behave(self, model: Model, rollout: Rollout) -> None:
        """Play all of `rollout`'s episodes."""

    def log(self, K: int, seed: int) -> Dataset:
        model = self.model(seed)
        rollout = Rollout(model, K, self.noise, seed)
        self.behave(model, rollout)
        states, actions, rewards = rollout.log
        return Dataset(self.spec, model.observations[states], actions, rewards)

    def test_states(self, seed: int) -> Floats:
        return stream(seed, "test").choice(self.model(seed).observations, TEST_CONTEXTS)

    def suboptimality(self, policy: Policy, seed: int) -> float:
        model = self.model(seed)
        actions = np.stack([policy.act(model.observations, h) for h in range(self.horizon)])
        achieved = np.take_along_axis(model.q_values(actions)[0], actions[0, :, None], 1)[:, 0]
        # Two optimal policies may add the same rewards in another order, and differ by 1e-15.
        return float(np.mean((model.q_values()[0].max(1) - achieved).round(10)))


class Rollout:
    """K episodes whose randomness is drawn beforehand, so that a larger K only appends."""

    def __init__(self, model: Model, K: int, noise: float, seed: int) -> None:
        horizon, states, _, branches = model.successors.shape
        shape = K, horizon
        self.model = model
        self.log = Log(np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape))
        self.log.states[:, 0] = stream(seed, "start").integers(states, size=K)
        self.explores = stream(seed, "explores").random(shape)  # uniform, for the behaviour
        self.picks = stream(seed, "picks").random(shape)  # likewise
        self._noise = stream(seed, "noise").normal(0, noise, shape)
        self._branches = stream(seed, "branches").integers(branches, size=shape)

    def take(self, episodes: slice, h: int, actions: Ints) -> None:
        states, at = self.log.states[episodes, h], (episodes, h)
        self.log.actions[at] = actions
        self.log.rewards[at] = self.model.rewards[states, actions] + self._noise[at]
        if h + 1 < len(self.model.successors):
            following = self.model.successors[h, states, actions, self._branches[at]]
            self.log.states[episodes, h + 1] = following
