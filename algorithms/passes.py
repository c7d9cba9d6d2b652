"""M ReLU networks as one: their weights, and an explicit forward and backward pass."""

import itertools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .products import product
from .relu import where_active

Drop = Callable[[Tensor], object]  # silences some of a layer's activations, in place


class Weights:
    """In one flat tensor, so that a single call updates, averages or rounds them all."""

    def __init__(self, M: int, sizes: Sequence[int], dtype: torch.dtype, device: torch.device):
        *pairs, (m, outputs) = itertools.pairwise(sizes)
        shapes = [(M, rows, width) for inputs, width in pairs for rows in (inputs, 1)]
        shapes += [(M, outputs, m), (M, outputs, 1)]  # so thin a matrix is faster transposed
        self.flat = torch.zeros(sum(map(math.prod, shapes)), device=device)
        self.layers = _views(self.flat, shapes)  # each layer's matrix, then its bias
        self._exact = self.flat[: sum(map(math.prod, shapes[:-2]))]
        self._rounded = self._exact.to(dtype)
        # The head stays in float32: bfloat16 would round a value of 1,000 to the nearest 4.
        self.working = [*_views(self._rounded, shapes[:-2]), *self.layers[-2:]]

    def first(self, count: int) -> list[Tensor]:
        return [layer[:count] for layer in self.working]

    def round(self) -> None:
        """Bring `working` up to date with `flat`."""
        self._rounded.copy_(self._exact)

    def widen(self) -> Tensor:
        """`flat`, brought up to date with `working`."""
        self._exact.copy_(self._rounded)
        return self.flat


class Pass:
    """x [N, size], or [M, N, size] to give each network its own -> `outputs` [M, N, outputs]."""

    def __init__(self, working: Sequence[Tensor], x: Tensor, drop: Drop | None = None) -> None:
        *self.hidden, self.head, bias = working
        self.activations = [x.to(self.hidden[0].dtype).expand(len(bias), -1, -1)]
        for matrix, offset in zip(self.hidden[::2], self.hidden[1::2], strict=True):
            self.activations.append(product(self.activations[-1], matrix, offset))
            signed_bits(self.activations[-1]).relu_()
            if drop:
                drop(signed_bits(self.activations[-1]))
        self.outputs = torch.baddbmm(bias, self.head, self.activations[-1].float().mT).mT

    def deltas(self, top: Tensor) -> list[Tensor]:
        """A gradient in the last activations -> in each hidden layer's output before its ReLU."""
        deltas = [top]
        for layer in reversed(range(1, len(self.activations))):
            where_active(signed_bits(deltas[0]), signed_bits(self.activations[layer]))
            if layer > 1:
                deltas.insert(0, product(deltas[0], self.hidden[2 * layer - 2].mT))
        return deltas

    def gradient(self, error: Tensor, deltas: Sequence[Tensor], into: Weights) -> Tensor:
        """In the flat weights, from those in the outputs [M, n, outputs] of the first n rows."""
        *inputs, last = self.activations
        if (n := error.shape[1]) < last.shape[1]:
            *inputs, last = (h[:, :n] for h in self.activations)
        *hidden, head, bias = into.working
        for h, delta, matrix, offset in zip(inputs, deltas, hidden[::2], hidden[1::2], strict=True):
            product(h.mT, delta, out=matrix)
            torch.sum(delta, 1, keepdim=True, out=offset)
        head.copy_(torch.bmm(error.mT.to(last.dtype).contiguous(), last))
        torch.sum(error.mT, 2, keepdim=True, out=bias)
        return into.widen()


def signed_bits(x: Tensor) -> Tensor:
    """A view with x's signs and zeros. A CPU compares integers far faster than bfloat16."""
    return x.view(torch.int16) if x.dtype == torch.bfloat16 else x


def _views(flat: Tensor, shapes: Sequence[tuple[int, int, int]]) -> list[Tensor]:
    parts = flat.split([math.prod(shape) for shape in shapes])
    return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]
