"""A control for Neural-VIPeR: the mean of M networks fitted without noise."""

from collections.abc import Callable
from typing import ClassVar

from pydantic import PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from .ensemble import Ensemble
from .induction import Regression
from .neural import NeuralMethod


@dataclass(frozen=True, kw_only=True)
class NeuralEnsemble(NeuralMethod):
    M: PositiveInt = 10  # ensemble size

    reads_log: ClassVar[bool] = False

    @property
    def members(self) -> int:
        return self.M

    def q_function(self, ensemble: Ensemble, problem: Regression) -> Callable[[Tensor], Tensor]:
        return lambda x: ensemble.values(x).mean(0)
