"""Neural-VIPeR (Nguyen-Tang and Arora, 2023): the minimum of M networks fitted to y + xi."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import ClassVar, Literal

import torch
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.errors import InputError
from .ensemble import Ensemble
from .induction import Regression
from .neural import NeuralMethod


@dataclass(frozen=True, kw_only=True)
class NeuralVIPeR(NeuralMethod):
    M: PositiveInt = 10  # ensemble size
    sigma: NonNegativeFloat = 0.1  # standard deviation of the noise added to each target
    aggregate: Literal["min", "mean"] = "min"  # "mean" keeps the averaging and drops the pessimism
    margin: NonNegativeFloat = 1.0

    reads_log: ClassVar[bool] = False

    @property
    def members(self) -> int:
        return self.M

    @property
    def noise(self) -> float:
        return self.sigma

    def q_function(self, ensemble: Ensemble, problem: Regression) -> Callable[[Tensor], Tensor]:
        aggregate = torch.amin if self.aggregate == "min" else torch.mean
        return lambda x: aggregate(ensemble.values(x), 0)


def theorem_ensemble_size(horizon: int, states: int, actions: int, delta: float) -> int:
    """M = log(H S A / delta) / log(1 / (1 - Phi(-1))), rounded up.

    With so many members, the minimum is pessimistic everywhere with probability 1 - delta.
    """
    if not 0 < delta < 1 or min(horizon, states, actions) < 1:
        raise InputError("delta must lie between 0 and 1, and H, S and A must be at least 1")
    miss = 1 - NormalDist().cdf(-1)
    return math.ceil(math.log(horizon * states * actions / delta) / -math.log(miss))
