"""Three ways to g^T Lambda^-1 g, for Lambda = lambda I + sum g g^T over the logged samples."""

from typing import Protocol

import torch
from torch import Tensor

from .tangents import Tangents

ROWS = 256  # samples or queries handled at once


class Confidence(Protocol):
    def variances(self, queries: Tangents) -> Tensor:
        """g^T Lambda^-1 g, [N]."""
        ...


class Dual:
    """Exact, through the K x K Gram matrix G: (g.g - k^T (G + lambda I)^-1 k) / lambda.

    The subtraction cancels most digits, so the tangents must be float64.
    """

    def __init__(self, logged: Tangents, ridge: float) -> None:
        self.logged, self.ridge, K = logged, ridge, len(logged.x)
        gram = logged.x.new_zeros(K, K)
        for i in range(0, K, ROWS):  # one triangle is enough
            gram[i : i + ROWS, i:] = logged.rows(i, i + ROWS).gram(logged.rows(i, K))
        self.root = _cholesky_in_place(gram, ridge)

    def variances(self, queries: Tangents) -> Tensor:
        explained = _whitened_norms(self.root, queries.gram(self.logged))
        return (queries.squared_norms() - explained).clamp_(min=0) / self.ridge


class Primal:
    """Exact, through the p x p matrix itself: the cheaper way once K exceeds p."""

    def __init__(self, logged: Tangents, ridge: float) -> None:
        p = logged.rows(0, 1).explicit().shape[1]
        covariance = logged.x.new_zeros(p, p)
        for i in range(0, len(logged.x), 4 * ROWS):
            g = logged.rows(i, i + 4 * ROWS).explicit()
            for j in range(0, p, ROWS):
                covariance[j : j + ROWS, j:].addmm_(g[:, j : j + ROWS].T, g[:, j:])
        self.root = _cholesky_in_place(covariance, ridge)

    def variances(self, queries: Tangents) -> Tensor:
        return _whitened_norms(self.root, queries.explicit())


class Diagonal:
    """With Lambda replaced by its diagonal, which is a matrix product of squared factors."""

    def __init__(self, logged: Tangents, ridge: float) -> None:
        x, first = logged.x.square(), logged.first.square()
        sums = x.new_zeros(logged.blocks, x.shape[1], first.shape[1])
        for a, rows in logged.runs():
            torch.mm(x[rows].T, first[rows], out=sums[a])
        self.first = 1 / (ridge + sums)
        self.others = [1 / (ridge + a.square().T @ b.square()) for a, b in logged.outer_products()]

    def variances(self, queries: Tangents) -> Tensor:
        x = queries.x.square()
        first = torch.cat([x[rows] @ self.first[a] for a, rows in queries.runs()])
        total = torch.linalg.vecdot(first, queries.first.square())
        for (a, b), inverse in zip(queries.outer_products(), self.others, strict=True):
            total += torch.linalg.vecdot(a.square() @ inverse, b.square())
        return total


def _cholesky_in_place(upper: Tensor, ridge: float) -> Tensor:
    """L with L L^T = A + ridge I, in the memory that holds A's upper triangle."""
    upper.diagonal().add_(ridge)
    if not upper.diagonal().isfinite().all():
        raise FloatingPointError("the fit gave gradients that are NaN or infinite")
    return torch.linalg.cholesky(upper.mT, out=upper.mT)


def _whitened_norms(root: Tensor, rows: Tensor) -> Tensor:
    """v^T (L L^T)^-1 v for each row v."""
    return torch.linalg.solve_triangular(root, rows.T, upper=False).square_().sum(0)
