"""An episodic task that no linear model can fit."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from .data import Spec
from .tabular import Model, Rollout, TabularTask
from .task import stream, unit_length

BRANCHES = 3


@dataclass(frozen=True, kw_only=True)
class CosMDP(TabularTask):
    """States are unit vectors. The mean reward is (1 + cos(3 s.theta_a)) / 2, which is even in s.

    Action a turns s by a rotation of its own and lands on one of the three nearest states, so the
    best action depends on the steps that remain. The log is optimal, save for a share `explore`.
    """

    horizon: PositiveInt = 5
    noise: NonNegativeFloat = 0.1
    states: Annotated[int, Field(ge=BRANCHES, le=5000)] = 500
    dim: Annotated[int, Field(ge=2, le=1000)] = 4
    actions: Annotated[int, Field(ge=2, le=100)] = 5
    explore: Annotated[float, Field(ge=0, le=1)] = 0.1
    # Explore the action that has paid most so far in that state, rather than a random one.
    adaptive: bool = False

    @property
    def spec(self) -> Spec:
        return Spec(self.actions, self.dim, self.horizon)

    def model(self, seed: int) -> Model:
        rng = stream(seed, "model")
        points = unit_length(rng.normal(size=(self.states, self.dim)))
        theta = unit_length(rng.normal(size=(self.actions, self.dim)))
        turns = np.linalg.qr(rng.normal(size=(self.actions, self.dim, self.dim))).Q
        nearest = [
            np.sort(np.argpartition(points @ turn @ points.T, -BRANCHES)[:, -BRANCHES:])
            for turn in turns
        ]
        shape = self.horizon, self.states, self.actions, BRANCHES
        successors = np.broadcast_to(np.stack(nearest, 1), shape)
        return Model(points, (1 + np.cos(3 * points @ theta.T)) / 2, successors)

    def behave(self, model: Model, rollout: Rollout) -> None:
        best, log = model.q_values().argmax(2), rollout.log
        totals, counts = np.zeros((2, self.states, self.actions))
        K = len(log.states)
        for episodes in [slice(k, k + 1) for k in range(K)] if self.adaptive else [slice(K)]:
            for h in range(self.horizon):
                states = log.states[episodes, h]
                other = (rollout.picks[episodes, h] * self.actions).astype(np.int64)
                if self.adaptive:
                    # One imagined reward of 1 makes untried actions attractive; `other` wins ties.
                    scores = (totals[states[0]] + 1) / (counts[states[0]] + 1)
                    other = (other + np.roll(scores, -other[0]).argmax()) % self.actions
                explores = rollout.explores[episodes, h] < self.explore
                rollout.take(episodes, h, np.where(explores, other, best[h, states]))
            visited = log.states[episodes], log.actions[episodes]
            np.add.at(totals, visited, log.rewards[episodes])
            np.add.at(counts, visited, 1)
