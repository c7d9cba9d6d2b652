"""Lin-VIPeR (Nguyen-Tang and Arora, 2023): the minimum of M ridge fits to perturbed targets."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from ..envs.data import Floats
from .induction import Estimate, Regression
from .ridge import LinearMethod, LinearQ, Ridge


@dataclass(frozen=True, kw_only=True)
class LinVIPeR(LinearMethod):
    M: PositiveInt = 10  # ensemble size
    sigma: NonNegativeFloat = 1.0  # standard deviation of the noise added to each target
    margin: NonNegativeFloat = 1.0

    def estimate(self, problem: Regression) -> Estimate:
        return LinearQ(self.thetas(problem))

    def thetas(self, problem: Regression) -> Floats:
        """theta_i = Lambda^-1 (sum phi (y + xi_i) - lambda zeta_i), as [blocks, dim, M].

        zeta has variance sigma^2 / lambda, which makes theta_i exactly N(theta, sigma^2 Lambda^-1).
        """
        spec, count = problem.spec, len(problem.y)
        rng = np.random.default_rng([problem.seed, problem.step, *b"lin-viper"])
        noise = rng.normal(0, self.sigma, (self.M, count + spec.blocks * spec.dim)).T
        xi, zeta = noise[:count], noise[count:].reshape(spec.blocks, spec.dim, -1) / self.ridge**0.5
        return Ridge(problem, self.ridge).solve(problem.y[:, None] + xi, -self.ridge * zeta)
