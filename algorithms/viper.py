"""VIPeR for continuous control (Nguyen-Tang and Arora, 2023).

Each of M critics fits rewards perturbed by noise of its own, against a target of its own. The
actor maximises their minimum. The defaults of `penalty` and `cloning` are not the paper's:
docs/control.md has the evidence.
"""

from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.transitions import ControlSpec
from .actor_critic import Batch, Learner
from .sac import SAC, SoftLearner


@dataclass(frozen=True, kw_only=True)
class VIPeR(SAC):
    M: PositiveInt = 10  # critics
    depth: PositiveInt = 3
    actor_learning_rate: PositiveFloat = 1e-4
    sigma: NonNegativeFloat = 0.01  # standard deviation of the noise added to each reward
    penalty: Literal["printed", "pseudo-target"] = "pseudo-target"  # on the actor's own actions
    beta: NonNegativeFloat = 0.5  # the penalty's weight at first; it falls to 0.4 times this
    cloning: NonNegativeFloat = 0.4  # pull towards the logged action; the paper has none

    def learner(self, spec: ControlSpec, generator: torch.Generator) -> Learner:
        return _Learner(self, spec, generator)


def printed_penalty(q: Tensor, beta: float) -> Tensor:
    """beta (Q_i - mean_j Q_j)^2. [M, N] -> [M, N]. It narrows the spread and lowers no value."""
    return beta * (q - q.mean(0)).square()


def pseudo_target_penalty(q: Tensor, beta: float) -> Tensor:
    """(Q_i - stopgrad(max(Q_i - beta std_j Q_j, 0)))^2, from PBRL. [M, N] -> [M, N]."""
    fixed = q.detach()
    std = (fixed - fixed.mean(0)).square().mean(0).sqrt()
    return (q - (fixed - beta * std).clamp(min=0)).square()


def beta_factor(progress: float) -> float:
    """From 1 to 0.4, as the paper's 0.5 to 0.2: linearly for 5% of the steps, then exponentially.

    The paper gives neither the value at the turn nor the rate. We take halfway, and PBRL's rate.
    """
    if progress < 0.05:
        return 1 - 0.3 * progress / 0.05
    return max(0.4, 0.7 / 1.01 ** (1000 * (progress - 0.05)))


class _Learner(SoftLearner):
    def __init__(self, method: VIPeR, spec: ControlSpec, generator: torch.Generator) -> None:
        super().__init__(method, spec, generator)
        self.method = method
        # Once for each sample and member, as in the paper's Algorithm 1.
        self.xi = torch.randn(spec.transitions, method.M, generator=generator, device=method.device)
        self.xi *= method.sigma

    def rewards(self, batch: Batch) -> Tensor:
        return batch.rewards + self.xi.index_select(0, batch.rows).T

    def next_values(self, actions: Tensor, log_pi: Tensor, states: Tensor) -> Tensor:
        return self.critics.target(states, actions)[..., 0]

    def critic_errors(self, q: Tensor, targets: Tensor, q_pi: Tensor, step: int) -> Tensor:
        penalty = printed_penalty if self.method.penalty == "printed" else pseudo_target_penalty
        beta = self.method.beta * beta_factor(step / self.method.steps)
        return (q - targets).square() + penalty(q_pi, beta)

    def actor_gain(self, batch: Batch, actions: Tensor, q_pi: Tensor) -> Tensor:
        worst = q_pi.min(0).values
        # Weighted by the size of Q, as in TD3-BC, so that one weight serves any scale of reward.
        weight = self.method.cloning * worst.detach().abs().mean()
        return worst - weight * (actions - batch.actions).square().mean(1)
