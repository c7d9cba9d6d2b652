"""The paper's three synthetic contextual bandits."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from .data import Dataset, Floats, Policy, Spec
from .task import TEST_CONTEXTS, Task, stream, unit_length


@dataclass(frozen=True, kw_only=True)
class SyntheticBandit(Task):
    """The mean reward is a fixed function of s.theta_a, and theta changes with the seed."""

    dim: PositiveInt = 16
    actions: Annotated[int, Field(ge=2)] = 10
    noise: NonNegativeFloat = 0.01  # standard deviation of the logged rewards
    explore: Annotated[float, Field(ge=0, le=1)] = 0.5  # share of uniformly random logged actions

    reward_range: ClassVar[tuple[float, float]]

    @staticmethod
    @abstractmethod
    def link(overlap: Floats) -> Floats:
        """The mean reward at s.theta_a."""

    @property
    def spec(self) -> Spec:
        return Spec(self.actions, self.dim, reward_range=self.reward_range)

    def mean_rewards(self, states: Floats, seed: int) -> Floats:
        """[N, dim] -> [N, actions]."""
        theta = self._directions(self.actions, seed, "theta")
        return self.link(states.astype(np.float64) @ theta.T)

    def log(self, K: int, seed: int) -> Dataset:
        states = self._directions(K, seed, "states")
        means = self.mean_rewards(states, seed)
        explores = stream(seed, "explores").random(K) < self.explore
        uniform = stream(seed, "actions").integers(self.actions, size=K)
        actions = np.where(explores, uniform, means.argmax(1))
        rewards = means[np.arange(K), actions] + stream(seed, "noise").normal(0, self.noise, K)
        return Dataset(self.spec, states[:, None], actions[:, None], rewards[:, None])

    def test_states(self, seed: int) -> Floats:
        return self._directions(TEST_CONTEXTS, seed, "test")

    def suboptimality(self, policy: Policy, seed: int) -> float:
        states = self.test_states(seed)
        means = self.mean_rewards(states, seed)
        return float(np.mean(means.max(1) - means[np.arange(len(states)), policy.act(states, 0)]))

    def _directions(self, count: int, seed: int, purpose: str) -> Floats:
        # From the cube, as in the authors' code; the paper says uniform on the sphere.
        cube = stream(seed, purpose).uniform(-1, 1, (count, self.dim))
        return unit_length(cube).astype(np.float32)


class Cos(SyntheticBandit):
    reward_range = (-1.0, 1.0)

    @staticmethod
    def link(overlap: Floats) -> Floats:
        return np.cos(3 * overlap)


class Exp(SyntheticBandit):
    reward_range = (0.0, 1.0)

    @staticmethod
    def link(overlap: Floats) -> Floats:
        return np.exp(-10 * overlap**2)


class Quadratic(SyntheticBandit):
    reward_range = (0.0, 10.0)

    @staticmethod
    def link(overlap: Floats) -> Floats:
        return 10 * overlap**2
