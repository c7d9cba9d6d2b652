"""Ridge regression on block features, shared by the linear methods."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass
from scipy.linalg import lapack

from ..envs.data import Floats, Spec
from .base import Cost
from .induction import Regression, ValueMethod


class Ridge:
    """Lambda = lambda I + sum phi phi^T. It is block diagonal, so each block is solved alone."""

    def __init__(self, problem: Regression, ridge: float) -> None:
        self.rows = [np.flatnonzero(problem.block == a) for a in range(problem.spec.blocks)]
        self.x = [problem.x[rows].astype(np.float64) for rows in self.rows]
        prior = ridge * np.eye(problem.spec.dim)
        # The root of Lambda^-1: L^-1 for Lambda = L L^T. Every use is then a matrix product.
        self.roots: list[Floats] = [
            lapack.dtrtri(np.linalg.cholesky(prior + x.T @ x), lower=True)[0] for x in self.x
        ]

    def solve(self, y: Floats, shift: Floats | float = 0.0) -> Floats:
        """theta = Lambda^-1 (sum phi y + shift). y [N, M]; shift and theta [blocks, dim, M]."""
        sums = np.stack([x.T @ y[rows] for x, rows in zip(self.x, self.rows, strict=True)]) + shift
        return np.stack([root.T @ (root @ b) for root, b in zip(self.roots, sums, strict=True)])


def widths(roots: Sequence[Floats], x: Floats) -> Floats:
    """sqrt(phi^T Lambda^-1 phi), from `Ridge.roots`. [N, dim] -> [N, blocks]."""
    return np.stack([np.linalg.norm(x @ root.T, axis=1) for root in roots], 1)


class LinearQ(NamedTuple):
    """min_i phi.theta_i, less beta times the confidence width."""

    thetas: Floats  # [blocks, dim, M]
    beta: float = 0.0
    roots: Sequence[Floats] = ()

    def __call__(self, x: Floats) -> Floats:
        alone = self.thetas.shape[2] == 1  # then one product serves all of the blocks
        q = x @ self.thetas[..., 0].T if alone else (x @ self.thetas).min(2).T
        return q - self.beta * widths(self.roots, x) if self.beta else q


@dataclass(frozen=True, kw_only=True)
class LinearMethod(ValueMethod):
    precision: ClassVar[str] = "float64"

    def cost(self, spec: Spec, K: int) -> Cost:
        K, members = self.episodes_per_step(spec, K), getattr(self, "M", 1)
        kept = spec.horizon * spec.dim * (K + spec.blocks * (spec.dim + members))
        scratch = 3 * spec.dim**2 + 3 * members * (K + spec.blocks * (spec.dim + 1000))
        products = spec.dim * (spec.dim + members) * (K + spec.blocks * (spec.dim + 1000))
        return Cost(8 * (kept + scratch), 0.005 + spec.horizon * (2e-4 + products / 3e10))
