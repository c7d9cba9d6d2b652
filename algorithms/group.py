"""Members that are updated together, and their optimiser."""

from torch import Tensor
from torch.nn.functional import pad

from .adam import Adam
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
        flat = [_whole_vectors(w) for w in weights]
        self.weights = [f[: w.numel()].view_as(w) for f, w in zip(flat, weights, strict=True)]
        self._adam = Adam(flat)

    def adam(self, grads: list[Tensor], learning_rate: float, decay: float) -> None:
        self._adam.step([_whole_vectors(grad) for grad in grads], learning_rate, decay)

    def descend(self, grads: list[Tensor], learning_rate: float, decay: float) -> None:
        for weight, grad in zip(self.weights, grads, strict=True):
            weight.mul_(1 - learning_rate * decay).sub_(grad.mul_(learning_rate))


def _whole_vectors(tensor: Tensor) -> Tensor:
    """Flattened and padded: Adam rounds a ragged end differently from the rest."""
    flat, ragged = tensor.view(-1), -tensor.numel() % LANES
    return pad(flat, (0, ragged)) if ragged else flat
