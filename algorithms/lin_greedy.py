"""LinGreedy: ridge regression with no pessimism."""

from pydantic.dataclasses import dataclass

from .induction import Estimate, Regression
from .ridge import LinearMethod, LinearQ, Ridge


@dataclass(frozen=True, kw_only=True)
class LinGreedy(LinearMethod):
    def estimate(self, problem: Regression) -> Estimate:
        return LinearQ(Ridge(problem, self.ridge).solve(problem.y[:, None]))
