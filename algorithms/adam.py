"""Adam, with PyTorch's defaults."""

import torch
from torch import Tensor


class Adam:
    """The kernel of `torch.optim.Adam(fused=True)`, whose wrapper costs as much as a small step."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.means = [torch.zeros_like(w) for w in weights]
        self.squares = [torch.zeros_like(w) for w in weights]
        self.count = weights[0].new_zeros(())

    def state(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, self.count]

    def step(self, grads: list[Tensor], learning_rate: float) -> None:
        """Each gradient must be laid out in memory as its weight is."""
        torch._fused_adam_(  # pyright: ignore[reportPrivateUsage, reportPrivateImportUsage]
            self.weights, grads, self.means, self.squares, [], [self.count.add_(1)] * len(grads),
            lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0,
            amsgrad=False, maximize=False,
        )  # fmt: skip
