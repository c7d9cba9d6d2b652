"""What the actor-critic methods train under autograd, each part with its own optimiser."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from ..envs.data import Floats
from .adam import Adam
from .passes import Drop, Pass, Weights


class Trained:
    """A tensor. Losses are computed from `leaf`, and `value` is the same without a gradient."""

    def __init__(self, value: Tensor) -> None:
        self.value, self.leaf, self.adam = value, value.detach().requires_grad_(), Adam([value])

    def step(self, gradient: Tensor, learning_rate: float) -> None:
        self.adam.step([gradient], learning_rate)

    def restored(self) -> None:
        """Called once `state` has been overwritten."""

    def state(self) -> list[Tensor]:
        return self.adam.state()


def minimise(loss: Tensor, learning_rate: float, *parts: Trained) -> None:
    gradients = torch.autograd.grad(loss, [part.leaf for part in parts])
    for part, gradient in zip(parts, gradients, strict=True):
        part.step(gradient, learning_rate)


class Stack(Trained):
    """M networks that run as one, with a slowly following target copy.

    Each call joins its inputs [..., size], broadcast alike, and gives [M, ..., outputs].
    """

    drop: Drop | None = None

    def __init__(
        self, M: int, sizes: Sequence[int], dtype: torch.dtype, generator: torch.Generator
    ) -> None:
        self.weights, self.targets, self.scratch = (
            Weights(M, sizes, dtype, generator.device) for _ in range(3)
        )
        for index, layer in enumerate(self.weights.layers):
            bound = sizes[index // 2] ** -0.5  # as PyTorch starts them
            layer.uniform_(-bound, bound, generator=generator)
        super().__init__(self._trained())
        self.weights.round()
        self.follow(1.0)

    def __call__(self, *inputs: Tensor) -> Tensor:
        rows, shape = joined(inputs)
        return shaped(self.on_rows(rows), shape)

    def on_rows(self, x: Tensor) -> Tensor:
        """[N, size], or [M, N, size] to give each network its own -> [M, N, outputs]."""
        return cast(Tensor, _Differentiable.apply(x, self.leaf, self))

    def frozen(self, *inputs: Tensor) -> Tensor:
        """Without a gradient."""
        return self._constant(self.weights, inputs)

    def target(self, *inputs: Tensor) -> Tensor:
        return self._constant(self.targets, inputs)

    def follow(self, rate: float) -> None:
        self.targets.flat.lerp_(self.weights.flat, rate)
        self.targets.round()

    def step(self, gradient: Tensor, learning_rate: float) -> None:
        super().step(gradient, learning_rate)
        self.weights.round()

    def restored(self) -> None:
        self.weights.round()
        self.targets.round()

    def state(self) -> list[Tensor]:
        return [*super().state(), self.targets.flat]

    def arrays(self) -> tuple[list[Floats], list[Floats]]:
        """Copies of the first network's matrices, [inputs, outputs], and of its biases."""
        *hidden, head, bias = (layer[0].cpu().numpy() for layer in self.weights.layers)
        matrices, biases = [*hidden[::2], head.T], [*hidden[1::2], bias]
        return [matrix.copy() for matrix in matrices], [bias.flatten() for bias in biases]

    def _trained(self) -> Tensor:
        """What Adam moves."""
        return self.weights.flat

    def _constant(self, weights: Weights, inputs: Sequence[Tensor]) -> Tensor:
        rows, shape = joined(inputs)
        return shaped(Pass(weights.working, rows.detach(), self.drop).outputs, shape)


def joined(inputs: Sequence[Tensor]) -> tuple[Tensor, Sequence[int]]:
    """The inputs side by side, as rows. The last has the full leading shape, which is returned."""
    shape = inputs[-1].shape[:-1]
    if len(inputs) == 1:
        return inputs[0].flatten(0, -2), shape
    whole = [x if x.shape[:-1] == shape else x.expand(*shape, -1) for x in inputs]
    return torch.cat(whole, -1).flatten(0, -2), shape


def shaped(outputs: Tensor, shape: Sequence[int]) -> Tensor:
    return outputs if len(shape) == 1 else outputs.unflatten(1, shape)


class _Differentiable(torch.autograd.Function):
    """One node for a whole network: autograd's own would cost more than narrow layers do."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, leaf: Tensor, stack: Stack) -> Tensor:
        ctx.run, ctx.scratch = Pass(stack.weights.working, x, stack.drop), stack.scratch
        return vars(ctx.run).pop("outputs")  # kept, it would form a cycle with this node

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, Tensor, None]:
        run, (error,) = ctx.run, errors
        dtype = run.hidden[0].dtype
        deltas = run.deltas(torch.bmm(error.to(dtype), run.head.to(dtype)))
        in_x = torch.bmm(deltas[0], run.hidden[0].mT) if ctx.needs_input_grad[0] else None
        return in_x, run.gradient(error, deltas, ctx.scratch).clone(), None
