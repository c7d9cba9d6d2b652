"""Per-sample gradients of one network, kept as their factors."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from .ensemble import Ensemble


class Tangents(NamedTuple):
    """g = grad_W f at N inputs. Each layer's part of g is the outer product of two factors."""

    x: Tensor  # [N, dim]
    block: Tensor  # [N], in rising order
    blocks: int
    first: Tensor  # the first layer's deltas, [N, m]
    dense: list[tuple[Tensor, Tensor]]  # inputs with a column of ones for the bias, and deltas
    biased: bool  # whether the first layer has a bias

    @classmethod
    def at(cls, ensemble: Ensemble, x: Tensor, block: Tensor, dtype: torch.dtype) -> Tangents:
        """Of the first member, scaled as the paper scales them. `block` must be sorted."""
        net, weights = ensemble
        first = x.new_empty(1, len(x), net.m)
        for a, rows in _runs(block):
            torch.mm(x[rows], weights[0][0, :, a], out=first[0, rows])
        f, hidden = net.forward(weights, first)
        factors = net.backward(weights, hidden, torch.full_like(f, net.gradient_scale**0.5))
        dense = [
            (torch.cat([inputs[0], x.new_ones(len(x), 1)], 1).to(dtype), deltas[0].to(dtype))
            for inputs, deltas in factors.dense
        ]
        return cls(x.to(dtype), block, net.blocks, factors.first[0].to(dtype), dense, net.biased)

    def rows(self, start: int, stop: int) -> Tangents:
        part = slice(start, stop)
        dense = [(inputs[part], deltas[part]) for inputs, deltas in self.dense]
        return self._replace(
            x=self.x[part], block=self.block[part], first=self.first[part], dense=dense
        )

    def runs(self) -> Iterator[tuple[int, slice]]:
        """Each block that occurs, with its rows."""
        return _runs(self.block)

    def outer_products(self) -> list[tuple[Tensor, Tensor]]:
        """The two factors of every part of g but the first layer's weights."""
        bias = [(self.x.new_ones(len(self.x), 1), self.first)] if self.biased else []
        return bias + self.dense

    def squared_norms(self) -> Tensor:
        """g.g, [N]."""
        parts = [(self.x, self.first), *self.outer_products()]
        return torch.stack([a.square().sum(1) * b.square().sum(1) for a, b in parts]).sum(0)

    def gram(self, other: Tangents) -> Tensor:
        """g.g' for all pairs, [N, N']: the sum over layers of (input.input') (delta.delta')."""
        gram = self.x.new_full((len(self.x), len(other.x)), float(self.biased))
        theirs = dict(other.runs())
        for a, rows in self.runs():
            if a in theirs:  # inputs in different blocks are orthogonal
                gram[rows, theirs[a]].addmm_(self.x[rows], other.x[theirs[a]].T)
        gram.mul_(self.first @ other.first.T)
        for (inputs, deltas), (inputs2, deltas2) in zip(self.dense, other.dense, strict=True):
            if deltas.shape[1] == 1:
                gram.addmm_(inputs * deltas, (inputs2 * deltas2).T)
            else:
                gram.addcmul_(inputs @ inputs2.T, deltas @ deltas2.T)
        return gram

    def explicit(self) -> Tensor:
        """g itself, [N, p]."""
        phi = self.x.new_zeros(len(self.x), self.blocks, self.x.shape[1])
        phi[torch.arange(len(phi), device=phi.device), self.block] = self.x
        parts = [(phi.flatten(1), self.first), *self.outer_products()]
        return torch.cat([(a[:, :, None] * b[:, None]).flatten(1) for a, b in parts], 1)


def _runs(block: Tensor) -> Iterator[tuple[int, slice]]:
    start = 0
    for a, count in enumerate(torch.bincount(block).tolist()):
        if count:
            yield a, slice(start, start + count)
            start += count
