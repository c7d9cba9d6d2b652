"""UWAC (Wu et al., 2021): BEAR, with samples weighted down where dropout makes Q uncertain."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat
from pydantic.dataclasses import dataclass
from torch import Tensor

from .bear import BEAR, BearLearner, Kernel
from .dropout_critics import DropoutCritics
from .replay import Log


@dataclass(frozen=True, kw_only=True)
class UWAC(BEAR):
    kernel: Kernel = "gaussian"
    threshold: NonNegativeFloat = 0.07
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1  # in the critics
    dropout_passes: Annotated[int, Field(ge=2)] = 100  # for each variance
    beta: NonNegativeFloat = 0.5  # how fast a sample's weight falls with its variance

    def learner(self, log: Log) -> _Learner:
        return _Learner(self, log)

    def passes(self) -> float:
        return super().passes() + 4 * self.dropout_passes


def uncertainty_weight(q: Tensor, beta: float) -> Tensor:
    """exp(-beta var Q), with the critics' mean variance over the passes. [M, passes, N] -> [N]."""
    M, passes, _ = q.shape
    variance = (q - q.mean(1, keepdim=True)).square_().sum((0, 1)) / (M * (passes - 1))
    return (-beta * variance).exp_()


class _Learner(BearLearner[UWAC]):
    def two_critics(self) -> DropoutCritics:
        spec, method = self.log.spec, self.method
        sizes = self.sizes(spec.state_size + spec.action_size, 1)
        return DropoutCritics(2, sizes, method.dtype, self.generator, method.dropout)

    def trust(self, states: Tensor, actions: Tensor, target: bool) -> Tensor:
        critics = self.critics.target if target else self.critics.frozen
        q = critics(states, actions.detach().expand(self.method.dropout_passes, -1, -1))
        return uncertainty_weight(q[..., 0], self.method.beta)
