"""Behaviour cloning: regress the logged action on the state."""

from pydantic.dataclasses import dataclass
from torch.nn.functional import mse_loss

from .actor_critic import ActorCritic, Learner
from .layers import minimise
from .replay import Batch, Log


@dataclass(frozen=True, kw_only=True)
class BC(ActorCritic):
    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)

    def passes(self) -> float:
        return 3


class _Learner(Learner[BC]):
    def __init__(self, method: BC, log: Log) -> None:
        super().__init__(method, log)
        self.actor = self.make_actor(log.spec.action_size)

    def update(self, batch: Batch, phase: int) -> None:
        loss = mse_loss(self.actor(batch.states).tanh(), batch.actions[None])
        minimise(loss, self.method.learning_rate, self.actor)
