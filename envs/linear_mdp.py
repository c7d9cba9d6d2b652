"""The hard linear MDP of the paper's Figure 2."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from .data import Floats, Ints, Spec
from .tabular import Model, Rollout, TabularTask
from .task import stream

ACTIONS = 100
BITS = 2.0 * ((np.arange(ACTIONS)[:, None] >> np.arange(8)) & 1) - 1


def features(states: Floats, actions: Ints) -> Floats:
    """phi = [the 8 bits of a as +-1, delta, 1 - delta], where delta = 1 only at s = a = 0."""
    delta = (states[:, 0] == 0) & (actions == 0)
    return np.column_stack([BITS[actions], delta, ~delta])


@dataclass(frozen=True, kw_only=True)
class LinearMDP(TabularTask):
    """Two states. delta = 1 pays 0.99 and leads to alpha_h; all else pays 0.01 and leads away."""

    horizon: PositiveInt = 20
    noise: NonNegativeFloat = 1.0

    @property
    def spec(self) -> Spec:
        return Spec(ACTIONS, 10, self.horizon, features=features)

    def model(self, seed: int) -> Model:
        delta = np.zeros((2, ACTIONS), bool)
        delta[0, 0] = True
        alpha = stream(seed, "alpha").integers(2, size=(self.horizon, 1, 1))
        successors = np.where(delta, alpha, 1 - alpha)[..., None]
        return Model(np.array([[0.0], [1.0]]), np.where(delta, 0.99, 0.01), successors)

    def behave(self, model: Model, rollout: Rollout) -> None:
        """Action 0 with probability 0.6; else action 1 in state 0, and any other in state 1."""
        for h in range(self.horizon):
            spread = rollout.log.states[:, h] * (ACTIONS - 1)
            other = 1 + (rollout.picks[:, h] * spread).astype(np.int64)
            rollout.take(slice(None), h, np.where(rollout.explores[:, h] < 0.6, 0, other))
