"""NeuralGreedy: one network, with no pessimism."""

from collections.abc import Callable
from typing import ClassVar

from pydantic.dataclasses import dataclass
from torch import Tensor

from .ensemble import Ensemble
from .induction import Regression
from .neural import NeuralMethod


@dataclass(frozen=True, kw_only=True)
class NeuralGreedy(NeuralMethod):
    reads_log: ClassVar[bool] = False

    def q_function(self, ensemble: Ensemble, problem: Regression) -> Callable[[Tensor], Tensor]:
        return lambda x: ensemble.values(x)[0]
