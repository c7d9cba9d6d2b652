"""MOPO (Yu et al., 2020): SAC on short rollouts of a learnt model, whose uncertainty is a cost."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.transitions import ControlSpec
from .actor_critic import Share
from .base import Cost
from .dynamics import BATCH_SIZE, DEPTH, MODELS, Dynamics
from .gaussian import Draw
from .layers import Trained
from .replay import Batch, Log, as_rows
from .sac import SAC, SoftLearner

ROUNDS_KEPT = 5
AT_ONCE = 2048  # rollouts


@dataclass(frozen=True, kw_only=True)
class MOPO(SAC):
    actor_learning_rate: PositiveFloat = 1e-4
    model_width: PositiveInt = 200
    model_budget: PositiveFloat = 0.25  # the models' updates, as a multiple of `steps`
    length: PositiveInt = 5  # of a rollout
    weight: NonNegativeFloat = 1.0  # of the uncertainty penalty: the paper's lambda
    rollouts: PositiveInt = 50  # for each update
    real_share: Share = 0.05  # of each batch

    @property
    def round(self) -> int:
        """Updates between rollouts: the paper's 1,000, or fewer to make 100 rounds."""
        return min(1000, -(-self.steps // 100))

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)

    def passes(self) -> float:
        rows = 3 * BATCH_SIZE * self.model_budget + self.rollouts * self.length
        size = DEPTH * self.model_width**2 / (self.depth * self.m**2)
        return super().passes() + MODELS * size * rows / self.batch_size

    def cost(self, spec: ControlSpec, K: int) -> Cost:
        base, rows = super().cost(spec, K), ROUNDS_KEPT * self.round * self.rollouts * self.length
        return base._replace(
            bytes=base.bytes + 12 * rows * (2 * spec.state_size + spec.action_size)
        )


def penalised_rewards(rewards: Tensor, stds: Tensor, weight: float) -> Tensor:
    """r - weight max_i |std_i|. rewards [N]; stds [M, N, size] -> [N]."""
    return rewards - weight * stds.square().sum(2).amax(0).sqrt()


class _Learner(SoftLearner[MOPO]):
    def __init__(self, method: MOPO, log: Log) -> None:
        super().__init__(method, log)
        self.dynamics = Dynamics(log, method.model_width, method.dtype)
        shape = ROUNDS_KEPT, method.length, method.round * method.rollouts, log.table.shape[1]
        self.imagined = log.table.new_zeros(shape)
        healthy = (log.data.healthy_box() - log.shift) / log.scale
        self.low, self.high = torch.from_numpy(healthy.astype(np.float32)).to(method.device)

    def phase(self, step: int) -> int:
        rounds, within = divmod(step, self.method.round)
        if step == 0:
            self.dynamics.fit(max(1, round(self.method.model_budget * self.method.steps)))
        if within == 0:
            for part in self.imagined[rounds % ROUNDS_KEPT].split(AT_ONCE, 1):
                self._roll_out(part)
        if step == 0:
            self.imagined[1:] = self.imagined[0]
        return 0

    def batch(self) -> Batch:
        real = round(self.method.real_share * self.method.batch_size)
        imagined = self.log.sample(self.method.batch_size - real, self.imagined.flatten(0, 2))
        return Batch(*map(torch.cat, zip(self.log.sample(real), imagined, strict=True)))

    def parts(self) -> list[Trained]:
        return [*super().parts(), self.dynamics.models, self.dynamics.bounds]

    def state(self) -> list[Tensor]:
        return [*super().state(), self.dynamics.elites, self.imagined]

    def _roll_out(self, into: Tensor) -> None:
        """Fill [length, N, row]. A rollout that terminates starts again from a logged state."""
        states = self.log.sample(into.shape[1]).states
        for table in into:
            actions = Draw(self.actor.frozen(states)[0], self.generator).actions[0]
            rewards, following, stds = self.dynamics.step(states, actions)
            rewards = penalised_rewards(rewards, stds, self.method.weight)
            alive = ((self.low <= following) & (following <= self.high)).all(1)
            table.copy_(as_rows(states, actions, rewards, following, self.method.discount * alive))
            states = torch.where(alive[:, None], following, self.log.sample(len(states)).states)
