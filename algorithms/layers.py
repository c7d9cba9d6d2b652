"""Batched ReLU networks under autograd, for the actor-critic methods."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.functional import softplus

from .actor_policy import LOG_STD_RANGE
from .adam import Adam


class Stack:
    """M networks that run as one, with their optimiser and a slowly following target copy."""

    def __init__(
        self, M: int, sizes: Sequence[int], dtype: torch.dtype, generator: torch.Generator
    ) -> None:
        self.dtype = dtype
        self.weights = [  # each layer's matrix, then its bias, started as PyTorch starts them
            torch.empty(M, rows, outputs, device=generator.device)
            .uniform_(-(inputs**-0.5), inputs**-0.5, generator=generator)
            .requires_grad_()
            for inputs, outputs in itertools.pairwise(sizes)
            for rows in (inputs, 1)
        ]
        self.targets = [w.detach().clone() for w in self.weights]
        self.adam = Adam([w.detach() for w in self.weights])

    def __call__(self, *inputs: Tensor) -> Tensor:
        """Inputs [N, size], which are joined -> [M, N, outputs]."""
        return self._forward(self.weights, inputs)

    def target(self, *inputs: Tensor) -> Tensor:
        return self._forward(self.targets, inputs)

    def minimise(self, loss: Tensor, learning_rate: float) -> None:
        grads = torch.autograd.grad(loss, self.weights)
        self.adam.step([grad.contiguous() for grad in grads], learning_rate)

    def follow(self, rate: float) -> None:
        torch._foreach_lerp_(self.targets, self.adam.weights, rate)  # pyright: ignore[reportPrivateUsage, reportPrivateImportUsage]

    def state(self) -> list[Tensor]:
        return [*self.adam.state(), *self.targets]

    def _forward(self, weights: list[Tensor], inputs: Sequence[Tensor]) -> Tensor:
        *hidden, matrix, bias = weights
        x = torch.cat(list(inputs), 1).to(self.dtype)
        h = hidden_layers([w.to(self.dtype) for w in hidden], x)[-1]
        return cast(Tensor, _Head.apply(h, matrix)) + bias


def hidden_layers(weights: Sequence[Tensor], x: Tensor) -> list[Tensor]:
    """x [N, size] -> x and each layer's activations, [M, N, size]."""
    activations = [x.expand(len(weights[0]), -1, -1)]
    for matrix, bias in zip(weights[::2], weights[1::2], strict=True):
        activations.append(torch.baddbmm(bias, activations[-1], matrix))
        signed_bits(activations[-1]).relu_()
    return activations


def signed_bits(x: Tensor) -> Tensor:
    """A view with x's signs and zeros. A CPU compares integers far faster than bfloat16."""
    return x.view(torch.int16) if x.dtype == torch.bfloat16 and not x.requires_grad else x


def head(h: Tensor, w: Tensor) -> Tensor:
    """h @ w in float32, since bfloat16 would round a value of 1,000 to the nearest 4."""
    return torch.bmm(w.mT.contiguous(), h.float().mT).mT


class _Head(torch.autograd.Function):
    """Autograd's own gradients for so thin a matrix cost more than a whole hidden layer's."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, w: Tensor) -> Tensor:
        ctx.save_for_backward(h, w)
        return head(h, w)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        h, w = ctx.saved_tensors
        grad, w = grads[0].to(h.dtype).contiguous(), w.mT.to(h.dtype)
        return torch.bmm(grad, w), torch.bmm(grad.mT, h).mT.float()


def tanh_gaussian(outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """A sample of tanh(N(mean, std^2)). [N, 2 A] of mean and log std -> [N, A], log density [N]."""
    mean, log_std = outputs.chunk(2, -1)
    log_std = log_std.clamp(*LOG_STD_RANGE)
    noise = torch.randn(mean.shape, generator=generator, device=mean.device)
    u = torch.addcmul(mean, noise, log_std.exp())
    # log(1 - tanh(u)^2) = 2 (log 2 - u - softplus(-2 u)), which holds up where tanh saturates.
    constant = noise.square() / 2 + (math.log(2 * math.pi) / 2 + 2 * math.log(2))
    return u.tanh(), (2 * (u + softplus(-2 * u)) - log_std - constant).sum(-1)
