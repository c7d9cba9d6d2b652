"""The paper's two networks, with explicit backward passes and a leading axis of members.

`weights[0]` is the first layer, [M, dim, blocks, m]. Callers multiply by it themselves, since the
best way differs between training and acting, and pass the product on as `first`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..envs.data import Floats, Spec
from .relu import where_active

Weights = Sequence[Tensor]


class Dropout(NamedTuple):
    masks: Sequence[Tensor]  # one [M, N, m] for each hidden layer, holding 0 or `gain`
    gain: float


class Factors(NamedTuple):
    """Gradients in factored form: a layer's is the outer product of its input and its delta."""

    first: Tensor  # the first layer's deltas, [M, N, m]
    dense: Sequence[tuple[Tensor, Tensor]]  # later layers' inputs [M, N, in], deltas [M, N, out]


class Network(ABC):
    """Weights come in the order: first layer, its bias, then each dense layer and its bias."""

    depth: ClassVar[int]  # hidden layers
    biased: ClassVar[bool]

    def __init__(self, spec: Spec, m: int, device: torch.device) -> None:
        self.dim, self.blocks, self.m, self.device = spec.dim, spec.blocks, m, device

    @property
    @abstractmethod
    def shapes(self) -> list[tuple[int, ...]]:
        """Of one member's weights."""

    @property
    @abstractmethod
    def gradient_scale(self) -> float:
        """Turns g g^T into the paper's normalisation, where g carries a factor m^-1/2."""

    @property
    def size(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes)

    @abstractmethod
    def initial(self, own: np.random.Generator, common: np.random.Generator) -> list[Floats]:
        """One member's first weights. `common` gives every member the same numbers."""

    @abstractmethod
    def forward(
        self, weights: Weights, first: Tensor, dropout: Dropout | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """first [M, N, m], which is overwritten -> f [M, 1, N] and the hidden activations."""

    @abstractmethod
    def backward(
        self, weights: Weights, hidden: list[Tensor], error: Tensor, gain: float = 1.0
    ) -> Factors:
        """The factors of error * grad f, for each input. error [M, 1, N]; `gain` is dropout's."""


class MLP(Network):
    """The network of the experiments: two hidden ReLU layers, started as PyTorch starts them."""

    depth, biased = 2, True

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        m = self.m
        return [(self.dim, self.blocks, m), (1, m), (m, m), (1, m), (1, m), (1, 1)]

    @property
    def gradient_scale(self) -> float:
        return 1 / self.m

    def initial(self, own: np.random.Generator, common: np.random.Generator) -> list[Floats]:
        fan_ins = [self.dim * self.blocks] * 2 + [self.m] * 4
        return [
            own.uniform(-(fan_in**-0.5), fan_in**-0.5, shape)
            for fan_in, shape in zip(fan_ins, self.shapes, strict=True)
        ]

    def forward(
        self, weights: Weights, first: Tensor, dropout: Dropout | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        _, b1, w2, b2, w3, b3 = weights
        h1 = _activate(first.add_(b1), dropout, 0)
        h2 = _activate(torch.bmm(h1, w2.mT).add_(b2), dropout, 1)
        return torch.bmm(w3, h2.mT).add_(b3), [h1, h2]

    def backward(
        self, weights: Weights, hidden: list[Tensor], error: Tensor, gain: float = 1.0
    ) -> Factors:
        _, _, w2, _, w3, _ = weights
        h1, h2 = hidden
        d3 = error.mT
        d2 = where_active(d3 * (w3 * gain), h2)
        d1 = where_active(torch.baddbmm(h1, d2, w2, beta=0, alpha=gain), h1)
        return Factors(d1, [(h1, d2), (h2, d3)])


class Symmetric(Network):
    """The network of the theory: f = m^-1/2 sum_i b_i ReLU(w_i.x), with only the w_i trained.

    Units come in twins with equal first weights and opposite signs, so f starts at exactly 0. We
    give the first half the sign +1: random signs would only swap the names within a pair.
    """

    depth, biased = 1, False

    @cached_property
    def signs(self) -> Tensor:
        pair = torch.tensor([1.0, -1.0], device=self.device) / self.m**0.5
        return pair.repeat_interleave(self.m // 2)

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [(self.dim, self.blocks, self.m)]

    @property
    def gradient_scale(self) -> float:
        return 1.0

    def initial(self, own: np.random.Generator, common: np.random.Generator) -> list[Floats]:
        spread = (self.dim * self.blocks) ** -0.5
        return [np.tile(common.normal(0, spread, (self.dim, self.blocks, self.m // 2)), 2)]

    def forward(
        self, weights: Weights, first: Tensor, dropout: Dropout | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        h = _activate(first, dropout, 0)
        positive, negative = h.chunk(2, -1)
        return (positive - negative).sum(-1).unsqueeze(1) / self.m**0.5, [h]

    def backward(
        self, weights: Weights, hidden: list[Tensor], error: Tensor, gain: float = 1.0
    ) -> Factors:
        return Factors(where_active(error.mT * (self.signs * gain), hidden[0]), [])


def _activate(z: Tensor, dropout: Dropout | None, layer: int) -> Tensor:
    return z.relu_() if dropout is None else z.relu_().mul_(dropout.masks[layer])
