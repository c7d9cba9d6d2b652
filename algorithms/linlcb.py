"""LinLCB, or PEVI (Jin, Yang and Wang, 2021): ridge regression minus a confidence width."""

from pydantic import NonNegativeFloat
from pydantic.dataclasses import dataclass

from .induction import Estimate, Regression
from .ridge import LinearMethod, LinearQ, Ridge


@dataclass(frozen=True, kw_only=True)
class LinLCB(LinearMethod):
    beta: NonNegativeFloat = 1.0  # weight of the confidence width

    def estimate(self, problem: Regression) -> Estimate:
        ridge = Ridge(problem, self.ridge)
        return LinearQ(ridge.solve(problem.y[:, None]), self.beta, ridge.roots)
