"""IQL (Kostrikov, Nair and Levine, 2022): values by expectile regression on logged actions only."""

import math
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.transitions import Transitions
from .actor_critic import PHASES, ActorCritic, Learner
from .layers import Trained, minimise
from .replay import Batch, Log

MAX_WEIGHT = 100.0
LOG_STD_RANGE = -5.0, 2.0


@dataclass(frozen=True, kw_only=True)
class IQL(ActorCritic):
    expectile: Annotated[float, Field(gt=0, lt=1)] = 0.7
    temperature: NonNegativeFloat = 3.0  # the actor clones with weight exp(temperature advantage)
    scale_rewards: bool = True  # so that the logged returns span 1,000

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)


def expectile_weights(advantage: Tensor, expectile: float) -> Tensor:
    """|expectile - 1(advantage < 0)|. With them, least squares finds that expectile."""
    return torch.where(advantage < 0, 1 - expectile, expectile)


def cloning_weights(advantage: Tensor, temperature: float) -> Tensor:
    return (temperature * advantage).exp().clamp(max=MAX_WEIGHT)


def reward_scale(data: Transitions) -> float:
    span = float(np.ptp(data.returns()))
    return 1000 / span if span else 1.0


class _Learner(Learner[IQL]):
    def __init__(self, method: IQL, log: Log) -> None:
        super().__init__(method, log)
        S, A = log.spec.state_size, log.spec.action_size
        self.actor, self.log_std = self.make_actor(A), Trained(log.table.new_zeros(A))
        self.critics, self.v = self.make_critics(2, S + A), self.make_critics(1, S)
        self.reward_scale = reward_scale(log.data) if method.scale_rewards else 1.0

    def phase(self, step: int) -> int:
        return self.thousandths(step)

    def update(self, batch: Batch, phase: int) -> Tensor:
        method = self.method
        q = self.critics.target(batch.states, batch.actions).amin((0, 2))
        v, next_v = self.v.evaluate(batch.states), self.v.frozen(batch.next_states).flatten()
        advantage = q - v.values[0]
        v.regress(q, method.learning_rate, expectile_weights(advantage, method.expectile))
        logged = self.critics.evaluate(batch.states, batch.actions)
        targets = (batch.discounts * next_v).add_(batch.rewards, alpha=self.reward_scale)
        logged.regress(targets, method.learning_rate)
        self.critics.follow(method.polyak)

        log_std = self.log_std.leaf.clamp(*LOG_STD_RANGE)
        z = (self.actor(batch.states).tanh() - batch.actions) / log_std.exp()
        surprise = (z.square() / 2 + log_std).sum(-1)
        loss = (cloning_weights(advantage, method.temperature) * surprise).mean()
        cosine = (1 + math.cos(math.pi * phase / PHASES)) / 2
        minimise(loss, method.learning_rate * cosine, self.actor, self.log_std)
        return logged.values / self.reward_scale
