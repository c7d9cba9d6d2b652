"""Members that are updated together, and their optimiser."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from .networks import Network

GROUP_FLOATS = 2**19  # weights in one group on a CPU, so that their state stays in cache
LANES = 16  # floats in the widest vector register


def group_size(network: Network, members: int, batch_size: int | None) -> int:
    if network.device.type != "cpu":
        return members
    # BLAS rounds a misaligned matrix differently, so a member would depend on its place in a group.
    if batch_size is None or batch_size % LANES or network.m % LANES:
        return 1
    return max(1, min(members, GROUP_FLOATS // network.size))


class Group:
    def __init__(self, members: list[int], weights: list[Tensor], anchors: list[Tensor]) -> None:
        self.members, self.anchors = members, anchors
        self._flat = [_whole_vectors(w) for w in weights]
        self.weights = [f[: w.numel()].view_as(w) for f, w in zip(self._flat, weights, strict=True)]
        self._means = [torch.zeros_like(f) for f in self._flat]
        self._squares = [torch.zeros_like(f) for f in self._flat]
        self._count = weights[0].new_zeros(())

    def adam(self, grads: list[Tensor], learning_rate: float) -> None:
        # The kernel of torch.optim.Adam(fused=True), whose wrapper costs as much as a small step.
        torch._fused_adam_(  # pyright: ignore[reportPrivateUsage]
            self._flat, [_whole_vectors(grad) for grad in grads], self._means, self._squares, [],
            [self._count.add_(1)] * len(grads), lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8,
            weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip

    def descend(self, grads: list[Tensor], learning_rate: float) -> None:
        for weight, grad in zip(self.weights, grads, strict=True):
            weight.sub_(grad.mul_(learning_rate))


def _whole_vectors(tensor: Tensor) -> Tensor:
    """Flattened and padded: Adam rounds a ragged end differently from the rest."""
    flat, ragged = tensor.view(-1), -tensor.numel() % LANES
    return pad(flat, (0, ragged)) if ragged else flat
