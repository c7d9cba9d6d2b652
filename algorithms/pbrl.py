"""PBRL (Bai et al., 2022): bootstrapped critics, lowered where they disagree."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .actor_critic import PHASES
from .pseudo_target import disagreement, pseudo_target_penalty
from .replay import Log
from .sac import SAC, SoftLearner, Step

LINEAR_PHASES = PHASES // 20  # the paper's 50,000 updates of a million


@dataclass(frozen=True, kw_only=True)
class PBRL(SAC):
    M: PositiveInt = 10  # critics
    depth: PositiveInt = 3
    actor_learning_rate: PositiveFloat = 1e-4
    samples: PositiveInt = 10  # actions of the actor, at s and at s'
    target_weight: NonNegativeFloat = 0.01  # of the disagreement, in the Bellman target
    next_weight: NonNegativeFloat = 0.1  # in the pseudo-target at s'
    first_weight: NonNegativeFloat = 5.0  # in the pseudo-target at s, at first
    middle_weight: NonNegativeFloat = 1.0  # after a linear fall over 5% of the updates
    last_weight: NonNegativeFloat = 0.2  # the floor of a further fall, which goes on while Q falls

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)

    def passes(self) -> float:
        return 4 + self.M * (4 + 6 * self.samples)


def next_weight(method: PBRL, weight: Tensor, phase: int, falling: Tensor) -> Tensor:
    """The weight at s as a phase begins. `falling` says whether Q fell during the last one."""
    if phase <= LINEAR_PHASES:
        fall = (method.first_weight - method.middle_weight) * phase / LINEAR_PHASES
        return torch.full_like(weight, method.first_weight - fall)
    return torch.where(falling, weight / 1.01, weight).clamp(min=method.last_weight)


class _Learner(SoftLearner[PBRL]):
    def __init__(self, method: PBRL, log: Log) -> None:
        super().__init__(method, log)
        self.samples = method.samples
        self.schedule = torch.zeros(4, device=method.device)
        # The sum of the batches' mean Q in this phase, their number, and the last phase's mean.
        self.weight, self.total, self.count, self.previous = self.schedule

    def phase(self, step: int) -> int:
        phase = self.thousandths(step)
        if phase != self.thousandths(step - 1):
            mean = self.total / self.count.clamp(min=1)
            self.weight.copy_(next_weight(self.method, self.weight, phase, mean < self.previous))
            self.previous.copy_(mean)
            self.schedule[1:3] = 0
        return 0  # the update reads `weight`, so one graph serves it throughout

    def targets(self, step: Step, next_q: Tensor) -> Tensor:
        lowered = next_q - self.method.target_weight * disagreement(next_q)
        return lowered[..., 0] * step.batch.discounts + step.batch.rewards

    def probes(self, step: Step) -> tuple[Tensor, list[Tensor]]:
        s, following = step.batch.states, step.batch.next_states
        states = torch.stack([s, *[following] * self.samples, *[s] * self.samples])
        return states, [step.there.actions]

    def penalty(self, step: Step, q: Tensor) -> Tensor:
        logged, there, here = q.split([1, self.samples, self.samples], 1)
        self.total += logged.detach().mean()
        self.count += 1
        at_next = pseudo_target_penalty(there, self.method.next_weight)
        return (pseudo_target_penalty(here, self.weight) + at_next).mean(1)

    def state(self) -> list[Tensor]:
        return [*super().state(), self.schedule]
