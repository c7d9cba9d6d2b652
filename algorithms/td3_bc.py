"""TD3-BC (Fujimoto and Gu, 2021): TD3 with a cloning term in the actor's loss."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor
from torch.nn.functional import mse_loss

from .actor_critic import ActorCritic, Learner
from .layers import minimise
from .replay import Batch, Log


@dataclass(frozen=True, kw_only=True)
class TD3BC(ActorCritic):
    alpha: NonNegativeFloat = 2.5  # weight of Q, once divided by its own size, against cloning
    target_noise: NonNegativeFloat = 0.2  # added to the next action
    noise_clip: NonNegativeFloat = 0.5
    actor_every: PositiveInt = 2  # critic updates for each update of the actor and the targets

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)


def actor_loss(q: Tensor, actions: Tensor, logged: Tensor, alpha: float) -> Tensor:
    """mean (a - logged)^2 - alpha mean Q / stopgrad(mean |Q|). q [..., N]; actions [N, A]."""
    return mse_loss(actions, logged) - q.mean() * (alpha / q.detach().abs().mean())


class _Learner(Learner[TD3BC]):
    def __init__(self, method: TD3BC, log: Log) -> None:
        super().__init__(method, log)
        S, A = log.spec.state_size, log.spec.action_size
        self.actor, self.critics = self.make_actor(A), self.make_critics(2, S + A)

    def phase(self, step: int) -> bool:
        """Whether it is the actor's turn."""
        return (step + 1) % self.method.actor_every == 0

    def update(self, batch: Batch, phase: int) -> Tensor:
        method = self.method
        following = self.actor.target(batch.next_states)[0].tanh_()
        noise = torch.empty_like(following).normal_(
            0, method.target_noise, generator=self.generator
        )
        following.add_(noise.clamp_(-method.noise_clip, method.noise_clip)).clamp_(-1, 1)
        values = self.critics.target(batch.next_states, following).amin((0, 2))
        logged = self.critics.evaluate(batch.states, batch.actions)
        logged.regress(batch.rewards.addcmul(batch.discounts, values), method.learning_rate)
        if phase:
            actions = self.actor(batch.states).squeeze(0).tanh()
            q_pi = self.critics.evaluate(batch.states, actions, count=1).as_function_of(actions)
            loss = actor_loss(q_pi, actions, batch.actions, method.alpha)
            minimise(loss, method.learning_rate, self.actor)
            self.actor.follow(method.polyak)
            self.critics.follow(method.polyak)
        return logged.values
