"""TD3-BC (Fujimoto and Gu, 2021): TD3 with a cloning term in the actor's loss."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.transitions import ControlSpec
from .actor_critic import ActorCritic, Batch, Learner


@dataclass(frozen=True, kw_only=True)
class TD3BC(ActorCritic):
    alpha: NonNegativeFloat = 2.5  # weight of Q, once divided by its own size, against cloning
    target_noise: NonNegativeFloat = 0.2  # added to the next action
    noise_clip: NonNegativeFloat = 0.5
    actor_every: PositiveInt = 2  # critic updates for each update of the actor and the targets

    def learner(self, spec: ControlSpec, generator: torch.Generator) -> Learner:
        return _Learner(self, spec, generator)


def actor_loss(q: Tensor, actions: Tensor, logged: Tensor, alpha: float) -> Tensor:
    """mean (a - logged)^2 - alpha mean Q / stopgrad(mean |Q|). q [N]; actions [N, A]."""
    return (actions - logged).square().mean() - alpha * q.mean() / q.detach().abs().mean()


class _Learner(Learner):
    def __init__(self, method: TD3BC, spec: ControlSpec, generator: torch.Generator) -> None:
        self.method, self.generator = method, generator
        self.actor = method.actor(spec, spec.action_size, generator)
        self.critics = method.critics(spec, 2, generator)

    def update(self, batch: Batch, step: int) -> Tensor:
        method = self.method
        with torch.no_grad():
            noise = torch.empty_like(batch.actions).normal_(generator=self.generator)
            noise = (noise * method.target_noise).clamp_(-method.noise_clip, method.noise_clip)
            following = (self.actor.target(batch.next_states)[0].tanh() + noise).clamp_(-1, 1)
            values = self.critics.target(batch.next_states, following)[..., 0].amin(0)
        logged = self.critics.evaluate(batch.states, batch.actions)
        errors = (logged.q - (batch.rewards + batch.discounts * values)).square()
        self.critics.adam.step(logged.gradients(errors.mean(1).sum()), method.learning_rate)
        if (step + 1) % method.actor_every == 0:
            actions = self.actor(batch.states)[0].tanh()
            q_pi = self.critics.evaluate(batch.states, actions, 1).as_function_of(actions)[0]
            loss = actor_loss(q_pi, actions, batch.actions, method.alpha)
            self.actor.minimise(loss, method.learning_rate)
            self.actor.follow(method.polyak)
            self.critics.follow(method.polyak)
        return logged.q
