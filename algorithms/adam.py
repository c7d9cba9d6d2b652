"""Adam, with PyTorch's defaults."""

import torch
from torch import Tensor


class Adam:
    """The kernel of `torch.optim.AdamW(fused=True)`, whose wrapper costs as much as a step."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.means = [torch.zeros_like(w) for w in weights]
        self.squares = [torch.zeros_like(w) for w in weights]
        self.count = weights[0].new_zeros(())

    def state(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, self.count]

    def step(self, grads: list[Tensor], learning_rate: float, decay: float = 0.0) -> None:
        """Each gradient must be laid out in memory as its weight is. `decay` is AdamW's."""
        torch._fused_adamw_(  # pyright: ignore[reportPrivateUsage, reportPrivateImportUsage]
            self.weights, grads, self.means, self.squares, [], [self.count.add_(1)] * len(grads),
            lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=decay,
            amsgrad=False, maximize=False,
        )  # fmt: skip
