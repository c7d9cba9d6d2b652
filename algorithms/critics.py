"""Q networks with an explicit backward pass, which serves their own loss and the actor's."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from .layers import Stack, head, hidden_layers, signed_bits
from .networks import where_active


class Critics(Stack):
    """Each has one output."""

    def evaluate(self, states: Tensor, actions: Tensor, count: int | None = None) -> "Evaluation":
        """All of the critics, or the first `count`."""
        weights = [w[:count] for w in self.adam.weights]
        return Evaluation(weights, torch.cat([states, actions.detach()], 1).to(self.dtype))


class Evaluation:
    """M critics at N inputs. Autograd takes a loss as far as `q`, and this class goes on."""

    def __init__(self, weights: Sequence[Tensor], inputs: Tensor) -> None:
        *hidden, self.head, head_bias = weights
        self.hidden = [w.to(inputs.dtype) for w in hidden]
        self.activations = hidden_layers(self.hidden, inputs)
        self.q = (head(self.activations[-1], self.head) + head_bias)[..., 0].requires_grad_()

    def as_function_of(self, actions: Tensor) -> Tensor:
        """Q [M, n] at the last n inputs, with its gradient in their actions [n, A]."""
        n, A = actions.shape
        slopes = torch.bmm(self._deltas[0][:, -n:], self.hidden[0][:, -A:].mT).float()
        return self.q.detach()[:, -n:] + (slopes * (actions - actions.detach())).sum(-1)

    def gradients(self, loss: Tensor) -> list[Tensor]:
        """Of a loss that was computed from `q`, in the order of the weights."""
        (error,) = torch.autograd.grad(loss, self.q)
        *inputs, last = self.activations
        rounded, grads = error[..., None].to(last.dtype), list[Tensor]()
        for h, delta in zip(inputs, self._deltas, strict=True):
            grads += [torch.bmm(h.mT, delta.mul_(rounded)), delta.sum(1, keepdim=True)]
        del self._deltas  # overwritten
        grads += [torch.bmm(rounded.mT, last).mT, error.sum(1)[:, None, None]]
        return [grad.float().contiguous() for grad in grads]

    @cached_property
    def _deltas(self) -> list[Tensor]:
        """The gradient of each Q in each hidden layer's output, before its ReLU. [M, N, m]."""
        last = self.activations[-1]
        deltas = [self.head.mT.to(last.dtype).expand_as(last).contiguous()]
        for layer in reversed(range(1, len(self.activations))):
            where_active(signed_bits(deltas[0]), signed_bits(self.activations[layer]))
            if layer > 1:
                deltas.insert(0, torch.bmm(deltas[0], self.hidden[2 * layer - 2].mT))
        return deltas
