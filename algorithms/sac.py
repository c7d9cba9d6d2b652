"""Soft actor-critic (Haarnoja et al., 2018) with M critics. It trains our behaviour policies."""

import torch
from pydantic import PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.transitions import ControlSpec
from .actor_critic import ActorCritic, Batch, Learner
from .adam import Adam
from .layers import tanh_gaussian


@dataclass(frozen=True, kw_only=True)
class SAC(ActorCritic):
    M: PositiveInt = 2  # critics
    actor_learning_rate: PositiveFloat = 3e-4  # also the temperature's

    def learner(self, spec: ControlSpec, generator: torch.Generator) -> Learner:
        return SoftLearner(self, spec, generator)


class SoftLearner(Learner):
    """The actor maximises min_i Q_i - alpha log pi, and alpha holds the entropy at -A."""

    def __init__(self, settings: SAC, spec: ControlSpec, generator: torch.Generator) -> None:
        self.settings, self.generator, self.entropy = settings, generator, -spec.action_size
        self.actor = settings.actor(spec, 2 * spec.action_size, generator)
        self.critics = settings.critics(spec, settings.M, generator)
        self.log_alpha = torch.zeros(1, device=generator.device)
        self.alpha_adam = Adam([self.log_alpha])

    def update(self, batch: Batch, step: int) -> Tensor:
        with torch.no_grad():
            following = self.next_values(*self.sample(batch.next_states), batch.next_states)
            targets = self.rewards(batch) + batch.discounts * following
        actions, log_pi = self.sample(batch.states)
        both = self.critics.evaluate(batch.states.repeat(2, 1), torch.cat([batch.actions, actions]))
        gain = self.actor_gain(batch, actions, both.as_function_of(actions))
        actor_loss = (self.log_alpha.exp() * log_pi - gain).mean()
        self.actor.minimise(actor_loss, self.settings.actor_learning_rate)
        q, q_pi = both.q.chunk(2, 1)
        critic_loss = self.critic_errors(q, targets, q_pi, step).mean(1).sum()
        self.critics.adam.step(both.gradients(critic_loss), self.settings.learning_rate)
        excess_entropy = -log_pi.detach().mean(0, keepdim=True) - self.entropy
        self.alpha_adam.step([excess_entropy], self.settings.actor_learning_rate)
        self.critics.follow(self.settings.polyak)
        return q

    def sample(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return tanh_gaussian(self.actor(states)[0], self.generator)

    def rewards(self, batch: Batch) -> Tensor:
        return batch.rewards

    def next_values(self, actions: Tensor, log_pi: Tensor, states: Tensor) -> Tensor:
        return self.critics.target(states, actions)[..., 0].amin(0) - self.log_alpha.exp() * log_pi

    def critic_errors(self, q: Tensor, targets: Tensor, q_pi: Tensor, step: int) -> Tensor:
        """[M, N]. `q` is at the logged actions, and `q_pi` at the actor's."""
        return (q - targets).square()

    def actor_gain(self, batch: Batch, actions: Tensor, q_pi: Tensor) -> Tensor:
        return q_pi.min(0).values

    def state(self) -> list[Tensor]:
        return [*super().state(), *self.alpha_adam.state()]
