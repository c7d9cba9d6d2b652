"""BEAR (Kumar et al., 2019): keep the actor within an MMD of the behaviour policy's support."""

from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .actor_critic import ActorCritic, Learner, Share
from .best_of import BestOf
from .critics import Critics
from .gaussian import Draw
from .layers import Trained, minimise
from .replay import Batch, Log
from .vae import ActionVAE

Kernel = Literal["laplacian", "gaussian"]


@dataclass(frozen=True, kw_only=True)
class BEAR(ActorCritic):
    actor_learning_rate: PositiveFloat = 1e-4
    dual_learning_rate: PositiveFloat = 1e-3  # of the MMD's multiplier
    vae_width: PositiveInt = 750
    kernel: Kernel = "laplacian"
    bandwidth: PositiveFloat = 20.0
    threshold: NonNegativeFloat = 0.05  # on the MMD
    mmd_samples: PositiveInt = 4  # from the actor, and from the VAE
    samples: PositiveInt = 10  # next actions; the target takes the best
    min_share: Share = 0.75  # of the lower critic in the target; the rest is the higher one's
    warm_up: Share = 0.04  # of the updates, in which the actor only lowers the MMD
    candidates: PositiveInt = 100  # actions that the final policy chooses among

    def learner(self, log: Log) -> BearLearner[BEAR]:
        return BearLearner(self, log)

    def passes(self) -> float:
        return 14 + 2 * self.samples + (6 + self.mmd_samples) * (self.vae_width / self.m) ** 2


def mmd(x: Tensor, y: Tensor, kernel: Kernel, bandwidth: float) -> Tensor:
    """The maximum mean discrepancy between two sets of n samples. [n, N, A] twice -> [N]."""
    both = torch.cat([x, y]).mT.contiguous()  # N last, which vectorises
    gaps = both[:, None] - both
    distances = (gaps.abs() if kernel == "laplacian" else gaps.square()).sum(2)
    k = (distances / (-2 * bandwidth)).exp().unflatten(1, (2, -1)).unflatten(0, (2, -1))
    xx, xy, _, yy = k.mean((1, 3)).flatten(0, 1)
    return ((xx + yy - 2 * xy).clamp(min=0) + 1e-6).sqrt()


def mixed_value(q: Tensor, min_share: float) -> Tensor:
    """share min_i Q_i + (1 - share) max_i Q_i. [M, ...] -> [...]."""
    return q.amax(0).lerp(q.amin(0), min_share)


class BearLearner[Bear: BEAR](Learner[Bear]):
    def __init__(self, method: Bear, log: Log) -> None:
        super().__init__(method, log)
        A = log.spec.action_size
        self.actor, self.critics = self.make_actor(2 * A), self.two_critics()
        self.vae = ActionVAE(log.spec, method.vae_width, method.dtype, self.generator)
        self.log_alpha = Trained(torch.zeros(1, device=method.device))
        self.noise = torch.randn(
            method.candidates, A, generator=self.generator, device=method.device
        )

    def phase(self, step: int) -> bool:
        return self.is_past(self.method.warm_up, step)

    def update(self, batch: Batch, phase: int) -> Tensor:
        method = self.method
        self.vae.update(batch.states, batch.actions, method.learning_rate)

        there = Draw(self.actor.frozen(batch.next_states)[0], self.generator, method.samples)
        next_q = self.critics.target(batch.next_states, there.actions)[..., 0]
        targets = batch.rewards + batch.discounts * mixed_value(next_q, method.min_share).amax(0)
        trust = self.trust(batch.next_states, there.actions[0], target=True)
        logged = self.critics.evaluate(batch.states, batch.actions)
        logged.regress(targets, method.learning_rate, trust)
        self.critics.follow(method.polyak)

        here = Draw(self.actor(batch.states).squeeze(0), self.generator, method.mmd_samples)
        cloned = self.vae.sample(batch.states, method.mmd_samples)
        excess = mmd(cloned, here.raw, method.kernel, method.bandwidth).mean() - method.threshold
        loss = constraint = self.log_alpha.value.exp() * excess
        if phase:
            actions = here.actions[0]
            q_pi = self.critics.evaluate(batch.states, actions).as_function_of(actions).amin(0)
            loss = loss - (self.trust(batch.states, actions, target=False) * q_pi).mean()
        minimise(loss, method.actor_learning_rate, self.actor)
        self.log_alpha.step(-constraint.detach(), method.dual_learning_rate)
        self.log_alpha.value.clamp_(-5, 10)
        return logged.values

    def two_critics(self) -> Critics:
        return self.make_critics(2, self.log.spec.state_size + self.log.spec.action_size)

    def trust(self, states: Tensor, actions: Tensor, target: bool) -> Tensor | float:
        """The weight of each sample in a loss that rests on Q at these pairs."""
        return 1.0

    def parts(self) -> list[Trained]:
        return [*super().parts(), self.vae.encoder, self.vae.decoder]

    def policy(self) -> BestOf:
        return BestOf(self.actor_policy(), *self.critics.arrays(), self.noise.cpu().numpy())
