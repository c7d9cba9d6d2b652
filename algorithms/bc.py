"""Behaviour cloning: regress the logged action on the state."""

import torch
from pydantic.dataclasses import dataclass

from ..envs.transitions import ControlSpec
from .actor_critic import ActorCritic, Batch, Learner


@dataclass(frozen=True, kw_only=True)
class BC(ActorCritic):
    def learner(self, spec: ControlSpec, generator: torch.Generator) -> Learner:
        return _Learner(self, spec, generator)


class _Learner(Learner):
    def __init__(self, method: BC, spec: ControlSpec, generator: torch.Generator) -> None:
        self.learning_rate = method.learning_rate
        self.actor = method.actor(spec, spec.action_size, generator)

    def update(self, batch: Batch, step: int) -> None:
        errors = self.actor(batch.states)[0].tanh() - batch.actions
        self.actor.minimise(errors.square().mean(), self.learning_rate)
