"""UWAC's critics: dropout after each hidden layer, whose matrix has a spectral norm of 1."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..envs.data import Floats
from .critics import Critics
from .passes import signed_bits

MASKS = 4096  # drawn once; each row takes one at random, which is far cheaper than a fresh one


class DropoutCritics(Critics):
    """Adam moves `value`, and `weights` holds it normalised. Kept units are not scaled up."""

    def __init__(
        self,
        M: int,
        sizes: Sequence[int],
        dtype: torch.dtype,
        generator: torch.Generator,
        dropout: float,
    ) -> None:
        super().__init__(M, sizes, dtype, generator)
        self.generator, self.keep = generator, 1 - dropout
        draws = torch.rand(MASKS, sizes[1], generator=generator, device=generator.device)
        self.masks = (draws < self.keep).to(signed_bits(self.weights.working[0]).dtype)
        self.drop = self._drop
        # For each matrix W: its top singular vectors, and sigma = u W v.
        self.matrices = self.weights.layers[:-2:2]
        self.u = [torch.ones_like(w[:, :, :1].mT) for w in self.matrices]
        self.v = [torch.ones_like(w[:, :1]) for w in self.matrices]
        self.sigmas = [torch.ones_like(w[:, :1, :1]) for w in self.matrices]
        for _ in range(20):
            self._normalise()
        self.follow(1.0)

    def step(self, gradient: Tensor, learning_rate: float) -> None:
        self.adam.step([self.through_norm(gradient)], learning_rate)
        self._normalise()

    def through_norm(self, gradient: Tensor) -> Tensor:
        """From the gradient G in W / sigma to the one in W: (G - <G, W / sigma> u v) / sigma."""
        flat = self.scratch.flat.copy_(gradient)
        parts = self.scratch.layers[:-2:2], self.matrices, self.u, self.v, self.sigmas
        for g, w, u, v, sigma in zip(*parts, strict=True):
            g.addcmul_(u.mT * (g * w).sum((1, 2), keepdim=True), v, value=-1).div_(sigma)
        return flat

    def state(self) -> list[Tensor]:
        return [*super().state(), self.weights.flat, *self.u, *self.v, *self.sigmas]

    def arrays(self) -> tuple[list[Floats], list[Floats]]:
        """With each unit at its mean, in place of dropout."""
        (first, *later), biases = super().arrays()
        return [first, *(matrix * self.keep for matrix in later)], biases

    def _trained(self) -> Tensor:
        return self.weights.flat.clone()

    def _drop(self, h: Tensor) -> None:
        rows = torch.randint(
            MASKS, (h.shape[0] * h.shape[1],), generator=self.generator, device=h.device
        )
        h.mul_(self.masks.index_select(0, rows).view_as(h))

    def _normalise(self) -> None:
        """One step of power iteration."""
        self.weights.flat.copy_(self.value)
        for w, u, v, sigma in zip(self.matrices, self.u, self.v, self.sigmas, strict=True):
            u.copy_(normalize(torch.bmm(v, w.mT), dim=2))
            torch.bmm(u, w, out=v)
            torch.linalg.vector_norm(v, dim=2, keepdim=True, out=sigma)
            v.div_(sigma)
            w.div_(sigma)
        self.weights.round()
