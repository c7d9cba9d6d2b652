"""Soft actor-critic (Haarnoja et al., 2018) with M critics: the base of five methods."""

from typing import NamedTuple

import torch
from pydantic import PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .actor_critic import ActorCritic, Learner
from .gaussian import Draw
from .layers import Trained, minimise
from .replay import Batch, Log


@dataclass(frozen=True, kw_only=True)
class SAC(ActorCritic):
    M: PositiveInt = 2  # critics
    actor_learning_rate: PositiveFloat = 3e-4
    # By default the actor's. At 1e-4, alpha takes 23,000 updates to fall from 1 to 0.1.
    temperature_learning_rate: PositiveFloat | None = None

    def learner(self, log: Log) -> SoftLearner[SAC]:
        return SoftLearner(self, log)

    def passes(self) -> float:
        return 4 + 6 * self.M


class Step(NamedTuple):
    """What one update has at hand."""

    batch: Batch
    here: Draw  # the actor's actions at s
    there: Draw  # and at s', without a gradient
    phase: int


class SoftLearner[Soft: SAC](Learner[Soft]):
    """The actor maximises min_i Q_i - alpha log pi, and alpha holds the entropy at -A."""

    samples = 1  # of the actor, at each state

    def __init__(self, method: Soft, log: Log) -> None:
        super().__init__(method, log)
        S, A = log.spec.state_size, log.spec.action_size
        self.actor, self.critics = self.make_actor(2 * A), self.make_critics(method.M, S + A)
        self.log_alpha = Trained(torch.zeros(1, device=self.generator.device))

    def update(self, batch: Batch, phase: int) -> Tensor:
        method = self.method
        here = Draw(self.actor(batch.states).squeeze(0), self.generator, self.samples)
        there = Draw(self.actor.frozen(batch.next_states)[0], self.generator, self.samples)
        step, actions, log_pi = Step(batch, here, there, phase), here.actions[-1], here.log_pi[-1]
        targets = self.targets(step, self.critics.target(batch.next_states, there.actions[0]))
        # One pass serves every loss: the logged actions come first, and the actor's last.
        states, probes = self.probes(step)
        every = torch.cat([batch.actions[None], *probes, here.actions.detach()])
        critics = self.critics.evaluate(states, every)
        gain = self.actor_gain(step, critics.as_function_of(actions))
        actor_loss = (self.log_alpha.value.exp() * log_pi - gain).mean()
        minimise(actor_loss, method.actor_learning_rate, self.actor)
        if (penalty := self.penalty(step, critics.q)) is None:
            critics.regress(targets, method.learning_rate)
        else:
            errors = (critics.q[:, 0] - targets).square() + penalty
            critics.minimise(errors.mean(1).sum(), method.learning_rate)
        excess_entropy = actions.shape[1] - log_pi.detach().mean(0, keepdim=True)
        rate = method.temperature_learning_rate or method.actor_learning_rate
        self.log_alpha.step(excess_entropy, rate)
        self.critics.follow(method.polyak)
        return critics.values[:, 0]

    def targets(self, step: Step, next_q: Tensor) -> Tensor:
        """[N], or [M, N] to give each critic its own. `next_q` is [M, N, 1]."""
        soft = next_q.amin((0, 2)) - self.log_alpha.value.exp() * step.there.log_pi[0]
        return step.batch.rewards + step.batch.discounts * soft

    def probes(self, step: Step) -> tuple[Tensor, list[Tensor]]:
        """The states of the critics' pass, and any further actions [count, N, A] in it."""
        return step.batch.states, []

    def penalty(self, step: Step, q: Tensor) -> Tensor | None:
        """Added to the squared errors [M, N]. `q` is [M, 1 + probes + samples, N]."""
        return None

    def actor_gain(self, step: Step, q_pi: Tensor) -> Tensor:
        """[M, N] -> [N]."""
        return q_pi.amin(0)
