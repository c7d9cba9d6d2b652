"""Q networks, with one backward pass that serves both their own loss and the actor's."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from .layers import Stack, joined
from .passes import Pass


class Critics(Stack):
    """Each has one output."""

    def evaluate(self, *inputs: Tensor, count: int | None = None) -> Evaluation:
        """All of the critics, or the first `count`. The last input holds any actions."""
        working = self.weights.working if count is None else self.weights.first(count)
        rows, shape = joined([x.detach() for x in inputs])
        return Evaluation(self, Pass(working, rows, self.drop), shape)


class Evaluation:
    """`q` is [M, ...]. Autograd takes a loss as far as `q`, and this class goes on."""

    def __init__(self, critics: Critics, run: Pass, shape: Sequence[int]) -> None:
        self.critics, self.run = critics, run
        self.values = run.outputs.reshape(-1, *shape)  # `q`, without a gradient

    @cached_property
    def q(self) -> Tensor:
        return self.values.detach().requires_grad_()

    def as_function_of(self, actions: Tensor) -> Tensor:
        """Q [M, n] at the last n inputs, with its gradient in their actions [n, A]."""
        n, A = actions.shape
        slopes = torch.bmm(self._deltas[0][:, -n:], self.run.hidden[0][:, -A:].mT).float()
        return self.values.flatten(1)[:, -n:] + (slopes * (actions - actions.detach())).sum(-1)

    def minimise(self, loss: Tensor, learning_rate: float) -> None:
        """A step on a loss that was computed from `q`."""
        (error,) = torch.autograd.grad(loss, self.q)
        self.critics.step(self.gradient(error.flatten(1)), learning_rate)

    def regress(self, targets: Tensor, learning_rate: float, weights: Tensor | float = 1.0) -> None:
        """A step on each critic's mean of weights (Q - targets)^2, over the first n inputs."""
        n = targets.shape[-1]
        error = (self.values.flatten(1)[:, :n] - targets).mul_(weights * (2 / n))
        self.critics.step(self.gradient(error), learning_rate)

    def gradient(self, error: Tensor) -> Tensor:
        """In the flat weights, from the one in Q at the first n inputs, [M, n]."""
        n, error = error.shape[1], error[..., None]
        rounded = error.to(self._deltas[0].dtype)
        deltas = [delta[:, :n].mul_(rounded) for delta in self._deltas]
        del self._deltas  # overwritten
        return self.run.gradient(error, deltas, self.critics.scratch)

    @cached_property
    def _deltas(self) -> list[Tensor]:
        """The gradient of each Q in each hidden layer's output, before its ReLU. [M, N, m]."""
        last = self.run.activations[-1]
        top = self.run.head.to(last.dtype).expand_as(last)
        return self.run.deltas(top.clone(memory_format=torch.contiguous_format))
