"""PBRL's pseudo-target (Bai et al., 2022), which VIPeR also uses."""

from torch import Tensor


def disagreement(q: Tensor) -> Tensor:
    """std_j Q_j, dividing by M. [M, ...] -> [...]. `Tensor.std` takes ten times as long."""
    return (q - q.mean(0)).square_().mean(0).sqrt_()


def pseudo_target_penalty(q: Tensor, weight: Tensor | float) -> Tensor:
    """(Q_i - stopgrad(max(Q_i - weight std_j Q_j, 0)))^2. [M, ...] -> [M, ...]."""
    fixed = q.detach()
    return (q - (fixed - weight * disagreement(fixed)).clamp_(min=0)).square()
