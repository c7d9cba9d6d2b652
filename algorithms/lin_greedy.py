"""LinGreedy: ridge regression with no pessimism."""

from pydantic.dataclasses import dataclass

from .induction import Estimate, Regression
from .ridge import LinearMethod, Ridge


@dataclass(frozen=True, kw_only=True)
class LinGreedy(LinearMethod):
    def estimate(self, problem: Regression) -> Estimate:
        theta = Ridge(problem, self.ridge).solve(problem.y[:, None])[..., 0]
        return lambda x: x @ theta.T
