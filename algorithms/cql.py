"""CQL (Kumar et al., 2020): push Q down on the best actions, and up on the logged one."""

import math

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .actor_critic import Share
from .replay import Log
from .sac import SAC, SoftLearner, Step


@dataclass(frozen=True, kw_only=True)
class CQL(SAC):
    depth: PositiveInt = 3
    actor_learning_rate: PositiveFloat = 1e-4
    weight: NonNegativeFloat = 5.0  # of the conservative penalty
    samples: PositiveInt = 10  # actions from each proposal: uniform, pi at s', and pi at s
    warm_up: Share = 0.04  # of the updates, in which the actor only clones

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)

    def passes(self) -> float:
        return 4 + self.M * (4 + 9 * self.samples)


def conservative_penalty(logged: Tensor, proposed: Tensor, log_density: Tensor) -> Tensor:
    """log of the integral of exp Q(s, .), by importance sampling, minus Q at the logged action.

    logged [M, N]; proposed [M, k, N]; log_density [k, N] -> [M, N].
    """
    return (proposed - log_density).logsumexp(1) - math.log(len(log_density)) - logged


class _Learner(SoftLearner[CQL]):
    def __init__(self, method: CQL, log: Log) -> None:
        super().__init__(method, log)
        self.samples = method.samples

    def phase(self, step: int) -> bool:
        return self.is_past(self.method.warm_up, step)

    def targets(self, step: Step, next_q: Tensor) -> Tensor:
        return step.batch.rewards + step.batch.discounts * next_q.amin((0, 2))

    def probes(self, step: Step) -> tuple[Tensor, list[Tensor]]:
        uniform = torch.empty_like(step.there.actions).uniform_(-1, 1, generator=self.generator)
        return step.batch.states, [uniform, step.there.actions]

    def penalty(self, step: Step, q: Tensor) -> Tensor:
        uniform = torch.full_like(step.there.log_pi, -self.log.spec.action_size * math.log(2))
        log_density = torch.cat([uniform, step.there.log_pi, step.here.log_pi.detach()])
        return self.method.weight * conservative_penalty(q[:, 0], q[:, 1:], log_density)

    def actor_gain(self, step: Step, q_pi: Tensor) -> Tensor:
        if not step.phase:
            return step.here.log_pi_of(step.batch.actions)
        return super().actor_gain(step, q_pi)
