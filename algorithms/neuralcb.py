"""NeuraLCB (Nguyen-Tang et al., 2022): f - beta sqrt(g^T Lambda^-1 g), with g = grad_W f."""

from collections.abc import Callable
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.data import Spec
from .base import Cost
from .confidence import ROWS, Confidence, Diagonal, Dual, Primal
from .ensemble import Ensemble, as_floats
from .induction import Regression
from .neural import NeuralMethod
from .tangents import Tangents

Widths = Callable[[Tensor, Tensor], Tensor]  # x [N, dim] and sorted block [N] -> [N]


@dataclass(frozen=True, kw_only=True)
class NeuraLCB(NeuralMethod):
    beta: NonNegativeFloat = 0.1  # weight of the confidence width

    precision: ClassVar[str] = "float32, float64 widths"
    dtype: ClassVar[torch.dtype] = torch.float64

    def confidence(self, logged: Tangents, parameters: int) -> Confidence:
        form = Dual if len(logged.x) <= parameters else Primal
        return form(logged, self.ridge)

    @torch.inference_mode()
    def widths(self, ensemble: Ensemble, problem: Regression) -> Widths:
        """Build Lambda at the fitted weights, and return sqrt(g^T Lambda^-1 g) as a function."""
        net = ensemble.network
        block, order = torch.tensor(problem.block, device=net.device).long().sort(stable=True)
        logged = Tangents.at(ensemble, as_floats(problem.x, net.device)[order], block, self.dtype)
        confidence = self.confidence(logged, net.size)

        def widths(x: Tensor, block: Tensor) -> Tensor:
            parts = zip(x.split(2 * ROWS), block.split(2 * ROWS), strict=True)
            queries = (Tangents.at(ensemble, *part, self.dtype) for part in parts)
            return torch.cat([confidence.variances(part) for part in queries]).sqrt_()

        return widths

    def q_function(self, ensemble: Ensemble, problem: Regression) -> Callable[[Tensor], Tensor]:
        widths = self.widths(ensemble, problem)
        return lambda x: lower_bounds(ensemble.values(x)[0].to(self.dtype), x, widths, self.beta)

    def cost(self, spec: Spec, K: int) -> Cost:
        base, K = super().cost(spec, K), self.episodes_per_step(spec, K)
        side = min(K, self.build(spec).size)
        floats = spec.horizon * (side**2 + K * (spec.dim + 6 * self.m)) + 12 * ROWS * side
        flops = side**2 * (K + 300 * spec.actions)
        return base._replace(
            bytes=base.bytes + 8 * floats, seconds=base.seconds + spec.horizon * flops / 5e10
        )


@dataclass(frozen=True, kw_only=True)
class NeuraLCBDiag(NeuraLCB):
    """NeuraLCB with Lambda replaced by its diagonal."""

    precision: ClassVar[str] = "float32"
    dtype: ClassVar[torch.dtype] = torch.float32

    def confidence(self, logged: Tangents, parameters: int) -> Confidence:
        return Diagonal(logged, self.ridge)

    def cost(self, spec: Spec, K: int) -> Cost:
        base = NeuralMethod.cost(self, spec, K)
        return base._replace(bytes=base.bytes + 4 * K * (3 * spec.dim + 10 * self.m))


def lower_bounds(f: Tensor, x: Tensor, widths: Widths, beta: float) -> Tensor:
    """f - beta * width wherever that could be a row's maximum. f [N, blocks] is overwritten.

    A width is never negative, so an action whose f is below another's bound cannot win. It keeps
    its f, which changes neither the row's maximum nor where it lies.
    """

    def penalise(chosen: Tensor) -> None:
        block, row = chosen.T.nonzero(as_tuple=True)
        if len(row):
            f[row, block] -= beta * widths(x[row], block)

    leader = f.argmax(1, keepdim=True)
    leads = torch.zeros_like(f, dtype=torch.bool).scatter_(1, leader, True)
    penalise(leads)
    penalise((f >= f.gather(1, leader)) & ~leads)
    return f
