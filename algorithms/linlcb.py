"""LinLCB, or PEVI (Jin, Yang and Wang, 2021): ridge regression minus a confidence width."""

from pydantic import NonNegativeFloat
from pydantic.dataclasses import dataclass

from .induction import Estimate, Regression
from .ridge import LinearMethod, Ridge


@dataclass(frozen=True, kw_only=True)
class LinLCB(LinearMethod):
    beta: NonNegativeFloat = 1.0  # weight of the confidence width

    def estimate(self, problem: Regression) -> Estimate:
        ridge = Ridge(problem, self.ridge)
        theta = ridge.solve(problem.y[:, None])[..., 0]
        return lambda x: x @ theta.T - self.beta * ridge.widths(x)
