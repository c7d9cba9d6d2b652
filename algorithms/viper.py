"""VIPeR for continuous control (Nguyen-Tang and Arora, 2023).

Each of M critics fits rewards perturbed by noise of its own, against a target of its own. The
actor maximises their minimum. The defaults of `penalty` and `cloning` are not the paper's:
docs/control-algorithms.md has the evidence.
"""

from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .actor_critic import PHASES
from .pseudo_target import pseudo_target_penalty
from .replay import Log
from .sac import SAC, SoftLearner, Step


@dataclass(frozen=True, kw_only=True)
class VIPeR(SAC):
    M: PositiveInt = 10  # critics
    depth: PositiveInt = 3
    actor_learning_rate: PositiveFloat = 1e-4
    sigma: NonNegativeFloat = 0.01  # standard deviation of the noise added to each reward
    penalty: Literal["printed", "pseudo-target"] = "pseudo-target"  # on the actor's own actions
    beta: NonNegativeFloat = 0.5  # the penalty's weight at first; it falls to 0.4 times this
    cloning: NonNegativeFloat = 0.4  # pull towards the logged action; the paper has none

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)


def printed_penalty(q: Tensor, beta: float) -> Tensor:
    """beta (Q_i - mean_j Q_j)^2. [M, N] -> [M, N]. It narrows the spread and lowers no value."""
    return beta * (q - q.mean(0)).square()


def beta_factor(progress: float) -> float:
    """From 1 to 0.4, as the paper's 0.5 to 0.2: linearly for 5% of the steps, then exponentially.

    The paper gives neither the value at the turn nor the rate. We take halfway, and PBRL's rate.
    """
    if progress < 0.05:
        return 1 - 0.3 * progress / 0.05
    return max(0.4, 0.7 / 1.01 ** (1000 * (progress - 0.05)))


class _Learner(SoftLearner[VIPeR]):
    def __init__(self, method: VIPeR, log: Log) -> None:
        super().__init__(method, log)
        # Once for each sample and member, as in the paper's Algorithm 1.
        self.xi = torch.empty(len(log.table), method.M, device=method.device)
        self.xi.normal_(0, method.sigma, generator=self.generator)

    def phase(self, step: int) -> int:
        return self.thousandths(step)

    def targets(self, step: Step, next_q: Tensor) -> Tensor:
        rewards = step.batch.rewards + self.xi.index_select(0, step.batch.rows).T
        return next_q[..., 0] * step.batch.discounts + rewards

    def penalty(self, step: Step, q: Tensor) -> Tensor:
        penalty = printed_penalty if self.method.penalty == "printed" else pseudo_target_penalty
        return penalty(q[:, 1], self.method.beta * beta_factor(step.phase / PHASES))

    def actor_gain(self, step: Step, q_pi: Tensor) -> Tensor:
        worst = q_pi.amin(0)
        # Weighted by the size of Q, as in TD3-BC, so that one weight serves any scale of reward.
        weight = self.method.cloning * worst.detach().abs().mean()
        return worst - weight * (step.here.actions[0] - step.batch.actions).square().mean(1)
